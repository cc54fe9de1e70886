package core

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"searchd/core/internal/fakestore"
)

// copyPaths lists the scope's files in the cache.
func (r *fixture) copyPaths() []string {
	r.t.Helper()
	paths, err := filepath.Glob(filepath.Join(r.options.CacheDir, "segments", "notes", "*"))
	r.must(err)
	return paths
}

// putInSeparateSegments makes a segment of each of n sources.
func (r *fixture) putInSeparateSegments(n int) {
	for i := range n {
		r.put(note(fmt.Sprint("n", i), "r1"))
	}
}

func (r *fixture) restartCold() {
	r.options.CacheDir = r.t.TempDir()
	r.restart()
	advanceClock(0)
}

func isDownload(call fakestore.Call) bool {
	return call.Op == "get" && strings.HasPrefix(call.Key, "data/")
}

// slowDownloads makes each download take a second, and counts them.
func slowDownloads(store *fakestore.Store) *atomic.Int64 {
	count := new(atomic.Int64)
	store.Intercept(func(call fakestore.Call, effect func() error) error {
		if isDownload(call) {
			count.Add(1)
			time.Sleep(time.Second)
		}
		return effect()
	})
	return count
}

func TestScopeHydratesInParallelAndOnceHoweverManyWait(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.putInSeparateSegments(6)
		downloads := slowDownloads(store)
		r.restartCold()
		r.equal(downloads.Load(), int64(0))

		began := time.Now()
		hasty, cancel := context.WithTimeout(r.ctx, time.Millisecond)
		defer cancel()
		_, err := r.Search(hasty, Query{Q: "about"}) // It starts the downloads, and gives up.
		r.equal(errors.Is(err, context.DeadlineExceeded), true)
		var waiters sync.WaitGroup
		for range 50 {
			waiters.Go(func() {
				if answer, err := r.Search(r.ctx, Query{Q: "about"}); err != nil || len(answer.Results) != 6 {
					t.Errorf("%d results, %v", len(answer.Results), err)
				}
			})
		}
		waiters.Wait()
		r.equal([]any{downloads.Load(), time.Since(began)}, []any{int64(6), time.Second})
	})
}

func TestOnlyMissingSegmentsAreDownloaded(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.putInSeparateSegments(5)
		r.restart()
		for _, path := range r.copyPaths()[:2] {
			r.must(os.Remove(path))
		}
		downloads := slowDownloads(store)
		r.equal([]any{len(r.revisions()), downloads.Load()}, []any{5, int64(2)})
	})
}

func TestWhatAProcessWroteOrMergedIsNeverDownloaded(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		downloads := slowDownloads(store)
		r.putInSeparateSegments(40)
		r.remove("n7")
		advanceClock(10 * time.Minute)
		r.must(r.Compact(r.ctx))
		r.restart()
		r.equal([]any{len(r.revisions()), len(r.copyPaths()), downloads.Load()}, []any{39, 1, int64(0)})
	})
}

func TestCopyDamagedAtAnyTimeIsFetchedAnewForAnyRequest(t *testing.T) {
	damages := map[string]func([]byte) []byte{
		"flipped": func(data []byte) []byte { data[len(data)/4] ^= 1; return data },
		"halved":  func(data []byte) []byte { return data[:len(data)/2] },
		"emptied": func([]byte) []byte { return nil },
	}
	requests := map[string]func(*fixture){
		"search":  (*fixture).searchNotes,
		"list":    func(r *fixture) { r.equal(len(r.revisions()), 2) },
		"export":  func(r *fixture) { r.equal(len(r.export()), 2) },
		"write":   func(r *fixture) { r.put(replacing(note("n0", "r2"), "r1")) },
		"compact": func(r *fixture) { r.must(r.Compact(r.ctx)) },
	}
	for kind, damage := range damages {
		for name, request := range requests {
			for _, mapped := range []bool{false, true} {
				t.Run(fmt.Sprint(kind, "/", name, "/mapped=", mapped), func(t *testing.T) {
					withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
						r.putInSeparateSegments(2)
						want := r.export()["n1"]
						if !mapped {
							r.restart()
						}
						path := r.copyPaths()[0]
						data, err := os.ReadFile(path)
						r.must(errors.Join(err, os.WriteFile(path, damage(data), 0o600)))
						r.must(os.Chtimes(path, time.Now(), time.Now())) // The file system's clock is coarse.
						advanceClock(2 * time.Second)
						downloads := slowDownloads(store)
						request(r)
						r.equal(downloads.Load(), int64(1))
						r.equal(r.export()["n1"], want)
					})
				})
			}
		}
	}
}

