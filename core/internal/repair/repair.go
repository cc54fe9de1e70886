// Package repair owns the way out of damage: it copies the sources that can still be read
// into new segments, and takes the damaged objects out of the scope.
//
//  1. A ref gets back only sources that it has live at the commit. If its record of deletes
//     is damaged, it gets none of that segment, so a deleted source never returns.
//  2. Only bytes that are wrong or missing count as damage. A file that the system refuses
//     to read may be sound, and stops the repair.
//  3. One commit makes the whole change and schedules the erasure of the damaged objects.
//     Until then the new segments are orphans, like those of an unfinished merge.
package repair

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/audit"
	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/redact"
	"searchd/core/internal/registry"
	"searchd/core/internal/writer"
	"searchd/internal/budget"
	"searchd/internal/limits"
)

// MarkIncomplete is put before the state of a ref's mark when the ref loses sources.
const MarkIncomplete = "incomplete:"

// A Report has the fields of core.RepairReport, which documents them.
type Report struct {
	DroppedSegments, LostSources int
	Sources                      []string
}

// A job is one repair of one scope.
type job struct {
	scope  handle.Scope
	writer *writer.Writer
	// confirmed is false for a job that only reports, and stores nothing.
	confirmed bool

	// objects and copies hold what is damaged in the store and in the cache. An old root has
	// no id, and is among objects as the zero one.
	objects, copies map[catalog.ID]bool
	segments        []*damagedSegment
	// uploads are those that the job has begun.
	uploads []catalog.ID
	began   time.Time
}

// Run repairs every ref of a scope or, unless confirmed, reports what that would lose.
func Run(ctx context.Context, scope handle.Scope, open *registry.Scope, confirmed bool) (Report, error) {
	j := &job{scope: scope, writer: open.Writer, confirmed: confirmed}
	if err := j.findDamage(ctx); err != nil {
		return Report{}, j.explain(err)
	}
	report, err := j.salvageAndShed(ctx)
	if err != nil || !confirmed || len(j.objects)+len(j.copies) == 0 {
		return report, j.explain(err)
	}
	if len(j.objects) > 0 {
		scope.Scopes.Logger.Warn("repaired a damaged scope", "scope", scope.Name, "dropped_segments", report.DroppedSegments, "lost_sources", report.LostSources)
	}
	// A copy that is damaged where no search has read would otherwise stay in the cache.
	err = j.writer.Cache.Prune(scope.Name, func(id catalog.ID) bool { return !j.copies[id] })
	err = errors.Join(err, j.writer.RefetchDamagedCopies(ctx), open.Erase(ctx))
	// These steps are retried in the background, and nothing could name the lost sources again.
	if err != nil && report.DroppedSegments > 0 {
		scope.Scopes.Logger.Warn("a repair is committed, but its erasure is unfinished", "scope", scope.Name, "error", redact.Error(err))
		return report, nil
	}
	return report, err
}

// findDamage verifies all of the scope's objects, as a check does.
func (j *job) findDamage(ctx context.Context) error {
	if _, err := catalog.Load(ctx, j.writer.Store, j.scope.Name); errors.Is(err, catalog.ErrCorrupt) {
		return fault.Errorf(fault.ErrCorrupt, "the newest root of scope %q is damaged, and cannot be repaired, since an older one could bring back deleted sources: restore the scope from a backup, or drop the scope and index again", j.scope.Name)
	}
	objects, err := j.scope.Scopes.Audit(ctx, j.scope.Name, "", nil)
	j.objects, j.copies = map[catalog.ID]bool{}, map[catalog.ID]bool{}
	for _, object := range objects {
		id, _ := catalog.ParseID(path.Base(object.Name))
		switch {
		case object.Damage == "":
		case strings.HasPrefix(object.Name, "cache/"):
			j.copies[id] = true
		case strings.HasPrefix(object.Name, "data/"):
			j.objects[id] = true
		default:
			j.objects[catalog.ID{}] = true
		}
	}
	return err
}

