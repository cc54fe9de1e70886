package lexical

import (
	"context"

	"searchd/core/internal/rank"
)

// A Visitor takes some ascending rows of a leaf with their scores, and may change both slices.
type Visitor func(leaf int32, rows []uint32, scores []int32)

// Each visits every row that matches the prepared query, admitted or not, by leaf and then by
// row. The scores have no boost.
func (s *Searcher) Each(ctx context.Context, visit Visitor) error {
	for i := range s.leaves {
		if !s.open(i) {
			continue
		}
		if err := s.run(ctx, visit); err != nil {
			return err
		}
	}
	return nil
}

// Least makes a Visitor a collector with no threshold.
func (Visitor) Least() int32 { return 1 }

// Offer visits one row. A walk hands over a window's rows at once instead.
func (v Visitor) Offer(e rank.Entry) { v(e.Leaf, []uint32{e.Row}, []int32{e.Score}) }

// visitFound is offer for a Visitor.
func (s *Searcher) visitFound(visit Visitor) {
	f := s.found
	if len(s.phrases) > 0 {
		kept := 0
		for i, row := range f.rows[:f.n] {
			if s.passesPhrases(row) {
				f.rows[kept], f.scores[kept] = row, f.scores[i]
				kept++
			}
		}
		f.n = kept
	}
	if f.n > 0 {
		visit(s.index, f.rows[:f.n], f.scores[:f.n])
	}
}
