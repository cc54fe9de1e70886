package vector

import (
	"context"

	"searchd/core/internal/ivf"
	"searchd/core/internal/rank"
)

// scanRows is how many rows are scored in one call: enough to reach memory bandwidth.
const scanRows = 4096

// scanExactly scores every row of a leaf that passes the filter.
func (s *Searcher) scanExactly(ctx context.Context, leaf int32) {
	p := &s.leaves[leaf]
	if p.Dimensions() == 0 { // All of its vectors are owed.
		return
	}
	if p.Allowed == nil {
		for from := 0; from < p.Rows() && ctx.Err() == nil; from += scanRows {
			s.scanRun(leaf, from, min(from+scanRows, p.Rows()))
		}
		return
	}
	if p.few && s.scanRounded(leaf) {
		return
	}
	from, to := 0, 0
	for s.allowed.Initialize(p.Allowed); ctx.Err() == nil; {
		rows := s.takeAllowed(scanRows)
		if len(rows) == 0 {
			break
		}
		for _, next := range rows {
			row := int(next)
			if row != to || to-from == scanRows {
				p.PrefetchVector(row)
				s.scanRun(leaf, from, to)
				from = row
			}
			to = row + 1
		}
	}
	s.scanRun(leaf, from, to)
}

func (s *Searcher) scanRun(leaf int32, from, to int) {
	p, cosines := &s.leaves[leaf], s.values[:to-from]
	if s.rehearsal != nil {
		s.rehearsal.Vectors(p.Segment, from, to)
		return
	}
	p.Dots(cosines, s.query, from, &s.vectorScratch)
	least := s.least()
	for i, cosine := range cosines {
		if cosine < least || cosine == 0 && ivf.IsZero(p.Vectors(from+i, from+i+1)) {
			continue
		}
		s.offer(rank.Entry{Score: rank.FromFloat(cosine), Leaf: leaf, Row: uint32(from + i)})
		least = s.least()
	}
}
