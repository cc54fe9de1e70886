package segment

import (
	"bytes"
	"slices"

	"searchd/core/internal/packed"
)

// A FieldIndex is the region that maps the keys of field values to the sources that
// have them, and sources to their keys. Keys are numbered in sorted order.
type FieldIndex struct {
	Keys               packed.Strings
	keyStart, sources  packed.Column
	sourceStart, codes packed.Column
	cache              *Cache
}

// FieldIndex returns the index of the segment's stored field values, which knows no patch.
func (s *Segment) FieldIndex() *FieldIndex {
	return s.decoded.fields.get(s, tagFields, func(r *packed.Reader) FieldIndex {
		return FieldIndex{r.Strings(), r.Column(), r.Column(), r.Column(), r.Column(), &Cache{sources: int(s.counts.Sources)}}
	})
}

// Sources appends the sources of the keys in [from, to), ascending within each key.
func (x *FieldIndex) Sources(dst []uint32, from, to int) []uint32 {
	if from >= to {
		return dst
	}
	first, _ := x.keyStart.Span(from, x.sources.Len())
	_, end := x.keyStart.Span(to-1, x.sources.Len())
	return appendValues(dst, &x.sources, first, end)
}

// KeysOf appends a source's keys, ascending.
func (x *FieldIndex) KeysOf(dst []uint32, source uint32) []uint32 {
	from, to := x.sourceStart.Span(int(source), x.codes.Len())
	return appendValues(dst, &x.codes, from, to)
}

func appendValues(dst []uint32, values *packed.Column, from, to int) []uint32 {
	dst = slices.Grow(dst, max(to-from, 0))
	for ; from < to; from++ {
		dst = append(dst, uint32(values.At(from)))
	}
	return dst
}

func writeFields(b *builder) {
	keys := new(valueTable)
	writeFieldIndex(b, keys, func(codes []uint32, source uint32) []uint32 {
		start := len(codes)
		for name, value := range b.fresh.sources[source].Source.Fields {
			codes = append(codes, code(keys, FieldKey(name, value)))
			items, _ := value.([]any)
			for _, item := range items {
				codes = append(codes, code(keys, FieldKey(name, item)))
			}
		}
		slices.Sort(codes[start:])
		return codes[:start+len(slices.Compact(codes[start:]))]
	})
}

func mergeFields(b *builder) {
	keys := new(valueTable)
	writeFieldIndex(b, keys, func(codes []uint32, source uint32) []uint32 {
		if b.erasure != nil && b.erasure.dead.Contains(source) {
			return codes
		}
		s, old := b.live.sources.locate(source)
		s, old = s.current(old)
		fields, start := s.FieldIndex(), len(codes)
		codes = fields.KeysOf(codes, old)
		for i := start; i < len(codes); i++ {
			codes[i] = code(keys, fields.Keys.At(int(codes[i])))
		}
		return codes
	})
}

// writeFieldIndex takes a function that appends a source's distinct keys, as codes in keys.
func writeFieldIndex(b *builder, keys *valueTable, appendCodes func(codes []uint32, source uint32) []uint32) {
	var codes []uint32
	sourceStart := make([]uint32, b.sources+1)
	for source := range uint32(b.sources) {
		codes = appendCodes(codes, source)
		sourceStart[source+1] = uint32(len(codes))
	}
	b.writeTable(keys, codes)

	// A counting sort turns each source's keys into each key's sources.
	keyStart := make([]uint32, len(keys.values)+1)
	for _, c := range codes {
		keyStart[c+1]++
	}
	for i := range keys.values {
		keyStart[i+1] += keyStart[i]
	}
	next, sources := slices.Clone(keyStart), make([]uint32, len(codes))
	for source := range b.sources {
		own := codes[sourceStart[source]:sourceStart[source+1]]
		slices.Sort(own)
		for _, c := range own {
			sources[next[c]] = uint32(source)
			next[c]++
		}
	}
	for _, column := range [][]uint32{keyStart, sources, sourceStart, codes} {
		writeColumn(b, column)
	}
}

func fieldValues(s *Segment, visit visitor) {
	keys := &s.FieldIndex().Keys
	for i := range keys.Len() {
		key := keys.At(i)
		if end := bytes.IndexByte(key, 0); end >= 0 && end+1 < len(key) && key[end+1] != kindString {
			key = key[:end] // Only the name is text, in a key for any other kind of value.
		}
		visit(Value{"field", NoSource, key})
	}
}
