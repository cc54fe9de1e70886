package rank

import (
	"cmp"
	"slices"
)

// The legs of a search.
const (
	Lexical = iota
	Semantic
	Legs
)

// rrfOffset damps the lead of a leg's first few ranks.
const rrfOffset = 60

// A Fusion says how the legs' rankings become one.
type Fusion struct {
	Group Group
	// Weights multiply each leg's share of a score.
	Weights [Legs]float64
	// ByScore takes a leg's share from its score, scaled so that the leg's best
	// is 1 and its entry in Floors is 0. Otherwise it is 1/(60 + rank).
	ByScore bool
	Floors  [Legs]int32
}

// Share returns what entry i of a leg adds to its section's score.
func (f *Fusion) Share(leg int, entries []Entry, i int) float64 {
	if !f.ByScore {
		return f.Weights[leg] / float64(rrfOffset+i+1)
	}
	best, floor := linear(leg, entries[0].Score), linear(leg, f.Floors[leg])
	if best <= floor {
		return f.Weights[leg]
	}
	return f.Weights[leg] * max((linear(leg, entries[i].Score)-floor)/(best-floor), 0)
}

// linear returns a number that is proportional to the leg's own score.
func linear(leg int, score int32) float64 {
	if leg == Semantic {
		return float64(ToFloat(score))
	}
	return float64(score)
}

// Fused is a section that one leg or both found. With BySource it is a source,
// and each leg may have found it by another section.
type Fused struct {
	// Score is the sum of Share.
	Score float64
	Share [Legs]float64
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
	index  map[groupKey]int
	scores []float64
	sorted []*Fused
	ids    IDs
}

// Fuse returns the best most of the legs' sections, by the sum of their shares. The
// result is valid until the next call.
func (f *Fuser) Fuse(leaves []Leaf, legs [Legs][]Entry, how *Fusion, most int) []*Fused {
	both := len(legs[Lexical]) > 0 && len(legs[Semantic]) > 0
	if f.index == nil {
		f.index = map[groupKey]int{}
	}
	clear(f.index)
	f.fused, f.sorted = f.fused[:0], f.sorted[:0]
	for leg, entries := range legs {
		for i, e := range entries {
			at := len(f.fused)
			if both {
				key := how.Group.key(leaves, e)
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
			hit.Share[leg] = how.Share(leg, entries, i)
			hit.Score += hit.Share[leg]
			hit.Rank[leg], hit.Entry[leg] = i+1, e
		}
	}
	if both {
		f.order(leaves, most)
		return f.sorted
	}
	for i := range min(len(f.fused), most) {
		f.sorted = append(f.sorted, &f.fused[i])
	}
	return f.sorted
}

// order puts the best most of the fused sections in sorted. The legs' ranks tie in
// pairs all the way down, and ids are slow to read, so it first drops what cannot win.
func (f *Fuser) order(leaves []Leaf, most int) {
	f.scores = f.scores[:0]
	for i := range f.fused {
		f.scores = append(f.scores, f.fused[i].Score)
	}
	slices.Sort(f.scores)
	least := f.scores[max(0, len(f.scores)-most)]
	for i := range f.fused {
		if f.fused[i].Score >= least {
			f.sorted = append(f.sorted, &f.fused[i])
		}
	}
	slices.SortFunc(f.sorted, func(a, b *Fused) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		f.ids.Find(leaves, []Entry{a.Best(), b.Best()})
		return f.ids.compare(0, 1)
	})
	f.sorted = f.sorted[:min(len(f.sorted), most)]
}
