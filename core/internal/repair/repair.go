// Package repair owns the way out of damage: it copies the sources that can still be read
// into new segments, and takes the damaged objects out of the scope.
//
//  1. A ref gets back only sources that it has live at the commit. If its record of deletes
//     is damaged, it gets none of that segment, so a deleted source never returns.
//  2. Only bytes that are wrong or missing count as damage. A file that the system refuses
//     to read may be sound, and stops the repair.
//  3. One commit sheds all that is damaged, and schedules its erasure.
//     Until then the new segments are orphans, like those of an unfinished merge.
package repair

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"searchd/core/internal/audit"
	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/keyed"
	"searchd/core/internal/redact"
	"searchd/core/internal/registry"
	"searchd/core/internal/reserve"
	"searchd/core/internal/writer"
	"searchd/core/storage"
	"searchd/internal/budget"
)

// MarkIncomplete is put before the state of a ref's mark when the ref loses sources.
const MarkIncomplete = "incomplete:"

// A job is one repair of one scope.
type job struct {
	scope  handle.Scope
	writer *writer.Writer
	key    *keyed.Key
	// confirmed is false for a job that only reports, and stores nothing.
	confirmed bool
	// recovered stands in for a damaged newest root, in a job that only reports.
	recovered *catalog.Root

	damaged   damage
	segments  []*damagedSegment
	sheddings []writer.Shedding
	// uploads are those that the job has begun. Among them is guard, which stores nothing: it
	// began before the reading, and while it is open no later delete counts as erased.
	uploads []catalog.ID
	guard   catalog.ID
	began   time.Time
}

// Run repairs every ref of a scope or, unless confirmed, reports what that would lose.
func Run(ctx context.Context, scope handle.Scope, open *registry.Scope, confirmed bool) (Report, error) {
	j := &job{scope: scope, writer: open.Writer, key: scope.Key(), confirmed: confirmed}
	if err := j.recoverRoot(ctx); err != nil {
		return Report{}, err
	}
	if err := j.findDamage(ctx); err != nil {
		return Report{}, j.explain(err)
	}
	report, err := j.salvageAndShed(ctx)
	if err != nil || !confirmed {
		return report, j.explain(err)
	}
	if j.damaged.inStore() {
		scope.Scopes.Logger.Info("repaired a damaged scope", "scope", scope.Name, "dropped_segments", report.DroppedSegments, "lost_sources", report.LostSources)
	}
	// Upkeep tries the erasure again, but nothing could name the lost sources again.
	err = errors.Join(j.dropOrphanPatches(ctx), j.eraseDamaged(ctx, open))
	if err != nil && report.DroppedSegments > 0 {
		scope.Scopes.Logger.Warn("a repair is committed, but its erasure is unfinished", "scope", scope.Name, "error", redact.Error(err))
		return report, nil
	}
	return report, err
}

func (j *job) salvageAndShed(ctx context.Context) (Report, error) {
	if !j.damaged.inStore() {
		return j.report(), nil
	}
	defer j.finish()
	if err := j.withRoot(ctx, j.listSegments); err != nil {
		return Report{}, err
	}
	for _, s := range j.segments {
		if err := j.salvage(ctx, s); err != nil {
			j.deleteSalvaged(ctx)
			return Report{}, err
		}
	}
	var err error
	if j.confirmed {
		err = j.writer.EditUnmapped(ctx, j.shed)
	} else {
		err = j.withRoot(ctx, j.weighLosses)
	}
	if err != nil {
		return Report{}, err
	}
	return j.report(), nil
}

// withRoot runs read on the newest root, whose objects are not collected meanwhile.
func (j *job) withRoot(ctx context.Context, read func(context.Context, *catalog.Root) error) error {
	if j.recovered != nil {
		return read(ctx, j.recovered)
	}
	return j.writer.EditUnmapped(ctx, func(ctx context.Context, d *writer.Draft) error {
		if j.confirmed {
			j.guard, j.began = d.Log.Begin(), time.Now()
			j.uploads = append(j.uploads, j.guard)
		}
		return read(ctx, d.Root)
	})
}

