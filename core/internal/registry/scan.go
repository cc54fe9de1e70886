package registry

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/core/internal/catalog"
	"searchd/core/internal/reserve"
	"searchd/core/internal/upkeep"
	"searchd/core/internal/writer"
)

// The number of roots that the scan reads at once.
const parallelVisits = 8

// scanAtStart finds the work that an earlier process left. It reads no segment, and
// opens only the scopes that need something.
func (r *Registry) scanAtStart(ctx context.Context) {
	var (
		left          []string
		listed, swept bool
	)
	for failures := 1; ; failures++ {
		if !listed {
			var err error
			left, err = r.names(ctx)
			listed = r.checkScanStep(ctx, "", err)
		}
		swept = swept || r.checkScanStep(ctx, "", errors.Join(r.cache.Purge(), r.Store.Sweep(ctx)))
		var mayRecover bool
		left, mayRecover = r.visitAll(ctx, left)
		// A root that cannot be read is tried again, but nobody should wait on it.
		r.scanning.Store(!listed || !swept || mayRecover)
		if failures == 1 {
			close(r.scanned)
		}
		if listed && swept && len(left) == 0 || !upkeep.Backoff.Wait(ctx, failures) {
			return
		}
	}
}

// Rescan looks once, in the background, for the work that other settings call for.
func (r *Registry) Rescan() {
	r.pool.Go(func(ctx context.Context) {
		if names, err := r.names(ctx); r.checkScanStep(ctx, "", err) {
			r.visitAll(ctx, names)
		}
	})
}

// checkScanStep logs the failure of a step of a scan, and reports whether err is nil.
func (r *Registry) checkScanStep(ctx context.Context, scope string, err error) bool {
	if err != nil && ctx.Err() == nil {
		r.Logger.Warn("a scan for unfinished upkeep failed, and will try again", "scope", scope, "error", err)
	}
	return err == nil
}

// names lists the scopes that have anything in the cache, and the owned ones that
// have anything in the store.
func (r *Registry) names(ctx context.Context) ([]string, error) {
	names, err := r.cache.Scopes()
	if err != nil {
		return nil, err
	}
	for name, err := range catalog.Scopes(ctx, r.Store, "") {
		if err != nil {
			return nil, err
		}
		if r.owns(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// visitAll returns the scopes that it failed on, and whether any of them may
// recover unaided.
func (r *Registry) visitAll(ctx context.Context, names []string) (failed []string, mayRecover bool) {
	for i, err := range inParallel(ctx, names, r.visit) {
		if !r.checkScanStep(ctx, names[i], err) {
			failed = append(failed, names[i])
			mayRecover = mayRecover || !unreadable(err)
		}
	}
	return failed, mayRecover
}

// inParallel calls visit for each scope, a few at a time, and returns each one's error.
func inParallel(ctx context.Context, names []string, visit func(context.Context, string) error) []error {
	errs := make([]error, len(names))
	var group errgroup.Group
	group.SetLimit(parallelVisits)
	for i, name := range names {
		group.Go(func() error {
			errs[i] = visit(ctx, name)
			return nil
		})
	}
	_ = group.Wait()
	return errs
}

// visit prunes a scope's copies, and opens the scope if it has upkeep for this process.
func (r *Registry) visit(ctx context.Context, name string) error {
	root, err := r.pruneClosed(ctx, name)
	if err != nil || !r.owns(name) {
		return err
	}
	orphans, err := r.orphans(ctx, name, root)
	if err != nil || len(orphans) == 0 && !upkeep.HasWork(root) && !r.Tuning(name).CallsForReindex(root) {
		return err
	}
	return r.useUntouched(name, func(s *Scope) error { // Upkeep starts once the writer has loaded the root.
		if r.Role != nil && !s.Rootless() && !s.Reached(root.Number) {
			if err := s.Refresh(ctx); err != nil {
				return err
			}
		}
		return s.Do(ctx, writer.Edit{RootOnly: true, Unconfirmed: true, Reserve: reserve.All, Apply: func(_ context.Context, d *writer.Draft) error {
			// They are collected anyway if this writer has committed since, or an erasure is pending.
			if len(orphans) > 0 && !d.Log.Owner() && len(d.Root.PendingErasures) == 0 {
				d.Root.ScheduleErasure(time.Now().Add(r.Tuning(name).EraseWithin))
				d.Touch()
			}
			return nil
		}})
	})
}

// orphans lists what unacknowledged writes left, but only where no other process can be
// writing. Elsewhere they look like a live writer's uploads, and collecting them would
// fence it. A scope with no root has none: its roots may have been lost, and starting
// the server must not destroy what is left.
func (r *Registry) orphans(ctx context.Context, name string, root *catalog.Root) ([]catalog.ID, error) {
	if root.Number == 0 || !r.local && root.State != catalog.Ended {
		return nil, nil
	}
	return catalog.Unreached(ctx, r.Store, name, root)
}
