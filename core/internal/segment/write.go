package segment

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"searchd/core/internal/packed"
	"searchd/core/internal/postings"
	"searchd/simd"
)

// Write builds a segment of sources with distinct ids. A source's ordinal is
// its index. Words analysed for other sources leave no trace.
func Write(out io.Writer, sources []*Analysed, p Params) error {
	w := newFileWriter(out)
	writeText(w, sources)
	if err := writeVectors(w, sources, p.Dimensions); err != nil {
		return err
	}
	lengths, err := collectColumns(sources).write(w, p)
	if err != nil {
		return err
	}
	writePostings(newTermsWriter(w, lengths), sources)
	return w.finish()
}

func writeText(w *fileWriter, sources []*Analysed) {
	t := newTextWriter(w)
	var record []byte
	for _, a := range sources {
		record = appendSourceRecord(record[:0], a.Source)
		addRecord(t, record)
		for i := range a.Source.Sections {
			section := &a.Source.Sections[i]
			record = appendSectionRecord(record[:0], section)
			addRecord(t, record)
			for j := range section.Chunks {
				addRecord(t, section.Chunks[j].Text)
			}
		}
	}
	t.finish()
}

func writeVectors(w *fileWriter, sources []*Analysed, dimensions int) error {
	w.begin(tagVectors)
	unit := make([]float32, dimensions)
	for _, a := range sources {
		for i := range a.Source.Sections {
			for _, chunk := range a.Source.Sections[i].Chunks {
				if len(chunk.Vector) != dimensions {
					return fmt.Errorf("a chunk has %d dimensions in a segment of %d", len(chunk.Vector), dimensions)
				}
				if dimensions > 0 {
					copy(unit, chunk.Vector)
					simd.Normalize(unit)
					w.write(packed.Bytes(unit))
				}
			}
		}
	}
	return nil
}

func collectColumns(sources []*Analysed) *columnsWriter {
	c := new(columnsWriter)
	for _, a := range sources {
		source, spans := a.Source, a.chunks
		c.addSource(Info{ID: source.ID, Revision: source.Revision, At: source.At, Chunker: source.Chunker, Version: source.Version})
		c.fields.addFields(source.Fields)
		for i := range source.Sections {
			section := &source.Sections[i]
			addSection(c, section.ID, cmp.Or(section.At, source.At))
			for j := range section.Chunks {
				var words [postings.Fields]uint32
				for f, s := range spans[j] {
					words[f] = s.to - s.from
				}
				c.addChunk(words, section.Chunks[j].Hash)
			}
			spans = spans[len(section.Chunks):]
		}
	}
	return c
}

// A place is one occurrence of a known term.
type place struct {
	row   uint32
	where uint32 // the field above the position
}

const fieldShift = simd.MaxWidth

// writePostings inverts the sources by a counting sort of all their words.
func writePostings(t *termsWriter, sources []*Analysed) {
	terms, numbers := sortTerms(sources)
	next := make([]int, len(terms)+1)
	for _, a := range sources {
		number := numbers[a.words]
		for _, chunk := range a.chunks {
			for _, s := range chunk {
				for _, o := range a.words.occurrences[s.from:s.to] {
					next[number[o.Term]+1]++
				}
			}
		}
	}
	for i := range terms {
		next[i+1] += next[i]
	}
	places, row := make([]place, next[len(terms)]), uint32(0)
	for _, a := range sources {
		number := numbers[a.words]
		for _, chunk := range a.chunks {
			for f, s := range chunk {
				for _, o := range a.words.occurrences[s.from:s.to] {
					at := &next[number[o.Term]]
					places[*at] = place{row, uint32(f)<<fieldShift | o.Position}
					*at++
				}
			}
			row++
		}
	}

	var positions []uint32
	at := 0
	for i, term := range terms {
		for end := next[i]; at < end; {
			var freqs [postings.Fields]uint32
			row, positions = places[at].row, positions[:0]
			for ; at < end && places[at].row == row; at++ {
				freqs[places[at].where>>fieldShift]++
				positions = append(positions, places[at].where&(1<<fieldShift-1))
			}
			t.Add(row, freqs, positions)
		}
		endTerm(t, term)
	}
	t.finish()
}

// sortTerms returns the sources' distinct terms in order, and for each
// vocabulary the index of each of its own terms among them.
func sortTerms(sources []*Analysed) (terms []string, numbers map[*words][]uint32) {
	type entry struct {
		prefix uint64
		term   *string
		number *uint32
	}
	var entries []entry
	numbers = map[*words][]uint32{}
	for _, a := range sources {
		if _, seen := numbers[a.words]; seen {
			continue
		}
		number := make([]uint32, len(a.words.terms))
		numbers[a.words] = number
		entries = slices.Grow(entries, len(number))
		for i, term := range a.words.terms {
			entries = append(entries, entry{prefixOf(term), &a.words.terms[i], &number[i]})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return strings.Compare(*a.term, *b.term)
	})
	for _, e := range entries {
		if len(terms) == 0 || terms[len(terms)-1] != *e.term {
			terms = append(terms, *e.term)
		}
		*e.number = uint32(len(terms) - 1)
	}
	return terms, numbers
}
