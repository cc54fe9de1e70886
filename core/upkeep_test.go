package core

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fakestore"
	"searchd/core/storage"
	"searchd/core/storage/dir"
)

var errOutage = errors.New("the store is down")

// withClock runs a test on both stores, with a clock that only waiting advances.
func withClock(t *testing.T, test func(*fixture)) {
	t.Run("directory", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			r := newFixture(t, tempStore(t), Options{})
			synctest.Wait() // The engine is busy until its scan at start-up has ended.
			test(r)
		})
	})
	t.Run("remote", func(t *testing.T) { withRemoteStore(t, func(r *fixture, _ *fakestore.Store) { test(r) }) })
}

func withRemoteStore(t *testing.T, test func(*fixture, *fakestore.Store)) {
	synctest.Test(t, func(t *testing.T) {
		store := fakestore.New()
		r := newFixture(t, store, Options{})
		synctest.Wait()
		test(r, store)
	})
}

func advanceClock(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// holds reports whether a source's id is in any stored or cached object.
func (r *fixture) holds(id string) (found bool) {
	r.t.Helper()
	for _, data := range r.objects("") {
		found = found || strings.Contains(data, id)
	}
	r.must(filepath.WalkDir(r.options.CacheDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		found = found || strings.Contains(string(data), id)
		return err
	}))
	return found
}

func isUpload(call fakestore.Call) bool {
	return call.Op == "create" && strings.HasPrefix(call.Key, "data/")
}

// stallNextUpload holds the next upload until the function returned is called.
func stallNextUpload(store *fakestore.Store) (resume func()) {
	resumed := make(chan struct{})
	store.Intercept(func(call fakestore.Call, effect func() error) error {
		if isUpload(call) {
			store.Intercept(nil)
			<-resumed
		}
		return effect()
	})
	return func() { close(resumed) }
}

func TestRemovedBytesLeaveStorageInTimeWithNoFurtherRequest(t *testing.T) {
	for name, remove := range map[string]func(*fixture){
		"delete":  func(r *fixture) { r.remove("n0500") },
		"restart": func(r *fixture) { r.remove("n0500"); r.restart() },
		"drop":    func(r *fixture) { _, err := r.Drop(r.ctx); r.must(err) },
		"end":     func(r *fixture) { _, err := r.End(r.ctx); r.must(err); r.restart() },
	} {
		t.Run(name, func(t *testing.T) {
			withClock(t, func(r *fixture) {
				r.commit(Batch{Ops: notes(1000)})
				advanceClock(time.Hour)
				r.equal([]any{r.holds("n0500"), r.engine.Busy()}, []any{true, false})
				remove(r)
				advanceClock(3 * time.Minute)
				r.equal([]any{r.holds("n0500"), r.engine.Busy()}, []any{false, false})
				r.equal(len(r.objects("roots/")), 2)
			})
		})
	}
}

func TestStatusShowsAnErasureWhichLeavesTheVersionAlone(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.commit(Batch{Ops: notes(3)})
		r.put(note("n0001", "r2"))
		r.equal(r.status().Erasure, Erasure{Pending: true, DueAt: new(time.Now().Add(3 * time.Minute).UTC()), HeldBy: []string{}})
		r.equal(r.engine.Busy(), true)
		advanceClock(3 * time.Minute)
		status := r.status()
		r.equal([]any{status.Erasure.Pending, status.Version, status.Sources}, []any{false, uint64(2), 3})
	})
}

func TestCompactAnswersOnceMergedAndErased(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.commit(Batch{Ops: notes(10)})
		r.put(note("late", "r1"))
		r.remove("n0004")
		r.must(r.Compact(r.ctx))
		status := r.status()
		r.equal([]any{status.Segments, status.Sources, status.Erasure.Pending, r.holds("n0004")}, []any{1, 10, false, false})
		for _, data := range r.objects("data/") {
			r.equal(int64(len(data)), status.Bytes)
		}
	})
}

