package spelling

import (
	"slices"

	"searchd/core/internal/rank"
)

// A tally is what a walk through the dictionaries has seen of one term.
type tally struct {
	text string
	// most is a bound on its live chunks, which is exact if it was seen in every leaf and
	// none has dead rows.
	most, leaves int
}

// findFrequent sets f.found to the terms with a prefix that have least postings in some
// leaf. It may leave out those that cannot be among the commonest n of them.
//
// Looking a term up in every leaf costs twenty times as much as passing it in a walk. So the
// walk adds up what it sees, and only the terms whose bounds can win are looked up.
func (f *Finder) findFrequent(prefix string, least, n int) {
	tallies := f.walk(prefix, least)
	anyDead := slices.ContainsFunc(f.leaves, func(leaf rank.Leaf) bool { return !leaf.DeadRows().IsEmpty() })
	if len(tallies) > n {
		slices.SortFunc(tallies, func(a, b tally) int { return b.most - a.most })
	}
	f.found = f.found[:0]
	lowest := 0 // of the first n
	for i, t := range tallies {
		if i >= n && t.most < lowest {
			break
		}
		chunks := t.most
		if anyDead || least > 1 && t.leaves < len(f.leaves) {
			chunks = rank.ChunksWith(f.leaves, t.text)
		}
		if i == 0 || i < n && chunks < lowest {
			lowest = chunks
		}
		f.found = append(f.found, Term{t.text, 1, chunks})
	}
}

// walk counts a term that it does not see in a leaf as having least-1 postings there.
func (f *Finder) walk(prefix string, least int) (tallies []tally) {
	var places map[string]int
	if len(f.leaves) > 1 {
		places = map[string]int{}
	}
	for _, leaf := range f.leaves {
		f.terms.Reset(leaf.Segment)
		f.terms.EachFrequent(prefix, least, func() {
			at, seen := places[string(f.terms.Term())]
			if !seen {
				at, tallies = len(tallies), append(tallies, tally{text: string(f.terms.Term()), most: len(f.leaves) * (least - 1)})
				if places != nil {
					places[tallies[at].text] = at
				}
			}
			tallies[at].most += f.terms.Count() - (least - 1)
			tallies[at].leaves++
		})
	}
	return tallies
}
