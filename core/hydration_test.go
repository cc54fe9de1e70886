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
