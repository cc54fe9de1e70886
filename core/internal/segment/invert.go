package segment

import (
	"searchd/core/internal/postings"
	"searchd/internal/kernel"
)

// An occurrence is one occurrence of a term, in a list that says which term it is.
type occurrence struct {
	row   uint32
	where uint32 // the field above the position
}

const fieldShift = kernel.MaxWidth

// An inversion holds the occurrences of each term in turn. ends says where each term's end.
type inversion struct {
	terms       []string
	ends        []int
	occurrences []occurrence
}

// invert does a counting sort of all the sources' words.
func invert(sources []*Analysed) inversion {
	terms, numbers := sortTerms(sources)
	next, spans := make([]int, len(terms)+1), make([]span, 0, postings.Fields)
	for _, a := range sources {
		number := numbers[a.words]
		for _, chunk := range a.chunks {
			spans = append(append(spans[:0], chunk[:]...), a.fields...)
			for _, s := range spans {
				for _, o := range a.words.occurrences[s.from:s.to] {
					next[number[o.Term]+1]++
				}
			}
		}
	}
	for i := range terms {
		next[i+1] += next[i]
	}
	occurrences, row := make([]occurrence, next[len(terms)]), uint32(0)
	for _, a := range sources {
		number := numbers[a.words]
		for _, chunk := range a.chunks {
			spans = append(append(spans[:0], chunk[:]...), a.fields...)
			for f, s := range spans {
				for _, o := range a.words.occurrences[s.from:s.to] {
					at := &next[number[o.Term]]
					occurrences[*at] = occurrence{row, uint32(f)<<fieldShift | o.Position}
					*at++
				}
			}
			row++
		}
	}
	return inversion{terms, next, occurrences}
}

// The postings region is a list for each term (package postings), in the terms' order.
func writePostings(b *builder) {
	b.fresh.inverting.Wait()
	v, t := b.fresh.inverted, b.startPostings()
	var positions []uint32
	occurrences, at := v.occurrences, 0
	for i, term := range v.terms {
		for end := v.ends[i]; at < end; {
			var freqs [postings.Fields]uint32
			row := occurrences[at].row
			positions = positions[:0]
			for ; at < end && occurrences[at].row == row; at++ {
				freqs[occurrences[at].where>>fieldShift]++
				positions = append(positions, occurrences[at].where&(1<<fieldShift-1))
			}
			t.Add(row, &freqs, positions)
		}
		// A term that only other sources had is left out.
		if list, count := t.Finish(); count > 0 {
			t.addTerm(bytesOf(term), list, count)
		}
	}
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
