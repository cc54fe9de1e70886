// Package selftest tests whether a remote store keeps the two promises that the
// commit protocol rests on, and holds back every write until it has passed. The
// promises are that only one of several racing creates of a key succeeds, and
// that a listing is sorted and up to date.
//
// These always hold:
//
//  1. Reads never wait for the test.
//  2. A store is refused only on an answer that the contract rules out, and then
//     for as long as the process runs.
//  3. A failed request decides nothing. The writes that waited fail with its error,
//     and the next write, or else a timer, starts the test again.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"searchd/core/storage"
	"searchd/internal/retry"
)

// maxWriteWait is how long a write waits for the outcome. SeaweedFS can take 20 s
// over the first race after it starts.
const maxWriteWait = 45 * time.Second

var backoff = retry.Backoff{First: time.Second, Max: 15 * time.Minute}

var errSlow = fmt.Errorf("%w: the store has not finished its self-test within %v", storage.ErrRefused, maxWriteWait)

// Config is what New needs.
type Config struct {
	Store  storage.Store
	Logger *slog.Logger
	// Deferred leaves the test to the first write, and trusts a recent pass.
	Deferred bool
	// Dir is where a pass is recorded, or "" for nowhere.
	Dir string
}

// A Store wraps another, and holds back its writes until the test has passed.
type Store struct {
	storage.Store
	config Config
	// id is in every scratch key that this Store writes.
	id string

	passed atomic.Bool
	// writeWaiting holds a token when a write is waiting.
	writeWaiting chan struct{}

	mu sync.Mutex
	// next is the outcome that a write would wait for now, or the final one.
	next *outcome
	// sweepDeferred says that a Sweep was put off.
	sweepDeferred bool

	ctx    context.Context
	cancel context.CancelFunc
	jobs   sync.WaitGroup
}

// An outcome is the result of one attempt at the test. Its err is nil for a pass.
type outcome struct {
	err   error
	ready chan struct{}
}

type namedStore struct {
	*Store
	storage.Named
}