func TestDeletesThatLandDuringAMergeCarryOver(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.commit(Batch{Ops: notes(10)})
		r.put(note("whole segment", "r1"))
		r.commit(Batch{Ops: puts(note("x", "r1"), note("y", "r1"))})
		r.remove("n0002")
		resume := stallNextUpload(store)
		var compaction sync.WaitGroup
		compaction.Go(func() { _ = r.Compact(r.ctx) })
		synctest.Wait()
		r.remove("n0005")
		r.remove("whole segment")
		r.put(note("y", "r2"))
		want := r.revisions()
		resume()
		synctest.Wait()
		r.equal([]any{r.revisions(), r.status().Segments}, []any{want, 2})

		compaction.Wait()
		r.restart()
		advanceClock(3 * time.Minute)
		r.equal([]any{r.revisions(), r.holds("n0005"), r.holds("whole segment")}, []any{want, false, false})
	})
}

func TestMergeThatOutlivesADropIsErasedToo(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.commit(Batch{Ops: notes(3)})
		r.remove("n0000")
		resume := stallNextUpload(store)
		advanceClock(time.Minute)
		_, err := r.Drop(r.ctx)
		r.must(err)
		r.put(note("afresh", "r1"))
		advanceClock(time.Hour)
		r.equal(r.engine.Busy(), true)
		resume()
		advanceClock(3 * time.Minute)
		r.equal([]any{r.revisions(), r.holds("n0001"), r.engine.Busy()}, []any{map[string]string{"afresh": "r1"}, false, false})
	})
}

func TestFailedErasureIsRetriedAfterDoublingPauses(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.commit(Batch{Ops: notes(3)})
		r.remove("n0001")
		tries := make(chan time.Time, 100)
		store.Intercept(func(call fakestore.Call, effect func() error) error {
			if isUpload(call) {
				tries <- time.Now()
				return errOutage
			}
			return effect()
		})
		last := <-tries
		for want := time.Second; want < time.Hour; want *= 2 {
			next := <-tries
			r.equal(next.Sub(last), min(want, 15*time.Minute))
			last = next
		}
		store.Intercept(nil)
		advanceClock(18 * time.Minute)
		r.equal([]any{r.holds("n0001"), r.engine.Busy()}, []any{false, false})
	})
}

func TestStartUpScanGoesOnPastAScopeThatWillNotOpen(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		other, err := r.engine.Scope("broken")
		r.must(err)
		_, err = other.Batch(r.ctx, Batch{Ops: puts(note("stuck", "r1"), note("stays", "r1"))})
		r.must(err)
		_, err = other.Delete(r.ctx, Delete{Source: "stuck"})
		r.must(err)
		r.commit(Batch{Ops: notes(3)})
		r.remove("n0001")
		store.Intercept(func(call fakestore.Call, effect func() error) error {
			if strings.HasPrefix(call.Key, "roots/broken") {
				return errOutage
			}
			return effect()
		})
		r.restart()
		advanceClock(time.Hour)
		r.equal(r.engine.Busy(), true)
		store.Intercept(nil)
		r.equal([]any{r.holds("n0001"), r.holds("stuck")}, []any{false, true})
		advanceClock(18 * time.Minute)
		r.equal([]any{r.holds("stuck"), r.engine.Busy()}, []any{false, false})
	})
}

func TestWritesThatArriveDuringACommitShareTheNext(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.put(note("first", "r1"))
		resume := stallNextUpload(store)
		cancelled, cancel := context.WithCancel(r.ctx)
		results, errs := make([]UpsertResult, 5), make([]error, 5)
		var writers sync.WaitGroup
		for i, u := range []Upsert{note("stalls", "r1"), note("a", "r1"), replacing(note("a", "r2"), ""), note("b", "r1"), note("withdrawn", "r1")} {
			ctx := r.ctx
			if u.Source == "withdrawn" {
				ctx = cancelled
			}
			writers.Go(func() { results[i], errs[i] = r.Upsert(ctx, u) })
			synctest.Wait()
		}
		r.equal(len(r.revisions()), 1) // Reads wait for no write.
		cancel()
		synctest.Wait()
		resume()
		writers.Wait()
		r.refused(errs[2], ErrConflict)
		r.equal([]any{results[0].Version, results[1].Version, results[3].Version, errs[4]}, []any{uint64(2), uint64(3), uint64(3), context.Canceled})
		r.equal(r.revisions(), map[string]string{"first": "r1", "stalls": "r1", "a": "r1", "b": "r1"})
	})
}

