package query

import (
	"cmp"
	"encoding/binary"
	"math"

	"searchd/core/internal/ordering"
	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
)

// Score is the subject of a SortKey that goes by the leg's score, with its boost.
const Score = "$score"

// A SortKey orders hits by a value, in place of their scores. An array counts as
// its element that comes first, and what has no value comes last either way.
type SortKey struct {
	// By is a field's name, another subject of a filter, or Score.
	By         string
	Descending bool
	// AsText and AsTime each replace the order of the values' bytes.
	AsText, AsTime bool
}

// A leafKey is a SortKey as it applies to one leaf.
type leafKey struct {
	descending bool
	// column is nil for Score.
	column *segment.Column
}

// leafKeys returns the request's Sort for a leaf.
func (s *Searcher) leafKeys(leaf *rank.Leaf) (keys []leafKey, err error) {
	keys = make([]leafKey, len(s.request.Sort))
	for i, by := range s.request.Sort {
		k := &keys[i]
		switch k.descending = by.Descending; {
		case by.By == Score:
			continue
		case by.AsText:
			k.column, err = leaf.Reordered(by.By, ordering.ByText(s.index.Language), s.hold)
		case by.AsTime:
			k.column, err = leaf.Reordered(by.By, ordering.ByTime, s.hold)
		default:
			k.column, err = leaf.Column(by.By, s.hold)
		}
		if err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// relevance returns a match's BM25F, or 1 in a listing, with its boost and on a scale that all scopes share.
func (s *Searcher) relevance(e rank.Entry) int32 {
	factor, onlyNear := 1.0, s.isOnlyNear(e)
	if !s.listing && !onlyNear {
		factor = s.lexical.Score(1)
	}
	if factors := s.leaves[e.Leaf].Boost; factors != nil {
		factor *= factors.Of(e.Row)
	}
	if onlyNear {
		return rank.BoostedCosine(e.Score, factor)
	}
	return rank.Boosted(e.Score, factor)
}

// code returns a row's code in the column, or for Score a number above 0 that orders as that does.
func (k *leafKey) code(r *sortRow) uint32 {
	switch {
	case k.column == nil:
		return uint32(r.relevance) ^ 1<<31
	case k.column.BySection:
		return k.column.Code(r.section, k.descending)
	}
	return k.column.Code(r.source, k.descending)
}

// place returns a number that is lower for a code that comes earlier. A code of 0 wraps round
// to the last place.
func (k *leafKey) place(code uint32) uint32 {
	if k.descending {
		return math.MaxUint32 - code
	}
	return code - 1
}

// addSortKeys lets candidates be sorted among those of other scopes, if the request has a Sort.
func (s *Searcher) addSortKeys(candidates []Candidate) (err error) {
	if s.request.Sort == nil {
		return nil
	}
	keys := make([][]leafKey, len(s.leaves))
	for i := 0; i < len(candidates) && err == nil; i++ {
		c := &candidates[i]
		leaf := &s.leaves[c.Leaf]
		if keys[c.Leaf] == nil {
			if keys[c.Leaf], err = s.leafKeys(leaf); err != nil {
				return err
			}
		}
		row := sortRow{Entry: c.Entry, source: rank.BySource.Of(leaf, c.Row), section: leaf.SectionOf(c.Row)}
		if row.relevance = rank.BoostedCosine(c.Score, cmp.Or(c.Boost, 1)); c.Leg == rank.Lexical {
			row.relevance = s.relevance(c.Entry)
		}
		c.SortKey = sortBytes(keys[c.Leaf], &row)
		err = s.hold(len(c.SortKey))
	}
	return err
}

// sortBytes returns bytes that sort as a row does by all the keys, in any leaf of any scope.
func sortBytes(keys []leafKey, r *sortRow) (dst []byte) {
	const present, absent, usualSize = 0, 1, 32
	dst = make([]byte, 0, usualSize)
	for i := range keys {
		k := &keys[i]
		switch code := k.code(r); {
		case code == 0:
			dst = append(dst, absent)
		case k.column == nil:
			dst = binary.BigEndian.AppendUint32(append(dst, present), k.place(code))
		default:
			dst = appendTerminated(append(dst, present), k.column.Key(code), k.descending)
		}
	}
	return dst
}

// appendTerminated ends a key with two zeros, and follows each zero within it by a one, so that
// no key is the start of another. That lets inverting the bits invert the order.
func appendTerminated(dst, key []byte, inverted bool) []byte {
	start := len(dst)
	for _, b := range key {
		if dst = append(dst, b); b == 0 {
			dst = append(dst, 1)
		}
	}
	dst = append(dst, 0, 0)
	for i := start; inverted && i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	return dst
}
