package core

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fakestore"
	"searchd/core/internal/segment"
	"searchd/core/storage"
)

// withSmallPacks scales segments down, so that a few megabytes behave as a large scope does.
func withSmallPacks(t testing.TB) {
	was := segment.Sizes
	t.Cleanup(func() { segment.Sizes = was })
	segment.Sizes.Pack, segment.Sizes.TextPack, segment.Sizes.PackedFrom = 64<<10, 64<<10, 128<<10
	segment.Sizes.Removal, segment.Sizes.MaxRemoval = 3<<20, 3200<<10
}

var shelfSpace = &Space{Model: "m", Dimensions: 96}

func shelfVector(random *rand.Rand) Vector {
	topic, v := rand.New(rand.NewPCG(random.Uint64N(200), 0)), make(Vector, shelfSpace.Dimensions)
	for i := range v {
		v[i] = float32(topic.NormFloat64() + 0.7*random.NormFloat64())
	}
	return v
}

func shelfWords(random *rand.Rand, n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = fmt.Sprint("word", int(math.Exp(8*random.Float64())))
	}
	return strings.Join(words, " ")
}

// markOfBook is a word that only one book has, in its id, its revision, a field and its text.
func markOfBook(n int) string { return fmt.Sprintf("mark%06dx", n) }

func book(n int) *Upsert {
	random, mark := rand.New(rand.NewPCG(uint64(n), 1)), markOfBook(n)
	u := &Upsert{Source: mark, Revision: mark, Title: shelfWords(random, 2), Space: shelfSpace, Fields: Fields{"mark": mark, "shelf": int64(n % 50)}}
	for i := range 2 {
		chunk := Chunk{Text: fmt.Sprint(shelfWords(random, 10), " ", mark, " ", i), Vector: shelfVector(random)}
		u.Sections = append(u.Sections, Section{ID: fmt.Sprint(i), Chunks: []Chunk{chunk}})
	}
	return u
}

// shelve writes the books up to n, but for some.
func (r *fixture) shelve(n int, without ...int) {
	for first := 0; first < n; first += 2000 {
		var batch Batch
		for i := first; i < min(first+2000, n); i++ {
			if !slices.Contains(without, i) {
				batch.Ops = append(batch.Ops, Op{Upsert: book(i)})
			}
		}
		r.commit(batch)
	}
}

// exactQueries have answers that depend on the content alone.
func exactQueries() []Query {
	random, all := rand.New(rand.NewPCG(9, 9)), []Include{IncludeText, IncludeFields, IncludeScores}
	return []Query{
		{Q: shelfWords(random, 3), Mode: Lexical, Include: all, Count: true},
		{Q: shelfWords(random, 3), Vector: shelfVector(random), Space: shelfSpace, Exact: true, Include: all},
		{Q: `"word1 word2" -word3 word7*`, Syntax: Web, Mode: Lexical, Facets: []string{"shelf"}},
		{Q: "wrod1234 word12", Typos: true, Prefix: true, Mode: Lexical},
		{Vector: shelfVector(random), Space: shelfSpace, Mode: Semantic, Exact: true, Fields: Fields{"shelf": int64(7)}},
		{Filter: Filter{"shelf": int64(0)}, Count: true},
	}
}

func (r *fixture) answers(queries []Query) (answers []Answer) {
	r.t.Helper()
	for _, q := range queries {
		answer, err := r.Search(r.ctx, q)
		r.must(err)
		answer.Version, answer.TookUS = 0, 0
		answers = append(answers, answer)
	}
	return answers
}

func (r *fixture) sightings(word string) []Sighting {
	r.t.Helper()
	report, err := r.Check(r.ctx, Check{Find: word})
	r.must(err)
	r.equal(report.Damage, []Damage{})
	return report.Found
}

// A meteredStore counts the bytes that are written to it and read from it.
type meteredStore struct {
	storage.Store
	written, read atomic.Int64
}

type meteredDirectory struct{ *meteredStore }

func (s meteredDirectory) Path(key string) string { return s.Store.(storage.Local).Path(key) }

func (s *meteredStore) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	return s.Store.Create(ctx, key, func(w io.Writer) error {
		var copied bytes.Buffer
		defer func() { s.written.Add(int64(copied.Len())) }()
		return write(io.MultiWriter(w, &copied))
	})
}

func (s *meteredStore) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	s.read.Add(max(length, 0))
	return s.Store.Get(ctx, key, offset, length)
}

