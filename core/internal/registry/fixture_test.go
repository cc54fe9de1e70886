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
	"searchd/core/internal/postings"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
	"searchd/core/storage/dir"
)

// idleTime is shorter than closeRemoteAfter, so eviction has to close scopes itself.
const idleTime = 10 * time.Minute

var errDown = errors.New("the store is down")

// A fixture is a Registry on a clock that only waiting advances. Unless a test sets
// Evict, the cache is evicted from only by evictOnce.
type fixture struct {
	*Registry
	t      *testing.T
	config Config
	// bucket is nil on a directory.
	bucket *fakestore.Store

	logMu sync.Mutex
	log   strings.Builder
}

func onBucket(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		r := &fixture{t: t, bucket: fakestore.New()}
		r.config.Store = r.bucket
		r.run(test)
	})
}

func onBoth(t *testing.T, test func(*fixture)) {
	t.Run("bucket", func(t *testing.T) { onBucket(t, test) })
	t.Run("directory", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			r := &fixture{t: t}
			store, err := dir.Open(t.TempDir())
			r.must(err)
			defer store.Close()
			r.config.Store = store
			r.run(test)
		})
	})
}

func (r *fixture) run(test func(*fixture)) {
	c := &r.config
	c.CacheDir, c.Logger = r.t.TempDir(), slog.New(slog.NewTextHandler(r, nil))
	c.OpenScopes, c.CacheBudget, c.CacheIdle = 100, 1, idleTime
	c.Tuning = func(string) writer.Tuning {
		return writer.Tuning{Weights: [postings.Fields]float64{1, 1, 1, 1}, EraseWithin: 3 * time.Minute}
	}
	r.restart()
	defer func() { r.must(r.Close()) }()
	test(r)
}

// restart takes up any change to r.config.
func (r *fixture) restart() {
	r.t.Helper()
	if r.Registry != nil {
		r.must(r.Close())
	}
	opened, err := Open(r.config)
	r.must(err)
	r.Registry = opened
	synctest.Wait()
}

func (r *fixture) Write(line []byte) (int, error) {
	r.logMu.Lock()
	defer r.logMu.Unlock()
	return r.log.Write(line)
}

func (r *fixture) logged(text string) int {
	r.logMu.Lock()
	defer r.logMu.Unlock()
	return strings.Count(r.log.String(), text)
}

func (r *fixture) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *fixture) equal(got, want any) {
	r.t.Helper()
	if !reflect.DeepEqual(got, want) {
		r.t.Fatalf("got %+v, want %+v", got, want)
	}
}

func advanceClock(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *fixture) edit(scope string, change func(*writer.Draft)) error {
	return r.Use(scope, func(s *Scope) error {
		return s.Do(r.t.Context(), writer.Edit{Apply: func(_ context.Context, d *writer.Draft) error {
			change(d)
			return nil
		}})
	})
}

// write commits a segment with these sources.
func (r *fixture) write(scope string, ids ...string) error {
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
func (r *fixture) fill(scopes ...string) {
	r.t.Helper()
	for _, scope := range scopes {
		advanceClock(time.Second)
		r.must(r.write(scope, "x"))
	}
}

func (r *fixture) hold(scope string) *writer.Snapshot {
	r.t.Helper()
	snapshot, err := r.SnapshotFor(r.t.Context(), scope, "")
	r.must(err)
	return snapshot
}

// read wants a scope to have these sources. Any goroutine may call it.
func (r *fixture) read(scope string, ids ...string) {
	r.t.Helper()
	snapshot, err := r.SnapshotFor(r.t.Context(), scope, "")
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

// evictOnce returns why the eviction pass stopped, and the scopes that still have copies.
func (r *fixture) evictOnce() string {
	r.t.Helper()
	r.logEviction(r.evict())
	return r.Stats().EvictionStopped + ":" + r.cached()
}

func (r *fixture) cached() (names string) {
	r.t.Helper()
	usages, _, err := r.cache.Usages()
	r.must(err)
	for _, h := range usages {
		names += " " + h.Scope
	}
	return names
}

// open returns the open scopes, and the sum of their mappings.
func (r *fixture) open() (names []string, mappings int) {
	r.t.Helper()
	r.each(func(s *Scope) { names, mappings = append(names, s.Scope), mappings+s.Mappings() })
	slices.Sort(names)
	r.equal(r.Stats().OpenScopes, len(names))
	return names, mappings
}

func (r *fixture) wantOpen(mappings int, names ...string) {
	r.t.Helper()
	open, mapped := r.open()
	r.equal([]any{open, mapped}, []any{names, mappings})
}

// stall holds the calls of an op under a prefix until resume.
func (r *fixture) stall(op, prefix string) (resume func()) {
	resumed := make(chan struct{})
	r.bucket.Intercept(func(call fakestore.Call, effect func() error) error {
		if call.Op == op && strings.HasPrefix(call.Key, prefix) {
			<-resumed
		}
		return effect()
	})
	return sync.OnceFunc(func() { close(resumed) })
}

// refuse fails the calls of an op under a prefix.
func (r *fixture) refuse(op, prefix string) {
	r.bucket.Intercept(func(call fakestore.Call, effect func() error) error {
		if call.Op == op && strings.HasPrefix(call.Key, prefix) {
			return errDown
		}
		return effect()
	})
}
