// Package upkeep owns the work that no request waits for: merging segments,
// rewriting those that hold removed rows, and deleting what no root reaches.
//
// What is to be done is always derived from a scope's root, after each commit or
// failure, so a restart forgets nothing. Work that fails is tried again for
// ever, after a pause that doubles. A scope with nothing to do now holds at
// most a timer.
package upkeep

import (
	"context"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"searchd/core/internal/writer"
	"searchd/internal/retry"
)

// Backoff spaces out the attempts at background work that keeps failing.
var Backoff = retry.Backoff{First: time.Second, Max: 15 * time.Minute}

// A Pool runs the background jobs of all the scopes of one engine, within shared bounds.
type Pool struct {
	// Reindex makes one attempt at the reindex whose branch has that generation.
	Reindex func(ctx context.Context, w *writer.Writer, generation uint64) error

	logger *slog.Logger
	// slots bound each lane's jobs across scopes.
	slots [lanes]chan struct{}
	// erasingScopes counts the scopes with an unfinished erasure.
	erasingScopes atomic.Int64
	// searches is odd while there is a search that no rewrite has noticed.
	searches atomic.Uint64

	ctx    context.Context
	cancel context.CancelFunc
	// mu orders the start of a job with Stop.
	mu   sync.Mutex
	jobs sync.WaitGroup
}

// NewPool returns a Pool that works until Stop.
func NewPool(logger *slog.Logger) *Pool {
	c := &Pool{logger: logger}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	cores := runtime.GOMAXPROCS(0)
	for l, n := range [lanes]int{
		smallMerges:  2 * cores,
		mediumMerges: cores,
		largeMerges:  max(1, cores/2),
		indexing:     max(1, cores/2),
		erasures:     2 * cores,
		collections:  16,
		reindexes:    2,
	} {
		c.slots[l] = make(chan struct{}, n)
	}
	return c
}

// ErasurePending reports whether any scope has an unfinished erasure.
func (c *Pool) ErasurePending() bool { return c.erasingScopes.Load() > 0 }

// Go runs a job in the background and reports whether it does, as it will until
// Stop.
func (c *Pool) Go(job func(context.Context)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return false
	}
	c.jobs.Go(func() { job(c.ctx) })
	return true
}

// Bind returns a context that also ends at Stop.
func (c *Pool) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	unbind := context.AfterFunc(c.ctx, cancel)
	return ctx, func() {
		unbind()
		cancel()
	}
}

// Stop cancels all jobs, and starts no more.
func (c *Pool) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cancel()
}

// Wait returns when the jobs have ended.
func (c *Pool) Wait() { c.jobs.Wait() }

// inSlot runs work once the lane has room for it.
func (c *Pool) inSlot(ctx context.Context, l lane, work func() error) error {
	select {
	case c.slots[l] <- struct{}{}:
		defer func() { <-c.slots[l] }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}