func (j *job) salvageAndShed(ctx context.Context) (Report, error) {
	if len(j.objects) == 0 {
		return j.report(), nil
	}
	defer j.finish()
	if err := j.writer.Do(ctx, writer.Edit{RootOnly: true}); err != nil {
		return Report{}, err
	}
	// While an upload from before the reading is open, no later delete counts as erased.
	j.beginUpload()
	j.began = time.Now()
	if err := j.writer.EditUnmapped(ctx, j.listSegments); err != nil {
		return Report{}, err
	}
	for _, s := range j.segments {
		if err := j.salvage(ctx, s); err != nil {
			return Report{}, err
		}
	}
	if err := j.writer.EditUnmapped(ctx, j.shed); err != nil {
		return Report{}, err
	}
	return j.report(), nil
}

func (j *job) beginUpload() (id catalog.ID) {
	j.writer.Between(func(log *catalog.Log) { id = log.Begin() })
	j.uploads = append(j.uploads, id)
	return id
}

func (j *job) finish() {
	for _, s := range j.segments {
		if s.segment != nil {
			s.segment.Release()
		}
	}
	j.writer.Between(func(log *catalog.Log) {
		for _, id := range j.uploads {
			log.End(id)
		}
		if len(j.uploads) > 0 { // A fenced writer does not collect. If this fails, the next load tries again.
			_ = j.writer.PruneCache(log)
		}
	})
}

// listSegments notes the damaged segments, with the sources that any ref has live in each.
func (j *job) listSegments(ctx context.Context, d *writer.Draft) error {
	j.segments = nil
	for _, row := range d.Root.Segments {
		if !j.objects[row.ID] {
			continue
		}
		live, _, err := j.liveByRef(ctx, d.Root, &row)
		if err != nil {
			return err
		}
		user := slices.IndexFunc(d.Root.Refs, func(ref catalog.Ref) bool { return ref.Use(row.ID) >= 0 })
		j.segments = append(j.segments, &damagedSegment{
			row: row, wanted: union(live), readable: roaring.New(),
			pins: d.Root.Refs[user].Pins, params: j.writer.Params(&d.At(d.Root.Refs[user].Name).Content),
		})
	}
	return nil
}

// liveByRef returns the live sources of a segment in each ref that uses it. A ref whose
// deletes are damaged has none, and is also among unknown.
func (j *job) liveByRef(ctx context.Context, root *catalog.Root, row *catalog.Segment) (live map[string]*roaring.Bitmap, unknown []string, err error) {
	live = map[string]*roaring.Bitmap{}
	for _, ref := range root.Refs {
		at := ref.Use(row.ID)
		if at < 0 {
			continue
		}
		switch dead, err := writer.ReadDead(ctx, j.writer.Store, j.scope.Name, row, ref.Uses[at].Dead); {
		case isLost(err):
			live[ref.Name], unknown = roaring.New(), append(unknown, ref.Name)
		case err != nil:
			return nil, nil, err
		case dead == nil:
			live[ref.Name] = allSources(row)
		default:
			live[ref.Name] = roaring.AndNot(allSources(row), dead)
		}
	}
	return live, unknown, nil
}

// shed works out the losses from the refs as they are now, since writes went on during the
// salvage. It changes the draft only if the job is confirmed.
func (j *job) shed(ctx context.Context, d *writer.Draft) error {
	if slices.ContainsFunc(j.uploads, func(id catalog.ID) bool { return !d.Log.InFlight(id) }) && j.confirmed {
		return catalog.ErrFenced
	}
	var sheddings []writer.Shedding
	key := j.scope.Key()
	for _, s := range j.segments {
		s.lost, s.nameable = nil, nil
		if d.Root.Segment(s.row.ID) == nil { // It was merged from a sound copy, or no ref needs it any more.
			continue
		}
		live, unknown, err := j.liveByRef(ctx, d.Root, &s.row)
		if err != nil {
			return err
		}
		if !roaring.AndNot(union(live), s.wanted).IsEmpty() { // A record of deletes has been restored.
			return audit.ErrChanging
		}
		shedding := writer.Shedding{Segment: s.row.ID, Salvaged: s.salvaged, Kept: live, Lost: map[string]*roaring.Bitmap{}, Began: j.began}
		for ref, sources := range live {
			shedding.Lost[ref] = roaring.AndNot(sources, s.readable)
			sources.And(s.readable)
		}
		s.nameable = union(shedding.Lost)
		for _, ref := range unknown { // Some of these were deleted, so none may be named.
			shedding.Lost[ref] = allSources(&s.row)
		}
		for _, ref := range markedLosers(d.Root, shedding) { // A mark is sealed by its ref's key.
			if err := j.scope.CheckKey(&ref.Pins, key); err != nil {
				return err
			}
		}
		s.lost, sheddings = union(shedding.Lost), append(sheddings, shedding)
	}
	if !j.confirmed {
		return nil
	}
	for _, shedding := range sheddings {
		d.Shed(shedding)
		for _, ref := range markedLosers(d.Root, shedding) {
			ref.Mark.State = key.SealState(MarkIncomplete + strings.TrimPrefix(key.OpenState(ref.Mark.State), MarkIncomplete))
		}
	}
	j.releaseOtherObjects(d)
	return nil
}

