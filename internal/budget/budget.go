// Package budget shares a number of bytes among requests, first come first
// served. Nobody waits while holding any, so its users cannot deadlock.
package budget

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"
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
	held int64
}

// Grow reports whether the lease now holds at least total. It never waits, and
// never passes those who do.
func (l *Lease) Grow(total int64) bool {
	if total > l.held && l.pool.free.TryAcquire(total-l.held) {
		l.held = total
	}
	return total <= l.held
}

// Wait gives back what the lease holds, and then waits for total.
func (l *Lease) Wait(ctx context.Context, total int64) error {
	l.Release()
	if l.Grow(total) {
		return nil
	}
	limited, cancel := context.WithDeadline(ctx, l.pool.waitEnd(ctx))
	defer cancel()
	switch {
	case l.pool.free.Acquire(limited, total) == nil:
		l.held = total
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return ErrBusy
}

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
	}
}
