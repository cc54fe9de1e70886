package registry

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/upkeep"
	"searchd/core/internal/writer"
)

// The number of roots that the sweep reads at once.
const parallelVisits = 8

// sweep finds the work that an earlier process left. It reads no segment, and
// opens only the scopes that need something.
func (r *Registry) sweep(ctx context.Context) {
	var (
		left          []string
		listed, swept bool
	)
	for failures := 1; ; failures++ {
		if !listed {
			var err error
			left, err = r.names(ctx)
			listed = r.succeeded(ctx, "", err)
		}
		swept = swept || r.succeeded(ctx, "", errors.Join(r.cache.Purge(), r.Store.Sweep(ctx)))
		var hopeful bool
		left, hopeful = r.visitAll(ctx, left)
		// A root that cannot be read is tried again, but nobody should wait on it.
		r.sweeping.Store(!listed || !swept || hopeful)
		if failures == 1 {
			close(r.visited)
		}
		if listed && swept && len(left) == 0 || !upkeep.Backoff.Wait(ctx, failures) {
			return
		}
	}
}

func (r *Registry) succeeded(ctx context.Context, scope string, err error) bool {
	if err != nil && ctx.Err() == nil {
		r.Logger.Warn("a sweep for unfinished upkeep failed, and will try again", "scope", scope, "error", err)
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
func (r *Registry) visitAll(ctx context.Context, names []string) (failed []string, hopeful bool) {
	errs := make([]error, len(names))
	slots := make(chan struct{}, parallelVisits)
	var visits sync.WaitGroup
	for i, name := range names {
		slots <- struct{}{}
		visits.Go(func() {
			errs[i] = r.visit(ctx, name)
			<-slots
		})
	}
	visits.Wait()
	for i, err := range errs {
		if !r.succeeded(ctx, names[i], err) {
			failed = append(failed, names[i])
			hopeful = hopeful || !unreadable(err)
		}
	}
	return failed, hopeful
}

func (r *Registry) visit(ctx context.Context, name string) error {
	root, err := r.pruneClosed(ctx, name)
	if err != nil || !r.owns(name) {
		return err
	}
	orphans, err := r.orphans(ctx, name, root)
	if err != nil || len(orphans) == 0 && !upkeep.Pending(root) {
		return err
	}
	return r.attend(name, func(s *Scope) error { // Its keeper takes over once the writer has the root.
		if r.Role != nil && !s.Blank() && !s.Reached(root.Number) {
			if err := s.Refresh(ctx); err != nil {
				return err
			}
		}
		return s.Do(ctx, writer.Edit{RootOnly: true, Unconfirmed: true, Apply: func(_ context.Context, d *writer.Draft) error {
			// A writer that has committed since collects them anyway, as does a duty.
			if len(orphans) > 0 && !d.Log.Owner() && len(d.Root.Duties) == 0 {
				d.Root.ScheduleErasure(time.Now().Add(r.Tuning(name).EraseWithin))
				d.Touch()
			}
			return nil
		}})
	})
}

// orphans lists what unacknowledged writes left, where no other process can be
// writing. Elsewhere they look like a live writer's uploads, and collecting
// them would fence it. With no root at all they may be a scope whose roots were
// lost, which a mere start must not destroy.
func (r *Registry) orphans(ctx context.Context, name string, root *catalog.Root) ([]catalog.ID, error) {
	if root.Number == 0 || !r.local && root.State != catalog.Ended {
		return nil, nil
	}
	return catalog.Unreached(ctx, r.Store, name, root)
}