func TestOneRemovalWritesABoundedAmountAlsoAfterACompaction(t *testing.T) {
	withSmallPacks(t)
	const books = 16_000
	removed := []int{0, 9999, books - 1}
	reference := newFixture(t, tempStore(t), Options{})
	reference.shelve(books, removed...)
	want := reference.answers(exactQueries())

	run := func(t *testing.T, store storage.Store, meter *meteredStore) {
		r := newFixture(t, store, Options{})
		r.shelve(books)
		advanceClock(time.Hour)
		for i, n := range removed {
			if i > 0 {
				r.must(r.Compact(r.ctx))
			}
			r.equal(r.status().Bytes > 5*segment.Sizes.MaxRemoval, true)
			r.equal(r.sightings(markOfBook(n))[0].Sources, []string{markOfBook(n)})
			meter.written.Store(0)
			r.remove(markOfBook(n))
			advanceClock(3 * time.Minute)
			if written := meter.written.Load(); written > segment.Sizes.MaxRemoval {
				t.Errorf("the removal of book %d wrote %d bytes", n, written)
			}
			r.equal(r.status().Erasure.Pending, false)
			r.equal(r.sightings(markOfBook(n)), []Sighting{})
			r.equal(r.holds(markOfBook(n)), false)
			if i == 0 {
				advanceClock(time.Hour)
			}
		}
		r.restart()
		r.equal(r.answers(exactQueries()), want)
		r.equal(len(r.revisions()), books-len(removed))
	}
	t.Run("directory", func(t *testing.T) {
		meter := &meteredStore{Store: tempStore(t)}
		synctest.Test(t, func(t *testing.T) { run(t, meteredDirectory{meter}, meter) })
	})
	t.Run("remote", func(t *testing.T) {
		meter := &meteredStore{Store: fakestore.New()}
		synctest.Test(t, func(t *testing.T) { run(t, meter, meter) })
	})
}

func TestASegmentThatIsAThirdErasedGivesItsRoomBack(t *testing.T) {
	withSmallPacks(t)
	withClock(t, func(r *fixture) {
		r.shelve(2000)
		advanceClock(time.Hour)
		removeShelves := func(from, to int64) catalog.Segment {
			_, err := r.Delete(r.ctx, Delete{Filter: Filter{"shelf": map[string]any{"$gte": from, "$lt": to}}})
			r.must(err)
			advanceClock(time.Hour)
			return r.newestRoot().Segments[0]
		}
		r.equal(removeShelves(0, 16).Erased, int64(640))
		r.equal(removeShelves(16, 17).Sources, int64(1320))
	})
}

func TestRemovalsGatherAndTheirErasuresRunSideBySide(t *testing.T) {
	withSmallPacks(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.shelve(16_000)
		r.must(r.Compact(r.ctx))
		advanceClock(time.Hour)
		segments := r.newestRoot().Segments
		r.equal(len(segments) > 1, true)

		// The packs of one erasure have neighbouring names.
		var mu sync.Mutex
		started := map[string]time.Duration{}
		began, resume := time.Now(), make(chan struct{})
		store.Intercept(func(call fakestore.Call, effect func() error) error {
			if isUpload(call) {
				mu.Lock()
				started[call.Key[:len(call.Key)-6]] = time.Since(began)
				mu.Unlock()
				<-resume
			}
			return effect()
		})
		for n := 0; n < 16_000; n += 1000 {
			r.remove(markOfBook(n))
			advanceClock(time.Second)
		}
		advanceClock(80*time.Second - time.Since(began))
		r.equal(len(started), 2)
		for _, after := range started {
			r.equal(after > time.Minute, true)
		}
		close(resume)
		advanceClock(3*time.Minute - time.Since(began))
		r.equal(r.sightings(markOfBook(0)), []Sighting{})
	})
}

// A lockedLog is what a logger has written, for a test that reads it meanwhile.
type lockedLog struct {
	sync.Mutex
	text strings.Builder
}

func (l *lockedLog) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(p)
}

func (l *lockedLog) count(text string) int {
	l.Lock()
	defer l.Unlock()
	return strings.Count(l.text.String(), text)
}

func TestStatusAndTheLogSayWhenTheDeadlineHasPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log lockedLog
		store := fakestore.New()
		r := newFixture(t, store, Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		r.commit(Batch{Ops: notes(2)})
		resume := stallNextUpload(store)
		r.remove("n0001")
		advanceClock(3*time.Minute - time.Second)
		r.equal(r.status().Erasure.Warning, "")
		advanceClock(2 * time.Second)
		r.equal(strings.Contains(r.status().Erasure.Warning, "has passed its deadline"), true)
		r.equal(strings.Contains(r.status().Erasure.Warning, "erase_within"), true)
		r.equal(log.count("has passed its deadline"), 1)
		resume()
		advanceClock(3 * time.Minute)
		r.equal(r.status().Erasure, Erasure{HeldBy: []string{}})
	})
}

