// Package budget shares a number of bytes among requests, first come first
// served. Nobody waits for a Pool while holding any of it, so its users cannot deadlock.
package budget

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"searchd/internal/retry"
)

// ErrBusy means that no room was made in time.
var ErrBusy = errors.New("no memory is free")

// A Pool is safe for concurrent use.
type Pool struct {
	size    int64
	maxWait time.Duration
	free    *semaphore.Weighted
}

// New returns a Pool whose users wait for no longer than maxWait.
func New(size int64, maxWait time.Duration) *Pool {
	return &Pool{size, maxWait, semaphore.NewWeighted(size)}
}

// Size returns the most that one Lease can hold.
func (p *Pool) Size() int64 { return p.size }

// Lease returns one that holds nothing yet.
func (p *Pool) Lease() Lease { return Lease{pool: p} }

// A Lease is one request's share of a Pool.
type Lease struct {
	pool *Pool
	// counted is how much of held counts towards the limit on the whole process.
	held, counted int64
}

// Grow reports whether the lease now holds at least total. It never waits, and
// never passes those who do.
func (l *Lease) Grow(total int64) bool {
	if total <= l.held {
		return true
	}
	if !l.pool.free.TryAcquire(total - l.held) {
		return false
	}
	if !process.set(&l.counted, total) {
		l.pool.free.Release(total - l.held)
		return false
	}
	l.held = total
	return true
}

// Wait gives back what the lease holds, and then waits for total.
func (l *Lease) Wait(ctx context.Context, total int64) error {
	l.Release()
	if l.Grow(total) {
		return nil
	}
	limited, end := l.pool.beginWait(ctx)
	defer end()
	if l.pool.free.Acquire(limited, total) != nil {
		return cmp.Or(ctx.Err(), ErrBusy)
	}
	l.held = total
	for !process.set(&l.counted, total) {
		if !retry.Sleep(limited, lookEvery) {
			l.Release()
			return cmp.Or(ctx.Err(), ErrBusy)
		}
	}
	return nil
}

// lookEvery is how often a wait that joins no queue looks for room. A large request that
// waited in a queue would have every small one refused meanwhile.
const lookEvery = 10 * time.Millisecond

type patienceKey struct{}

// WithPatience returns a context under which the waits for any Pools add up to no more than
// patience. The time between them does not count.
func WithPatience(ctx context.Context, patience time.Duration) context.Context {
	left := new(atomic.Int64)
	left.Store(int64(patience))
	return context.WithValue(ctx, patienceKey{}, left)
}

// beginWait returns the context of a wait that begins now, and what to call at its end.
func (p *Pool) beginWait(ctx context.Context) (_ context.Context, end func()) {
	left, limited := ctx.Value(patienceKey{}).(*atomic.Int64)
	if !limited {
		return context.WithTimeout(ctx, p.maxWait)
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, min(p.maxWait, time.Duration(left.Load())))
	return ctx, func() {
		cancel()
		left.Add(-int64(time.Since(began)))
	}
}

// Release gives everything back. The zero Lease has nothing to give.
func (l *Lease) Release() { l.shrink(0) }

func (l *Lease) shrink(total int64) {
	if l.held > total {
		l.pool.free.Release(l.held - total)
		l.held = total
		process.set(&l.counted, min(l.counted, total))
	}
}