func TestRequestsToRemoteStorageAreFew(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		var mu sync.Mutex
		var ops []string
		store.Intercept(func(call fakestore.Call, effect func() error) error {
			mu.Lock()
			ops = append(ops, call.Op)
			mu.Unlock()
			return effect()
		})
		count := func(f func()) []string {
			synctest.Wait()
			ops = nil
			f()
			return ops
		}
		r.put(note("a", "r1"))
		r.equal(count(func() { r.put(note("b", "r1")) }), []string{"create", "create", "list"})
		r.equal(count(func() { r.put(note("b", "r1")) }), []string{"list"})
		r.equal(count(func() { r.status() }), []string(nil))
		r.restart()
		r.equal(count(func() { r.status() }), []string{"list", "get"})
		r.options.CacheDir = r.t.TempDir()
		r.restart()
		r.equal(count(func() { r.status() }), []string{"list", "get", "get", "get"})
	})
}

func TestErrorsSayWhetherTheWriteMayHaveHappened(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.put(note("a", "r1"))
		failing := func(prefix string, err error) {
			store.Intercept(func(call fakestore.Call, effect func() error) error {
				if call.Op == "create" && strings.HasPrefix(call.Key, prefix) {
					return err
				}
				return effect()
			})
		}
		failing("data/", errOutage)
		r.refuse(note("refused", "r1"), ErrStorage)
		failing("roots/", storage.ErrFull)
		r.refuse(note("refused", "r1"), ErrFull)
		failing("roots/", errOutage)
		r.refuse(note("doubtful", "r1"), ErrAmbiguous)
		r.refuse(note("refused", "r1"), ErrStorage)
		r.equal(r.revisions(), map[string]string{"a": "r1"})

		store.Intercept(nil)
		r.equal(r.put(note("doubtful", "r1")).Written, false)
		advanceClock(3 * time.Minute)
		r.equal([]any{r.revisions(), r.holds("refused")}, []any{map[string]string{"a": "r1", "doubtful": "r1"}, false})
	})
}

func TestSecondWriterDecidesAfreshOnTheFirstsCommits(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		rival := newFixture(r.t, store.Client(), Options{})
		r.put(note("a", "r1"))
		rival.put(note("a", "r2"))
		r.equal(r.refuse(replacing(note("a", "r3"), "r1"), ErrConflict).Revision, new("r2"))
		rival.put(note("a", "r4"))
		r.equal(r.put(note("a", "r2")).Written, true) // By its own snapshot, this was a replay.
		_, err := rival.Drop(r.ctx)
		r.must(err)
		r.put(withVector("b", "r1", 'b', Vector{1, 0, 0}))
		r.equal(r.revisions(), map[string]string{"b": "r1"})
	})
}

func TestDamagedSegmentFailsOnlyItsScopeWhichCanBeDropped(t *testing.T) {
	for _, damage := range []func(path string) error{os.Remove, func(path string) error { return os.Truncate(path, 100) }} {
		r := newFixture(t, tempStore(t), Options{})
		r.put(note("a", "r1"))
		r.restart()
		for key := range r.objects("data/") {
			r.must(damage(r.store.(*dir.Store).Path(key)))
		}
		_, err := r.Status(r.ctx)
		r.refused(err, ErrCorrupt)
		r.refuse(note("b", "r1"), ErrCorrupt)
		other, err := r.engine.Scope("other")
		r.must(err)
		_, err = other.Upsert(r.ctx, note("b", "r1"))
		r.must(err)
		_, err = r.Drop(r.ctx)
		r.must(err)
		r.put(note("b", "r1"))
	}
}

func TestDamagedCopyIsFetchedAnew(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.put(note("a", "r1"))
	r.restart()
	copies, err := filepath.Glob(filepath.Join(r.options.CacheDir, "segments", "notes", "*"))
	r.equal([]any{len(copies), err}, []any{1, nil})
	data, err := os.ReadFile(copies[0])
	r.must(err)
	data[len(data)/4] ^= 1
	r.must(os.WriteFile(copies[0], data, 0o600))
	r.equal(r.stored("a").Sections[0].Chunks[0].Text, "about a")
}

