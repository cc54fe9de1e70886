package writer

import (
	"cmp"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

// A Draft is the next state of a scope, as the edits so far have left it, seen
// at one ref. An edit is given main's, and reaches the others through At. Its
// Content has no Views unless an edit of the group reads segments.
//
// Each method reads all that it needs from segments before it changes anything,
// so that damage leaves the draft as it was.
type Draft struct {
	Content
	*draftCommon

	// added holds the sources of the segment to be, with nil where one has gone
	// again, and addedAt their places.
	added   []*segment.Analysed
	addedAt map[string]int
	// newlyDead marks the segments that have new dead rows.
	newlyDead map[catalog.ID]bool
	// newlyPatched has, by segment, the sources that the patches among added are for.
	newlyPatched map[catalog.ID]*roaring.Bitmap
}

// draftCommon is what the drafts of all refs have in common.
type draftCommon struct {
	Log *catalog.Log

	w    *Writer
	refs map[string]*Draft
	// base is the snapshot that the draft began as, if there is one of its root.
	base *Snapshot
	// settings has the synonyms of base, or those that were set since.
	settings *Settings
	// mapped says that the Views are complete.
	mapped bool
	edits  int
	entry  catalog.Commit
	// began dates all of the draft's removals.
	began time.Time
	// removedBy is the earliest of their deadlines, or zero.
	removedBy time.Time

	uploads []upload
	blobs   map[catalog.ID][]byte
	built   []*built
	// borrowed holds the views that MapOnly added.
	borrowed []*Snapshot
}

func (w *Writer) draft() *Draft {
	root := w.log.Root()
	all := &draftCommon{Log: w.log, w: w, refs: map[string]*Draft{}, blobs: map[catalog.ID][]byte{}, began: time.Now()}
	if s := w.current.Load(); s != nil && s.Root == root {
		all.base, all.settings, all.mapped = s, s.Settings, true
	}
	return all.open(root.Clone(), catalog.Main)
}

func (all *draftCommon) open(root *catalog.Root, ref string) *Draft {
	d := &Draft{Content: Content{Root: root, Name: ref}, draftCommon: all, addedAt: map[string]int{}, newlyDead: map[catalog.ID]bool{}}
	d.newlyPatched = map[catalog.ID]*roaring.Bitmap{}
	if all.base != nil {
		was := all.base.At(ref)
		d.Views, d.Damage = slices.Clone(was.Views), was.Damage
	}
	all.refs[ref] = d
	return d
}

// At returns the same draft at a ref, where "" is main. Its Ref is nil if there
// is no such ref, and then only main may be written.
func (d *Draft) At(ref string) *Draft {
	ref = cmp.Or(ref, catalog.Main)
	if at := d.refs[ref]; at != nil {
		return at
	}
	return d.open(d.Root, ref)
}

// Touch has the draft committed even if its content is unchanged.
func (d *Draft) Touch() { d.edits++ }

// change notes a change of content. A commit has one version for all of them.
func (d *Draft) change() {
	d.Touch()
	d.Root.Version = d.Log.Root().Version + 1
	if ref := d.Ref(); ref != nil {
		d.Root.Changed(ref)
	}
}

// due is the deadline of what the draft deletes, and dueIfReplaced of what it replaces.
func (d *Draft) due() time.Time { return d.began.Add(d.w.Tuning().EraseWithin) }

func (d *Draft) dueIfReplaced() time.Time {
	tuning := d.w.Tuning()
	return d.began.Add(max(tuning.EraseWithin, tuning.EraseReplacedWithin))
}

// Revision is Content.Revision, with the draft's own sources.
func (d *Draft) Revision(source string) string { return d.Locate(source).Revision() }

// Bytes is the size of all refs' segments, plus the text and vectors that the draft has
// yet to build into one.
func (d *Draft) Bytes() (n int64) {
	n = d.Root.SegmentBytes()
	for _, at := range d.refs {
		for _, i := range at.addedAt {
			n += at.added[i].Source.RawSize()
		}
	}
	return n
}

// Vectors returns Content.Vector, with the draft's own sources as they are now.
func (d *Draft) Vectors() func(segment.Hash) []float32 {
	own := map[segment.Hash][]float32{}
	for _, i := range d.addedAt {
		for _, section := range d.added[i].Source.Sections {
			for _, chunk := range section.Chunks {
				own[chunk.Hash] = chunk.Vector
			}
		}
	}
	return func(hash segment.Hash) []float32 {
		if vector := own[hash]; vector != nil {
			return vector
		}
		return d.Vector(hash)
	}
}

// Write removes sources and adds others, each in place of any with its id. No
// id may occur twice, and a patch must be of a source that lies in a segment. A scope that is not live is made anew, with pins.
func (d *Draft) Write(pins catalog.Pins, put []*segment.Analysed, remove []string) {
	gone := slices.Clone(remove)
	var patched []string
	for _, a := range put {
		if a.Source.Patch {
			patched = append(patched, a.Source.ID)
		} else {
			gone = append(gone, a.Source.ID)
		}
	}
	smallerViews, patchedRows, copies := d.smallerViews(gone, patched), d.patchedRows(patched), d.copiesOf(remove)
	gone = append(gone, patched...)

	removalsFromReindex, holders := d.removalsFromReindex(put, remove), d.holdersOf(remove)
	var staleHolders []catalog.ID
	if len(smallerViews)+len(patched) > 0 {
		staleHolders = d.staleHoldersOf(gone)
	}

	d.makeLive(pins)
	d.change()
	d.entry.Count(d.Ref(), len(put), len(remove))
	d.notePatched(patchedRows)
	d.removeSources(gone, smallerViews, d.dueIfReplaced())
	d.hastenErasure(remove, holders)
	d.scheduleErasures(staleHolders, d.dueIfReplaced())
	for _, id := range copies {
		d.Ref().Leave(id)
	}
	if len(d.addedAt) == 0 {
		d.addedAt = make(map[string]int, len(put))
	}
	for _, a := range put {
		a.Source.Version = d.Root.Version
		d.addedAt[a.Source.ID] = len(d.added)
		d.added = append(d.added, a)
	}
	removalsFromReindex()
}

// SetMark gives the ref a mark, which is no change of content. A scope that is
// not live is made anew, with pins.
func (d *Draft) SetMark(pins catalog.Pins, mark catalog.Mark) {
	d.Touch()
	d.makeLive(pins)
	d.Ref().Mark = mark
}

// makeLive also replaces provisional pins.
func (d *Draft) makeLive(pins catalog.Pins) {
	if d.Root.State != catalog.Live {
		d.Root.State = catalog.Live
		d.Root.Incarnation++
		d.Root.Generation++
		d.Root.Refs = []catalog.Ref{{Name: catalog.Main, Generation: d.Root.Generation, Version: d.Root.Version, Pins: pins}}
	} else if ref := d.Ref(); ref.Pins.Provisional {
		ref.Pins = pins
	}
}

func (d *Draft) retire(id catalog.ID) {
	i, ref := d.index(id), d.Ref()
	d.Views, ref.Uses = slices.Delete(d.Views, i, i+1), slices.Delete(ref.Uses, i, i+1)
	if !d.Root.Used(id) {
		d.Root.Retire(id)
	}
}

// use adds a segment to the ref, and to the table if it is new.
func (d *Draft) use(row catalog.Segment, view *segment.View) {
	if d.Root.Segment(row.ID) == nil {
		d.Root.Segments = append(d.Root.Segments, row)
	}
	ref := d.Ref()
	d.Views, ref.Uses = append(d.Views, view), append(ref.Uses, catalog.Use{Segment: row.ID})
}

// Clear takes all refs away, schedules their erasure, and leaves the scope
// Dropped or Ended.
func (d *Draft) Clear(state catalog.State) {
	if d.Root.State == catalog.Live {
		d.change()
	}
	d.Touch()
	d.noteRemoval(d.due())
	d.Root.ScheduleErasure(catalog.Earlier(d.Root.EraseBy(), d.due()))
	d.Root.State, d.Root.Segments, d.Root.Refs, d.Root.Holds = state, nil, nil, nil
	d.Root.Reindex, d.Root.Settings = catalog.Reindex{}, nil
	d.base, d.mapped = nil, true
	for _, at := range d.refs {
		at.empty()
	}
}
