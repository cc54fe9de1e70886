package core

import (
	"fmt"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
)

func (r *fixture) putCircle(n int) {
	var upserts []Upsert
	for i := range n {
		y, x := math.Sincos(2 * math.Pi * float64(i) / float64(n))
		upserts = append(upserts, point(fmt.Sprint("p", i), "", float32(x), float32(y)))
	}
	r.commit(Batch{Ops: puts(upserts...)})
}

func (r *fixture) indexed() (indexed []bool) {
	snap, err := r.snapshot(r.ctx)
	r.must(err)
	defer snap.Release()
	for _, v := range snap.Views {
		indexed = append(indexed, v.Index() != nil)
	}
	return indexed
}

func TestLoneSegmentGetsItsVectorIndexWithNoFurtherRequest(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.putCircle(300)
		q := Query{Vector: Vector{1, 0.001}, Space: plane, Limit: 3}
		r.equal([]any{r.indexed(), r.found(q)}, []any{[]bool{false}, "p0#s p1#s p299#s"})
		version := r.status().Version
		advanceClock(3 * time.Second)
		r.equal([]any{r.indexed(), r.found(q), r.status().Version}, []any{[]bool{true}, "p0#s p1#s p299#s", version})
		r.remove("p1")
		advanceClock(time.Minute)
		r.equal([]any{r.indexed(), r.found(q)}, []any{[]bool{true}, "p0#s p299#s p2#s"})
	})
}

func TestCompactIndexesALoneSegmentThatIsLargeEnough(t *testing.T) {
	for n, want := range map[int]bool{255: false, 256: true} {
		withClock(t, func(r *fixture) {
			r.putCircle(n)
			r.must(r.Compact(r.ctx))
			r.equal(r.indexed(), []bool{want})
		})
	}
}

func TestEffortOutOfRangeIsRefused(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	for _, effort := range []float64{-1, 0.09, 101, math.NaN()} {
		_, err := r.Search(r.ctx, Query{Q: "fox", Effort: effort})
		r.refused(err, ErrInvalid)
	}
}

func TestCompactDuringAMergeLeavesOneIndexedSegmentAndNoLitter(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.putCircle(300)
		resume := stallNextUpload(store)
		advanceClock(3 * time.Second)
		var compaction sync.WaitGroup
		compaction.Go(func() { r.must(r.Compact(r.ctx)) })
		synctest.Wait()
		resume()
		compaction.Wait()
		advanceClock(5 * time.Minute)
		r.equal([]any{r.indexed(), r.status().Sources, len(r.objects("data/"))}, []any{[]bool{true}, 300, 1})
	})
}
