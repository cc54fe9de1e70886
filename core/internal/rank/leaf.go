// Package rank keeps the best sections that a leg has seen, and fuses legs.
//
// The order is total: by score, then source id, then section id. So a result
// does not depend on the order of offers, or on how rows are spread over
// segments. It reads segments, and so runs under segment.Guard.
package rank

import (
	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/segment"
)

// A Leaf is one segment as a search sees it, with the rows that its filter allows.
type Leaf struct {
	*segment.View
	// Allowed holds the live rows that pass the filter. Nil means no filter.
	Allowed *roaring.Bitmap
}

// Admits reports whether a row may be returned.
func (p *Leaf) Admits(row uint32) bool {
	if p.Allowed != nil {
		return p.Allowed.Contains(row)
	}
	return p.IsLive(row)
}

// Forbid stops admitting some rows.
func (p *Leaf) Forbid(rows *roaring.Bitmap) {
	if rows.IsEmpty() {
		return
	}
	if p.Allowed == nil {
		p.Allowed = roaring.Flip(p.DeadRows(), 0, uint64(p.Rows()))
	}
	p.Allowed.AndNot(rows)
}
