package writer

import (
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

// A Rewrite is a segment that was made from the rows of others that any ref had
// live. A ref starts with the rows of another and only loses rows, so no ref will
// ever have one that the rewrite lacks.
type Rewrite struct {
	ID      catalog.ID
	Segment *segment.Segment
	// Inputs are in the order of their rows in Segment, and Views has the rows
	// that were read of each.
	Inputs []catalog.ID
	Views  []*segment.View
	// Began is a time before they were read.
	Began time.Time
}

// LiveInAnyRef returns a segment with the rows that any ref has live, and one of the refs
// that use it. Both are nil if none does.
func (s *Snapshot) LiveInAnyRef(id catalog.ID) (kept *segment.View, user *Content) {
	var dead *roaring.Bitmap
	for _, c := range s.refs {
		switch view := c.View(id); {
		case view == nil:
		case user == nil:
			kept, user, dead = view, c, view.Dead()
		default:
			dead = roaring.And(dead, view.Dead())
		}
	}
	if kept != nil && dead.GetCardinality() < kept.Dead().GetCardinality() {
		kept = segment.NewView(kept.Segment, dead)
	}
	return kept, user
}

// Replace puts a rewrite in the place of its inputs, in every ref that has any of
// them now. Each ref keeps just the rows that it had.
func (d *Draft) Replace(r Rewrite) {
	whole, views := segment.NewView(r.Segment, nil), map[*Draft]*segment.View{}
	for _, ref := range d.Root.Refs {
		if at := d.At(ref.Name); slices.ContainsFunc(r.Inputs, func(id catalog.ID) bool { return at.View(id) != nil }) {
			views[at] = whole.Without(r.deadIn(&at.Content))
		}
	}
	// No ref uses the inputs any more. The commit that removed them made an erasure due,
	// which removes this upload too.
	if len(views) == 0 {
		return
	}

	d.Touch()
	counts := r.Segment.Counts()
	row := catalog.Segment{ID: r.ID, Size: r.Segment.Size(), Sources: counts.Sources, Chunks: counts.Chunks}
	for i := range d.Root.Refs {
		ref := &d.Root.Refs[i]
		at := d.At(ref.Name)
		if view := views[at]; view != nil {
			at.use(row, view)
			at.newlyDead[r.ID] = !view.Dead().IsEmpty()
		} else if slices.ContainsFunc(r.Inputs, ref.HasLeft) {
			ref.Leave(r.ID)
		}
	}
	for at := range views {
		for _, id := range r.Inputs {
			if at.View(id) != nil {
				at.retire(id)
			}
		}
	}
	d.scheduleErasure(r.ID, r.Began.Add(d.w.Tuning().EraseWithin))
}

// deadIn returns the ordinals of the rewrite's rows that a ref does not have.
func (r Rewrite) deadIn(c *Content) (dead []uint32) {
	var next uint32
	for i, id := range r.Inputs {
		read, first := r.Views[i], next
		next += uint32(read.Live().Sources)
		now := c.View(id)
		if now == nil {
			for ordinal := first; ordinal < next; ordinal++ {
				dead = append(dead, ordinal)
			}
			continue
		}
		for _, ordinal := range roaring.AndNot(now.Dead(), read.Dead()).ToArray() {
			dead = append(dead, first+ordinal-uint32(read.Dead().Rank(ordinal)))
		}
	}
	return dead
}
