package tensors

import (
	"fmt"
	"unsafe"
)

// Memory is all of a guest's memory. It is valid until the guest runs again.
type Memory []byte

// Floats returns the count values at an address, in place.
func (m Memory) Floats(address, count uint32) ([]float32, error) {
	var c checker
	return view[float32](&c, m, "the vector", address, 1, int(count)), c.err
}

// A checker keeps the first fault in a kernel's arguments. After one, its
// methods return empty values that are safe to pass to its other methods.
type checker struct{ err error }

func (c *checker) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

func (c *checker) checkRange(name string, value, limit uint32) int {
	if value < 1 || value > limit {
		c.fail("%s is %d, and must be from 1 to %d", name, value, limit)
		return 0
	}
	return int(value)
}

func (c *checker) checkHeads(rows, heads, headSize uint32) (n, h, size int) {
	n, h = c.checkRange("rows", rows, maxRows), c.checkRange("heads", heads, maxColumns)
	return n, h, c.checkRange("head_size", headSize, uint32(maxColumns/max(h, 1)))
}

// view returns a matrix in a guest's memory, in place.
func view[T float32 | uint32](c *checker, m Memory, name string, address uint32, rows, columns int) []T {
	switch {
	case c.err != nil || rows == 0 || columns == 0:
	case address%4 != 0:
		c.fail("the address of %s is not a multiple of 4", name)
	case int(address) > len(m) || rows > (len(m)-int(address))/4/columns:
		c.fail("%s, %d by %d values at %#x, lies outside the memory", name, rows, columns, address)
	default:
		return unsafe.Slice((*T)(unsafe.Pointer(&m[address])), rows*columns)
	}
	return nil
}

// checkNoOverlap refuses an output that overlaps an input, each a count of 4-byte values.
func (c *checker) checkNoOverlap(dst uint32, dstCount int, src uint32, srcCount int) {
	if int(dst) < int(src)+4*srcCount && int(src) < int(dst)+4*dstCount {
		c.fail("the output overlaps the input")
	}
}

func (c *checker) tensor(w *Weights, name string, handle uint32) *tensor {
	w.mu.RLock()
	defer w.mu.RUnlock()
	if handle < 1 || int(handle) > len(w.tensors) {
		c.fail("%s is %d, which is not the handle of a tensor", name, int32(handle))
		return &tensor{}
	}
	return w.tensors[handle-1]
}

// vector returns all values of a tensor that must have size of them.
func (c *checker) vector(w *Weights, name string, handle uint32, size int) []float32 {
	t := c.tensor(w, name, handle)
	if t.rows*t.columns != size {
		c.fail("%s has %d values, and needs %d", name, t.rows*t.columns, size)
	}
	if c.err != nil {
		return nil
	}
	var values []float32
	values, c.err = t.values()
	return values
}
