package writer

import (
	"context"
	"time"

	"searchd/core/internal/catalog"
)

// RefreshEvery is how often a remote store is asked what other processes have
// committed.
const RefreshEvery = 15 * time.Second

// A Confirmation says that a root was still the newest at a time: it holds every
// commit that any process had acknowledged by then.
type Confirmation struct {
	Root uint64
	At   time.Time
}

// Refresh returns once reads see all that was committed before the call, and the
// cache has no copy that the newest root has let go. It maps segments only if the
// scope is loaded. After an error, reads go on from the state that they had.
func (w *Writer) Refresh(ctx context.Context) error {
	return w.Do(ctx, Edit{RootOnly: true, refresh: true, Apply: func(_ context.Context, d *Draft) error {
		return w.PruneCache(d.Log)
	}})
}

// Confirmed returns the last confirmation of a root that reads see, or the zero
// one before the first. Commits, refreshes and Vouch all renew it.
func (w *Writer) Confirmed() Confirmation {
	if c := w.confirmed.Load(); c != nil {
		return *c
	}
	return Confirmation{}
}

// Vouch passes on what a listing of the caller's found. It reports whether reads
// see that root or a later one; if not, the scope needs a Refresh.
func (w *Writer) Vouch(seen Confirmation) bool {
	for {
		c := w.confirmed.Load()
		if c == nil || c.Root < seen.Root {
			return false
		}
		if c.Root > seen.Root || !seen.At.After(c.At) || w.confirmed.CompareAndSwap(c, &seen) {
			return true
		}
	}
}

// confirm records that the Log's root was the newest at some moment since a time,
// unless reads are still on an older one.
func (w *Writer) confirm(since time.Time) {
	root := w.log.Root()
	if s := w.current.Load(); s == nil || s.Root == root {
		w.confirmed.Store(&Confirmation{root.Number, since})
	}
}

// RivalSeen returns when a refresh last found that another process had committed,
// or zero if this one has committed since. It must run on the writer's goroutine.
func (w *Writer) RivalSeen() time.Time { return w.rivalSeen }

// track keeps rivalSeen up to date, after a round that began with the root before.
func (w *Writer) track(before *catalog.Root, refreshed bool) {
	switch {
	case w.log.Owner():
		w.rivalSeen = time.Time{}
	case w.log.Root() != before && (refreshed || !w.rivalSeen.IsZero()):
		w.rivalSeen = time.Now()
	}
}
