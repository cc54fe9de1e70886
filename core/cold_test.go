package core

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
	"searchd/core/internal/segment"
)

// A shelf is a compacted scope in a bucket, with the engine that wrote it.
type shelf struct {
	*fixture
	bucket *fakestore.Store
}

func withShelf(t *testing.T, books int, test func(shelf)) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.shelve(books)
		r.must(r.Compact(r.ctx))
		advanceClock(time.Hour)
		test(shelf{r, store})
	})
}

// A reader is another process, with an empty cache.
type reader struct {
	*fixture
	client   *fakestore.Store
	meter    *meteredStore
	requests atomic.Int64
}

// newReader has each request for data take a delay.
func (s shelf) newReader(cacheMax int64, delay time.Duration) *reader {
	r := &reader{client: s.bucket.Client()}
	r.meter = &meteredStore{Store: r.client}
	r.client.Intercept(func(call fakestore.Call, effect func() error) error {
		if isDownload(call) {
			r.requests.Add(1)
			time.Sleep(delay)
		}
		return effect()
	})
	r.fixture = newFixture(s.t, r.meter, Options{CacheMax: cacheMax})
	synctest.Wait()
	return r
}

// roomUsed counts the blocks of the copies, as du does.
func (r *reader) roomUsed() (used int64) {
	r.must(filepath.WalkDir(r.options.CacheDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Dir(path) == r.options.CacheDir {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			used += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return nil
	}))
	return used
}

func hybridQueries(n int) (queries []Query) {
	random := rand.New(rand.NewPCG(4, 4))
	for range n {
		queries = append(queries, Query{Q: shelfWords(random, 3), Vector: shelfVector(random), Space: shelfSpace, Include: []Include{IncludeScores}})
	}
	return queries
}

func TestAColdSearchTakesFourRoundsAndTheRestFollows(t *testing.T) {
	const round = 50 * time.Millisecond
	withShelf(t, 40_000, func(s shelf) {
		s.remove(markOfBook(7))
		for _, q := range hybridQueries(5) {
			r, began := s.newReader(0, round), time.Now()
			r.equal(r.answers([]Query{q}), s.answers([]Query{q}))
			r.equal(time.Since(began), 4*round)
			if read, all := r.meter.read.Load(), s.status().Bytes; read > all/3 {
				t.Errorf("it fetched %d of %d bytes", read, all)
			}
			r.must(r.engine.Close())
		}

		r := s.newReader(0, round)
		r.status()
		advanceClock(5 * time.Second)
		r.requests.Store(0)
		queries := append(exactQueries(), hybridQueries(5)...)
		r.equal(r.answers(queries), s.answers(queries))
		r.equal(r.requests.Load(), int64(0))
		r.equal(len(r.copyPaths()), len(r.newestRoot().SegmentObjects()))
	})
}

func TestALargeSegmentOfFormat1IsSearchedFromColdToo(t *testing.T) {
	withSmallPacks(t)
	small := segment.Sizes.PackedFrom
	segment.Sizes.PackedFrom, segment.Sizes.Removal = 1<<40, 1<<40
	withShelf(t, 10_000, func(s shelf) {
		s.equal(rootFormat(s.fixture), uint32(1))
		segment.Sizes.PackedFrom = small
		r, words := s.newReader(0, time.Millisecond), exactQueries()[:1]
		r.equal(r.answers(words), s.answers(words))
		r.equal(r.meter.read.Load() < s.status().Bytes/5, true)
		queries := append(exactQueries(), hybridQueries(3)...)
		r.equal(s.newReader(1<<20, time.Millisecond).answers(queries), s.answers(queries))
	})
}

func TestAScopeTenTimesItsCacheIsServedWithTheSameAnswers(t *testing.T) {
	withSmallPacks(t)
	withShelf(t, 24_000, func(s shelf) {
		limit := s.status().Bytes / 10
		r, queries := s.newReader(limit, time.Millisecond), append(exactQueries(), hybridQueries(10)...)
		want := s.answers(queries)
		withinCap := func() {
			r.t.Helper()
			if used := r.roomUsed(); used > limit || used == 0 {
				t.Fatalf("the cache takes %d bytes, and its cap is %d", used, limit)
			}
		}
		var searches sync.WaitGroup
		for i := range queries {
			searches.Go(func() { r.equal(r.answers(queries[i:i+1]), want[i:i+1]) })
		}
		for range 100 {
			advanceClock(time.Millisecond)
		}
		searches.Wait()
		withinCap()

		r.answers(queries[:1])
		r.requests.Store(0)
		r.equal(r.answers(queries[:1]), want[:1])
		r.equal(r.requests.Load(), int64(0))

		exported := 0
		for source, err := range r.Export(r.ctx) {
			r.must(err)
			r.equal(source.Fields["mark"], source.Source)
			exported++
		}
		r.equal(exported, 24_000)
		r.equal(r.requests.Load() < 2000, true)
		withinCap()

		// It writes, merges and erases within the cap too.
		for n := 24_000; n < 24_040; n++ {
			r.put(*book(n))
			r.remove(markOfBook(n * 599 % 24_000))
		}
		advanceClock(3 * time.Minute)
		r.equal(r.status().Erasure.Pending, false)
		withinCap()
		r.restart()
		r.equal(r.answers(queries), s.answers(queries))
		withinCap()
	})
}

