package packed

import (
	"slices"
	"sort"
)

// Strings is an array of byte strings: a Column of n+1 offsets, then the bytes
// with their length before them.
type Strings struct {
	offsets Column
	data    []byte
}

// A StringsBuilder collects the values of a Strings.
type StringsBuilder struct {
	offsets []uint64
	data    []byte
}

// Grow makes room for n more values, of size bytes in all.
func (b *StringsBuilder) Grow(n, size int) {
	b.offsets, b.data = slices.Grow(b.offsets, n+1), slices.Grow(b.data, size)
}

// Add appends a copy of one value.
func Add[T string | []byte](b *StringsBuilder, value T) {
	b.offsets = append(b.offsets, uint64(len(b.data)))
	b.data = append(b.data, value...)
}

// At returns a value added earlier.
func (b *StringsBuilder) At(i uint32) []byte {
	if int(i)+1 == len(b.offsets) {
		return b.data[b.offsets[i]:]
	}
	return b.data[b.offsets[i]:b.offsets[i+1]]
}

// Append appends the encoding of the values.
func (b *StringsBuilder) Append(dst []byte) []byte {
	dst = AppendColumn(dst, append(b.offsets, uint64(len(b.data))))
	return AppendString(dst, b.data)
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

// Search returns the first index whose value is at least key, when the values
// are sorted.
func (s *Strings) Search(key string) int {
	return sort.Search(s.Len(), func(i int) bool { return string(s.At(i)) >= key })
}
