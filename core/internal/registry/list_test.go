package registry

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fakestore"
	"searchd/core/internal/writer"
)

// countBeyondRoots counts a bucket's calls for anything but roots, from now on.
func (r *fixture) countBeyondRoots() *atomic.Int64 {
	n := new(atomic.Int64)
	if r.bucket != nil {
		r.bucket.Intercept(func(call fakestore.Call, effect func() error) error {
			if call.Op != "sweep" && (call.Op == "create" || !strings.HasPrefix(call.Key, "roots/")) {
				n.Add(1)
			}
			return effect()
		})
	}
	return n
}

func TestStartingAndListingInPagesReadRootsOnly(t *testing.T) {
	onBoth(t, func(r *fixture) {
		want := []string{"a", "a-b", "a0", "a_b", "z"}
		r.fill(want...)
		for i := range 2 * parallelVisits { // Whole batches have nothing to list.
			r.fill(fmt.Sprint("gone", i))
			r.must(r.edit(fmt.Sprint("gone", i), func(d *writer.Draft) { d.Clear(catalog.Dropped) }))
		}
		advanceClock(5 * time.Minute)
		r.must(r.Close())
		beyond := r.countBeyondRoots()
		r.config.CacheDir = r.t.TempDir()
		r.restart()
		r.equal(r.Busy(), false)

		for limit := 1; limit <= len(want)+1; limit++ {
			after, left := "", len(want)
			for page := range slices.Chunk(want, limit) {
				left -= len(page)
				names, more, err := r.Live(r.t.Context(), after, limit)
				r.equal([]any{names, more, err}, []any{page, left > 0, nil})
				after = page[len(page)-1]
			}
		}
		r.equal([]any{beyond.Load(), r.Stats()}, []any{int64(0), Stats{}})
		r.wantMapped(0)
	})
}

func TestAListingShowsADamagedScopeButFailsInAnOutage(t *testing.T) {
	onBucket(t, func(r *fixture) {
		r.fill("a")
		for key := range r.bucket.Objects() {
			r.must(r.bucket.Delete(r.t.Context(), key))
			r.must(r.bucket.Create(r.t.Context(), key, func(w io.Writer) error { _, err := io.WriteString(w, "noise"); return err }))
		}
		names, _, err := r.Live(r.t.Context(), "", 10)
		r.equal([]any{names, err}, []any{[]string{"a"}, nil})
		for _, op := range []string{"get", "list"} {
			r.refuse(op, "roots/")
			_, _, err = r.Live(r.t.Context(), "", 10)
			r.equal(errors.Is(err, errDown), true)
		}
	})
}

func TestAStalledStartUpScanDelaysNoRequest(t *testing.T) {
	for _, stalled := range []fakestore.Call{{Op: "sweep"}, {Op: "get", Key: "roots/a"}} {
		onBucket(t, func(r *fixture) {
			r.fill("a", "b")
			resume := r.stall(stalled.Op, stalled.Key)
			defer resume()
			began := time.Now()
			r.restart()
			r.must(r.write("b", "y"))
			r.read("b", "x", "y")
			r.equal([]any{r.Busy(), time.Since(began)}, []any{true, time.Duration(0)})
			resume()
			advanceClock(0)
			r.equal(r.Busy(), false)
		})
	}
}
