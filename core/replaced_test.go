package core

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
)

const (
	deleteDeadline  = 3 * time.Minute
	replaceDeadline = 2 * time.Hour
)

// withLateReplacements starts with one segment of 100 sources.
func withLateReplacements(t *testing.T, test func(*fixture, *fakestore.Store)) {
	synctest.Test(t, func(t *testing.T) {
		store := fakestore.New()
		r := newFixture(t, store, Options{Settings: func(string) Settings {
			s := DefaultSettings()
			s.EraseReplacedWithin = replaceDeadline
			return s
		}})
		var all []Upsert
		for i := range 100 {
			all = append(all, revisionOf(i, 0))
		}
		r.commit(Batch{Ops: puts(all...)})
		test(r, store)
	})
}

// trace is in the bytes of just one revision of one source.
func trace(source, revision int) string { return fmt.Sprintf("<%d of %d>", revision, source) }

func revisionOf(source, revision int) Upsert {
	return note(fmt.Sprint(source), trace(source, revision))
}

func TestWhatIsReplacedWaitsForItsOwnDeadline(t *testing.T) {
	withLateReplacements(t, func(r *fixture, _ *fakestore.Store) {
		r.put(revisionOf(1, 1))
		r.equal(time.Until(*r.status().Erasure.DueAt), replaceDeadline)
		r.restart()
		r.watchLag(replaceDeadline - deleteDeadline)
		r.equal(r.holds(trace(1, 0)), true)
		r.watchLag(deleteDeadline)
		r.equal(r.holds(trace(1, 0)), false)
		r.equal(r.status().Erasure.Pending, false)
	})
}

func TestADeleteErasesTheRevisionsThatWereReplacedBeforeIt(t *testing.T) {
	for name, d := range map[string]Delete{
		"by id":      {Source: "1"},
		"by filter":  {Filter: Filter{"$source": "1"}},
		"everywhere": {Source: "1", Everywhere: true},
	} {
		t.Run(name, func(t *testing.T) {
			withLateReplacements(t, func(r *fixture, _ *fakestore.Store) {
				r.put(revisionOf(1, 1))
				advanceClock(time.Hour)
				_, err := r.Delete(r.ctx, d)
				r.must(err)
				advanceClock(deleteDeadline)
				r.equal(r.holds(trace(1, 0)), false)
				r.equal(r.holds(trace(1, 1)), false)
			})
		})
	}
}

func TestADeleteHastensNoSegmentThatLacksItsSource(t *testing.T) {
	withLateReplacements(t, func(r *fixture, _ *fakestore.Store) {
		r.put(revisionOf(1, 1))
		r.put(revisionOf(500, 0))
		r.remove("500")
		advanceClock(time.Hour)
		r.equal(r.holds(trace(500, 0)), false)
		r.equal(r.holds(trace(1, 0)), true)
	})
}

func TestADeleteReachesAReplacedRevisionThatARunningMergeHasRead(t *testing.T) {
	withLateReplacements(t, func(r *fixture, store *fakestore.Store) {
		r.put(revisionOf(500, 0))
		resume := stallNextUpload(store)
		var compaction sync.WaitGroup
		defer compaction.Wait()
		compaction.Go(func() { _ = r.Compact(r.ctx) })
		synctest.Wait()
		r.put(revisionOf(1, 1))
		r.remove("1")
		resume()
		advanceClock(deleteDeadline)
		r.equal(r.holds(trace(1, 0)), false)
	})
}

func TestASegmentThatIsAThirdDeadDoesNotWait(t *testing.T) {
	withLateReplacements(t, func(r *fixture, _ *fakestore.Store) {
		var third []Upsert
		for i := range 33 {
			third = append(third, revisionOf(i, 1))
		}
		r.commit(Batch{Ops: puts(third...)})
		advanceClock(10 * deleteDeadline)
		r.equal(r.holds(trace(0, 0)), true)
		r.put(revisionOf(33, 1))
		advanceClock(deleteDeadline)
		r.equal(r.holds(trace(0, 0)), false)
	})
}

func TestEveryRevisionLeavesByItsDeadlineInRandomHistories(t *testing.T) {
	for seed := range uint64(5) {
		withLateReplacements(t, func(r *fixture, _ *fakestore.Store) {
			random, latest, due := rand.New(rand.NewPCG(seed, 0)), map[int]int{}, map[[2]int]time.Time{}
			dueWithin := func(source, revision int, within time.Duration) {
				key, at := [2]int{source, revision}, time.Now().Add(within)
				if was, ok := due[key]; !ok || at.Before(was) {
					due[key] = at
				}
			}
			for range 150 {
				source := random.IntN(20)
				switch random.IntN(8) {
				case 0:
					deleted := r.remove(fmt.Sprint(source))
					for revision := 0; deleted && revision <= latest[source]; revision++ {
						dueWithin(source, revision, deleteDeadline)
					}
				case 1:
					advanceClock(time.Duration(random.Int64N(int64(20 * time.Minute))))
					for key, at := range due {
						if at.Before(time.Now()) && r.holds(trace(key[0], key[1])) {
							t.Fatalf("seed %d: %s is overdue by %v", seed, trace(key[0], key[1]), time.Since(at))
						}
					}
				default:
					dueWithin(source, latest[source], replaceDeadline)
					latest[source]++
					r.put(revisionOf(source, latest[source]))
				}
			}
		})
	}
}
