package writer

import (
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

// A commit puts its patches into a segment of their own, which the ref uses like any other. So a
// patch is removed, merged, erased and backed up as a source is. What is particular to it:
//
//  1. Whatever removes or replaces a source removes its patch.
//  2. A source's stored fields are due for erasure once every ref has removed or patched it.
//  3. Any rewrite of its segment then folds the patch in, and the commit of that removes the patch.

// SourceViews returns the Views less those of patches, which the others read through.
func (c *Content) SourceViews() []*segment.View {
	if !slices.ContainsFunc(c.Views, isPatches) {
		return c.Views
	}
	return slices.DeleteFunc(slices.Clone(c.Views), isPatches)
}

func isPatches(v *segment.View) bool { return v != nil && v.IsPatches() }

// linkPatches has each view read through the ref's patches as they now are. It reads nothing.
func (c *Content) linkPatches() {
	var patches []*segment.View
	for _, v := range c.Views {
		if isPatches(v) {
			patches = append(patches, v)
		}
	}
	for i, v := range c.Views {
		if v != nil && !v.IsPatches() {
			c.Views[i] = v.WithPatches(patches)
		}
	}
}

// patchedRows returns, by segment, where the sources lie that some patches are for. It changes nothing.
func (d *Draft) patchedRows(patched []string) map[catalog.ID][]uint32 {
	rows := map[catalog.ID][]uint32{}
	for _, source := range patched {
		i, ordinal := d.find(source)
		id := d.Ref().Uses[i].Segment
		rows[id] = append(rows[id], ordinal)
	}
	return rows
}

// notePatched schedules the erasure of the fields that patches replace, given what patchedRows returned.
func (d *Draft) notePatched(rows map[catalog.ID][]uint32) {
	for id, ordinals := range rows {
		if d.newlyPatched[id] == nil {
			d.newlyPatched[id] = roaring.New()
		}
		d.newlyPatched[id].AddMany(ordinals)
		d.noteRemoval(d.dueIfReplaced())
		d.scheduleErasure(id, d.dueIfReplaced())
	}
}

// hasPatches reports whether the ref has any, mapped or not.
func (d *Draft) hasPatches() bool {
	return len(d.newlyPatched) > 0 || slices.ContainsFunc(d.Root.PatchSegments(), func(id catalog.ID) bool { return d.Ref().Use(id) >= 0 })
}

// outdatedIn returns the sources of a segment whose stored fields the ref does not read. Where that
// cannot be told it returns nil, for all of them.
func (d *Draft) outdatedIn(id catalog.ID) (outdated *roaring.Bitmap) {
	view := d.View(id)
	if view == nil || slices.ContainsFunc(d.Root.PatchSegments(), func(id catalog.ID) bool { return d.Ref().Use(id) >= 0 && d.View(id) == nil }) {
		return nil
	}
	// The draft has changed by now, so damage must not fail the edit.
	_ = segment.Guard(func() error {
		if outdated = view.Outdated(); d.newlyPatched[id] != nil {
			outdated = roaring.Or(outdated, d.newlyPatched[id])
		}
		return nil
	})
	return outdated
}

// dropFolded removes the patches that a rewrite's outputs have folded in. One that damage hides stays,
// which changes no answer.
func (d *Draft) dropFolded(outputs []Output) {
	d.linkPatches()
	dead := map[catalog.ID][]uint32{}
	_ = segment.Guard(func() error {
		for _, out := range outputs {
			if view := d.View(out.Row.ID); view != nil {
				for patches, ordinals := range view.Folded() {
					id := d.Ref().Uses[slices.Index(d.Views, patches)].Segment
					dead[id] = append(dead[id], ordinals...)
				}
			}
		}
		d.removePatches(dead, d.due())
		return nil
	})
}

func (d *Draft) removePatches(dead map[catalog.ID][]uint32, due time.Time) {
	for id, ordinals := range dead {
		d.setDeadRows(id, d.View(id).Without(ordinals), due)
	}
	d.linkPatches()
}

// DropOrphanPatches removes, from every ref, the patches of sources that a repair has lost.
func (d *Draft) DropOrphanPatches() {
	orphans := map[*Draft]map[catalog.ID][]uint32{}
	for _, ref := range d.Root.Refs {
		at := d.At(ref.Name)
		orphans[at] = map[catalog.ID][]uint32{}
		for i, view := range at.Views {
			if !isPatches(view) {
				continue
			}
			for patch := range view.ByID("") {
				if holder, _ := at.find(view.ID(patch)); holder < 0 {
					orphans[at][ref.Uses[i].Segment] = append(orphans[at][ref.Uses[i].Segment], patch)
				}
			}
		}
	}
	for at, dead := range orphans {
		if len(dead) > 0 {
			d.Touch()
			at.removePatches(dead, d.due())
		}
	}
}
