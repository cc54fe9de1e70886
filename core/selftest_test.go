package core

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
	"searchd/core/storage"
)

// A logBuffer is a log that a test can read while it is written.
type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (j *logBuffer) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(p)
}

func (j *logBuffer) count(phrase string) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Count(j.text.String(), phrase)
}

// reopen starts another engine on the fixture's cache, and returns its log.
func (r *fixture) reopen(store storage.Store) *logBuffer {
	r.must(r.engine.Close())
	log := new(logBuffer)
	r.store, r.options.Logger = store, slog.New(slog.NewTextHandler(log, nil))
	r.start()
	return log
}

func isScratch(call fakestore.Call) bool { return strings.HasPrefix(call.Key, "probe/") }

// overwritingStore overwrites a key, always or only for creates that overlap.
type overwritingStore struct {
	*fakestore.Store
	checksFirst bool
}

func (s overwritingStore) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	if _, err := s.Get(ctx, key, 0, 1); err == nil && s.checksFirst {
		return storage.ErrExists
	}
	time.Sleep(time.Millisecond)
	if err := s.Store.Create(ctx, key, write); !errors.Is(err, storage.ErrExists) {
		return err
	}
	return nil
}

// mislistingStore alters the listings of scratch keys.
type mislistingStore struct {
	*fakestore.Store
	alter func(all []storage.Object, after string) []storage.Object
}

func (s mislistingStore) List(ctx context.Context, prefix, after string, limit int) ([]storage.Object, error) {
	if !strings.HasPrefix(prefix, "probe/") || prefix == "probe/" {
		return s.Store.List(ctx, prefix, after, limit)
	}
	all, err := s.Store.List(ctx, prefix, "", 1000)
	all = s.alter(all, after)
	return all[:min(limit, len(all))], err
}

func TestUnfitStoreIsReadButNeverWritten(t *testing.T) {
	listing := func(alter func([]storage.Object, string) []storage.Object) func(*fakestore.Store) storage.Store {
		return func(s *fakestore.Store) storage.Store { return mislistingStore{s, alter} }
	}
	for name, c := range map[string]struct {
		flawed func(*fakestore.Store) storage.Store
		reason string
	}{
		"no condition":   {func(s *fakestore.Store) storage.Store { return overwritingStore{s, false} }, "ignores the create-only condition"},
		"only in turn":   {func(s *fakestore.Store) storage.Store { return overwritingStore{s, true} }, "racing creates"},
		"cached listing": {listing(func([]storage.Object, string) []storage.Object { return nil }), "left a new object out"},
		"late listing":   {listing(func(all []storage.Object, _ string) []storage.Object { return all[:len(all)/2] }), "left a new object out"},
		"no start":       {listing(func(all []storage.Object, _ string) []storage.Object { return all }), "in order"},
		"unsorted": {listing(func(all []storage.Object, _ string) []storage.Object {
			slices.Reverse(all)
			return all
		}), "in order"},
	} {
		t.Run(name, func(t *testing.T) {
			withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
				r.commit(Batch{Ops: notes(3)})
				r.remove("n0001") // Upkeep now has a reason to write and to delete.
				before := store.Objects()
				log := r.reopen(c.flawed(store))
				for range 2 {
					message := r.refuse(note("a", "r1"), ErrStorage).Message
					if !strings.Contains(message, c.reason) {
						t.Errorf("%q does not say %q", message, c.reason)
					}
					_, err := r.Drop(r.ctx)
					r.refused(err, ErrStorage)
					r.refused(r.Compact(r.ctx), ErrStorage)
					r.equal(r.status().Sources, 2)
					advanceClock(time.Hour)
				}
				r.equal(store.Objects(), before)
				r.equal(log.count("failed its self-test"), 1)
			})
		})
	}
}

func TestSlowSelfTestHoldsWritesAndUpkeepButNoRead(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.commit(Batch{Ops: notes(3)})
		r.remove("n0001")
		advanceClock(10 * time.Second) // The segment is rewritten, and the duty to collect is left.
		began, slow := time.Now(), store.Client()
		slow.Intercept(func(call fakestore.Call, effect func() error) error {
			switch {
			case isScratch(call) && call.Op == "create":
				time.Sleep(20 * time.Second)
			case call.Op != "get" && call.Op != "list" && time.Since(began) < 40*time.Second:
				t.Errorf("%v came before the verdict", call)
			}
			return effect()
		})
		r.reopen(slow)
		advanceClock(20 * time.Second)
		r.equal([]any{r.status().Sources, time.Since(began)}, []any{2, 20 * time.Second})
		r.put(note("a", "r1"))
		r.equal(time.Since(began), 40*time.Second)
		advanceClock(5 * time.Minute)
		r.equal([]any{r.holds("n0001"), len(r.objects("probe/"))}, []any{false, 0})
	})
}

