package upkeep

import (
	"context"
	"errors"
	"slices"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/reserve"
	"searchd/core/internal/writer"
	"searchd/internal/retry"
)

// collect makes one pass over the scope's garbage, and clears the pending erasures that
// it has done.
func (k *Scheduler) collect(ctx context.Context) (err error) {
	if err := k.collecting.Acquire(ctx, 1); err != nil {
		return err
	}
	defer k.collecting.Release(1)
	w := k.writer

	// Only the last writer may collect, so a pending erasure is worth an empty commit.
	err = k.editRoot(ctx, func(d *writer.Draft) {
		now := time.Now()
		if d.Root.Release(func(h catalog.Hold) bool { return !now.Before(h.Until) }, now.Add(w.Tuning().EraseWithin)) {
			d.Touch()
		}
		if len(d.Root.PendingErasures) > 0 && !d.Log.Owner() && k.due(d.Log, collections) {
			d.Touch()
		}
	})
	if err != nil {
		return err
	}
	var pass *catalog.Collection
	var pending bool
	w.Between(func(log *catalog.Log) {
		if log.Owner() {
			pass, pending = log.Collect(), len(log.Root().PendingErasures) > 0
		}
	})
	if pass == nil {
		return nil
	}
	defer func() {
		if err != nil {
			w.Between((*catalog.Log).NoteGarbageLeft)
		}
	}()

	if err := pass.List(ctx); err != nil {
		return err
	}
	w.Between(func(log *catalog.Log) { err = errors.Join(log.Choose(pass, k.grace()), w.PruneCache(log)) })
	if err := errors.Join(err, pass.Delete(ctx)); err != nil {
		return err
	}
	if pending { // Removed bytes may also lie in an upload that a dead process left unfinished.
		if err := w.Store.Sweep(ctx); err != nil {
			return err
		}
	}
	return k.editRoot(ctx, func(d *writer.Draft) {
		before := len(d.Root.PendingErasures)
		d.Root.PendingErasures = slices.DeleteFunc(d.Root.PendingErasures, func(erasure catalog.PendingErasure) bool { return erasure.Root <= pass.ErasedThrough })
		if pass.EpochRaised || len(d.Root.PendingErasures) < before {
			d.Touch()
		}
	})
}

func (k *Scheduler) editRoot(ctx context.Context, edit func(*writer.Draft)) error {
	return k.writer.Do(ctx, writer.Edit{RootOnly: true, Unconfirmed: true, Reserve: reserve.All, Apply: func(_ context.Context, d *writer.Draft) error {
		edit(d)
		return nil
	}})
}

// collectUntilErased collects until the erasures that are pending now are done.
func (k *Scheduler) collectUntilErased(ctx context.Context) error {
	var upTo uint64
	k.writer.Between(func(log *catalog.Log) { upTo = log.Root().Number })
	for {
		if err := k.collect(ctx); err != nil {
			return err
		}
		var pending bool
		k.writer.Between(func(log *catalog.Log) {
			waiting := log.Root().PendingErasures
			pending = len(waiting) > 0 && waiting[0].Root <= upTo
		})
		if !pending {
			return nil
		}
		if !retry.Sleep(ctx, k.collectionDelay()) {
			return ctx.Err()
		}
	}
}

// PruneRoots returns when the old roots that the last pass had to keep for a while are deleted.
func (k *Scheduler) PruneRoots(ctx context.Context) error {
	// A pass that is under way has yet to say what it keeps.
	if err := k.collect(ctx); err != nil {
		return err
	}
	var at time.Time
	k.writer.Between(func(log *catalog.Log) { at = log.PruneAt() })
	if at.IsZero() {
		return nil
	}
	if !retry.Sleep(ctx, time.Until(at)) {
		return ctx.Err()
	}
	return k.collect(ctx)
}

// CollectNow collects a directory's garbage now, for a process that is about to end
// and whose timers will not fire.
func (k *Scheduler) CollectNow(ctx context.Context) {
	for range 2 { // Clearing a pending erasure leaves one more root to prune.
		var garbage bool
		k.writer.Between(func(log *catalog.Log) { garbage = log.MayHaveGarbage() })
		if !garbage {
			return
		}
		if err := k.collect(ctx); err != nil {
			k.pool.logger.Warn("upkeep failed", "scope", k.writer.Scope, "work", collections.String(), "error", err)
			return
		}
	}
}
