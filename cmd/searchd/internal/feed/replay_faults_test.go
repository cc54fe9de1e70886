package feed_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/journal"
	"searchd/cmd/searchd/internal/journal/journaltest"
	"searchd/core/storage"
	"searchd/core/storage/dir"
)

var errInjected = errors.New("an injected fault")

// faults decide which calls fail.
type faults struct {
	mu     sync.Mutex
	random *rand.Rand
	over   bool
	// callsToLive is the number of storage calls until the process dies, or 0 for no limit.
	callsToLive int
	dead        bool
}

func (w *faults) withLock(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *faults) happens(percent int) (yes bool) {
	w.withLock(func() { yes = !w.over && w.random.IntN(100) < percent })
	return yes
}

// around fails a storage call before or after its effect.
func (w *faults) around(call func() error) error {
	fails := func() (dead bool) {
		w.withLock(func() {
			w.dead = w.dead || w.callsToLive == 1
			w.callsToLive, dead = max(0, w.callsToLive-1), w.dead
		})
		return dead || w.happens(2)
	}
	if fails() {
		return errInjected
	}
	if err := call(); err != nil || !fails() {
		return err
	}
	return errInjected
}

type faultyStore struct {
	*dir.Store
	*faults
}

func (s faultyStore) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	return s.around(func() error { return s.Store.Create(ctx, key, write) })
}

func (s faultyStore) Delete(ctx context.Context, keys ...string) error {
	return s.around(func() error { return s.Store.Delete(ctx, keys...) })
}

func (s faultyStore) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	if err := s.around(func() error { return nil }); err != nil {
		return nil, err
	}
	return s.Store.Get(ctx, key, offset, length)
}

func (s faultyStore) List(ctx context.Context, prefix, after string, limit int) ([]storage.Object, error) {
	if err := s.around(func() error { return nil }); err != nil {
		return nil, err
	}
	return s.Store.List(ctx, prefix, after, limit)
}

// A faultyJournal brings a real journal into simulated time. Calls run outside
// the bubble, whose clock waits for them, and notifications come in by a queue.
type faultyJournal struct {
	*faults
	real    journaltest.Writable
	ctx     context.Context
	calls   chan func()
	done    chan struct{}
	changed []string // guarded by the faults' mutex
}

// newFaultyJournal must be called outside the bubble.
func newFaultyJournal(t *testing.T, real journaltest.Writable, w *faults) *faultyJournal {
	j := &faultyJournal{faults: w, real: real, ctx: t.Context(), calls: make(chan func()), done: make(chan struct{})}
	var running sync.WaitGroup
	running.Go(func() {
		_ = real.Watch(j.ctx, func() {}, func(name string) { w.withLock(func() { j.changed = append(j.changed, name) }) })
	})
	running.Go(func() {
		for call := range j.calls {
			var one sync.WaitGroup
			one.Go(call) // which may end its goroutine
			one.Wait()
			j.done <- struct{}{}
		}
	})
	t.Cleanup(func() {
		close(j.calls)
		running.Wait()
	})
	return j
}

func (j *faultyJournal) outside(call func()) {
	j.calls <- call
	<-j.done
}

// withFaults may fail a call, or delay its answer until it is out of date.
func withFaults[T any](ctx context.Context, j *faultyJournal, call func() (T, error)) (value T, err error) {
	if j.happens(2) {
		return value, errInjected
	}
	j.outside(func() { value, err = call() })
	if j.happens(20) {
		time.Sleep(150 * time.Millisecond)
	}
	return value, errors.Join(err, ctx.Err())
}

func (j *faultyJournal) List(ctx context.Context, after string, limit int) ([]string, error) {
	return withFaults(ctx, j, func() ([]string, error) { return j.real.List(j.ctx, after, limit) })
}

func (j *faultyJournal) Head(ctx context.Context, name string, from journal.Cursor) (journal.Head, error) {
	return withFaults(ctx, j, func() (journal.Head, error) { return j.real.Head(j.ctx, name, from) })
}

func (j *faultyJournal) Read(ctx context.Context, name string, from journal.Cursor, budget int) (journal.Page, error) {
	return withFaults(ctx, j, func() (journal.Page, error) { return j.real.Read(j.ctx, name, from, budget) })
}

// Watch loses some notifications in silence, and sometimes breaks.
func (j *faultyJournal) Watch(ctx context.Context, ready func(), changed func(string)) error {
	for ready(); !j.happens(1); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
		var names []string
		j.withLock(func() { names, j.changed = j.changed, nil })
		for _, name := range names {
			if !j.happens(40) {
				changed(name)
			}
		}
	}
	return errInjected
}

func (j *faultyJournal) Close() error { return nil }
