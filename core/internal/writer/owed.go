package writer

import (
	"slices"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

// A source gets the vectors that it is owed by a Move to another segment. That leaves a dead
// copy behind, which is no removal and has no deadline. It goes with its segment, once all the
// others have moved too. But if the source itself is removed before that, the copy is erased
// like any other revision of it.

// bulkChunks is the least that a commit of a bulk load leaves owed.
const bulkChunks = 256

// OwingOf returns the kind of segment that a source belongs in.
func OwingOf(source *segment.Source) catalog.Owing {
	switch source.CountOwed() {
	case 0:
		return catalog.OwesNone
	case source.CountChunks():
		return catalog.OwesAll
	}
	return catalog.OwesSome
}

// Owed returns how many live chunks wait for their vectors.
func (c *Content) Owed() (n int64) {
	for _, v := range c.Views {
		if v != nil {
			n += v.Owed()
		}
	}
	return n
}

// HasVectors reports whether a source is live, and has any vector.
func (c *Content) HasVectors(source string) bool {
	i, _ := c.find(source)
	return i >= 0 && c.Views[i].Dimensions() > 0
}

// PendingVectors is Owed for main as it was last published, or 0 if that is not loaded.
func (w *Writer) PendingVectors() int64 {
	if s := w.current.Load(); s != nil {
		return s.Owed()
	}
	return 0
}

func (w *Writer) noteOwed(row *catalog.Segment) {
	if row.Owes == catalog.OwesNone {
		return
	}
	if w.lastOwed = time.Now(); row.Chunks >= bulkChunks {
		w.lastBulk = w.lastOwed
	}
}

// LastOwed returns when a commit last left any vectors owed, and when many. It must run on the
// writer's goroutine.
func (w *Writer) LastOwed() (some, many time.Time) { return w.lastOwed, w.lastBulk }

// PinModel gives the model of some pins to every ref that awaits that embedder's. It needs no Views.
func (d *Draft) PinModel(from *catalog.Pins) {
	for i := range d.Root.Refs {
		if pins := &d.Root.Refs[i].Pins; pins.AwaitsModel() && pins.Embedder == from.Embedder {
			pins.Space, pins.Recipe, pins.Probes, pins.HalfVectors = from.Space, from.Recipe, from.Probes, from.HalfVectors
			d.Touch()
		}
	}
}

// Move takes some sources out of a rewrite's one input, and gives its one output, which has their
// copies in that order, to every ref that had any of them. No version changes.
func (d *Draft) Move(r *Rewrite, sources []uint32) {
	input, out := r.Inputs[0], r.Outputs[0]
	type change struct{ rest, moved *segment.View }
	changes := map[*Draft]change{}
	for _, ref := range d.Root.Refs {
		at := d.At(ref.Name)
		view := at.View(input)
		if view == nil {
			continue
		}
		var lacking []uint32
		for place, source := range sources {
			if view.Dead().Contains(source) {
				lacking = append(lacking, uint32(place))
			}
		}
		if len(lacking) < len(sources) {
			changes[at] = change{view.Without(sources), out.Whole.Without(lacking)}
		}
	}
	if len(changes) == 0 {
		return
	}

	d.Touch()
	due := d.dueOf(r)
	if d.Root.HasPatches() { // The copies have the fields as they were stored.
		due = catalog.Earlier(due, d.Root.Segment(input).EraseBy)
	}
	for i := range d.Root.Refs {
		ref := &d.Root.Refs[i]
		at := d.At(ref.Name)
		if c, has := changes[at]; has {
			at.use(out.Row, c.moved)
			at.newlyDead[out.Row.ID] = !c.moved.Dead().IsEmpty()
		} else if ref.Use(input) >= 0 || ref.HasLeft(input) {
			ref.Leave(out.Row.ID)
		}
	}
	for at, c := range changes {
		at.Views[at.index(input)], at.newlyDead[input] = c.rest, true
		at.leaveIfEmpty(input)
		at.linkPatches()
	}
	d.scheduleErasure(out.Row.ID, due)
}

// staleHoldersOf returns the segments that may have a dead copy of any of the sources, which was
// left there by a Move. It changes nothing.
func (d *Draft) staleHoldersOf(sources []string) (ids []catalog.ID) {
	for _, row := range d.Root.Segments {
		if row.Owes != catalog.OwesNone && d.mayHoldAny(row.ID, sources) {
			ids = append(ids, row.ID)
		}
	}
	return ids
}

// eraseStaleCopies is for a removal that cannot name its sources.
func (d *Draft) eraseStaleCopies() {
	d.noteRemoval(d.due())
	for _, row := range slices.Clone(d.Root.Segments) {
		if row.Owes != catalog.OwesNone {
			d.scheduleErasure(row.ID, d.due())
		}
	}
}
