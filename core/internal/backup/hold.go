package backup

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/reserve"
	"searchd/core/internal/writer"
	"searchd/internal/retry"
)

const (
	// lease is how long a hold outlives its process.
	lease      = 2 * time.Minute
	renewEvery = lease / 4
	// maxHolds keeps a root small.
	maxHolds = 8
)

var errCleared = errors.New("the scope is being dropped")

// A hold keeps a root's objects in storage until release.
type hold struct {
	root *catalog.Root

	w        *writer.Writer
	id       uint64
	stop     context.CancelFunc
	renewing sync.WaitGroup
}

func edit(ctx context.Context, w *writer.Writer, apply func(*writer.Draft) error) error {
	return w.Do(ctx, writer.Edit{RootOnly: true, Reserve: reserve.Most, Apply: func(_ context.Context, d *writer.Draft) error { return apply(d) }})
}

// takeHold holds the scope's newest committed root.
func takeHold(ctx context.Context, w *writer.Writer) (*hold, error) {
	h := &hold{w: w, id: rand.Uint64()}
	err := errCleared
	for errors.Is(err, errCleared) {
		err = edit(ctx, w, func(d *writer.Draft) error {
			h.root = d.Log.Root()
			switch {
			case h.root.State != catalog.Live:
				return nil
			case d.Root.State != catalog.Live || d.Root.Incarnation != h.root.Incarnation:
				return errCleared // By an edit that shares this commit.
			case len(d.Root.Holds) >= maxHolds:
				return errTooManyHolds
			}
			d.Root.Holds = append(d.Root.Holds, catalog.Hold{ID: h.id, Until: leaseEnd(), Objects: h.root.Content()})
			d.Touch()
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	ctx, h.stop = context.WithCancel(ctx)
	h.renewing.Go(func() { h.renew(ctx) })
	return h, nil
}

func leaseEnd() time.Time { return time.UnixMilli(time.Now().Add(lease).UnixMilli()) }

func (h *hold) is(stored catalog.Hold) bool { return stored.ID == h.id }

func (h *hold) renew(ctx context.Context) {
	for retry.Sleep(ctx, renewEvery) {
		// After a failure there are two more tries. An expired hold can only fail the backup.
		_ = edit(ctx, h.w, func(d *writer.Draft) error {
			if i := slices.IndexFunc(d.Root.Holds, h.is); i >= 0 {
				d.Root.Holds[i].Until = leaseEnd()
				d.Touch()
			}
			return nil
		})
	}
}

// release ends the hold, even after ctx has, and reports whether it still held.
func (h *hold) release(ctx context.Context) (held bool, err error) {
	h.stop()
	h.renewing.Wait()
	err = edit(context.WithoutCancel(ctx), h.w, func(d *writer.Draft) error {
		held = d.Root.Release(h.is, time.Now().Add(h.w.Tuning().EraseWithin))
		if held {
			d.Touch()
		}
		return nil
	})
	return held, err
}