// damageInTurn empties one mapped copy, and the next during each download, so many times
// over. It goes from the newest to the oldest, since a read notes only the oldest damage.
func (r *fixture) damageInTurn(store *fakestore.Store, times int) {
	snap, err := r.snapshot(r.ctx)
	r.must(err)
	var paths []string
	for _, use := range slices.Backward(snap.Ref().Uses) {
		paths = append(paths, filepath.Join(r.options.CacheDir, "segments", r.name, use.Segment.String()))
	}
	snap.Release()
	advanceClock(time.Second)

	paths = slices.Repeat(paths, times)
	r.must(os.Truncate(paths[0], 0))
	var damaged atomic.Int64
	store.Intercept(func(call fakestore.Call, effect func() error) error {
		if !isDownload(call) {
			return effect()
		}
		time.Sleep(time.Second) // The other copies have been found sound by then.
		if next := int(damaged.Add(1)); next < len(paths) {
			r.must(os.Truncate(paths[next], 0))
			if snap, err := r.snapshot(r.ctx); err == nil { // A read that passes by notes the damage.
				snap.Release()
			}
		}
		return effect()
	})
}

// readersOfCopies are requests to a scope with the sources n0, n1 and n2, and the branch exp.
var readersOfCopies = map[string]func(*fixture) error{
	"search":  func(r *fixture) error { return errorOf(r.Search(r.ctx, Query{Q: "about"})) },
	"source":  func(r *fixture) error { return errorOf(r.Source(r.ctx, "n0")) },
	"write":   func(r *fixture) error { return errorOf(r.Upsert(r.ctx, note("new", "r1"))) },
	"delete":  func(r *fixture) error { return errorOf(r.Delete(r.ctx, Delete{Source: "absent"})) },
	"tag":     func(r *fixture) error { return errorOf(r.CreateRef(r.ctx, "v1", NewRef{Kind: Tag})) },
	"promote": func(r *fixture) error { return errorOf(r.Promote(r.ctx, Promote{From: "exp"})) },
	"reindex": func(r *fixture) error { return errorOf(r.Reindex(r.ctx, Reindex{Language: "german"})) },
	"compact": func(r *fixture) error { return r.Compact(r.ctx) },
}

func TestCopiesDamagedWhileAnotherIsFetchedFailNoRequest(t *testing.T) {
	for name, request := range readersOfCopies {
		t.Run(name, func(t *testing.T) {
			withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
				r.putInSeparateSegments(3)
				r.newRef("exp", Branch, "")
				r.damageInTurn(store, 1)
				r.must(request(r))
			})
		})
	}
}

func TestACacheThatKeepsDamagingCopiesIsNotTakenForDamageInTheStore(t *testing.T) {
	for _, name := range []string{"search", "source", "write", "compact"} {
		t.Run(name, func(t *testing.T) {
			withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
				r.putInSeparateSegments(3)
				r.damageInTurn(store, 20)
				r.equal(strings.Contains(r.refused(readersOfCopies[name](r), ErrStorage).Message, "check the cache's disk"), true)
			})
		})
	}
}

func TestAJointSearchRefetchesTheCopiesOfEveryScope(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		var names []string
		for i := range 100 {
			names = append(names, fmt.Sprint("s", i))
			r.otherScope(names[i]).put(note("a", "r1"))
		}
		advanceClock(time.Second)
		paths, err := filepath.Glob(filepath.Join(r.options.CacheDir, "segments", "*", "*"))
		r.must(err)
		r.equal(len(paths), len(names))
		for _, path := range paths {
			r.must(os.Truncate(path, 0))
		}
		r.equal(len(r.jointly(Query{Q: "about", Limit: 100}, names...).Results), len(names))
	})
}