// New returns a Store that makes no request before Start.
func New(config Config) *Store {
	s := &Store{
		Store: config.Store, config: config, id: fmt.Sprintf("%016x", rand.Uint64()),
		writeWaiting: make(chan struct{}, 1), next: &outcome{ready: make(chan struct{})},
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Guarded returns the store to use in place of Config.Store. A local store is
// returned unwrapped, since the operating system keeps the promises.
func (s *Store) Guarded() storage.Store {
	switch inner := s.Store.(type) {
	case storage.Local:
		return inner
	case storage.Named:
		return namedStore{s, inner}
	}
	return s
}

// Start runs the test in the background.
func (s *Store) Start() {
	switch _, local := s.Store.(storage.Local); {
	case local:
	case s.config.Deferred && s.passedRecently():
		s.publishOutcome(nil)
	default:
		s.jobs.Go(s.run)
	}
}

// Close abandons the test, once it has tried to remove its scratch keys.
func (s *Store) Close() {
	s.cancel()
	s.jobs.Wait()
}

// Passed reports whether writes go through.
func (s *Store) Passed() bool { return s.passed.Load() }

// Wait returns nil once the store has passed, and otherwise why it may not be
// written now.
func (s *Store) Wait(ctx context.Context) error {
	if s.Passed() {
		return nil
	}
	s.mu.Lock()
	result := s.next
	select {
	case s.writeWaiting <- struct{}{}:
	default:
	}
	s.mu.Unlock()
	select {
	case <-result.ready:
		return result.err
	case <-time.After(maxWriteWait):
		return errSlow
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Create implements storage.Store.
func (s *Store) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	if err := s.Wait(ctx); err != nil {
		return err
	}
	return s.Store.Create(ctx, key, write)
}

// Delete implements storage.Store.
func (s *Store) Delete(ctx context.Context, keys ...string) error {
	if err := s.Wait(ctx); err != nil {
		return err
	}
	return s.Store.Delete(ctx, keys...)
}

// Sweep implements storage.Store. Before a pass it leaves the work until after,
// so that a process which may only read still gets through its start.
func (s *Store) Sweep(ctx context.Context) error {
	s.mu.Lock()
	passed := s.Passed()
	s.sweepDeferred = s.sweepDeferred || !passed
	s.mu.Unlock()
	if !passed {
		return nil
	}
	return s.Store.Sweep(ctx)
}

// Unfinished implements storage.Stager.
func (s *Store) Unfinished(ctx context.Context) ([]string, error) {
	if stager, ok := s.Store.(storage.Stager); ok {
		return stager.Unfinished(ctx)
	}
	return nil, nil
}

// run makes attempts until one is conclusive, and then cleans up.
func (s *Store) run() {
	if s.config.Deferred && !s.waitForTrigger(nil) {
		return
	}
	for tries := 1; ; tries++ {
		a := &attempt{store: s.Store, prefix: s.prefix(tries - 1)}
		err := a.run(s.ctx)
		if s.ctx.Err() != nil {
			a.clear(s.ctx)
			return
		}
		if s.publishOutcome(err) {
			s.finish(a, err, tries > 1)
			return
		}
		if tries == 1 {
			s.config.Logger.Warn("the store could not be tested: reads go on, and writes fail until it can be", "error", err)
		}
		a.clear(s.ctx)
		var timer <-chan time.Time
		if !s.config.Deferred {
			timer = time.After(backoff.Delay(tries))
		}
		if !s.waitForTrigger(timer) {
			return
		}
	}
}

// waitForTrigger waits for a write or the timer, and reports whether to go on.
func (s *Store) waitForTrigger(timer <-chan time.Time) bool {
	select {
	case <-s.writeWaiting:
	case <-timer:
	case <-s.ctx.Done():
		return false
	}
	return true
}

// publishOutcome answers the waiting writes, and reports whether the outcome is final.
func (s *Store) publishOutcome(err error) (final bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	result := s.next
	defer close(result.ready)
	if err == nil {
		s.passed.Store(true)
		return true
	}
	if _, violated := errors.AsType[violation](err); violated {
		result.err = fmt.Errorf("%w: %w", storage.ErrRefused, err)
		return true
	}
	result.err, s.next = inconclusiveError{err}, &outcome{ready: make(chan struct{})}
	select {
	case <-s.writeWaiting: // The write that sent the token gets this outcome.
	default:
	}
	return false
}

// inconclusiveError is the error of a write that waited for an inconclusive attempt.
type inconclusiveError struct{ cause error }

func (e inconclusiveError) Error() string { return "the store could not be tested: " + e.cause.Error() }

func (e inconclusiveError) Unwrap() []error { return []error{storage.ErrRefused, e.cause} }

// finish does the work that follows a final outcome. No write waits for it.
func (s *Store) finish(last *attempt, err error, retried bool) {
	s.recordOutcome(err == nil)
	if err != nil {
		s.config.Logger.Error("the store failed its self-test: reads go on, and every write is refused", "error", err)
	} else {
		if retried {
			s.config.Logger.Info("the store has passed its self-test, and writes go through")
		}
		s.jobs.Go(s.warnIfVersioned)
		s.jobs.Go(s.warnIfCannotSweep)
		s.jobs.Go(s.sweep)
	}
	last.clear(s.ctx)
	s.removeLeftovers(retried)
}

func (s *Store) warnIfVersioned() {
	store, ok := s.Store.(storage.Versioned)
	if !ok {
		return
	}
	ctx, cancel := withCloseGrace(s.ctx)
	defer cancel()
	switch keeps, err := store.KeepsVersions(ctx); {
	case keeps:
		s.config.Logger.Warn("the bucket keeps old versions of objects, so erasure cannot hold: use a bucket without versioning, or have it expire noncurrent versions")
	case err != nil:
		s.config.Logger.Warn("could not tell whether the bucket keeps old versions of objects; if it does, erasure cannot hold", "error", err)
	}
}

// warnIfCannotSweep tells at the start of a missing permission that would otherwise show only at an erasure.
func (s *Store) warnIfCannotSweep() {
	store, ok := s.Store.(interface{ CheckSweep(context.Context) error })
	if !ok {
		return
	}
	ctx, cancel := withCloseGrace(s.ctx)
	defer cancel()
	if err := store.CheckSweep(ctx); err != nil && ctx.Err() == nil {
		s.config.Logger.Warn("unfinished uploads cannot be listed, and until they can, erasure and compaction cannot finish", "error", err)
	}
}

// sweep makes up for a Sweep that was put off.
func (s *Store) sweep() {
	s.mu.Lock()
	deferred := s.sweepDeferred
	s.mu.Unlock()
	for failures := 1; deferred; failures++ {
		err := s.Store.Sweep(s.ctx)
		if err == nil || s.ctx.Err() != nil {
			return
		}
		s.config.Logger.Warn("abandoned uploads could not be cleared", "retry_in", backoff.Delay(failures), "error", err)
		deferred = backoff.Wait(s.ctx, failures)
	}
}

// A pass is recorded in a marker file that holds the store's name, so that a series
// of short commands pays for one test and not for one each.
const (
	markerFile = ".probed"
	markerLife = time.Hour
)

// markerPlace returns the marker's path and content, or false if there can be none.
func (s *Store) markerPlace() (path, name string, ok bool) {
	named, ok := s.Store.(storage.Named)
	if !ok || s.config.Dir == "" {
		return "", "", false
	}
	return filepath.Join(s.config.Dir, markerFile), named.Name() + "\n", true
}

// recordOutcome writes or removes the marker. If that fails, the next command merely tests again.
func (s *Store) recordOutcome(passed bool) {
	switch path, name, ok := s.markerPlace(); {
	case !ok:
	case !passed:
		_ = os.Remove(path)
	case os.WriteFile(path, []byte(name), 0o600) == nil:
		_ = os.Chtimes(path, time.Time{}, time.Now()) // The file system may have another clock.
	}
}

// passedRecently reports whether the marker shows a recent pass of this store.
func (s *Store) passedRecently() bool {
	path, name, ok := s.markerPlace()
	if !ok {
		return false
	}
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()).Abs() >= markerLife {
		return false
	}
	recorded, err := os.ReadFile(path)
	return err == nil && string(recorded) == name
}
