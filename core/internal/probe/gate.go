// Package probe finds out whether a remote store keeps the two promises that
// the commit protocol rests on, and lets nothing be written until it does: of
// racing creates one wins, and a listing is sorted and fresh.
//
//  1. Reads never wait for the probe.
//  2. A store is refused only on an answer that the contract rules out, and then
//     for as long as the process runs.
//  3. An error decides nothing. The writes that waited fail with it, and the next
//     write, or else a timer, probes again.
package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"searchd/core/storage"
	"searchd/internal/retry"
)

const (
	// patience is how long a write waits for a verdict. SeaweedFS can take 20 s
	// over the first race after it starts.
	patience = 45 * time.Second
)

var backoff = retry.Backoff{First: time.Second, Max: 15 * time.Minute}

var errSlow = fmt.Errorf("%w: the store has not answered its probe within %v", storage.ErrRefused, patience)

// Config is what a Gate works with.
type Config struct {
	Store  storage.Store
	Logger *slog.Logger
	// Deferred leaves the probe to the first write, and trusts a recent pass.
	Deferred bool
	// Dir is where a pass is noted, or "" for nowhere.
	Dir string
}

// A Gate stands before a store, and holds its writes until the probe has passed.
type Gate struct {
	storage.Store
	config Config
	// id is in every scratch key of this Gate's.
	id string

	passed atomic.Bool
	// wanted holds a token when a write is waiting.
	wanted chan struct{}

	mu sync.Mutex
	// next is the verdict that a write would wait for now, or the final one.
	next *verdict
	// sweepOwed says that a Sweep was put off.
	sweepOwed bool

	ctx    context.Context
	cancel context.CancelFunc
	jobs   sync.WaitGroup
}

// A verdict is the outcome of one trial. It is nil for a pass.
type verdict struct {
	err   error
	ready chan struct{}
}

type namedGate struct {
	*Gate
	storage.Named
}

// New returns a Gate that makes no request before Start.
func New(config Config) *Gate {
	g := &Gate{
		Store: config.Store, config: config, id: newID(),
		wanted: make(chan struct{}, 1), next: &verdict{ready: make(chan struct{})},
	}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	return g
}

// Guarded returns the store to use in place of Config.Store. A local store is
// its own: the kernel keeps its promises.
func (g *Gate) Guarded() storage.Store {
	switch inner := g.Store.(type) {
	case storage.Local:
		return inner
	case storage.Named:
		return namedGate{g, inner}
	}
	return g
}

// Start probes in the background.
func (g *Gate) Start() {
	switch _, local := g.Store.(storage.Local); {
	case local:
	case g.config.Deferred && g.recalled():
		g.decide(nil)
	default:
		g.jobs.Go(g.run)
	}
}

// Close abandons the probe, once it has tried to remove its scratch keys.
func (g *Gate) Close() {
	g.cancel()
	g.jobs.Wait()
}

// Passed reports whether writes go through.
func (g *Gate) Passed() bool { return g.passed.Load() }

