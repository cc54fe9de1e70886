package writer

import (
	"context"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/catalog"
	"searchd/core/internal/reserve"
)

// A Shedding takes a damaged segment out of a scope. Its bitmaps hold that segment's ordinals.
type Shedding struct {
	Segment catalog.ID
	// Salvaged are the stored segments that take its place.
	Salvaged []Salvaged
	// Kept and Lost have, for each ref that uses the segment, the sources that it keeps
	// and those that it loses.
	Kept, Lost map[string]*roaring.Bitmap
	// Began is a time before the sources were read.
	Began time.Time
}

// Salvaged is a new segment with some sources of a damaged one, in the same order.
type Salvaged struct {
	Row     catalog.Segment
	Sources *roaring.Bitmap
}

// EditUnmapped runs an edit in a commit of its own, on a draft with no Views. The root then
// says all there is to know about each ref, whether or not its segments can be mapped.
func (w *Writer) EditUnmapped(ctx context.Context, apply func(context.Context, *Draft) error) error {
	return w.Do(ctx, Edit{RootOnly: true, Reserve: reserve.Most, alone: true, Apply: func(ctx context.Context, d *Draft) error {
		d.base, d.mapped = nil, false
		d.empty()
		return apply(ctx, d)
	}})
}

// Shed replaces a damaged segment in every ref, and schedules its erasure. The draft must
// be that of EditUnmapped.
func (d *Draft) Shed(s Shedding) {
	d.Touch()
	for _, salvaged := range s.Salvaged {
		d.useSalvaged(s, salvaged)
	}
	for i := range d.Root.Refs {
		ref := &d.Root.Refs[i]
		if at := ref.Use(s.Segment); at >= 0 {
			ref.Uses = slices.Delete(ref.Uses, at, at+1)
		}
		d.noteLoss(ref, s.Lost[ref.Name], s.Lost[catalog.Main])
	}
	d.Root.Retire(s.Segment)
	d.Root.ScheduleErasure(d.due())
	d.eraseStaleCopies()
}

// useSalvaged gives each ref just those of a new segment's sources that it keeps.
func (d *Draft) useSalvaged(s Shedding, salvaged Salvaged) {
	id := salvaged.Row.ID
	var leavers []*catalog.Ref
	for i := range d.Root.Refs {
		ref := &d.Root.Refs[i]
		switch kept := s.Kept[ref.Name]; {
		case kept != nil && kept.Intersects(salvaged.Sources):
			ref.Uses = append(ref.Uses, catalog.Use{Segment: id, Dead: d.deadBlob(salvaged.Sources, kept)})
		case kept != nil || ref.HasLeft(s.Segment):
			leavers = append(leavers, ref)
		}
	}
	if !d.Root.Used(id) {
		return
	}
	d.Root.Segments = append(d.Root.Segments, salvaged.Row)
	for _, ref := range leavers {
		ref.Leave(id)
	}
	// Its dead rows were removed since the reading began, and no sooner than the damaged one's first.
	due := s.Began.Add(d.w.Tuning().EraseWithin)
	if first := d.Root.Segment(s.Segment).EraseBy; first.After(due) {
		due = first
	}
	d.scheduleErasure(id, due)
}

// deadBlob stores the places, among sources, of those that are not kept.
func (d *Draft) deadBlob(sources, kept *roaring.Bitmap) catalog.Blob {
	dead := roaring.New()
	for place, ordinal := range sources.ToArray() {
		if !kept.Contains(ordinal) {
			dead.Add(uint32(place))
		}
	}
	if dead.IsEmpty() {
		return catalog.Blob{}
	}
	dead.RunOptimize()
	data, _ := dead.ToBytes() // It writes to memory, which cannot fail.
	return d.blob(data, maxInlineDead)
}

// noteLoss counts a ref's lost sources as deleted. Either bitmap may be nil.
func (d *Draft) noteLoss(ref *catalog.Ref, lost, mainLost *roaring.Bitmap) {
	loses, mainLoses := lost != nil && !lost.IsEmpty(), mainLost != nil && !mainLost.IsEmpty()
	if loses {
		d.Root.Version = d.Log.Root().Version + 1
		ref.Version = d.Root.Version
		d.entry.Count(ref, 0, int(lost.GetCardinality()))
	}
	switch {
	case ref.Name == catalog.Main || !loses && !mainLoses:
	case !loses || !mainLoses || !lost.Equals(mainLost):
		// Promoting it could lose a source of main's, or bring back one that main can no longer delete.
		ref.Standing = catalog.Behind
		if d.Root.Reindexing() && ref.Name == catalog.ReindexRef { // A new generation has the job compare the refs again.
			d.Root.Generation = d.Log.Root().Generation + 1
			d.Main().Generation = d.Root.Generation
		}
	case ref.Standing == catalog.Ahead: // Its own changes are now older than main's.
		ref.Standing = catalog.CaughtUp
	}
}
