package segment

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
)

// Text is stored as records, in the order of a walk: a source's, then its first
// section's, then that section's chunks', and so on. A record's number thus
// follows from the shape columns, and a record holds no number that a merge
// would change.
//
//	source   title | its field record, which is empty if those lie apart (field_records.go)
//	section  heading | 1 if its at is its own | location | count | count × context
//	chunk    the text
//
// Strings have their length before them. A value is its kind, then a byte, a
// varint, float64 bits, a string, or a count and that many values.

func (s *Segment) sourceRecord(source uint32) int {
	section, _ := s.SourceSections(source)
	row, _ := s.SourceRows(source)
	return int(source) + section + row
}

// sourceRecords returns the range of all of a source's records.
func (s *Segment) sourceRecords(source uint32) (from, to int) {
	_, sections := s.SourceSections(source)
	_, rows := s.SourceRows(source)
	return s.sourceRecord(source), int(source) + 1 + sections + rows
}

func (s *Segment) sectionRecord(section uint32) int {
	row, _ := s.SectionRows(section)
	return int(s.SourceOf(section)) + 1 + int(section) + row
}

func (s *Segment) chunkRecord(row uint32) int {
	section := s.SectionOf(row)
	return int(s.SourceOf(section)) + 1 + int(section) + 1 + int(row)
}

func appendValue(dst []byte, value any) []byte {
	switch v := value.(type) {
	case bool:
		return append(dst, kindBool, boolByte(v))
	case int64:
		return binary.AppendVarint(append(dst, kindInteger), v)
	case float64:
		return binary.LittleEndian.AppendUint64(append(dst, kindNumber), math.Float64bits(v))
	case string:
		return packed.AppendString(append(dst, kindString), v)
	}
	items := value.([]any)
	dst = binary.AppendUvarint(append(dst, kindArray), uint64(len(items)))
	for _, item := range items {
		dst = appendValue(dst, item)
	}
	return dst
}

func appendSectionRecord(dst []byte, section *Section) []byte {
	dst = append(packed.AppendString(dst, section.Heading), boolByte(section.At != ""))
	dst = binary.AppendUvarint(packed.AppendString(dst, section.Location), uint64(len(section.Context)))
	for _, context := range section.Context {
		dst = packed.AppendString(dst, context)
	}
	return dst
}

func readValue(r *packed.Reader, inArray bool) any {
	switch kind := r.Byte(); {
	case kind == kindBool:
		return r.Byte() != 0
	case kind == kindInteger:
		return r.Varint()
	case kind == kindNumber:
		return math.Float64frombits(r.Uint64())
	case kind == kindString:
		return r.Text()
	case kind != kindArray || inArray:
		corrupt.Fail("a field's value is of no known kind")
	}
	items := make([]any, r.Count(len(*r)))
	for i := range items {
		items[i] = readValue(r, true)
	}
	return items
}

// Title returns a source's title.
func (t *TextReader) Title(s *Segment, source uint32) string {
	r := t.record(s, s.sourceRecord(source))
	return r.Text()
}

// Section returns a section without its chunks.
func (t *TextReader) Section(s *Segment, section uint32) Section {
	r := t.record(s, s.sectionRecord(section))
	out := Section{ID: string(s.SectionID(section)), Heading: r.Text()}
	if r.Byte() != 0 {
		out.At = string(s.SectionAt(section))
	}
	out.Location = append(out.Location, r.Bytes()...)
	if n := r.Count(len(r)); n > 0 {
		out.Context = make([]string, n)
	}
	for i := range out.Context {
		out.Context[i] = r.Text()
	}
	return out
}

// Chunk returns a row's text.
func (t *TextReader) Chunk(s *Segment, row uint32) string {
	return string(t.record(s, s.chunkRecord(row)))
}

// SourceRecordSize returns how much is decoded to read a source's title, and maybe its fields.
func (s *Segment) SourceRecordSize(source uint32, withFields bool) int {
	record := s.sourceRecord(source)
	size := s.textRecords().decodedSize(record, record+1)
	if withFields {
		size += s.fieldRecordSize(source)
	}
	return size
}

// bytesPerRecord is about the memory of a section or a chunk, besides its text.
const bytesPerRecord = 128

// A Part is a range of one source's sections, with or without their vectors.
type Part struct {
	From, To int
	Vectors  bool
}

func (s *Segment) wholeOf(source uint32) Part {
	from, to := s.SourceSections(source)
	return Part{from, to, true}
}

// SourceSize returns about the memory of a copy of a source, and decodes none of it.
func (s *Segment) SourceSize(source uint32) int { return s.PartSize(source, s.wholeOf(source)) }

// PartSize is SourceSize for a part.
func (s *Segment) PartSize(source uint32, p Part) int {
	text, own := s.textRecords(), s.sourceRecord(source)
	size, from, records := s.fieldRecordSize(source)+len(s.original(source)), own+1, 0
	if p.From < p.To {
		firstRow, _ := s.SectionRows(uint32(p.From))
		_, endRow := s.SectionRows(uint32(p.To - 1))
		from, records = s.sectionRecord(uint32(p.From)), p.To-p.From+endRow-firstRow
		if p.Vectors {
			size += (endRow - firstRow) * 4 * s.Dimensions()
		}
	}
	size += (1 + records) * bytesPerRecord
	if from == own+1 { // A block that has the source's own record and more is decoded once.
		return size + text.decodedSize(own, from+records)
	}
	return size + text.decodedSize(own, own+1) + text.decodedSize(from, from+records)
}

// Source returns a copy of a whole source.
func (t *TextReader) Source(s *Segment, source uint32) *Source {
	return t.SourcePart(s, source, s.wholeOf(source))
}

// SourcePart is Source, and reads no more than a part.
func (t *TextReader) SourcePart(s *Segment, source uint32, p Part) *Source {
	info := s.Info(source)
	out := &Source{
		ID: info.ID, Revision: info.Revision, At: info.At, Chunker: info.Chunker, Version: info.Version,
		Title: t.Title(s, source), Fields: t.Fields(s, source), Original: s.copyOfOriginal(source), Patch: s.IsPatches(),
	}
	for i := p.From; i < p.To; i++ {
		section := t.Section(s, uint32(i))
		for row, end := s.SectionRows(uint32(i)); row < end; row++ {
			chunk := Chunk{Text: t.Chunk(s, uint32(row)), Hash: Hash(s.hash(uint32(row))), Owed: s.IsOwed(uint32(row))}
			if !chunk.Owed && p.Vectors {
				chunk.Vector = slices.Clone(s.Vectors(row, row+1))
			}
			section.Chunks = append(section.Chunks, chunk)
		}
		out.Sections = append(out.Sections, section)
	}
	return out
}

// Source returns a copy of a whole source. To read many, keep a TextReader.
func (s *Segment) Source(source uint32) *Source {
	var t TextReader
	return t.Source(s, source)
}

func textValues(s *Segment, visit visitor) {
	var t TextReader
	for source := range uint32(s.counts.Sources) {
		text := func(kind string, values ...string) {
			for _, value := range values {
				visit(Value{kind, int(source), bytesOf(value)})
			}
		}
		text("text", t.Title(s, source))
		for name, value := range t.Fields(s, source) {
			text("field", name, fmt.Sprint(value))
		}
		for i, end := s.SourceSections(source); i < end; i++ {
			section := t.Section(s, uint32(i))
			text("location", string(section.Location))
			text("text", append(section.Context, section.Heading)...)
			for row, end := s.SectionRows(uint32(i)); row < end; row++ {
				text("text", t.Chunk(s, uint32(row)))
			}
		}
	}
}
