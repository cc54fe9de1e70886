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
func (w *Writer) Refresh(ctx context.Context) error {
	return w.Do(ctx, Edit{RootOnly: true, refresh: true, Apply: func(_ context.Context, d *Draft) error {
		return w.PruneCache(d.Log)
	}})
}

// Reached reports whether reads see a root or a later one, and the cache has no
// copy that other processes' commits up to it have let go. If not, the scope needs
// a Refresh.
func (w *Writer) Reached(root uint64) bool { return w.reached.Load() > root }

// RivalSeen returns when a refresh last found that another process had committed,
// or zero if this one has committed since. It must run on the writer's goroutine.
func (w *Writer) RivalSeen() time.Time { return w.rivalSeen }

// track keeps Reached and RivalSeen true, after a round that began with the root
// before.
func (w *Writer) track(before *catalog.Root, refreshed bool) {
	root := w.log.Root()
	if w.local || root == nil {
		return
	}
	switch {
	case w.log.Owner():
		w.rivalSeen = time.Time{}
	case before != nil && root != before && (refreshed || !w.rivalSeen.IsZero()):
		w.rivalSeen = time.Now()
	}
	if w.Reached(root.Number) {
		return
	}
	// An owner prunes when it collects. Any other does so here, even if the new
	// segments could not be had: erasure does not wait for a download.
	if !w.log.Owner() && w.PruneCache(w.log) != nil {
		return
	}
	if s := w.current.Load(); s == nil || s.Root == root {
		w.reached.Store(root.Number + 1)
	}
}
