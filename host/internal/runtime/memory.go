package runtime

import (
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

const (
	// PageSize is the unit in which a linear memory grows.
	PageSize       = 64 << 10
	tableEntrySize = 8
)

// stackAndTableLimit is the bytes that an instance may use for its call stack, and again
// for its tables, since both lie outside its linear memory.
func (p *Plugin) stackAndTableLimit() int64 { return p.Memory / 16 }

// A memory is a guest's linear memory. Its whole limit is reserved as address
// space at the start, so that growing copies nothing, only touched pages cost
// anything, and unmapping returns them at once.
type memory struct {
	reserved []byte
	// live is the part that the guest may use. It never moves.
	live []byte
	// refused records that the guest asked to pass the limit.
	refused bool
}

func reserveMemory(limit int64) (*memory, error) {
	size := int(limit / PageSize * PageSize)
	reserved, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	return &memory{reserved: reserved}, err
}

// Allocate implements experimental.MemoryAllocator for a module's one memory.
func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate implements experimental.LinearMemory.
func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(len(m.reserved)) {
		m.refused = true
		return nil
	}
	m.live = m.reserved[:size:size]
	return m.live
}

// Free does nothing: wazero calls it in mid-call when a guest exits, so the
// instance unmaps the memory itself, later.
func (m *memory) Free() {}

func (m *memory) unmap() {
	// This fails only for a range that was not mapped.
	_ = unix.Munmap(m.reserved)
	m.reserved, m.live = nil, nil
}
