// Package budget shares a number of bytes among requests, first come first
// served. Nobody waits for a Pool while holding any of it, so its users cannot deadlock.
package budget

import (
	"cmp"
	"context"
	"errors"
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
	limited, cancel := context.WithDeadline(ctx, l.pool.waitEnd(ctx))
	defer cancel()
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

type waitEndKey struct{}

// WaitUntil returns a context under which no wait for any Pool lasts past end. Work that
// has its memory is not cut short.
func WaitUntil(ctx context.Context, end time.Time) context.Context {
	return context.WithValue(ctx, waitEndKey{}, end)
}

// waitEnd returns the end of a wait that begins now.
func (p *Pool) waitEnd(ctx context.Context) time.Time {
	own := time.Now().Add(p.maxWait)
	if end, ok := ctx.Value(waitEndKey{}).(time.Time); ok && end.Before(own) {
		return end
	}
	return own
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
