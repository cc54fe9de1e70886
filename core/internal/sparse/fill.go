package sparse

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/core/storage"
	"searchd/internal/retry"
)

const (
	// Copies are filled by ranges of fillRange, backgroundRequests at a time, since a bucket gives
	// each connection only a share of the network's speed.
	fillRange          = 16 << 20
	fillGap            = 256 << 10
	backgroundRequests = 32

	// Filling waits until no reader has fetched for quietSpell, but no longer than maxHeadStart.
	quietSpell   = 250 * time.Millisecond
	maxHeadStart = 3 * time.Second
)

var fillBackoff = retry.Backoff{First: time.Second, Max: time.Minute}

// startFilling has the rest of a kept copy fetched in the background, after the copies that were
// kept before it. The caller holds the mutex.
func (f *File) startFilling() {
	d := f.disk
	if d.ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(d.ctx)
	f.stopFilling = cancel
	turn, next := d.lastFill, make(chan struct{})
	d.lastFill = next
	passOn := sync.OnceFunc(func() { close(next) })
	d.tasks.Go(func() {
		defer cancel()
		d.awaitQuiet(ctx)
		if turn != nil {
			_ = Until(ctx)(turn) // A fill that was stopped asks for nothing.
		}
		for failures := 1; ; failures++ {
			// What is damaged or gone is left to the readers that need it.
			err := f.fill(ctx, passOn)
			if err == nil || errors.Is(err, ErrDamaged) || errors.Is(err, storage.ErrNotFound) || !fillBackoff.Wait(ctx, failures) {
				return
			}
		}
	})
}

// awaitQuiet lets the search that opened a scope go first.
func (d *Disk) awaitQuiet(ctx context.Context) {
	for waited := quietSpell; retry.Sleep(ctx, quietSpell) && waited < maxHeadStart; waited += quietSpell {
		if d.running.Load() == 0 && time.Since(time.Unix(0, d.lastBusy.Load())) >= quietSpell {
			return
		}
	}
}

// fill fetches all that the file lacks, and calls asked once the last request is under way.
func (f *File) fill(ctx context.Context, asked func()) error {
	group, ctx := errgroup.WithContext(ctx)
	var stopped error
	for _, r := range f.lacking([]Range{{0, f.size}}, fillGap, fillRange, func(int) bool { return false }) {
		if stopped = f.disk.background.Acquire(ctx, 1); stopped != nil {
			break
		}
		group.Go(func() error {
			defer f.disk.background.Release(1)
			if f.Has(r) {
				return nil
			}
			return f.download(ctx, r, f.put)
		})
	}
	asked()
	return cmp.Or(group.Wait(), stopped)
}
