package lexical

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/rank"
)

// Restrict narrows the leaves' allowed rows to those that have all that the
// query requires and nothing that it excludes, so that another leg obeys it too.
// The Searcher must be prepared again afterwards.
func (s *Searcher) Restrict(ctx context.Context, leaves []rank.Leaf, q *Query, p Params) error {
	must := Query{Phrases: q.Phrases}
	for _, word := range q.Words {
		if word.Required {
			must.Words = append(must.Words, word)
		}
	}
	if len(must.Words) > 0 {
		err := s.eachMatching(ctx, leaves, &must, p, func(leaf *rank.Leaf, rows *roaring.Bitmap) { leaf.Allowed = rows })
		if err != nil {
			return err
		}
	}
	for _, phrase := range q.Excluded {
		unwanted := Query{Phrases: []Phrase{phrase}}
		for _, t := range phrase {
			if word := (Word{Term: t.Term, Times: 1, Required: true}); !slices.Contains(unwanted.Words, word) {
				unwanted.Words = append(unwanted.Words, word)
			}
		}
		if err := s.eachMatching(ctx, leaves, &unwanted, p, (*rank.Leaf).Forbid); err != nil {
			return err
		}
	}
	return nil
}

// eachMatching calls use with each leaf and all its admitted rows that match.
func (s *Searcher) eachMatching(ctx context.Context, leaves []rank.Leaf, q *Query, p Params, use func(*rank.Leaf, *roaring.Bitmap)) error {
	s.Prepare(leaves, q, p)
	for i := range leaves {
		all := everyRow{leaf: &leaves[i], rows: roaring.New()}
		if s.open(i) {
			if err := s.run(ctx, all); err != nil {
				return err
			}
		}
		use(all.leaf, all.rows)
	}
	return nil
}

// everyRow is a collector with no threshold.
type everyRow struct {
	leaf *rank.Leaf
	rows *roaring.Bitmap
}

func (everyRow) Least() int32 { return 1 }

func (c everyRow) Offer(e rank.Entry) {
	if c.leaf.Admits(e.Row) {
		c.rows.Add(e.Row)
	}
}