// Wait returns nil once the store has passed, and otherwise why it may not be
// written now.
func (g *Gate) Wait(ctx context.Context) error {
	if g.Passed() {
		return nil
	}
	g.mu.Lock()
	v := g.next
	select {
	case g.wanted <- struct{}{}:
	default:
	}
	g.mu.Unlock()
	select {
	case <-v.ready:
		return v.err
	case <-time.After(patience):
		return errSlow
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Create implements storage.Store.
func (g *Gate) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	if err := g.Wait(ctx); err != nil {
		return err
	}
	return g.Store.Create(ctx, key, write)
}

// Delete implements storage.Store.
func (g *Gate) Delete(ctx context.Context, keys ...string) error {
	if err := g.Wait(ctx); err != nil {
		return err
	}
	return g.Store.Delete(ctx, keys...)
}

// Sweep implements storage.Store. Before a pass it leaves the work until after,
// so that a process which may only read still gets through its start.
func (g *Gate) Sweep(ctx context.Context) error {
	g.mu.Lock()
	passed := g.Passed()
	g.sweepOwed = g.sweepOwed || !passed
	g.mu.Unlock()
	if !passed {
		return nil
	}
	return g.Store.Sweep(ctx)
}

// Unfinished implements storage.Stager.
func (g *Gate) Unfinished(ctx context.Context) ([]string, error) {
	if stager, ok := g.Store.(storage.Stager); ok {
		return stager.Unfinished(ctx)
	}
	return nil, nil
}

// run makes trials until one is conclusive, and then tidies up.
func (g *Gate) run() {
	if g.config.Deferred && !g.rest(nil) {
		return
	}
	for tries := 1; ; tries++ {
		t := &trial{store: g.Store, prefix: g.prefix(tries - 1)}
		err := t.run(g.ctx)
		if g.ctx.Err() != nil {
			t.clear(g.ctx)
			return
		}
		if g.decide(err) {
			g.conclude(t, err, tries > 1)
			return
		}
		if tries == 1 {
			g.config.Logger.Warn("the store could not be probed: reads go on, and writes fail until it can be", "error", err)
		}
		t.clear(g.ctx)
		var timer <-chan time.Time
		if !g.config.Deferred {
			timer = time.After(backoff.Delay(tries))
		}
		if !g.rest(timer) {
			return
		}
	}
}

// rest waits for a write or the timer, and reports whether to go on.
func (g *Gate) rest(timer <-chan time.Time) bool {
	select {
	case <-g.wanted:
	case <-timer:
	case <-g.ctx.Done():
		return false
	}
	return true
}

// decide answers the writes that wait, and reports whether that is final.
func (g *Gate) decide(err error) (final bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	v := g.next
	defer close(v.ready)
	if err == nil {
		g.passed.Store(true)
		return true
	}
	if _, unfit := errors.AsType[flaw](err); unfit {
		v.err = fmt.Errorf("%w: %w", storage.ErrRefused, err)
		return true
	}
	v.err, g.next = undecided{err}, &verdict{ready: make(chan struct{})}
	select {
	case <-g.wanted: // Its sender has this verdict.
	default:
	}
	return false
}

// undecided is the error of a write that an inconclusive trial held back.
type undecided struct{ cause error }

func (u undecided) Error() string { return "the store could not be probed: " + u.cause.Error() }

func (u undecided) Unwrap() []error { return []error{storage.ErrRefused, u.cause} }

// conclude does all that follows a final verdict, and that no write waits for.
func (g *Gate) conclude(last *trial, err error, retried bool) {
	g.note(err == nil)
	if err != nil {
		g.config.Logger.Error("the store failed its probe: reads go on, and every write is refused", "error", err)
	} else {
		if retried {
			g.config.Logger.Info("the store has passed its probe, and writes go through")
		}
		g.jobs.Go(g.warnOfVersions)
		g.jobs.Go(g.sweep)
	}
	last.clear(g.ctx)
	g.tidy(retried)
}

func (g *Gate) warnOfVersions() {
	store, ok := g.Store.(storage.Versioned)
	if !ok {
		return
	}
	ctx, cancel := lingering(g.ctx)
	defer cancel()
	switch keeps, err := store.KeepsVersions(ctx); {
	case keeps:
		g.config.Logger.Warn("the bucket keeps old versions of objects, so erasure cannot hold: use a bucket without versioning, or have it expire noncurrent versions")
	case err != nil:
		g.config.Logger.Warn("could not tell whether the bucket keeps old versions of objects; if it does, erasure cannot hold", "error", err)
	}
}

// sweep makes up for a Sweep that was put off.
func (g *Gate) sweep() {
	g.mu.Lock()
	owed := g.sweepOwed
	g.mu.Unlock()
	for failures := 1; owed; failures++ {
		err := g.Store.Sweep(g.ctx)
		if err == nil || g.ctx.Err() != nil {
			return
		}
		g.config.Logger.Warn("abandoned uploads could not be cleared", "retry_in", backoff.Delay(failures), "error", err)
		owed = backoff.Wait(g.ctx, failures)
	}
}