func TestAWarningComesAheadOnceErasuresAreKnownToBeTooSlow(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.shelve(40_000)
		r.must(r.Compact(r.ctx))
		store.Intercept(func(call fakestore.Call, effect func() error) error {
			if isUpload(call) {
				time.Sleep(time.Minute)
			}
			return effect()
		})
		r.remove(markOfBook(1))
		r.equal(r.status().Erasure.Warning, "")
		advanceClock(time.Hour)
		r.remove(markOfBook(2))
		advanceClock(time.Second) // The erasure has begun, which does not end the warning.
		r.equal(strings.Contains(r.status().Erasure.Warning, "will not keep its deadline"), true)
	})
}

func TestADamagedPackIsFoundByACheckAndCostsARepairOnlyItsSources(t *testing.T) {
	withSmallPacks(t)
	withClock(t, func(r *fixture) {
		r.shelve(2000)
		advanceClock(time.Hour)
		r.remove(markOfBook(1999))
		advanceClock(time.Hour)
		backup := fakestore.New()
		r.backUp(backup)
		r.equal(newFixture(r.t, backup, Options{}).answers(exactQueries()), r.answers(exactQueries()))

		// One pack of text takes the place of another, so that its own checksum holds.
		packs := r.newestRoot().Segments[0].Packs
		lost, other := packs[0].ID.Key("notes"), r.objects("data/")[packs[1].ID.Key("notes")]
		r.must(r.engine.Close())
		r.must(r.store.Delete(r.ctx, lost))
		r.must(r.store.Create(r.ctx, lost, func(w io.Writer) error {
			_, err := io.WriteString(w, other)
			return err
		}))
		r.options.CacheDir = r.t.TempDir()
		r.start()
		_, err := r.Source(r.ctx, markOfBook(0))
		r.refused(err, ErrCorrupt)
		_, err = r.Source(r.ctx, markOfBook(1998))
		r.must(err)
		report, err := r.Check(r.ctx, Check{Find: markOfBook(1998)})
		r.must(err)
		r.equal(len(report.Damage), 1)
		r.equal(report.Damage[0].Object, lost)
		r.equal(len(report.Found) > 0, true)

		repaired, err := r.Repair(r.ctx, Repair{Confirm: true})
		r.must(err)
		r.equal(repaired.Sources[0], markOfBook(0))
		r.equal(repaired.LostSources < 1000, true)
		r.equal(len(r.revisions()), 1999-repaired.LostSources)
		r.equal(r.sightings(markOfBook(1999)), []Sighting{})
	})
}

func rootFormat(r *fixture) uint32 {
	roots := r.objects("roots/")
	newest := slices.Min(slices.Collect(maps.Keys(roots)))
	return binary.LittleEndian.Uint32([]byte(roots[newest][4:]))
}

func TestAScopeOfFormat1BecomesFormat2ByItsFirstErasureWithAKillAtAnyPoint(t *testing.T) {
	const books = 3000
	var old map[string][]byte
	var want []Answer
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.shelve(books)
		r.must(r.Compact(r.ctx))
		r.remove(markOfBook(5))
		r.equal(rootFormat(r), uint32(1))
		old, want = store.Objects(), r.answers(exactQueries())
	})
	withSmallPacks(t)
	segment.Sizes.Removal, segment.Sizes.MaxRemoval = 2200<<10, 2400<<10 // The one segment becomes two.
	step := int64(1)
	if testing.Short() {
		step = 4
	}
	for calls, killed := int64(0), true; killed; calls += step {
		withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
			for key, data := range old {
				r.must(store.Create(r.ctx, key, func(w io.Writer) error {
					_, err := w.Write(data)
					return err
				}))
			}
			// The last call has its effect, and the process never hears of it.
			var made atomic.Int64
			store.Intercept(func(call fakestore.Call, effect func() error) error {
				if call.Op != "create" && call.Op != "delete" || strings.HasPrefix(call.Key, "probe/") {
					return effect()
				}
				n := made.Add(1) - 1
				if n <= calls {
					if err := effect(); n < calls {
						return err
					}
				}
				return errOutage
			})
			r.restart()
			advanceClock(10 * time.Minute)
			killed = made.Load() > calls
			r.must(r.engine.Close())
			store.Intercept(nil)
			r.start()
			r.equal(r.answers(exactQueries()[:2]), want[:2])
			r.put(*book(books))
			r.remove(markOfBook(books))
			advanceClock(20 * time.Minute)
			r.equal(r.answers(exactQueries()), want)
			r.equal(rootFormat(r), uint32(2))
			r.equal(len(r.newestRoot().Segments), 2)
			r.equal(len(r.objects("data/")), len(r.newestRoot().Content()))
			r.equal(r.holds(markOfBook(5)), false)
		})
	}
}
