package query

import (
	"context"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/rank"
)

// isListing reports whether the search has nothing to look for, and so lists all that
// passes its filters and exclusions.
func (s *Searcher) isListing() bool {
	if !s.request.MayList || s.request.Vector != nil {
		return false
	}
	onlyExcludes := len(s.words.Words) == 0 && len(s.words.Excluded)+len(s.prefixes) > 0
	return onlyExcludes || strings.TrimSpace(s.request.Text) == ""
}

// eachMatch visits every section that the words and the filters match, by leaf
// and then in order, with its best row. Without a lexical leg, that is every
// section that has an admitted row.
func (s *Searcher) eachMatch(ctx context.Context, visit func(best rank.Entry, section uint32)) error {
	best, section := rank.Entry{Leaf: -1}, uint32(0)
	flush := func() {
		if best.Leaf >= 0 {
			visit(best, section)
		}
	}
	offer := func(e rank.Entry) {
		if own := s.leaves[e.Leaf].SectionOf(e.Row); e.Leaf != best.Leaf || own != section {
			flush()
			best, section = e, own
		} else if e.Score > best.Score {
			best = e
		}
	}
	each := s.eachAdmitted
	if s.request.Lexical && (!s.narrowed || s.request.Sort.By != "") { // Only a sort needs the scores of rows that are known to match.
		each = s.lexical.Each
	} else if !s.request.Lexical && !s.listing && s.request.Vector == nil {
		return nil
	}
	if err := each(ctx, offer); err != nil {
		return err
	}
	flush()
	return nil
}

func (s *Searcher) eachAdmitted(ctx context.Context, offer func(rank.Entry)) error {
	for i, leaf := range s.leaves {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows := leaf.Allowed
		if rows == nil {
			rows = roaring.Flip(leaf.DeadRows(), 0, uint64(leaf.Rows()))
		}
		offered := 0
		rows.Iterate(func(row uint32) bool {
			offer(rank.Entry{Leaf: int32(i), Row: row})
			offered++
			return offered%checkEvery != 0 || ctx.Err() == nil
		})
	}
	return ctx.Err()
}
