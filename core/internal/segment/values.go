package segment

import (
	"bytes"
	"fmt"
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
	// Bytes are valid until the next Value.
	Bytes []byte
}

// Values decodes all that the segment holds but terms and vectors, whether its
// source is dead or not. Shared tables come whole, so that an entry which no
// source uses is seen too.
func (s *Segment) Values(visit func(Value)) {
	var reader TextReader
	var buffer []byte
	for ordinal := range int(s.counts.Sources) {
		text := func(part string, values ...string) {
			for _, value := range values {
				buffer = append(buffer[:0], value...)
				visit(Value{part, ordinal, buffer})
			}
		}
		source := reader.Source(s, uint32(ordinal))
		text("id", source.ID)
		text("revision", source.Revision)
		text("text", source.Title)
		text("at", source.At)
		text("chunker", source.Chunker)
		for name, value := range source.Fields {
			text("field", name, fmt.Sprint(value))
		}
		for _, section := range source.Sections {
			text("id", section.ID)
			text("at", section.At)
			text("location", string(section.Location))
			text("text", append(section.Context, section.Heading)...)
			for _, chunk := range section.Chunks {
				text("text", chunk.Text)
				visit(Value{"hash", ordinal, chunk.Hash[:]})
			}
		}
	}
	for part, table := range map[string]*packed.Strings{"field": &s.FieldIndex().Keys, "at": &s.times().values, "chunker": &s.revisions().chunkers} {
		for i := range table.Len() {
			value := table.At(i)
			if end := bytes.IndexByte(value, 0); part == "field" && end >= 0 && end+1 < len(value) && value[end+1] != kindString {
				value = value[:end] // A number's key is not text.
			}
			visit(Value{part, NoSource, value})
		}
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
