package segment

import (
	"fmt"
	"io"
	"sync"

	"searchd/core/internal/packed"
	"searchd/core/internal/postings"
	"searchd/internal/kernel"
	"searchd/simd"
)

// Fewer sources than this are not worth a second goroutine.
const minParallel = 64

// Write builds a segment of sources with distinct ids. A source's ordinal is
// its index. Words analysed for other sources leave no trace.
func Write(out io.Writer, sources []*Analysed, p Params) error {
	w := newFileWriter(out)
	// Text is compressed while the words are inverted, unless there are few.
	var text sync.WaitGroup
	if len(sources) < minParallel {
		writeText(w, sources, p.Dimensions)
	} else {
		text.Go(func() { writeText(w, sources, p.Dimensions) })
	}
	inverted := invert(sources)
	text.Wait()
	if err := writeVectors(w, sources, p.Dimensions); err != nil {
		return err
	}
	lengths, err := writeColumns(w, newFreshRoster(sources), p)
	if err != nil {
		return err
	}
	inverted.write(newTermsWriter(w, lengths))
	return w.finish()
}

func writeText(w *fileWriter, sources []*Analysed, dimensions int) {
	t := newTextWriter(w, dimensions)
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

// A place is one occurrence of a known term.
type place struct {
	row   uint32
	where uint32 // the field above the position
}

const fieldShift = kernel.MaxWidth

// An inversion holds the places of each term in turn.
type inversion struct {
	terms  []string
	ends   []int
	places []place
}

// invert does a counting sort of all the sources' words.
func invert(sources []*Analysed) inversion {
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
	return inversion{terms, next, places}
}

func (v inversion) write(t *termsWriter) {
	var positions []uint32
	places, at := v.places, 0
	for i, term := range v.terms {
		for end := v.ends[i]; at < end; {
			var freqs [postings.Fields]uint32
			row := places[at].row
			positions = positions[:0]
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
	var all []string
	starts := map[*words]int{}
	for _, a := range sources {
		if _, seen := starts[a.words]; !seen {
			starts[a.words], all = len(all), append(all, a.words.terms...)
		}
	}
	number := make([]uint32, len(all))
	terms = make([]string, 0, len(all))
	for _, i := range order(len(all), func(i uint32) string { return all[i] }) {
		if len(terms) == 0 || terms[len(terms)-1] != all[i] {
			terms = append(terms, all[i])
		}
		number[i] = uint32(len(terms) - 1)
	}
	numbers = make(map[*words][]uint32, len(starts))
	for w, start := range starts {
		numbers[w] = number[start:]
	}
	return terms, numbers
}