func TestWriteStopsWaitingForASelfTestThatHangs(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		release := make(chan struct{})
		defer close(release)
		store.Intercept(func(call fakestore.Call, effect func() error) error {
			if isScratch(call) {
				<-release
			}
			return effect()
		})
		r.restart()
		began := time.Now()
		r.refuse(note("a", "r1"), ErrStorage)
		r.equal(time.Since(began), 45*time.Second)
	})
}

func TestSelfTestOutlastsAnOutage(t *testing.T) {
	for _, write := range []bool{true, false} {
		withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
			var up atomic.Bool
			var sweeps atomic.Int64
			store.Intercept(func(call fakestore.Call, effect func() error) error {
				if call.Op == "sweep" {
					sweeps.Add(1)
				}
				if err := effect(); up.Load() || call.Op != "create" && call.Op != "delete" {
					return err
				}
				return errors.New("connection reset")
			})
			log := r.reopen(store)
			advanceClock(time.Minute)
			r.equal(strings.Contains(r.refuse(note("a", "r1"), ErrStorage).Message, "connection reset"), true)
			synctest.Wait()
			up.Store(true)
			if write {
				r.put(note("a", "r1"))
			}
			advanceClock(20 * time.Minute)
			r.equal([]int{log.count("could not be tested"), log.count("has passed"), int(sweeps.Load()), len(r.objects("probe/"))}, []int{1, 1, 1, 0})
		})
	}
}

func TestReadOnlyCredentialsServeReads(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.commit(Batch{Ops: notes(3)})
		reader := store.Client()
		reader.Intercept(func(call fakestore.Call, effect func() error) error {
			if call.Op == "get" || call.Op == "list" {
				return effect()
			}
			return fmt.Errorf("%w: access denied", storage.ErrRefused)
		})
		log := r.reopen(reader)
		synctest.Wait()
		r.equal([]any{r.status().Sources, r.engine.Busy()}, []any{3, false})
		r.equal(strings.Contains(r.refuse(note("a", "r1"), ErrStorage).Message, "access denied"), true)
		advanceClock(24 * time.Hour)
		r.equal(log.count("\n"), 1)
	})
}

func TestScratchKeysOfACrashedProcessGoOnceTheyCannotBeInUse(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		key := func(age time.Duration) string {
			return fmt.Sprintf("probe/%d-0123456789abcdef-0-a", time.Now().Add(-age).Unix())
		}
		for _, key := range []string{key(0), key(time.Hour), key(25 * time.Hour), "probe/foreign"} {
			r.must(store.Create(r.ctx, key, func(io.Writer) error { return nil }))
		}
		r.restart()
		advanceClock(3 * time.Minute)
		r.equal(len(r.objects("probe/")), 3)
		advanceClock(2 * time.Minute)
		r.equal(r.objects("probe/"), map[string]string{"probe/foreign": ""})
	})
}

// A describedStore has a name, and may keep versions.
type describedStore struct {
	*fakestore.Store
	name  string
	keeps bool
}

func (s describedStore) Name() string                                { return s.name }
func (s describedStore) KeepsVersions(context.Context) (bool, error) { return s.keeps, nil }

func TestBucketThatKeepsVersionsIsWrittenWithAWarning(t *testing.T) {
	for keeps, warnings := range map[bool]int{true: 1, false: 0} {
		withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
			log := r.reopen(describedStore{store, "one", keeps})
			r.put(note("a", "r1"))
			r.must(r.engine.Close())
			r.equal(log.count("erasure cannot hold"), warnings)
		})
	}
}

func TestShortProcessTestsTheStoreOnlyToWriteAndOnceAnHour(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		var probed atomic.Bool
		store.Intercept(func(call fakestore.Call, effect func() error) error {
			if isScratch(call) {
				probed.Store(true)
			}
			return effect()
		})
		probes := func(name, source string) bool {
			r.reopen(describedStore{Store: store, name: name})
			r.put(note(source, "r1"))
			r.must(r.engine.Close())
			did := probed.Load()
			r.equal(len(r.objects("probe/")), 0)
			probed.Store(false)
			return did
		}
		r.options.DeferProbe = true
		r.equal([]bool{probes("one", "a"), probes("one", "b")}, []bool{true, false})
		advanceClock(time.Hour)
		r.equal([]bool{probes("one", "b"), probes("one", "c"), probes("two", "d")}, []bool{false, true, true})
		r.options.DeferProbe = false
		r.equal(probes("two", "e"), true)
	})
}
