package segment

import (
	"bytes"
	"iter"

	"searchd/core/internal/packed"
	"searchd/core/internal/postings"
	"searchd/internal/kernel"
)

// NoSource is the Source of a Value in a table that sources share.
const NoSource = -1

// A Value is one thing that a user gave, as a segment holds it.
type Value struct {
	// Kind is "id", "revision", "text", "location", "field", "at", "chunker" or "hash".
	Kind string
	// Source is an ordinal, or NoSource.
	Source int
	// Bytes are valid until the next Value, and must only be read.
	Bytes []byte
}

// Values decodes all that the segment holds but terms and vectors, whether its
// source is dead or not. Shared tables come whole, so that an entry which no
// source uses is seen too.
func (s *Segment) Values(visit func(Value)) {
	for _, r := range &regions {
		if r.values != nil {
			r.values(s, visit)
		}
	}
}

// A visitor takes the values of a region.
type visitor func(Value)

// eachSource visits one value of every source.
func (visit visitor) eachSource(s *Segment, kind string, value func(source uint32) []byte) {
	for source := range uint32(s.counts.Sources) {
		visit(Value{kind, int(source), value(source)})
	}
}

// eachSection visits one value of every section.
func (visit visitor) eachSection(s *Segment, kind string, value func(section uint32) []byte) {
	for section := range uint32(s.sections) {
		visit(Value{kind, int(s.SourceOf(section)), value(section)})
	}
}

// eachShared visits every entry of a table that sources share.
func (visit visitor) eachShared(kind string, table *packed.Strings) {
	for i := range table.Len() {
		visit(Value{kind, NoSource, table.At(i)})
	}
}

// RowsWith returns the rows, dead or not, that have a term.
func (s *Segment) RowsWith(term string) (all []uint32) {
	var block postings.Block
	var rows kernel.Rows
	list := s.Postings(term)
	for i := 0; list.Count > 0 && i < list.Blocks(); i++ {
		block.Load(&list, i)
		block.Rows(&rows)
		all = append(all, rows[:block.N]...)
	}
	return all
}

// Salvage yields the blocks of text that still decode in what is left of a
// segment: one that is damaged, or was never finished.
func Salvage(data []byte) iter.Seq[[]byte] {
	frameMagic := []byte{0x28, 0xb5, 0x2f, 0xfd}
	return func(yield func([]byte) bool) {
		var frame, block []byte
		for rest := range bytes.SplitSeq(data, frameMagic) {
			// The decoder reads a copy, since a fault in a mapping would strand it.
			frame = append(append(frame[:0], frameMagic...), rest[:min(len(rest), maxTextBlock)]...)
			block, _ = decoder().DecodeAll(frame, block[:0]) // What came before an error is kept.
			if !yield(block) {
				return
			}
		}
	}
}
