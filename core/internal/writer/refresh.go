package writer

import (
	"context"
	"time"

	"searchd/core/internal/catalog"
)

// RefreshEvery is how often a remote store is asked what other processes have
// committed.
const RefreshEvery = 15 * time.Second

// Refresh returns once reads see all that was committed before the call. It maps
// segments only if the scope is loaded. After an error, reads go on from the state
// that they had.
func (w *Writer) Refresh(ctx context.Context) error { return w.Do(ctx, w.refreshEdit()) }

// RefreshOrLeave is Refresh, but returns when ctx ends even if the store hangs.
func (w *Writer) RefreshOrLeave(ctx context.Context) error {
	return w.WithRefetch(ctx, func() error { return w.submitOrLeave(ctx, w.refreshEdit()) })
}

func (w *Writer) refreshEdit() Edit {
	return Edit{RootOnly: true, refresh: true, Apply: func(_ context.Context, d *Draft) error { return w.PruneCache(d.Log) }}
}

// AsOf returns a time before which reads see every commit, or zero.
func (w *Writer) AsOf() time.Time {
	if at := w.asOf.Load(); at != nil {
		return *at
	}
	return time.Time{}
}

// ResetRival forgets any rival, since the roles have changed, and has After run.
func (w *Writer) ResetRival() {
	w.Between(func(*catalog.Log) { w.rivalSeen, w.hasCommitted = time.Time{}, false })
}

// isRival reports whether another process's new root makes it a rival. Where
// scopes have owners, a mere write does not: only upkeep on top of this writer's
// own commit shows that another takes itself for the owner.
func (w *Writer) isRival(root *catalog.Root, refreshed bool) bool {
	if w.Owns == nil {
		return refreshed
	}
	n := len(root.Commits)
	return w.hasCommitted && n > 1 && root.Commits[n-1].Version == root.Commits[n-2].Version
}

// Reached reports whether reads see a root or a later one, and the cache has no
// copy that other processes' commits up to it have removed. If not, the scope needs
// a Refresh.
func (w *Writer) Reached(root uint64) bool { return w.reached.Load() > root }

// RivalSeen returns when a refresh last found that another process had committed,
// or zero if this one has committed since. It must run on the writer's goroutine.
func (w *Writer) RivalSeen() time.Time { return w.rivalSeen }

// trackFreshness keeps AsOf, Reached and RivalSeen true, after a round that began with the root
// before.
func (w *Writer) trackFreshness(before *catalog.Root, refreshed bool) {
	root := w.log.Root()
	if w.local || root == nil {
		return
	}
	switch {
	case w.log.Owner():
		w.rivalSeen, w.hasCommitted = time.Time{}, w.hasCommitted || root != before
	case before != nil && root != before && (w.isRival(root, refreshed) || !w.rivalSeen.IsZero()):
		w.rivalSeen = time.Now()
	}
	s := w.current.Load()
	shown := s == nil || s.Root == root
	if shown {
		w.asOf.Store(new(w.log.AsOf()))
	}
	if w.Reached(root.Number) {
		return
	}
	// An owner prunes when it collects. Any other does so here, even if the new
	// segments could not be had: erasure does not wait for a download.
	if !w.log.Owner() && w.PruneCache(w.log) != nil {
		return
	}
	if shown {
		w.reached.Store(root.Number + 1)
	}
}
