// Package rank keeps the best sections that a leg has seen.
//
// The order is total: by score, then source id, then section id, then chunk. So a result
// does not depend on the order of offers, or on how rows are spread over
// segments. It reads segments, and so runs under segment.Guard.
package rank

import (
	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/boost"
	"searchd/core/internal/segment"
)

// The legs of a search.
const (
	Lexical = iota
	Semantic
	Legs
)

// A Leaf is one segment as a search sees it, with the rows that its filter allows.
type Leaf struct {
	*segment.View
	// Allowed holds the live rows that pass the filter. Nil means no filter. Searches may share
	// the bitmap, so it is replaced and never changed.
	Allowed *roaring.Bitmap
	// Boost is nil unless the search has one, and Values unless it groups ByValue.
	Boost  *boost.Factors
	Values *segment.Column
}

// Admits reports whether a row may be returned.
func (l *Leaf) Admits(row uint32) bool {
	if l.Allowed != nil {
		return l.Allowed.Contains(row)
	}
	return l.IsLive(row)
}

// AdmitsAll reports whether every row may be returned.
func (l *Leaf) AdmitsAll() bool { return l.Allowed == nil && !l.HasDeadRows() }

// Forbid stops admitting some rows.
func (l *Leaf) Forbid(rows *roaring.Bitmap) {
	if rows.IsEmpty() {
		return
	}
	if l.Allowed == nil {
		l.Allowed = roaring.Flip(l.DeadRows(), 0, uint64(l.Rows()))
	}
	l.Allowed = roaring.AndNot(l.Allowed, rows)
}

// ChunksWith returns the number of live chunks that have a term.
func ChunksWith(leaves []Leaf, term string) (n int) {
	for _, leaf := range leaves {
		list := leaf.Postings(term)
		n += leaf.LivePostings(term, &list)
	}
	return n
}
