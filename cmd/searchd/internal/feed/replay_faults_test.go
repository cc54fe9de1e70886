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

var errWeather = errors.New("an injected fault")

// weather decides which calls fail.
type weather struct {
	mu     sync.Mutex
	random *rand.Rand
	calm   bool
	// fuse is the number of storage calls until the process dies, and 0 if unlit.
	fuse int
	dead bool
}

func (w *weather) with(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *weather) strikes(percent int) (yes bool) {
	w.with(func() { yes = !w.calm && w.random.IntN(100) < percent })
	return yes
}

// around fails a storage call before or after its effect.
func (w *weather) around(call func() error) error {
	fails := func() (dead bool) {
		w.with(func() {
			w.dead = w.dead || w.fuse == 1
			w.fuse, dead = max(0, w.fuse-1), w.dead
		})
		return dead || w.strikes(2)
	}
	if fails() {
		return errWeather
	}
	if err := call(); err != nil || !fails() {
		return err
	}
	return errWeather
}

type weatheredStore struct {
	*dir.Store
	*weather
}

func (s weatheredStore) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	return s.around(func() error { return s.Store.Create(ctx, key, write) })
}

func (s weatheredStore) Delete(ctx context.Context, keys ...string) error {
	return s.around(func() error { return s.Store.Delete(ctx, keys...) })
}

func (s weatheredStore) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	if err := s.around(func() error { return nil }); err != nil {
		return nil, err
	}
	return s.Store.Get(ctx, key, offset, length)
}

func (s weatheredStore) List(ctx context.Context, prefix, after string, limit int) ([]storage.Object, error) {
	if err := s.around(func() error { return nil }); err != nil {
		return nil, err
	}
	return s.Store.List(ctx, prefix, after, limit)
}

// A weatheredJournal brings a real journal into simulated time. Calls run outside
// the bubble, whose clock waits for them, and notifications come in by a queue.
type weatheredJournal struct {
	*weather
	real    journaltest.Writable
	ctx     context.Context
	calls   chan func()
	done    chan struct{}
	changed []string // guarded by the weather's mutex
}

// weatherJournal must be called outside the bubble.
func weatherJournal(t *testing.T, real journaltest.Writable, w *weather) *weatheredJournal {
	j := &weatheredJournal{weather: w, real: real, ctx: t.Context(), calls: make(chan func()), done: make(chan struct{})}
	var running sync.WaitGroup
	running.Go(func() {
		_ = real.Watch(j.ctx, func() {}, func(name string) { w.with(func() { j.changed = append(j.changed, name) }) })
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

func (j *weatheredJournal) outside(call func()) {
	j.calls <- call
	<-j.done
}

// weathered may fail a call, or delay its answer until it is out of date.
func weathered[T any](ctx context.Context, j *weatheredJournal, call func() (T, error)) (value T, err error) {
	if j.strikes(2) {
		return value, errWeather
	}
	j.outside(func() { value, err = call() })
	if j.strikes(20) {
		time.Sleep(150 * time.Millisecond)
	}
	return value, errors.Join(err, ctx.Err())
}

func (j *weatheredJournal) List(ctx context.Context, after string, limit int) ([]string, error) {
	return weathered(ctx, j, func() ([]string, error) { return j.real.List(j.ctx, after, limit) })
}

func (j *weatheredJournal) Head(ctx context.Context, name string, from journal.Cursor) (journal.Head, error) {
	return weathered(ctx, j, func() (journal.Head, error) { return j.real.Head(j.ctx, name, from) })
}

func (j *weatheredJournal) Read(ctx context.Context, name string, from journal.Cursor, budget int) (journal.Page, error) {
	return weathered(ctx, j, func() (journal.Page, error) { return j.real.Read(j.ctx, name, from, budget) })
}

// Watch loses some notifications in silence, and sometimes breaks.
func (j *weatheredJournal) Watch(ctx context.Context, ready func(), changed func(string)) error {
	for ready(); !j.strikes(1); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
		var names []string
		j.with(func() { names, j.changed = j.changed, nil })
		for _, name := range names {
			if !j.strikes(40) {
				changed(name)
			}
		}
	}
	return errWeather
}

func (j *weatheredJournal) Close() error { return nil }