func TestAnExportWhoseDamagedCopyWasMergedAwayAsksForAnother(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		r.commit(Batch{Ops: notes(5)})
		r.put(note("other", "r1"))
		var last error
		for u, err := range r.Export(r.ctx) {
			last = err
			if u.Source == "n0000" {
				for _, path := range r.copyPaths() {
					r.must(os.Truncate(path, 0))
				}
				r.must(r.Compact(r.ctx))
			}
		}
		r.refused(last, ErrStorage)
	})
}

func TestExportGoesOnPastACopyDamagedUnderIt(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		r.commit(Batch{Ops: notes(5)})
		var got []string
		for u, err := range r.Export(r.ctx) {
			r.must(err)
			got = append(got, u.Sections[0].Chunks[0].Text)
			if len(got) == 2 {
				r.must(os.Truncate(r.copyPaths()[0], 0))
			}
		}
		slices.Sort(got)
		r.equal(got, []string{"about n0000", "about n0001", "about n0002", "about n0003", "about n0004"})
	})
}

func TestDamageInTheBucketIsCorruptAndIsNotCached(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.putInSeparateSegments(1)
		r.restartCold()
		flip := func() {
			for key, data := range store.Objects() {
				if strings.HasPrefix(key, "data/") {
					data[len(data)/4] ^= 1
				}
			}
		}
		flip()
		downloads := slowDownloads(store)
		_, err := r.Search(r.ctx, Query{Q: "about"})
		r.refused(err, ErrCorrupt)
		r.equal([]any{downloads.Load(), len(r.copyPaths())}, []any{int64(1), 0})
		flip()
		r.searchNotes()
	})
}

func TestCopyFromAnotherBucketIsNeverUsed(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		other := newFixture(r.t, fakestore.New(), Options{})
		other.put(note("b", "r1"))
		r.reopen(describedStore{Store: store, name: "one"})
		r.put(note("a", "r1"))
		// The worst case: a sound segment of the same name, size and counts.
		own := r.copyPaths()[0]
		r.must(os.Rename(own, filepath.Join(filepath.Dir(own), filepath.Base(other.copyPaths()[0]))))
		r.must(r.engine.Close())

		r.reopen(describedStore{Store: other.store.(*fakestore.Store).Client(), name: "two"})
		r.equal(len(r.copyPaths()), 0)
		r.equal(r.revisions(), map[string]string{"b": "r1"})
	})
}

func TestCopyOfADroppedNamesakeIsNeverUsed(t *testing.T) {
	// A scope is dropped by a commit, or by emptying the bucket, which starts its
	// numbers again.
	for _, emptied := range []bool{false, true} {
		withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
			r.put(note("secret", "r1"))
			r.must(r.engine.Close())
			if emptied {
				for key := range store.Objects() {
					r.must(store.Delete(r.ctx, key))
				}
			}
			other := newFixture(r.t, store.Client(), Options{})
			_, err := other.Drop(r.ctx)
			r.must(err)
			other.put(note("public", "r1"))
			r.start()
			r.equal(r.revisions(), map[string]string{"public": "r1"})
			advanceClock(3 * time.Minute)
			r.equal(r.holds("secret"), false)
		})
	}
}

func TestErasureCoversTheCacheAfterARestartWithNoRequest(t *testing.T) {
	for _, elsewhere := range []bool{false, true} {
		withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
			r.commit(Batch{Ops: puts(note("secret", "r1"), note("kept", "r1"))})
			if elsewhere {
				r.must(r.engine.Close())
				newFixture(r.t, store.Client(), Options{}).remove("secret")
				advanceClock(3 * time.Minute)
			} else {
				r.remove("secret")
				r.must(r.engine.Close())
			}
			r.equal(r.holds("secret"), true)
			// What a crash in a download leaves, and a file browser.
			r.must(os.WriteFile(filepath.Join(r.options.CacheDir, ".unfinished", "1"), []byte("secret"), 0o600))
			r.must(os.WriteFile(filepath.Join(r.options.CacheDir, "segments", ".DS_Store"), nil, 0o600))
			r.start()
			advanceClock(3 * time.Minute)
			r.equal([]bool{r.holds("secret"), r.engine.Busy()}, []bool{false, false})
			r.equal(r.revisions(), map[string]string{"kept": "r1"})
		})
	}
}
