package upkeep

import (
	"context"
	"errors"
	"slices"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/writer"
	"searchd/internal/retry"
)

// collect makes one pass over the scope's garbage, and clears the duties that
// it has done.
func (k *Keeper) collect(ctx context.Context) (err error) {
	select {
	case k.collecting <- struct{}{}:
		defer func() { <-k.collecting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	w := k.writer

	// Only the last writer may collect, so a duty is worth an empty commit.
	err = k.editRoot(ctx, func(d *writer.Draft) {
		now := time.Now()
		if d.Root.Release(func(h catalog.Hold) bool { return !now.Before(h.Until) }, now.Add(w.Tuning().EraseWithin)) {
			d.Touch()
		}
		if len(d.Root.Duties) > 0 && !d.Log.Owner() && k.due(d.Log, collections) {
			d.Touch()
		}
	})
	if err != nil {
		return err
	}
	var pass *catalog.Collection
	var owed bool
	w.Between(func(log *catalog.Log) {
		if log.Owner() {
			pass, owed = log.Collect(), len(log.Root().Duties) > 0
		}
	})
	if pass == nil {
		return nil
	}
	defer func() {
		if err != nil {
			w.Between((*catalog.Log).Postpone)
		}
	}()

	if err := pass.List(ctx); err != nil {
		return err
	}
	w.Between(func(log *catalog.Log) { err = errors.Join(log.Choose(pass, k.grace()), w.PruneCache(log)) })
	if err := errors.Join(err, pass.Delete(ctx)); err != nil {
		return err
	}
	if owed { // Removed bytes may also lie in an upload that a dead process left unfinished.
		if err := w.Store.Sweep(ctx); err != nil {
			return err
		}
	}
	return k.editRoot(ctx, func(d *writer.Draft) {
		before := len(d.Root.Duties)
		d.Root.Duties = slices.DeleteFunc(d.Root.Duties, func(duty catalog.Duty) bool { return duty.Root <= pass.Settled })
		if pass.Raised || len(d.Root.Duties) < before {
			d.Touch()
		}
	})
}

func (k *Keeper) editRoot(ctx context.Context, edit func(*writer.Draft)) error {
	return k.writer.Do(ctx, writer.Edit{RootOnly: true, Unconfirmed: true, Apply: func(_ context.Context, d *writer.Draft) error {
		edit(d)
		return nil
	}})
}

// settle collects until the duties that exist now are done.
func (k *Keeper) settle(ctx context.Context) error {
	var upTo uint64
	k.writer.Between(func(log *catalog.Log) { upTo = log.Root().Number })
	for {
		if err := k.collect(ctx); err != nil {
			return err
		}
		var owed bool
		k.writer.Between(func(log *catalog.Log) {
			duties := log.Root().Duties
			owed = len(duties) > 0 && duties[0].Root <= upTo
		})
		if !owed {
			return nil
		}
		if !retry.Sleep(ctx, k.collectionDelay()) {
			return ctx.Err()
		}
	}
}

// Tidy collects a directory's garbage now, for a process that is about to end
// and whose timers will not fire.
func (k *Keeper) Tidy(ctx context.Context) {
	for range 2 { // Clearing a duty leaves one more root to prune.
		var littered bool
		k.writer.Between(func(log *catalog.Log) { littered = log.Littered() })
		if !littered {
			return
		}
		if err := k.collect(ctx); err != nil {
			k.crew.logger.Warn("upkeep failed", "scope", k.writer.Scope, "work", collections.String(), "error", err)
			return
		}
	}
}
