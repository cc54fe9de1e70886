package lexical

import (
	"context"

	"searchd/core/internal/rank"
)

// A Visitor takes some ascending rows of a leaf with their scores, and may change both slices.
type Visitor func(leaf int32, rows []uint32, scores []int32)

// Each visits every row that matches the prepared query, admitted or not, by leaf and then by
// row. The scores have no boost. In a leaf that is unscored they are merely above zero.
func (s *Searcher) Each(ctx context.Context, unscored func(*rank.Leaf) bool, visit Visitor) error {
	for i := range s.leaves {
		if !s.open(i) {
			continue
		}
		// Most of a score's cost is the wait for its row's length, so all rows get the first one's.
		if unscored(s.leaf) {
			for _, c := range s.words {
				c.lengths = c.lengths[:1]
			}
		}
		if err := s.run(ctx, visit); err != nil {
			return err
		}
	}
	return nil
}

// ScoreOf returns the score of an entry's row for the prepared query, without any boost.
func (s *Searcher) ScoreOf(e rank.Entry) (sum int32) {
	var best int32 // of a word and its near terms
	for i := range s.query.Words {
		if !s.near || s.shares[i].head == i {
			best = 0
		}
		score, _ := s.lookUpWord(i, e)
		sum, best = sum+max(score-best, 0), max(best, score)
	}
	return sum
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
