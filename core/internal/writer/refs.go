package writer

import (
	"maps"
	"slices"

	"searchd/core/internal/catalog"
)

// Fork makes a branch or a tag, under a free name, with the content that the
// draft's ref has now, and returns the draft at it. It needs no Views.
func (d *Draft) Fork(name string, tag bool) *Draft {
	from := d.Ref()
	d.Touch()
	d.Root.Generation++
	d.Root.Refs = append(d.Root.Refs, catalog.Ref{
		Name: name, Generation: d.Root.Generation, Version: from.Version, Floor: from.Floor,
		Tag: tag, From: from.Name, Parent: from.Generation, Standing: from.Standing,
	})
	child := d.At(name)
	child.copy(d)
	return child
}

// ForkEmpty is Fork for a branch with no sources, and with pins of its own.
func (d *Draft) ForkEmpty(name string, pins catalog.Pins) *Draft {
	child := d.Fork(name, false)
	child.empty()
	ref := child.Ref()
	ref.Pins, ref.Uses, ref.Standing = pins, nil, catalog.Behind
	return child
}

// Added counts what the ref has gained in this draft, which Live leaves out.
func (d *Draft) Added() (sources, chunks int64) {
	for _, i := range d.addedAt {
		if source := d.added[i].Source; !source.Patch {
			sources, chunks = sources+1, chunks+int64(source.CountChunks())
		}
	}
	return sources, chunks
}

// CatchUp notes that the draft's ref has taken in all of main's changes.
func (d *Draft) CatchUp() {
	if ref := d.Ref(); ref.Standing == catalog.Behind {
		d.Touch()
		ref.Standing = catalog.CaughtUp
	}
}

// Remove deletes the draft's ref, which is not main. It needs no Views.
func (d *Draft) Remove() {
	uses := d.Ref().Uses
	d.Touch()
	d.Root.Refs = slices.DeleteFunc(d.Root.Refs, func(r catalog.Ref) bool { return r.Name == d.Name })
	d.empty()
	d.releaseUses(uses)
}

// Promote gives main the content and the pins of the draft's ref, which stays.
// It needs no Views. Main gets a new generation, so that no work done for its
// old pins is committed.
func (d *Draft) Promote() {
	main := d.At(catalog.Main)
	from, to := d.Ref(), main.Ref()
	uses, ahead := to.Uses, from.Standing == catalog.Ahead
	main.change()
	d.entry.Promoted = true
	left := slices.Clone(to.Left)
	main.copy(d)
	for _, use := range uses {
		left = append(left, use.Segment)
	}
	for _, id := range left {
		to.Leave(id)
	}
	d.Root.Generation++
	to.Generation, from.Standing = d.Root.Generation, catalog.Level
	if !ahead {
		to.Floor = to.Version
	}
	d.releaseUses(uses)
}

// copy gives the draft's ref the content of another, committed or not.
func (d *Draft) copy(from *Draft) {
	ref := d.Ref()
	ref.Pins, ref.Uses, ref.Left = from.Ref().Pins, slices.Clone(from.Ref().Uses), from.Ref().Left
	d.Views, d.Damage, d.added = slices.Clone(from.Views), from.Damage, slices.Clone(from.added)
	d.addedAt, d.newlyDead = maps.Clone(from.addedAt), maps.Clone(from.newlyDead)
}

func (d *Draft) empty() {
	d.Views, d.Damage, d.added = nil, nil, nil
	clear(d.addedAt)
	clear(d.newlyDead)
}

// releaseUses is called once a ref has stopped using segments. Rows that no other ref has
// become due for erasure.
func (d *Draft) releaseUses(uses []catalog.Use) {
	defer d.eraseStaleCopies()
	for _, use := range uses {
		if !d.Root.Used(use.Segment) {
			d.Root.Retire(use.Segment)
			d.Root.ScheduleErasure(d.due())
		} else {
			d.scheduleErasure(use.Segment, d.due())
		}
	}
}
