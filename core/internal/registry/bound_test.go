package registry

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/writer"
	"searchd/core/storage"
)

// wantMapped asks the system, where it tells, how many segments are mapped.
func (r *fixture) wantMapped(n int) {
	r.t.Helper()
	if runtime.GOOS != "linux" {
		return
	}
	folder := r.CacheDir
	if local, ok := r.Store.(storage.Local); ok {
		folder = local.Path("data")
	}
	maps, err := os.ReadFile("/proc/self/maps")
	r.must(err)
	r.equal(strings.Count(string(maps), folder), n)
}

func TestOnlyTheMostRecentlyUsedScopesStayOpen(t *testing.T) {
	onBoth(t, func(r *fixture) {
		r.fill("a", "b", "c", "d")
		advanceClock(time.Second * 5)
		r.config.OpenScopes = 2
		r.restart()
		for _, step := range []struct{ read, open string }{{"a", "a"}, {"b", "a b"}, {"a", "a b"}, {"c", "a c"}, {"d", "c d"}, {"a", "a d"}} {
			r.read(step.read, "x")
			advanceClock(trimEvery)
			want := strings.Fields(step.open)
			r.wantOpen(len(want), want...)
			r.wantMapped(len(want))
		}
		r.equal(r.Stats().Hydrations, uint64(0))
	})
}

func TestMappingsAreBoundedAsOpenScopesGrowButTheLatestScopeStays(t *testing.T) {
	onBoth(t, func(r *fixture) {
		r.fill("a", "b")
		r.restart()
		r.mappings = 2
		r.read("a", "x")
		advanceClock(time.Second)
		r.read("b", "x")
		advanceClock(time.Second)
		r.wantOpen(2, "a", "b")
		for i, id := range []string{"y", "z"} {
			r.must(r.write("b", id))
			advanceClock(trimEvery)
			r.wantOpen(2+i, "b")
			r.wantMapped(2 + i)
		}
	})
}

func TestAnUnusedScopeIsClosedAndKeepsItsCopies(t *testing.T) {
	onBoth(t, func(r *fixture) {
		after := closeRemoteAfter
		if r.local {
			after = closeLocalAfter
		}
		r.fill("a")
		advanceClock(after - 1)
		r.wantOpen(1, "a")
		advanceClock(checkEvery + trimEvery)
		r.wantOpen(0)
		r.wantMapped(0)
		r.read("a", "x")
		r.equal(r.Stats().Hydrations, uint64(0))
	})
}

func TestAScopeOverTheBoundIsUnmappedButStillErasesInTime(t *testing.T) {
	onBoth(t, func(r *fixture) {
		r.config.OpenScopes = 1
		r.restart()
		r.must(r.write("a", "x", "y", "z", "gone"))
		r.must(r.edit("a", func(d *writer.Draft) { d.Write(catalog.Pins{}, nil, []string{"gone"}) }))
		r.fill("b")
		advanceClock(time.Second)
		r.wantOpen(1, "a", "b")
		r.equal(r.Busy(), true)
		advanceClock(r.Tuning("a").EraseWithin - 2*time.Second)
		r.equal(r.Busy(), false)
		advanceClock(time.Minute)
		r.equal(r.find("a") == nil, true)
		r.read("a", "x", "y", "z")
	})
}

func TestWritesThatRaceWithClosingLoseNothing(t *testing.T) {
	onBoth(t, func(r *fixture) {
		r.config.OpenScopes = 0
		r.restart()
		var ids []string
		for round := range 10 {
			ids = append(ids, fmt.Sprint(round))
			r.read("a", ids[:round]...)
			var racing sync.WaitGroup
			racing.Go(func() { r.trim() })
			err := r.write("a", ids[round])
			racing.Wait()
			r.must(err)
			advanceClock(2 * time.Minute)
			r.wantOpen(0)
		}
		r.read("a", ids...)
	})
}
