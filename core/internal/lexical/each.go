package lexical

import (
	"context"

	"searchd/core/internal/rank"
)

// Each visits every admitted row that matches the prepared query, with its
// score, by leaf and then by row.
func (s *Searcher) Each(ctx context.Context, visit func(rank.Entry)) error {
	for i := range s.leaves {
		if !s.open(i) {
			continue
		}
		if err := s.run(ctx, visitor{&s.leaves[i], visit}); err != nil {
			return err
		}
	}
	return nil
}

type visitor struct {
	leaf  *rank.Leaf
	visit func(rank.Entry)
}

func (visitor) Least() int32 { return 1 }

func (v visitor) Offer(e rank.Entry) {
	if v.leaf.Admits(e.Row) {
		v.visit(e)
	}
}
