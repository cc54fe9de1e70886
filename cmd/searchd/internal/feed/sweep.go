package feed

import (
	"context"
	"time"

	"searchd/cmd/searchd/internal/journal"
	"searchd/internal/retry"
)

const (
	sweepEvery = 30 * time.Minute
	// sweepPause lies between two passes of a sweep, and sweepRetry after a failure.
	sweepPause = 2 * time.Second
	sweepRetry = time.Minute
)

// Sweep asks for a look at every partition, as after a change in what Owns says.
// The feed is degraded until that ends.
func (f *Feed) Sweep() { f.locked(func() { f.degrade("requested") }) }

// degrade needs the feed's mutex.
func (f *Feed) degrade(reason string) {
	f.losses++
	f.degraded = true
	f.counts[Counter{Kind: "degraded", Reason: reason}]++
	signal(f.sweepNow)
}

// watch keeps a subscription, and has a sweep follow each new one.
func (f *Feed) watch(ctx context.Context) {
	for failures := 1; ; failures++ {
		began := time.Now()
		err := f.journal.Watch(ctx, func() {
			f.locked(func() {
				f.subscribed = true
				f.losses++
			})
			signal(f.sweepNow)
		}, func(name string) { f.notify(name, false) })
		if ctx.Err() != nil {
			return
		}
		f.locked(func() {
			f.subscribed = false
			f.degrade("subscription")
		})
		f.options.Logger.Warn("the subscription to a journal broke", "scope_prefix", f.options.Prefix, "cause", err)
		if time.Since(began) > time.Minute {
			failures = 1
		}
		if !backoff.Wait(ctx, failures) {
			return
		}
	}
}

func (f *Feed) sweeps(ctx context.Context) {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	// Only the first sweep and the regular ones retry what has halted.
	for retryHalted := true; ; retryHalted = false {
		select {
		case <-f.sweepNow:
		case <-ticker.C:
			retryHalted = true
		case <-ctx.Done():
			return
		}
		f.sweep(ctx, retryHalted)
		retry.Sleep(ctx, sweepPause)
	}
}

// sweep gives every partition a pass. If the subscription held throughout,
// nothing can have been missed.
func (f *Feed) sweep(ctx context.Context, retryHalted bool) {
	var losses uint64
	f.locked(func() { losses = f.losses })
	for after := ""; ; {
		listing, cancel := context.WithTimeout(ctx, journalTimeout)
		names, err := f.journal.List(listing, after, f.options.SweepPartitions)
		cancel()
		if f.visit(ctx, names, retryHalted); ctx.Err() != nil {
			return
		}
		if err != nil {
			f.count("sweep", "failed", Unreachable)
			f.options.Logger.Warn("a sweep of a journal failed", "scope_prefix", f.options.Prefix, "cause", err)
			retry.Sleep(ctx, sweepRetry)
			continue
		}
		if len(names) < f.options.SweepPartitions {
			break
		}
		f.count("sweep", "partial", "")
		after = names[len(names)-1]
		retry.Sleep(ctx, sweepPause)
	}
	f.locked(func() { f.degraded = f.degraded && (!f.subscribed || f.losses != losses) })
	f.count("sweep", "complete", "")
}

// visit hands the partitions to the workers a few at a time, which leaves room in
// the dirty set and keeps notified partitions from waiting behind a whole sweep.
func (f *Feed) visit(ctx context.Context, names []string, retryHalted bool) {
	for _, name := range names {
		if !f.owns(journal.ScopeName(f.options.Prefix, name)) {
			continue
		}
		if !f.awaitSwept(ctx, min(2*workers, f.options.MaxDirty/2)) {
			return
		}
		f.locked(func() {
			p := f.hold(name)
			defer f.release(p)
			if p.retry = p.retry || retryHalted; p.backoff == nil {
				p.swept = true
				f.unswept++
				f.enqueue(p)
			}
		})
	}
	f.awaitSwept(ctx, 0)
}

// awaitSwept waits until at most n of the sweep's partitions lack their pass.
func (f *Feed) awaitSwept(ctx context.Context, n int) bool {
	for {
		var done bool
		if f.locked(func() { done = f.unswept <= n }); done {
			return true
		}
		select {
		case <-f.sweepMoved:
		case <-ctx.Done():
			return false
		}
	}
}

// sweptOne needs the feed's mutex.
func (f *Feed) sweptOne() {
	f.unswept--
	signal(f.sweepMoved)
}
