package vector

import (
	"context"
	"math"
	"slices"

	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
)

// A search of segments that are not hydrated is the same search, and so has the same hits. But it
// would wait for one list or vector after another. So it is prepared in two rounds:
//
//  1. PrefetchLists names a generous number of the nearest lists. Their order needs only the centroids.
//  2. PrefetchVectors rehearses the search on those lists, with a pessimistic estimate in place
//     of each cosine. That keeps the threshold below the real one, so the rows that it would score
//     are nearly always all that the real search does.
const (
	// firstLists is how many lists the first round takes, as a multiple of the least that are scanned.
	firstLists = 4
	// pessimism is how many deviations below its estimate a rehearsal puts a cosine.
	pessimism = 1
)

// seenBefore marks a row that a rehearsal meets in its second list, and does not rank again.
const seenBefore = -1

// moreAtOnce is the least number of lists or vectors that a search fetches once it lacks one.
const moreAtOnce = 64

// PrefetchLists adds the lists that a search for k hits is likely to scan.
func (s *Searcher) PrefetchLists(p *segment.Prefetch, leaves []rank.Leaf, query []float32, effort float64, k int) {
	s.rehearsed.Reset(leaves, k, Least)
	defer s.release()
	if !s.begin(leaves, query, effort, &s.rehearsed) {
		return
	}
	for _, leaf := range s.leaves {
		if leaf.index != nil && leaf.index.Lists() == 1 {
			p.List(leaf.Segment, 0)
		}
	}
	total, share := s.estimateLists()
	s.addNextLists(p, 0, lookahead+int(firstLists*math.Pow(effort, 0.75)*minLists(total, k, share)))
}

// PrefetchVectors adds the vectors that a search for k hits is likely to score.
func (s *Searcher) PrefetchVectors(ctx context.Context, p *segment.Prefetch, leaves []rank.Leaf, query []float32, effort float64, k int, group rank.Group) error {
	s.rehearsal, s.rehearsed.Group = p, group
	s.rehearsed.Reset(leaves, k, Least)
	return s.Search(ctx, leaves, query, effort, &s.rehearsed)
}

// addNextLists adds the n lists that follow those scanned, and leaves their order as it was.
func (s *Searcher) addNextLists(p *segment.Prefetch, scanned, n int) {
	order := s.lists
	defer func() { s.lists = order }()
	s.estimates, s.estimated, s.measured = slices.Clone(s.estimates), slices.Clone(s.estimated), slices.Clone(s.measured)
	for i := range n {
		list, ok := s.nextList(scanned + i)
		if !ok {
			return
		}
		p.List(s.leaves[list.leaf].Segment, int(list.at))
	}
}

// fetchList reports whether to scan a list. A rehearsal ends with the lists that it was given.
func (s *Searcher) fetchList(list item, scanned int) bool {
	leaf := s.leaves[list.leaf]
	if leaf.HasList(int(list.at)) {
		return true
	}
	if s.rehearsal != nil {
		return false
	}
	var p segment.Prefetch
	p.List(leaf.Segment, int(list.at))
	s.addNextLists(&p, scanned, max(moreAtOnce, scanned/2))
	p.Run()
	return true
}

// fetchVectors sees to the rows that are about to be scored, and takes other candidates along.
func (s *Searcher) fetchVectors(rows []item, least float32) {
	if !slices.ContainsFunc(rows, func(row item) bool { return !s.leaves[row.leaf].HasVector(int(row.at)) }) {
		return
	}
	var p segment.Prefetch
	for _, row := range slices.Concat(rows, s.candidates[:min(len(s.candidates), 4*moreAtOnce)]) {
		if row.key >= least {
			p.Vectors(s.leaves[row.leaf].Segment, int(row.at), int(row.at)+1)
		}
	}
	p.Run()
}

// rehearseCosine adds a candidate's vector, and returns what stands in for its cosine.
func (s *Searcher) rehearseCosine(row item) float32 {
	s.rehearsal.Vectors(s.leaves[row.leaf].Segment, int(row.at), int(row.at)+1)
	if row.found == seenBefore {
		return taken
	}
	return row.dot - pessimism*(row.key-row.dot)/s.deviations
}