// markedLosers returns the refs that follow a log, and will no longer reflect it.
func markedLosers(root *catalog.Root, s writer.Shedding) (refs []*catalog.Ref) {
	for name, lost := range s.Lost {
		if ref := root.Ref(name); !lost.IsEmpty() && ref.Mark != (catalog.Mark{}) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// releaseOtherObjects lets go of damaged receipts, and of backups' holds on damaged objects.
// The erasure that it schedules also takes damaged orphans and old roots.
func (j *job) releaseOtherObjects(d *writer.Draft) {
	isDamaged := func(id catalog.ID) bool { return !id.IsZero() && j.objects[id] }
	for i := range d.Root.Refs {
		d.Root.Refs[i].ForgetReceipts(func(r catalog.Receipt) bool { return isDamaged(r.Outcomes.Object) })
	}
	due := time.Now().Add(j.writer.Tuning().EraseWithin)
	d.Root.Release(func(h catalog.Hold) bool { return slices.ContainsFunc(h.Objects, isDamaged) }, due)
	// A scope whose roots are all lost has no root to say what is garbage.
	if d.Root.Number > 0 {
		d.Root.ScheduleErasure(due)
		d.Touch()
	}
}

// report counts a source once, however many of its revisions the refs have lost.
func (j *job) report() (r Report) {
	names := map[string]bool{}
	for _, s := range j.segments {
		if s.lost == nil {
			continue
		}
		r.DroppedSegments++
		r.LostSources += int(s.lost.GetCardinality())
		if s.segment == nil {
			continue
		}
		for ordinal := range roaring.Values(s.nameable) {
			if id := s.segment.SoundID(ordinal); names[id] {
				r.LostSources--
			} else if id != "" {
				names[id] = true
			}
		}
	}
	r.Sources = append([]string{}, slices.Sorted(maps.Keys(names))[:min(len(names), limits.RepairSources)]...)
	return r
}

func (j *job) explain(err error) error {
	if errors.Is(err, audit.ErrChanging) {
		return fault.Errorf(fault.ErrBusy, "scope %q changes faster than it can be repaired: try again when it has fewer writes", j.scope.Name)
	}
	if errors.Is(err, budget.ErrBusy) {
		return fault.Errorf(fault.ErrBusy, "other writes have all of write_memory, and nothing was changed: try again shortly, or raise the setting")
	}
	if refused, ok := errors.AsType[*fs.PathError](err); ok && path.Base(path.Dir(refused.Path)) == j.scope.Name {
		return fault.Errorf(fault.ErrStorage, "the file %s of scope %q cannot be opened (%v), and may be sound, so nothing was changed: make it readable, or delete it to give up its sources, and repair again", path.Base(refused.Path), j.scope.Name, refused.Err)
	}
	return err
}

func allSources(row *catalog.Segment) *roaring.Bitmap {
	return roaring.Flip(roaring.New(), 0, uint64(row.Sources))
}

func union(byRef map[string]*roaring.Bitmap) *roaring.Bitmap {
	return roaring.FastOr(slices.Collect(maps.Values(byRef))...)
}