func TestAScopeThatFitsItsCapIsHydratedAndALowerCapEvictsAtStart(t *testing.T) {
	withSmallPacks(t)
	withShelf(t, 4000, func(s shelf) {
		size := s.status().Bytes
		r := s.newReader(2*size, time.Millisecond)
		r.status()
		advanceClock(5 * time.Second)
		r.equal(r.roomUsed() >= size, true)
		r.options.CacheMax = size / 4
		r.restart()
		r.equal(r.roomUsed() <= size/4, true)
		r.equal(r.answers(exactQueries()), s.answers(exactQueries()))
	})
}

func TestErasureReachesTheBlocksThatAnotherProcessHasCached(t *testing.T) {
	withSmallPacks(t)
	withShelf(t, 8000, func(s shelf) {
		r, mark := s.newReader(s.status().Bytes/5, time.Millisecond), markOfBook(7000)
		_, err := r.Source(r.ctx, mark)
		r.must(err)
		inPartialCopy := func() (found bool) {
			paths, err := filepath.Glob(filepath.Join(r.options.CacheDir, ".partial", "*"))
			r.must(err)
			for _, path := range paths {
				data, _ := os.ReadFile(path)
				found = found || strings.Contains(string(data), mark)
			}
			return found
		}
		r.equal(inPartialCopy(), true)
		s.remove(mark)
		advanceClock(3 * time.Minute)
		r.equal(r.holds(mark), false)
		r.equal(r.sightings(mark), []Sighting{})
	})
}

func TestAReadOfBlocksThatWereCollectedGoesOnFromTheNewestRoot(t *testing.T) {
	withSmallPacks(t)
	withShelf(t, 4000, func(s shelf) {
		r := s.newReader(1<<20, 0)
		r.status()
		r.client.Intercept(func(call fakestore.Call, effect func() error) error {
			if call.Op == "list" && call.Key == "roots/" { // So it does not follow.
				return errOutage
			}
			return effect()
		})
		s.remove(markOfBook(1))
		advanceClock(3 * time.Minute)
		r.equal(r.answers(exactQueries()), s.answers(exactQueries()))

		// One that the newest root needs is lost.
		for _, row := range s.newestRoot().Segments {
			s.must(s.bucket.Delete(s.ctx, row.Packs[0].ID.Key("notes")))
		}
		var last error
		for _, last = range s.newReader(1<<20, 0).Export(r.ctx) {
		}
		r.refused(last, ErrCorrupt)
	})
}

func TestSearchesThatWaitForBlocksKeepTheirDeadlinesAndHoldUpNoOther(t *testing.T) {
	withSmallPacks(t)
	withShelf(t, 4000, func(s shelf) {
		r, queries := s.newReader(1<<20, 0), hybridQueries(8*runtime.GOMAXPROCS(0))
		warm, err := r.engine.Scope("warm")
		r.must(err)
		_, err = warm.Batch(r.ctx, Batch{Ops: notes(3)})
		r.must(err)
		r.status()
		resume := make(chan struct{})
		defer close(resume)
		r.client.Intercept(func(call fakestore.Call, effect func() error) error {
			if isDownload(call) && strings.Contains(call.Key, "/notes/") {
				<-resume
			}
			return effect()
		})
		ctx, cancel := context.WithTimeout(r.ctx, time.Second)
		defer cancel()
		began := time.Now()
		var waiting sync.WaitGroup
		for _, q := range queries {
			waiting.Go(func() {
				if _, err := r.Search(ctx, q); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("got %v", err)
				}
			})
		}
		synctest.Wait()
		_, err = warm.Search(r.ctx, Query{Q: "about"})
		r.must(err)
		r.equal(time.Since(began), time.Duration(0))
		waiting.Wait()
		r.equal(time.Since(began), time.Second)
	})
}

func TestASlowRequestIsRepeatedAndAnOutageIsWaitedOut(t *testing.T) {
	withSmallPacks(t)
	withShelf(t, 4000, func(s shelf) {
		r, words := s.newReader(0, 0), exactQueries()[:1]
		var down atomic.Bool
		r.status()
		var requests atomic.Int64
		r.client.Intercept(func(call fakestore.Call, effect func() error) error {
			switch {
			case down.Load():
				return errOutage
			case isDownload(call) && requests.Add(1) == 1:
				time.Sleep(time.Hour)
			}
			return effect()
		})
		began := time.Now()
		r.equal(r.answers(words), s.answers(words))
		r.equal(time.Since(began) < time.Second, true)

		r = s.newReader(0, 0)
		r.status()
		r.client.Intercept(func(_ fakestore.Call, effect func() error) error {
			if down.Load() {
				return errOutage
			}
			return effect()
		})
		down.Store(true)
		_, err := r.Search(r.ctx, words[0])
		r.refused(err, ErrStorage)
		advanceClock(time.Hour / 2)
		down.Store(false)
		advanceClock(2 * time.Minute)
		r.equal(len(r.copyPaths()), len(r.newestRoot().SegmentObjects()))
		advanceClock(time.Hour)
	})
}
