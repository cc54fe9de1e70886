// Package linear keeps a WebAssembly guest's memory outside Go's heap. Its whole limit is
// reserved as address space at the start, so that growing copies nothing, only touched
// pages cost anything, and unmapping returns them at once.
package linear

import (
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

// PageSize is the unit in which a Memory grows.
const PageSize = 64 << 10

// A Memory is the linear memory of one instance.
type Memory struct {
	// Live is the part that the guest may use. It never moves.
	Live []byte
	// Refused records that the guest asked to pass the limit.
	Refused bool
	// Admit, unless nil, may delay or deny growth to a size that is within the limit.
	Admit func(size int) bool

	reserved []byte
}

// Reserve returns a Memory that can grow to limit bytes. The caller must Unmap it.
func Reserve(limit int64) (*Memory, error) {
	size := int(limit / PageSize * PageSize)
	reserved, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	return &Memory{reserved: reserved}, err
}

// Allocate implements experimental.MemoryAllocator for a module's one memory.
func (m *Memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate implements experimental.LinearMemory.
func (m *Memory) Reallocate(size uint64) []byte {
	if size > uint64(len(m.reserved)) {
		m.Refused = true
		return nil
	}
	if m.Admit != nil && !m.Admit(int(size)) {
		return nil
	}
	m.Live = m.reserved[:size:size]
	return m.Live
}

// Free does nothing, since wazero calls it in mid-call when a guest exits.
func (m *Memory) Free() {}

// Unmap gives the memory back. The guest must not run again.
func (m *Memory) Unmap() {
	// This fails only for a range that was not mapped.
	_ = unix.Munmap(m.reserved)
	m.reserved, m.Live = nil, nil
}