// deleteSalvaged gives back the room of a repair that has failed before its commit. Upkeep
// would not, since it collects only after a commit, and a damaged scope may have none.
func (j *job) deleteSalvaged(ctx context.Context) {
	for _, s := range j.segments {
		for _, salvaged := range s.salvaged {
			_ = j.writer.Store.Delete(context.WithoutCancel(ctx), salvaged.Row.ID.Key(j.scope.Name)) // What stays is an orphan like any other.
		}
	}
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

// shed makes the repair's one commit.
func (j *job) shed(ctx context.Context, d *writer.Draft) error {
	if !d.Log.InFlight(j.guard) { // Another writer has committed, and may have collected the uploads.
		return catalog.ErrFenced
	}
	if err := j.weighLosses(ctx, d.Root); err != nil {
		return err
	}
	for _, shedding := range j.sheddings {
		d.Shed(shedding)
		for _, ref := range markedLosers(d.Root, shedding) {
			ref.Mark.State = j.key.SealState(MarkIncomplete + strings.TrimPrefix(j.key.OpenState(ref.Mark.State), MarkIncomplete))
		}
	}
	j.releaseOtherObjects(d)
	return nil
}

// releaseOtherObjects lets go of damaged receipts and synonyms, and of backups' holds on damaged objects.
// The erasure that it schedules also takes damaged orphans and old roots.
func (j *job) releaseOtherObjects(d *writer.Draft) {
	isDamaged := func(id catalog.ID) bool { return !id.IsZero() && j.damaged.objects[id] }
	for i := range d.Root.Refs {
		d.Root.Refs[i].ForgetReceipts(func(r catalog.Receipt) bool { return isDamaged(r.Outcomes.Object) })
	}
	if settings := d.Settings(); settings != nil && isDamaged(settings.Synonyms) {
		settings.Synonyms, settings.Damage = catalog.ID{}, nil // Those that are still in memory are stored anew.
		d.SetSettings(d.Main().Pins, *settings)
	}
	due := time.Now().Add(j.writer.Tuning().EraseWithin)
	d.Root.Release(func(h catalog.Hold) bool { return slices.ContainsFunc(h.Objects, isDamaged) }, due)
	// A scope whose roots are all lost has no root to say what is garbage.
	if d.Root.Number > 0 {
		d.Root.ScheduleErasure(due)
		d.Touch()
	}
}

// dropOrphanPatches is a commit of its own, since it needs the segments mapped. It also runs where
// nothing is damaged, and so finishes a repair that was cut short.
func (j *job) dropOrphanPatches(ctx context.Context) error {
	var hasPatches bool
	j.writer.Between(func(log *catalog.Log) { hasPatches = log.Root() != nil && log.Root().HasPatches() })
	if !hasPatches {
		return nil
	}
	return j.writer.Do(ctx, writer.Edit{Reserve: reserve.Most, Apply: func(_ context.Context, d *writer.Draft) error {
		d.DropOrphanPatches()
		return nil
	}})
}

// eraseDamaged returns once nothing damaged is left in the store or the cache.
func (j *job) eraseDamaged(ctx context.Context, open *registry.Scope) error {
	if !j.damaged.inStore() && len(j.damaged.copies) == 0 {
		return nil
	}
	// A copy that is damaged where no search has read would otherwise stay in the cache.
	err := j.writer.Cache.Prune(j.scope.Name, func(id catalog.ID) bool { return !j.damaged.copies[id] })
	err = errors.Join(err, j.writer.RefetchDamagedCopies(ctx), open.Erase(ctx))
	if err == nil && j.damaged.roots {
		return open.PruneRoots(ctx)
	}
	return err
}

func (j *job) explain(err error) error {
	if errors.Is(err, audit.ErrChanging) {
		return fault.Errorf(fault.ErrBusy, "scope %q changes faster than it can be repaired: try again when it has fewer writes", j.scope.Name)
	}
	if errors.Is(err, budget.ErrBusy) {
		return fault.Errorf(fault.ErrBusy, "other writes have all of write_memory, and nothing was changed: try again shortly, or raise the setting")
	}
	if errors.Is(err, storage.ErrFull) {
		return fault.Errorf(fault.ErrFull, "storage has no room for the sources of scope %q that can be saved, and nothing was changed: make room and repair again (%s)", j.scope.Name, redact.Error(err))
	}
	if refused, ok := errors.AsType[*fs.PathError](err); ok && path.Base(path.Dir(refused.Path)) == j.scope.Name {
		return fault.Errorf(fault.ErrStorage, "the file %s of scope %q cannot be opened (%v), and may be sound, so nothing was changed: make it readable, or delete it to give up its sources, and repair again", path.Base(refused.Path), j.scope.Name, refused.Err)
	}
	return err
}
