package packed

import (
	"sort"

	"searchd/internal/kernel"
)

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
