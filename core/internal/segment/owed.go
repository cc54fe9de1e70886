package segment

import (
	"slices"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
)

// A segment whose chunks wait for vectors has two more regions:
//
//	owed       a column with 1 for each row that waits. Its vector, if there is room for one, is zero
//	originals  each source's packed Original, which may be empty

func wantsOwed(b *builder) bool {
	if b.live != nil {
		return slices.ContainsFunc(b.live.views, func(v *View) bool { return v.regions[tagOwed].size > 0 })
	}
	return slices.ContainsFunc(b.fresh.rows, func(row freshRow) bool { return row.Owed })
}

func writeOwed(b *builder) {
	owed, column := byRow(b, func(row freshRow) bool { return row.Owed }, (*Segment).IsOwed), b.numbers(b.rows)
	for row := range column {
		column[row] = uint64(boolByte(owed(uint32(row))))
	}
	writeColumn(b, column)
}

// IsOwed reports whether a row waits for its vector.
func (s *Segment) IsOwed(row uint32) bool {
	return s.regions[tagOwed].size > 0 && s.decoded.owed.get(s, tagOwed, (*packed.Reader).Column).At(int(row)) != 0
}

// countOwed counts those in a range of rows.
func (s *Segment) countOwed(from, to int) (n int64) {
	for row := from; row < to && s.regions[tagOwed].size > 0; row++ {
		n += int64(boolByte(s.IsOwed(uint32(row))))
	}
	return n
}

// OwedOf returns how many of a source's chunks wait for their vectors.
func (s *Segment) OwedOf(source uint32) int { return int(s.countOwed(s.SourceRows(source))) }

// Owed returns how many live chunks wait for their vectors.
func (v *View) Owed() int64 { return v.owed }

// CountOwed returns how many of the source's chunks wait for their vectors.
func (s *Source) CountOwed() (n int) {
	for chunk := range s.Chunks {
		n += int(boolByte(chunk.Owed))
	}
	return n
}

// Chunks yields the source's chunks in place.
func (s *Source) Chunks(yield func(*Chunk) bool) {
	for i := range s.Sections {
		for j := range s.Sections[i].Chunks {
			if !yield(&s.Sections[i].Chunks[j]) {
				return
			}
		}
	}
}

// An Original is what an upsert sent to be cut, as far as the source does not keep that.
type Original struct{ Text, Title, DefaultTitle, Chunker string }

// originalFrame bounds what is decoded in one call.
const originalFrame = 1 << 20

// Pack returns the stored form: the three short strings, and then the text as a run of zstd
// frames, each with its length before it.
func (o Original) Pack() (stored []byte) {
	for _, value := range []string{o.Title, o.DefaultTitle, o.Chunker} {
		stored = packed.AppendString(stored, value)
	}
	var frame []byte
	for piece := range slices.Chunk(bytesOf(o.Text), originalFrame) {
		frame = quickEncoder().EncodeAll(piece, frame[:0])
		stored = packed.AppendString(stored, frame)
	}
	return stored
}

// UnpackOriginal reads a Source's Original. It must run under Guard.
func UnpackOriginal(stored []byte) Original {
	r := packed.Reader(stored)
	o := Original{Title: r.Text(), DefaultTitle: r.Text(), Chunker: r.Text()}
	var text, piece []byte
	for len(r) > 0 {
		var err error
		if piece, err = decoder().DecodeAll(r.Bytes(), piece[:0]); err != nil || len(piece) > originalFrame {
			corrupt.Fail("the original of a source does not decode")
		}
		text = append(text, piece...)
	}
	o.Text = string(text)
	return o
}

func writeOriginals(b *builder) {
	b.writeStrings(b.sources, bySource(b, func(s *Source) []byte { return s.Original }, (*Segment).original))
}

func (s *Segment) original(source uint32) []byte {
	if s.regions[tagOriginals].size == 0 {
		return nil
	}
	return s.decoded.originals.get(s, tagOriginals, (*packed.Reader).Strings).At(int(source))
}

// copyOfOriginal returns nil if the source has none.
func (s *Segment) copyOfOriginal(source uint32) []byte {
	return append([]byte(nil), s.original(source)...)
}

func originalValues(s *Segment, visit visitor) {
	for source := range uint32(s.counts.Sources) {
		if stored := s.copyOfOriginal(source); stored != nil {
			o := UnpackOriginal(stored)
			for _, text := range []string{o.Title, o.DefaultTitle, o.Text} {
				visit(Value{"text", int(source), bytesOf(text)})
			}
			visit(Value{"chunker", int(source), bytesOf(o.Chunker)})
		}
	}
}
