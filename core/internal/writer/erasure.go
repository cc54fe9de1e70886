package writer

import (
	"math"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

// scheduleErasure starts a segment's deadline if it has a source that is dead or patched in every
// ref that uses it, and not yet erased.
func (d *Draft) scheduleErasure(id catalog.ID, due time.Time) {
	row := d.Root.Segment(id)
	if sooner := catalog.Earlier(row.EraseBy, due); !sooner.Equal(row.EraseBy) && d.countInAllRefs(id, !row.Patches) > uint64(row.Erased) {
		row.EraseBy = sooner
	}
}

// countInAllRefs counts a segment's sources that every ref has removed, orPatched. It errs towards erasing: the
// count may be too high where a ref's dead rows are not mapped, and is the highest there
// is if none are, or if no ref uses the segment.
func (d *Draft) countInAllRefs(id catalog.ID, orPatched bool) uint64 {
	var common *roaring.Bitmap
	for _, ref := range d.Root.Refs {
		i := ref.Use(id)
		if i < 0 {
			continue
		}
		var own *roaring.Bitmap
		switch at, dead := d.At(ref.Name), ref.Uses[i].Dead; {
		case orPatched && at.hasPatches():
			own = at.outdatedIn(id)
		case at.View(id) != nil:
			own = at.View(id).Dead()
		case len(dead.Inline) == 0 && dead.Object.IsZero():
			return 0
		}
		if common == nil {
			common = own
		} else if own != nil {
			common = roaring.And(common, own)
		}
	}
	if common == nil {
		return math.MaxUint64
	}
	return common.GetCardinality()
}

// Unerased returns about how many dead sources a segment's next erasure removes. Without a snapshot
// it has to assume that all are dead.
func (w *Writer) Unerased(row *catalog.Segment) int64 {
	if s := w.current.Load(); s != nil {
		if dead, user := s.deadInAllRefs(row.ID); user != nil {
			return max(int64(dead.GetCardinality())-row.Erased, 1)
		}
	}
	return row.Sources
}

// smallerViews returns, by segment, the views that the ref would have without some
// sources, and without the present patches of those and of the patched ones. It changes nothing.
func (d *Draft) smallerViews(sources, patched []string) map[catalog.ID]*segment.View {
	dead := map[int][]uint32{}
	add := func(sources []string, patches bool) {
		for _, source := range sources {
			if i, ordinal := d.findIn(source, patches); i >= 0 {
				dead[i] = append(dead[i], ordinal)
			}
		}
	}
	if add(sources, false); slices.ContainsFunc(d.Views, isPatches) {
		add(slices.Concat(sources, patched), true)
	}
	views := make(map[catalog.ID]*segment.View, len(dead))
	for i, ordinals := range dead {
		views[d.Ref().Uses[i].Segment] = d.Views[i].Without(ordinals)
	}
	return views
}

// removeSources removes sources from the ref, given what smallerViews returned for them.
func (d *Draft) removeSources(sources []string, smallerViews map[catalog.ID]*segment.View, due time.Time) {
	for _, use := range slices.Clone(d.Ref().Uses) {
		if view := smallerViews[use.Segment]; view != nil {
			d.setDeadRows(use.Segment, view, due)
		}
	}
	for _, source := range sources {
		if i, ok := d.addedAt[source]; ok {
			d.added[i] = nil
			delete(d.addedAt, source)
		}
	}
}

// setDeadRows gives a segment a view with more dead rows. They are due for erasure
// unless another ref has them.
func (d *Draft) setDeadRows(id catalog.ID, view *segment.View, due time.Time) {
	d.Views[d.index(id)], d.newlyDead[id] = view, true
	if mostDeadShare*view.Dead().GetCardinality() > uint64(view.Counts().Sources) {
		due = d.due()
	}
	d.noteRemoval(due)
	d.scheduleErasure(id, due)
	d.leaveIfEmpty(id)
}

// leaveIfEmpty takes a segment out of the ref if that has no source left in it.
func (d *Draft) leaveIfEmpty(id catalog.ID) {
	if d.View(id).Live().Sources > 0 {
		return
	}
	d.retire(id)
	if d.Root.Segment(id) != nil {
		d.Ref().Leave(id)
	}
}

// copiesOf returns the segments in which other refs have their own copies of the
// ref's sources, such as a tag of a reindex's branch.
func (d *Draft) copiesOf(sources []string) (ids []catalog.ID) {
	if len(sources) == 0 || len(d.Root.Refs) < 2 {
		return nil
	}
	own := d.Ref()
	for _, ref := range d.Root.Refs {
		if branch := d.Root.ReindexBranch(); branch != nil && branch.Name == ref.Name && d.Name == catalog.Main {
			continue // It loses them in this same commit.
		}
		for i, view := range d.At(ref.Name).Views {
			id := ref.Uses[i].Segment
			if view != nil && !view.IsPatches() && own.Use(id) < 0 && !own.HasLeft(id) && d.mayHoldCopy(view, sources) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// mayHoldCopy assumes that a damaged segment has a copy, since another ref's damage must
// not stop a delete.
func (d *Draft) mayHoldCopy(view *segment.View, sources []string) (found bool) {
	err := segment.Guard(func() error {
		found = slices.ContainsFunc(sources, func(source string) bool {
			ordinal, ok := view.Find(source)
			return ok && view.Revision(ordinal) == d.Revision(source)
		})
		return nil
	})
	return found || err != nil
}

// RemoveEverywhere removes sources from every branch and tag that has them, and
// returns how many any had. No id may occur twice. It leaves no ref behind main,
// since none lacks the change.
func (d *Draft) RemoveEverywhere(sources []string) int {
	had, counts, smallerViews := map[string]bool{}, map[*Draft]int{}, map[*Draft]map[catalog.ID]*segment.View{}
	for _, ref := range d.Root.Refs {
		at := d.At(ref.Name)
		own := slices.DeleteFunc(slices.Clone(sources), func(source string) bool { return at.Revision(source) == "" })
		for _, source := range own {
			had[source] = true
		}
		if len(own) > 0 {
			counts[at], smallerViews[at] = len(own), at.smallerViews(own, nil)
		}
	}
	if len(had) == 0 {
		return 0
	}

	holders := d.holdersOf(sources)
	d.Touch()
	d.Root.Version = d.Log.Root().Version + 1
	_, mainChanges := smallerViews[d.At(catalog.Main)]
	for i := range d.Root.Refs {
		ref := &d.Root.Refs[i]
		if mainChanges && ref.Standing == catalog.Ahead { // Its own changes are now older than main's.
			ref.Standing = catalog.CaughtUp
		}
		if at := d.At(ref.Name); smallerViews[at] != nil {
			ref.Version = d.Root.Version
			d.entry.Count(ref, 0, counts[at])
			at.removeSources(sources, smallerViews[at], d.due())
		}
	}
	d.hastenErasure(sources, holders)
	return len(had)
}

// HeldBy returns, in order, the other refs that still have rows which one has
// removed, or fields which it has patched.
func (s *Snapshot) HeldBy(ref string) []string {
	own, names := s.At(ref), []string{}
	for _, c := range s.refs {
		if c != own && c.holdsRowsRemovedBy(own) {
			names = append(names, c.Name)
		}
	}
	slices.Sort(names)
	return names
}

func (c *Content) holdsRowsRemovedBy(remover *Content) bool {
	from := remover.Ref()
	for i, use := range c.Ref().Uses {
		if from.HasLeft(use.Segment) {
			return true
		}
		view, own := remover.View(use.Segment), c.Views[i]
		if view != nil && (!includes(own.Dead(), view.Dead()) || !includes(own.Outdated(), view.Patched())) {
			return true
		}
	}
	return false
}

func includes(all, some *roaring.Bitmap) bool {
	return some.AndCardinality(all) == some.GetCardinality()
}