func TestRandomHistoryAgreesWithAMap(t *testing.T) {
	withClock(t, func(r *fixture) {
		random, want := rand.New(rand.NewPCG(1, 2)), map[string]string{}
		for step := range 400 {
			var ops []Op
			for range 1 + random.IntN(5) {
				source := fmt.Sprint("s", random.IntN(300))
				if random.IntN(4) == 0 {
					ops = append(ops, Op{Delete: &Delete{Source: source}})
					delete(want, source)
				} else {
					want[source] = fmt.Sprint("r", random.IntN(3))
					ops = slices.Concat(ops, puts(note(source, want[source])))
				}
			}
			r.commit(Batch{Ops: ops})
			switch random.IntN(60) {
			case 0:
				r.restart()
			case 1:
				time.Sleep(time.Duration(random.IntN(100)) * time.Second)
			}
			if step%10 == 0 {
				r.equal(r.revisions(), want)
			}
		}
		advanceClock(4 * time.Minute)
		status := r.status()
		r.equal([]any{r.revisions(), len(r.objects("data/")), status.Segments < 16, r.engine.Busy()}, []any{want, status.Segments, true, false})
	})
}

func TestLargeSetOfDeletesSurvivesRestartOutsideTheRoot(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.commit(Batch{Ops: notes(5000)})
		var ops []Op
		for i := 0; i < 5000; i += 2 {
			ops = append(ops, Op{Delete: &Delete{Source: fmt.Sprintf("n%04d", i)}})
		}
		r.commit(Batch{Ops: ops})
		r.restart()
		r.equal([]any{r.status().Sources, len(r.objects("data/"))}, []any{2500, 2})
	})
}

// Each case removes a row that a stalled rewrite has read. The rewrite also leaves out a row
// whose deadline is long past, and must not pass that one on.
func TestARemovalDuringARewriteIsDueFromItsOwnTime(t *testing.T) {
	for name, remove := range map[string]func(*fixture){
		"delete":          func(r *fixture) { r.remove("n0001") },
		"replacement":     func(r *fixture) { r.put(note("n0001", "r2")) },
		"a whole segment": func(r *fixture) { r.remove("whole") },
		"after a refused try": func(r *fixture) {
			store := r.store.(*fakestore.Store)
			store.Intercept(func(fakestore.Call, func() error) error { return storage.ErrRefused })
			_, err := r.Delete(r.ctx, Delete{Source: "n0001"})
			r.refused(err, ErrStorage)
			store.Intercept(nil)
			advanceClock(time.Minute)
			r.remove("n0001")
		},
		"the end of a tag": func(r *fixture) {
			r.forkRef("old", Tag, "")
			r.remove("n0001")
			advanceClock(time.Minute)
			r.deleteRef("old")
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
				r.commit(Batch{Ops: notes(4)})
				r.put(note("whole", "r1"))
				r.remove("n0000")
				resume := stallNextUpload(store)
				var compaction sync.WaitGroup
				defer compaction.Wait()
				compaction.Go(func() { _ = r.Compact(r.ctx) })
				advanceClock(time.Hour)
				remove(r)
				due := time.Now().Add(DefaultSettings().EraseWithin)
				advanceClock(time.Second)
				r.remove("n0002") // A later removal must not put the deadline off.
				resume()
				synctest.Wait()
				root, err := catalog.Load(r.ctx, store, "notes")
				r.must(err)
				merged := root.Segments[len(root.Segments)-1]
				r.equal(merged.Sources, int64(4))
				r.equal(merged.EraseBy.UTC(), due.UTC())

				advanceClock(time.Until(due))
				r.equal(r.holds("n0002"), false)
				r.equal(r.engine.Busy(), false)
			})
		})
	}
}

// watchLag lets time pass, and fails if an erasure is ever overdue.
func (r *fixture) watchLag(d time.Duration) {
	r.t.Helper()
	for range d / time.Second {
		if due := r.engine.Stats().ErasureDue; !due.IsZero() && due.Before(time.Now()) {
			r.t.Errorf("an erasure is overdue by %v", time.Since(due))
			return
		}
		advanceClock(time.Second)
	}
}

func TestALongMergeMakesNoErasureLookOverdue(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.commit(Batch{Ops: notes(4)})
		r.put(note("whole", "r1"))
		resume := stallNextUpload(store)
		var compaction sync.WaitGroup
		defer compaction.Wait()
		compaction.Go(func() { _ = r.Compact(r.ctx) })
		synctest.Wait()

		r.commit(Batch{Ops: puts(note("kept", "r1"), note("not merged", "r1"))})
		r.remove("not merged")
		r.watchLag(10 * time.Minute)
		stillHeld := r.holds("not merged")

		r.remove("n0001")
		resume()
		r.watchLag(10 * time.Minute)
		r.equal(stillHeld, false)
		r.equal(r.holds("n0001"), false)
	})
}
