package registry

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/fakestore"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
	"searchd/core/storage/dir"
)

// idleTime is shorter than closeRemoteAfter, so eviction has to close scopes itself.
const idleTime = 10 * time.Minute

var errDown = errors.New("the store is down")

// A rig is a Registry on a clock that only waiting advances. Unless a test sets
// Evict, the cache is swept only by sweepCache.
type rig struct {
	*Registry
	t      *testing.T
	config Config
	// bucket is nil on a directory.
	bucket *fakestore.Store

	logMu sync.Mutex
	log   strings.Builder
}

func onBucket(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, bucket: fakestore.New()}
		r.config.Store = r.bucket
		r.run(test)
	})
}

func onBoth(t *testing.T, test func(*rig)) {
	t.Run("bucket", func(t *testing.T) { onBucket(t, test) })
	t.Run("directory", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			r := &rig{t: t}
			store, err := dir.Open(t.TempDir())
			r.must(err)
			defer store.Close()
			r.config.Store = store
			r.run(test)
		})
	})
}

func (r *rig) run(test func(*rig)) {
	c := &r.config
	c.CacheDir, c.Logger = r.t.TempDir(), slog.New(slog.NewTextHandler(r, nil))
	c.OpenScopes, c.CacheBudget, c.CacheIdle = 100, 1, idleTime
	c.Tuning = func(string) writer.Tuning {
		return writer.Tuning{Weights: [4]float64{1, 1, 1, 1}, EraseWithin: 3 * time.Minute}
	}
	r.restart()
	defer func() { r.must(r.Close()) }()
	test(r)
}

// restart takes up any change to r.config.
func (r *rig) restart() {
	r.t.Helper()
	if r.Registry != nil {
		r.must(r.Close())
	}
	opened, err := Open(r.config)
	r.must(err)
	r.Registry = opened
	synctest.Wait()
}

func (r *rig) Write(line []byte) (int, error) {
	r.logMu.Lock()
	defer r.logMu.Unlock()
	return r.log.Write(line)
}

func (r *rig) logged(text string) int {
	r.logMu.Lock()
	defer r.logMu.Unlock()
	return strings.Count(r.log.String(), text)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) equal(got, want any) {
	r.t.Helper()
	if !reflect.DeepEqual(got, want) {
		r.t.Fatalf("got %+v, want %+v", got, want)
	}
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) edit(scope string, change func(*writer.Draft)) error {
	return r.Use(scope, func(s *Scope) error {
		return s.Do(r.t.Context(), writer.Edit{Apply: func(_ context.Context, d *writer.Draft) error {
			change(d)
			return nil
		}})
	})
}

// write commits a segment with these sources.
func (r *rig) write(scope string, ids ...string) error {
	pins := catalog.Pins{Language: "none", Analysis: analysis.Version}
	analyser, err := analysis.New(pins.Language)
	if err != nil {
		return err
	}
	var sources []*segment.Source
	for _, id := range ids {
		sources = append(sources, &segment.Source{ID: id, Revision: "r1", Sections: []segment.Section{{ID: "s", Chunks: []segment.Chunk{{Text: "tea"}}}}})
	}
	return r.edit(scope, func(d *writer.Draft) { d.Write(pins, segment.Analyse(analyser, sources), nil) })
}

// fill gives each scope the source "x", a second after the one before.
func (r *rig) fill(scopes ...string) {
	r.t.Helper()
	for _, scope := range scopes {
		pass(time.Second)
		r.must(r.write(scope, "x"))
	}
}

func (r *rig) hold(scope string) *writer.Snapshot {
	r.t.Helper()
	snapshot, err := r.Snapshot(r.t.Context(), scope)
	r.must(err)
	return snapshot
}

// read wants a scope to have these sources. Any goroutine may call it.
func (r *rig) read(scope string, ids ...string) {
	r.t.Helper()
	snapshot, err := r.Snapshot(r.t.Context(), scope)
	if err != nil {
		r.t.Errorf("read %s: %v", scope, err)
		return
	}
	defer snapshot.Release()
	for _, id := range ids {
		if snapshot.Revision(id) != "r1" {
			r.t.Errorf("%s lacks %s", scope, id)
		}
	}
}

// sweepCache returns why the sweep stopped, and the scopes that still have copies.
func (r *rig) sweepCache() string {
	r.t.Helper()
	r.report(r.evict())
	return r.Stats().EvictionStopped + ":" + r.cached()
}

func (r *rig) cached() (names string) {
	r.t.Helper()
	holdings, _, err := r.cache.Holdings()
	r.must(err)
	for _, h := range holdings {
		names += " " + h.Scope
	}
	return names
}

// open returns the open scopes, and the sum of their mappings.
func (r *rig) open() (names []string, mappings int) {
	r.t.Helper()
	r.each(func(s *Scope) { names, mappings = append(names, s.Scope), mappings+s.Mappings() })
	slices.Sort(names)
	r.equal(r.Stats().OpenScopes, len(names))
	return names, mappings
}

func (r *rig) wantOpen(mappings int, names ...string) {
	r.t.Helper()
	open, mapped := r.open()
	r.equal([]any{open, mapped}, []any{names, mappings})
}

// stall holds the calls of an op under a prefix until resume.
func (r *rig) stall(op, prefix string) (resume func()) {
	gate := make(chan struct{})
	r.bucket.Intercept(func(call fakestore.Call, effect func() error) error {
		if call.Op == op && strings.HasPrefix(call.Key, prefix) {
			<-gate
		}
		return effect()
	})
	return sync.OnceFunc(func() { close(gate) })
}

// refuse fails the calls of an op under a prefix.
func (r *rig) refuse(op, prefix string) {
	r.bucket.Intercept(func(call fakestore.Call, effect func() error) error {
		if call.Op == op && strings.HasPrefix(call.Key, prefix) {
			return errDown
		}
		return effect()
	})
}
