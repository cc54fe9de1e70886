package lexical

import (
	"context"

	"searchd/core/internal/boost"
	"searchd/core/internal/rank"
	"searchd/internal/kernel"
)

// A few rows with great factors spoil the bound of nearly every window. So a boosted leaf is
// walked in two passes: first for the rows that its boost favours, and then for the others. The
// first scores few rows, and leaves a high threshold. The second has a low bound on its factors,
// and so prunes as a plain search does, or need not begin.

// favoured returns the sieve of a leaf's first pass, or nil if one pass takes all its rows. A walk
// that goes by required words or by groups would do most of its work twice.
func (s *Searcher) favoured(leaf *rank.Leaf) *boost.Sieve {
	if leaf.Boost == nil || s.near {
		return nil
	}
	for i := range s.query.Words {
		if s.query.Words[i].Required {
			return nil
		}
	}
	return leaf.Boost.Favoured()
}

// firstPass offers top the favoured rows of a leaf, or else all of them.
func (s *Searcher) firstPass(ctx context.Context, index int, top *rank.Top) error {
	if !s.open(index) {
		return nil
	}
	favoured := s.favoured(s.leaf)
	// A seed lets the first pass spare the common words. One word has none to spare.
	if favoured == nil || len(s.words) > 1 {
		s.seedThreshold(top, leastIn(s.booster.through(top, s.leaf, favoured, true), 0, kernel.NoRow))
	}
	return s.run(ctx, s.booster.through(top, s.leaf, favoured, false))
}

// secondPass offers top the rows that firstPass has left.
func (s *Searcher) secondPass(ctx context.Context, index int, top *rank.Top) error {
	favoured := s.favoured(&s.leaves[index])
	if favoured == nil || !s.open(index) {
		return nil
	}
	others := s.booster.through(top, s.leaf, favoured, true)
	if s.partition(0, kernel.NoRow, leastIn(others, 0, kernel.NoRow)) == len(s.words) {
		return nil
	}
	return s.run(ctx, others)
}
