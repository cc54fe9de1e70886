package writer

import (
	"cmp"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

// A Rewrite is the segments that were made from the rows of others that any ref had
// live. A ref starts with the rows of another and only loses rows, so no ref will
// ever have one that the rewrite lacks.
type Rewrite struct {
	// ID names its upload. All of its new objects are siblings of that.
	ID catalog.ID
	// Inputs are in the order of their rows in the Outputs.
	Inputs  []catalog.ID
	Outputs []Output
	// LeftBy is the deadline of the dead rows that it leaves for a later rewrite, or zero.
	LeftBy time.Time

	// The rest belongs to the writer's goroutine.

	// deadAtStart counts, by input, the rows that no ref had when the rewrite began.
	deadAtStart map[catalog.ID]uint64
	// eraseBy is the earliest deadline of the rows that it reads, or zero.
	eraseBy time.Time
	// owing says that its inputs owe vectors, and so can lose rows to a Move, which is no removal.
	owing bool
}

// An Output is one new segment of a Rewrite.
type Output struct {
	Row catalog.Segment
	// Whole has no dead sources but those that are erased.
	Whole *segment.View
	// Read has, for each input, the rows that went into the segment, or nil if none did. It is
	// empty if the segment has all the numbers of the one input.
	Read []*segment.View
}

// BeginRewrite names the upload of a rewrite that will read its inputs from a snapshot of
// the Log's root. Until EndRewrite, each commit is looked at for the removal of their rows.
// None can be missed, since another writer's commit abandons the upload. Both methods must
// run on the writer's goroutine.
func (w *Writer) BeginRewrite(from *Snapshot, inputs []catalog.ID) *Rewrite {
	r := &Rewrite{ID: w.log.Begin(), deadAtStart: map[catalog.ID]uint64{}}
	for _, id := range inputs {
		if dead, user := from.deadInAllRefs(id); user != nil {
			r.deadAtStart[id], r.owing = dead.GetCardinality(), from.Root.Segment(id).Owes != catalog.OwesNone
		}
	}
	if !w.log.Ready() { // An undecided commit may yet turn out to have removed some.
		r.eraseBy = w.undecidedDue
	}
	w.rewrites = append(w.rewrites, r)
	return r
}

// EndRewrite finishes a rewrite, committed or not.
func (w *Writer) EndRewrite(r *Rewrite) {
	w.log.End(r.ID)
	w.rewrites = slices.DeleteFunc(w.rewrites, func(other *Rewrite) bool { return other == r })
}

// noteRemovals tells the running rewrites of a draft that was committed, or may have been.
// The root cannot date a removal for them: it has only each segment's earliest deadline,
// which may be that of a row which the rewrite has left out.
func (d *Draft) noteRemovals() {
	for _, r := range d.w.rewrites {
		switch {
		case !r.eraseBy.IsZero(): // A delete may be of a source whose replaced revision it has.
			r.eraseBy = catalog.Earlier(r.eraseBy, d.removedBy)
		case (!r.owing || !d.removedBy.IsZero()) && d.lacksRowsOf(r):
			r.eraseBy = cmp.Or(d.removedBy, d.due())
		case !d.removedBy.IsZero() && d.Root.HasPatches(): // It may have read fields that no ref does now.
			r.eraseBy = d.removedBy
		default:
			d.Log.NoteNothingRemoved(r.ID)
		}
	}
}

// lacksRowsOf reports whether a rewrite reads a row that no ref of the draft has.
func (d *Draft) lacksRowsOf(r *Rewrite) bool {
	for id, before := range r.deadAtStart {
		if d.countInAllRefs(id, false) > before {
			return true
		}
	}
	return false
}

// deadInAllRefs returns the rows of a segment that no ref has live, and one of the refs
// that use it. Both are nil if none does.
func (s *Snapshot) deadInAllRefs(id catalog.ID) (dead *roaring.Bitmap, user *Content) {
	for _, c := range s.refs {
		switch view := c.View(id); {
		case view == nil:
		case user == nil:
			dead, user = view.Dead(), c
		default:
			dead = roaring.And(dead, view.Dead())
		}
	}
	return dead, user
}

// LiveInAnyRef returns a segment as it is stored, with the rows that any ref has live, and one of the refs
// that use it. Both are nil if none does.
func (s *Snapshot) LiveInAnyRef(id catalog.ID) (kept *segment.View, user *Content) {
	dead, user := s.deadInAllRefs(id)
	if user == nil {
		return nil, nil
	}
	kept = user.View(id).WithPatches(nil)
	if dead.GetCardinality() < kept.Dead().GetCardinality() {
		kept = segment.NewView(kept.Segment, dead)
	}
	return kept, user
}

// ToRewrite is LiveInAnyRef, with the patches that are to be folded in.
func (s *Snapshot) ToRewrite(id catalog.ID) (kept *segment.View, user *Content) {
	if kept, user = s.LiveInAnyRef(id); kept == nil {
		return nil, nil
	}
	var users []*segment.View
	for _, c := range s.refs {
		if view := c.View(id); view != nil {
			users = append(users, view)
		}
	}
	return kept.Folding(users), user
}

// Replace puts a rewrite in the place of its inputs, in every ref that has any of
// them now. Each ref keeps just the rows that it had.
func (d *Draft) Replace(r *Rewrite) {
	views := map[*Draft][]*segment.View{}
	for _, ref := range d.Root.Refs {
		if at := d.At(ref.Name); slices.ContainsFunc(r.Inputs, func(id catalog.ID) bool { return at.View(id) != nil }) {
			for _, out := range r.Outputs {
				views[at] = append(views[at], out.Whole.Without(out.deadIn(&at.Content, r.Inputs)))
			}
		}
	}
	// No ref uses the inputs any more. The commit that removed them made an erasure due,
	// which removes this upload too. The same goes for an output that no ref takes.
	if len(views) == 0 {
		return
	}

	d.Touch()
	for i, out := range r.Outputs {
		var leavers []*catalog.Ref
		for j := range d.Root.Refs {
			ref := &d.Root.Refs[j]
			switch at := d.At(ref.Name); {
			case views[at] != nil && views[at][i].Live().Sources > 0:
				at.use(out.Row, views[at][i])
				at.newlyDead[out.Row.ID] = !views[at][i].Dead().IsEmpty()
			case views[at] != nil || slices.ContainsFunc(r.Inputs, ref.HasLeft):
				leavers = append(leavers, ref)
			}
		}
		for _, ref := range leavers {
			if d.Root.Segment(out.Row.ID) != nil {
				ref.Leave(out.Row.ID)
			}
		}
	}
	for at := range views {
		for _, id := range r.Inputs {
			if at.View(id) != nil {
				at.retire(id)
			}
		}
	}
	due := d.dueOf(r)
	for at := range views {
		at.dropFolded(r.Outputs)
	}
	for _, out := range r.Outputs {
		if d.Root.Segment(out.Row.ID) != nil {
			d.scheduleErasure(out.Row.ID, due)
		}
	}
}

// dueOf returns the deadline of the dead rows in a rewrite's outputs, which is zero if they have
// only moved. This commit too may have removed some.
func (d *Draft) dueOf(r *Rewrite) time.Time {
	due := catalog.Earlier(catalog.Earlier(r.eraseBy, r.LeftBy), d.removedBy)
	if r.owing {
		return due
	}
	return cmp.Or(due, d.due())
}

// deadIn returns the ordinals of the output's rows that a ref does not have.
func (o *Output) deadIn(c *Content, inputs []catalog.ID) (dead []uint32) {
	if len(o.Read) == 0 {
		return roaring.AndNot(c.View(inputs[0]).Dead(), o.Whole.Dead()).ToArray()
	}
	var next uint32
	for i, read := range o.Read {
		if read == nil {
			continue
		}
		first := next
		next += uint32(read.Live().Sources)
		now := c.View(inputs[i])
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
