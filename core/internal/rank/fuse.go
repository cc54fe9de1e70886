package rank

import "slices"

// The legs of a search.
const (
	Lexical = iota
	Semantic
	Legs
)

// rrfOffset damps the lead of a leg's first few ranks.
const rrfOffset = 60

// Fused is a section that one leg or both found.
type Fused struct {
	Score float64
	// Rank counts from 1 in each leg, and is 0 where the leg did not find it.
	Rank  [Legs]int
	Entry [Legs]Entry
}

// Best returns the lexical leg's row, or else the semantic leg's.
func (f *Fused) Best() Entry {
	if f.Rank[Lexical] > 0 {
		return f.Entry[Lexical]
	}
	return f.Entry[Semantic]
}

// A Fuser keeps its memory from one search to the next.
type Fuser struct {
	fused  []Fused
	index  map[sectionKey]int
	sorted []*Fused
	ids    IDs
}

// Fuse orders the legs' sections by reciprocal rank: the sum over the legs of
// weight/(60 + rank). The result is valid until the next call.
func (f *Fuser) Fuse(parts []Part, legs [Legs][]Entry, weights [Legs]float64) []*Fused {
	both := len(legs[Lexical]) > 0 && len(legs[Semantic]) > 0
	if f.index == nil {
		f.index = map[sectionKey]int{}
	}
	clear(f.index)
	f.fused, f.sorted = f.fused[:0], f.sorted[:0]
	for leg, entries := range legs {
		for i, e := range entries {
			at := len(f.fused)
			if both {
				key := sectionKey{e.Part, parts[e.Part].SectionOf(e.Row)}
				if leg == Lexical {
					f.index[key] = at
				} else if seen, ok := f.index[key]; ok {
					at = seen
				}
			}
			if at == len(f.fused) {
				f.fused = append(f.fused, Fused{})
			}
			hit := &f.fused[at]
			hit.Score += weights[leg] / float64(rrfOffset+i+1)
			hit.Rank[leg], hit.Entry[leg] = i+1, e
		}
	}
	for i := range f.fused {
		f.sorted = append(f.sorted, &f.fused[i])
	}
	if both {
		slices.SortFunc(f.sorted, func(a, b *Fused) int {
			switch {
			case a.Score > b.Score:
				return -1
			case a.Score < b.Score:
				return 1
			}
			f.ids.Find(parts, []Entry{a.Best(), b.Best()})
			return f.ids.compare(0, 1)
		})
	}
	return f.sorted
}
