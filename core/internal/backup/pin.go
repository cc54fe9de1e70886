package backup

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/writer"
	"searchd/internal/retry"
)

const (
	// lease is how long a pin outlives its process.
	lease      = 2 * time.Minute
	renewEvery = lease / 4
	// maxHolds keeps a root small.
	maxHolds = 8
)

var errCleared = errors.New("the scope is being dropped")

// A pin keeps a root's objects in storage until release.
type pin struct {
	root *catalog.Root

	w       *writer.Writer
	id      uint64
	stop    context.CancelFunc
	stopped chan struct{}
}

func edit(ctx context.Context, w *writer.Writer, apply func(*writer.Draft) error) error {
	return w.Do(ctx, writer.Edit{RootOnly: true, Apply: func(_ context.Context, d *writer.Draft) error { return apply(d) }})
}

// hold pins the scope's newest committed root.
func hold(ctx context.Context, w *writer.Writer) (*pin, error) {
	p := &pin{w: w, id: rand.Uint64(), stopped: make(chan struct{})}
	err := errCleared
	for errors.Is(err, errCleared) {
		err = edit(ctx, w, func(d *writer.Draft) error {
			switch p.root = d.Log.Root(); {
			case p.root.State != catalog.Live:
				return nil
			case d.Root.State != catalog.Live || d.Root.Incarnation != p.root.Incarnation:
				return errCleared // By an edit that shares this commit.
			case len(d.Root.Holds) >= maxHolds:
				return ErrTooManyPins
			}
			d.Root.Holds = append(d.Root.Holds, catalog.Hold{ID: p.id, Until: leaseEnd(), Objects: p.root.Content()})
			d.Touch()
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	ctx, p.stop = context.WithCancel(ctx)
	go p.renew(ctx)
	return p, nil
}

func leaseEnd() time.Time { return time.UnixMilli(time.Now().Add(lease).UnixMilli()) }

func (p *pin) is(h catalog.Hold) bool { return h.ID == p.id }

func (p *pin) renew(ctx context.Context) {
	defer close(p.stopped)
	for retry.Sleep(ctx, renewEvery) {
		// After a failure there are two more tries. A lapse can only fail the backup.
		_ = edit(ctx, p.w, func(d *writer.Draft) error {
			if i := slices.IndexFunc(d.Root.Holds, p.is); i >= 0 {
				d.Root.Holds[i].Until = leaseEnd()
				d.Touch()
			}
			return nil
		})
	}
}

// release ends the pin, even after ctx has, and reports whether it still held.
func (p *pin) release(ctx context.Context) (held bool, err error) {
	p.stop()
	<-p.stopped
	err = edit(context.WithoutCancel(ctx), p.w, func(d *writer.Draft) error {
		if held = d.Root.Release(p.is, time.Now().Add(p.w.Tuning().EraseWithin)); held {
			d.Touch()
		}
		return nil
	})
	return held, err
}
