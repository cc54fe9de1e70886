package packed

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sort"

	"searchd/core/internal/corrupt"
	"searchd/internal/kernel"
)

// MaxValue is the largest value that a Column holds.
const MaxValue = 1<<54 - 1

// A Column is an array of integers, stored as their distance above a line:
//
//	uvarint n | varint base | uvarint step | u8 width | n × width bits | 8 zero bytes
//
// Value i is base + i·step + its bits. So a constant column, or one that counts
// up evenly as most do when sources have one chunk each, takes no bits at all.
type Column struct {
	bits       []byte
	base, step uint64
	n          int
	width      uint
}

// AppendColumn appends the encoding of values.
func AppendColumn[T uint32 | uint64](dst []byte, values []T) []byte {
	var step int64
	base, width := fit(values, 0)
	if n := len(values); n > 1 && values[n-1] > values[0] {
		slope := int64(values[n-1]-values[0]) / int64(n-1)
		if b, w := fit(values, slope); w < width {
			base, width, step = b, w, slope
		}
	}
	dst = binary.AppendUvarint(dst, uint64(len(values)))
	dst = binary.AppendVarint(dst, base)
	dst = binary.AppendUvarint(dst, uint64(step))
	dst = append(dst, byte(width))
	var run [64]uint64 // a multiple of 8 values ends on a byte
	for from := 0; from < len(values); from += len(run) {
		n := min(len(run), len(values)-from)
		for i := range n {
			run[i] = uint64(int64(values[from+i]) - int64(from+i)*step - base)
		}
		dst = AppendBits(dst, run[:n], width)
	}
	return binary.LittleEndian.AppendUint64(dst, 0)
}

func fit[T uint32 | uint64](values []T, step int64) (base int64, width uint) {
	if len(values) == 0 {
		return 0, 0
	}
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for i, v := range values {
		rest := int64(v) - int64(i)*step
		low, high = min(low, rest), max(high, rest)
	}
	return low, uint(bits.Len64(uint64(high - low)))
}

// Column reads a column in place.
func (r *Reader) Column() Column {
	c := Column{n: r.Count(math.MaxInt32), base: uint64(r.Varint()), step: r.Uvarint(), width: uint(r.Byte())}
	if c.width > 56 {
		corrupt.Fail("a column is too wide")
	}
	c.bits = r.Take(Size(c.n, c.width) + 8)
	return c
}

// Len returns the number of values.
func (c *Column) Len() int { return c.n }

// CountsUp reports whether the column is stored as 0, 1, 2 and so on.
func (c *Column) CountsUp() bool { return c.width == 0 && c.base == 0 && c.step == 1 }

// At returns value i. Indexes come from other columns, so a bad one is damage.
func (c *Column) At(i int) uint64 {
	if uint(i) >= uint(c.n) {
		corrupt.Fail("an index lies outside its column")
	}
	if c.width == 0 {
		return c.base + uint64(i)*c.step
	}
	return c.base + uint64(i)*c.step + Bits(c.bits, i, c.width)
}

// Span returns values i and i+1 of a column of offsets that end at limit.
func (c *Column) Span(i, limit int) (from, to int) {
	a, b := c.At(i), c.At(i+1)
	if a > b || b > uint64(limit) {
		corrupt.Fail("a column of offsets is out of order")
	}
	return int(a), int(b)
}

// Floor returns the last index whose value is at most v in an ascending
// column, or -1.
func (c *Column) Floor(v uint64) int {
	return sort.Search(c.n, func(i int) bool { return c.At(i) > v }) - 1
}

// Strings is an array of byte strings: a Column of n+1 offsets, then the bytes
// with their length before them.
type Strings struct {
	offsets Column
	data    []byte
}

// Strings reads a Strings in place.
func (r *Reader) Strings() Strings { return Strings{offsets: r.Column(), data: r.Bytes()} }

// Len returns the number of values.
func (s *Strings) Len() int { return max(s.offsets.Len()-1, 0) }

// At returns value i, in place.
func (s *Strings) At(i int) []byte {
	from, to := s.offsets.Span(i, len(s.data))
	return s.data[from:to]
}

// Gather appends the values at some indexes, in place. It waits for memory
// twice in all, and not twice for each.
func (s *Strings) Gather(dst [][]byte, indexes []uint32) [][]byte {
	if c := &s.offsets; c.width > 0 {
		for _, i := range indexes {
			kernel.PrefetchBytes(c.bits[min(uint(i)*c.width/8, uint(len(c.bits)-8)):][:8])
		}
	}
	for _, i := range indexes {
		value := s.At(int(i))
		kernel.PrefetchBytes(value[:min(cap(value), 4)])
		dst = append(dst, value)
	}
	return dst
}

// Search returns the first index whose value is at least key, when the values
// are sorted.
func (s *Strings) Search(key string) int {
	return sort.Search(s.Len(), func(i int) bool { return string(s.At(i)) >= key })
}
