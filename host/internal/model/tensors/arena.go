package tensors

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	slabBytes = 64 << 20
	cacheLine = 64
)

// An arena hands out memory that the collector does not see: on the heap, a
// model's weights would let as much garbage again pile up. Only the pages that
// are touched cost anything. It is safe for concurrent use.
type arena struct {
	mu    sync.Mutex
	slabs [][]byte
	free  []byte // the end of the last slab
}

// floats returns n values that start on a cache line.
func (a *arena) floats(n int) ([]float32, error) {
	size := (4*n + cacheLine - 1) / cacheLine * cacheLine
	a.mu.Lock()
	defer a.mu.Unlock()
	if size > len(a.free) {
		slab, err := unix.Mmap(-1, 0, max(size, slabBytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
		if err != nil {
			return nil, fmt.Errorf("there is no memory for the model's weights: %w", err)
		}
		preferHugePages(slab)
		a.slabs, a.free = append(a.slabs, slab), slab
	}
	values := unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(a.free))), n)
	a.free = a.free[size:]
	return values, nil
}

// release ends the life of all that was handed out.
func (a *arena) release() (err error) {
	for _, slab := range a.slabs {
		err = errors.Join(err, unix.Munmap(slab))
	}
	a.slabs, a.free = nil, nil
	return err
}
