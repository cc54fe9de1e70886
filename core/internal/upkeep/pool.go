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

	"golang.org/x/sync/semaphore"

	"searchd/core/internal/writer"
	"searchd/internal/retry"
)

// Backoff spaces out the attempts at background work that keeps failing.
var Backoff = retry.Backoff{First: time.Second, Max: 15 * time.Minute}

// A Pool runs the background jobs of all the scopes of one engine, within shared bounds.
type Pool struct {
	// Reindex makes one attempt at the reindex whose branch has that generation, or for 0 starts one.
	Reindex func(ctx context.Context, w *writer.Writer, generation uint64) error
	// Embed is nil in a process that leaves owed vectors to another.
	Embed Embed

	logger *slog.Logger
	// slots bound each lane's jobs across scopes.
	slots [lanes]*semaphore.Weighted
	// erasingScopes counts the scopes with an unfinished erasure.
	erasingScopes atomic.Int64
	// searches is odd while there is a search that no rewrite has noticed.
	searches atomic.Uint64
	// pace is that of erasures, and backlog the sum of the schedulers' own.
	pace    pace
	backlog atomic.Int64
	// promised is the room that running rewrites have been given and have yet to fill.
	promised atomic.Int64
	// reserveTurn is the writers' Config.ReserveTurn.
	reserveTurn chan struct{}

	ctx    context.Context
	cancel context.CancelFunc
	// mu orders the start of a job with Stop.
	mu   sync.Mutex
	jobs sync.WaitGroup
}

// NewPool returns a Pool that works until Stop.
func NewPool(logger *slog.Logger) *Pool {
	p := &Pool{logger: logger, reserveTurn: make(chan struct{}, 1)}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	cores := runtime.GOMAXPROCS(0)
	for l, n := range [lanes]int{
		smallMerges:  2 * cores,
		mediumMerges: cores,
		largeMerges:  max(1, cores/2),
		indexing:     max(1, cores/2),
		erasures:     2 * cores,
		collections:  16,
		reindexes:    2,
		embedding:    2,
	} {
		p.slots[l] = semaphore.NewWeighted(int64(n))
	}
	return p
}

// ErasurePending reports whether any scope has an unfinished erasure.
func (p *Pool) ErasurePending() bool { return p.erasingScopes.Load() > 0 }

// Go runs a job in the background and reports whether it does, as it will until
// Stop.
func (p *Pool) Go(job func(context.Context)) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return false
	}
	p.jobs.Go(func() { job(p.ctx) })
	return true
}

// Bind returns a context that also ends at Stop.
func (p *Pool) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	unbind := context.AfterFunc(p.ctx, cancel)
	return ctx, func() {
		unbind()
		cancel()
	}
}

// Stop cancels all jobs, and starts no more.
func (p *Pool) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cancel()
}

// Wait returns when the jobs have ended.
func (p *Pool) Wait() { p.jobs.Wait() }

// inSlot runs work once the lane has room for it.
func (p *Pool) inSlot(ctx context.Context, l lane, work func() error) error {
	if err := p.slots[l].Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.slots[l].Release(1)
	return work()
}

// While searches keep coming, a rewrite works and rests by turns. It is never
// stopped, since erasure has a deadline.
const (
	workTurn = 500 * time.Microsecond
	restTurn = time.Millisecond
)

// Searched tells the Pool that a search has begun, so that rewrites give way.
func (p *Pool) Searched() {
	// Reading first keeps most searches from writing to the shared cache line.
	if p.searches.Load()%2 == 0 {
		p.searches.Or(1)
	}
}

// yielder returns a function for one rewrite to call often. It rests only until a time, unless that is zero.
func (p *Pool) yielder(until time.Time) func() {
	seen, since := p.searchMark(), time.Now()
	return func() {
		if time.Since(since) < workTurn {
			return
		}
		if mark := p.searchMark(); mark != seen && (until.IsZero() || time.Now().Before(until)) {
			seen = mark
			time.Sleep(restTurn)
		}
		since = time.Now()
	}
}

// searchMark returns a number that differs from an earlier one if a search has
// begun between the two.
func (p *Pool) searchMark() uint64 {
	if n := p.searches.Load(); n%2 == 1 {
		p.searches.CompareAndSwap(n, n+1)
	}
	return p.searches.Load() / 2
}
