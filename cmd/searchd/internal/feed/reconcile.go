package feed

import (
	"context"
	"time"

	"searchd/cmd/searchd/internal/journal"
	"searchd/internal/retry"
)

const (
	// reconcileKind is the Counter.Kind of a reconciliation in the metrics.
	reconcileKind = "sweep"

	reconcileEvery = 30 * time.Minute
	// reconcilePause is the wait between two pages of partitions, and between two
	// reconciliations. reconcileRetry is the wait after a failure to list them.
	reconcilePause = 2 * time.Second
	reconcileRetry = time.Minute
)

// Reconcile asks for a pass over every partition, as is needed when Owns changes.
// The feed is degraded until that ends.
func (f *Feed) Reconcile() { f.withLock(func() { f.degrade("requested") }) }

// degrade records that notifications may have been lost, and asks for a reconciliation.
// The caller holds the feed's mutex.
func (f *Feed) degrade(reason string) {
	f.losses++
	f.degraded = true
	f.counts[Counter{Kind: "degraded", Reason: reason}]++
	signal(f.reconcileNow)
}

// watch keeps a subscription, and has a reconciliation follow each new one.
func (f *Feed) watch(ctx context.Context) {
	for failures := 1; ; failures++ {
		subscribedAt := time.Now()
		err := f.journal.Watch(ctx, func() {
			f.withLock(func() {
				f.subscribed = true
				f.losses++
			})
			signal(f.reconcileNow)
		}, func(name string) { f.notify(name, false) })
		if ctx.Err() != nil {
			return
		}
		f.withLock(func() {
			f.subscribed = false
			f.degrade("subscription")
		})
		f.options.Logger.Warn("the subscription to a journal broke", "scope_prefix", f.options.Prefix, "cause", err)
		if time.Since(subscribedAt) > time.Minute {
			failures = 1
		}
		if !backoff.Wait(ctx, failures) {
			return
		}
	}
}

func (f *Feed) reconcileLoop(ctx context.Context) {
	tick := time.Tick(reconcileEvery)
	// Only the first reconciliation and the periodic ones retry what has halted.
	for retryHalted := true; ; retryHalted = false {
		select {
		case <-f.reconcileNow:
		case <-tick:
			retryHalted = true
		case <-ctx.Done():
			return
		}
		f.reconcile(ctx, retryHalted)
		retry.Sleep(ctx, reconcilePause)
	}
}

// reconcile gives every partition a pass. If the subscription held throughout,
// nothing can have been missed, and the feed is no longer degraded.
func (f *Feed) reconcile(ctx context.Context, retryHalted bool) {
	var losses uint64
	f.withLock(func() { losses = f.losses })
	for after := ""; ; {
		listing, cancel := context.WithTimeout(ctx, journalTimeout)
		names, err := f.journal.List(listing, after, f.options.ReconcilePage)
		cancel()
		f.enqueueGradually(ctx, names, retryHalted)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			f.count(reconcileKind, "failed", Unreachable)
			f.options.Logger.Warn("reconciling with a journal failed", "scope_prefix", f.options.Prefix, "cause", err)
			retry.Sleep(ctx, reconcileRetry)
			continue
		}
		if len(names) < f.options.ReconcilePage {
			break
		}
		f.count(reconcileKind, "partial", "")
		after = names[len(names)-1]
		retry.Sleep(ctx, reconcilePause)
	}
	f.withLock(func() { f.degraded = f.degraded && (!f.subscribed || f.losses != losses) })
	f.count(reconcileKind, "complete", "")
}

// enqueueGradually hands the partitions to the workers a few at a time, which leaves room in
// the dirty set and keeps notified partitions from waiting behind all the others.
func (f *Feed) enqueueGradually(ctx context.Context, names []string, retryHalted bool) {
	for _, name := range names {
		if !f.owns(journal.ScopeName(f.options.Prefix, name)) {
			continue
		}
		if !f.awaitReconciled(ctx, min(2*workers, f.options.MaxDirty/2)) {
			return
		}
		f.withLock(func() {
			p := f.acquire(name)
			defer f.release(p)
			p.retryHalted = p.retryHalted || retryHalted
			if p.backoff == nil {
				p.reconciling = true
				f.unreconciled++
				f.enqueue(p)
			}
		})
	}
	f.awaitReconciled(ctx, 0)
}

// awaitReconciled waits until at most n of the partitions that were handed over lack their pass.
func (f *Feed) awaitReconciled(ctx context.Context, n int) bool {
	for {
		var done bool
		f.withLock(func() { done = f.unreconciled <= n })
		if done {
			return true
		}
		select {
		case <-f.reconcileMoved:
		case <-ctx.Done():
			return false
		}
	}
}

// countReconciled counts the pass of a partition that was handed over. The caller holds
// the feed's mutex.
func (f *Feed) countReconciled() {
	f.unreconciled--
	signal(f.reconcileMoved)
}
