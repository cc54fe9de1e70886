package registry

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"searchd/core/internal/dirlock"
	"searchd/core/internal/fakestore"
	"searchd/core/internal/writer"
)

const rehydrationWarning = `level=WARN msg="an evicted scope was soon needed again`

// strayFiles returns the files and folders that are neither copies nor meant to stay.
func (r *fixture) strayFiles() []string {
	r.t.Helper()
	unfinished, err := r.cache.Unfinished()
	r.must(err)
	retired, err := filepath.Glob(filepath.Join(r.CacheDir, ".retired", "*"))
	r.must(err)
	return append(unfinished, retired...)
}

func TestEvictionRunsUnaidedButOnlyWhenSwitchedOnForABucket(t *testing.T) {
	onBoth(t, func(r *fixture) {
		r.fill("a")
		advanceClock(2 * idleTime)
		stats := r.Stats()
		r.equal([]any{stats.Evictions, stats.EvictionStopped, stats.CacheBytes > 1}, []any{uint64(0), "", r.bucket != nil})

		r.config.Evict = true
		r.restart()
		advanceClock(checkEvery)
		if r.bucket != nil {
			r.equal(r.Stats(), Stats{Evictions: 1, EvictionStopped: withinBudget})
		} else {
			r.equal(r.Stats(), Stats{})
		}
		r.read("a", "x")
	})
}

func TestAScopeIsEvictedOnlyIfOverBudgetAndIdle(t *testing.T) {
	for _, c := range []struct {
		over   int64
		unused time.Duration
		want   string
	}{
		{0, idleTime - 1, "within_budget: a"},
		{0, idleTime, "within_budget: a"},
		{1, idleTime - 1, "none_idle: a"},
		{1, idleTime, "within_budget:"},
	} {
		t.Run(fmt.Sprint(c.over, " over after ", c.unused), func(t *testing.T) {
			onBucket(t, func(r *fixture) {
				r.fill("a")
				r.CacheBudget = r.Stats().CacheBytes - c.over
				advanceClock(c.unused)
				r.equal(r.evictOnce(), c.want)
				r.equal(len(r.strayFiles()), 0)
			})
		})
	}
}

func TestTheStalestGoFirstAndNoMoreThanNeedBe(t *testing.T) {
	for _, restart := range []bool{false, true} {
		onBucket(t, func(r *fixture) {
			r.fill("b", "c", "d", "a")
			advanceClock(time.Second)
			r.read("b", "x")
			advanceClock(idleTime)
			if restart {
				r.restart()
			}
			for _, want := range []string{"a b d", "a b", "b"} {
				r.CacheBudget = r.Stats().CacheBytes - 1
				r.equal(r.evictOnce(), "within_budget: "+want)
			}
		})
	}
}

func TestTheBudgetFailsNoRequestAndEvictionLogsEachNewReasonOnce(t *testing.T) {
	onBucket(t, func(r *fixture) {
		r.config.Evict = true
		r.restart()
		for i := range 4 {
			r.must(r.write("a", fmt.Sprint(i)))
			advanceClock(idleTime / 2)
			r.read("a", "0", fmt.Sprint(i))
		}
		r.equal([]any{r.cached(), r.logged("stopped=none_idle"), r.logged("stopped=")}, []any{" a", 1, 1})
		advanceClock(2 * idleTime)
		r.equal([]any{r.cached(), r.logged("evicted=1 bytes=0 budget=1 stopped=within_budget"), r.logged("stopped=")}, []any{"", 1, 2})
	})
}

func TestAScopeThatIsBeingReadIsPassedOver(t *testing.T) {
	onBucket(t, func(r *fixture) {
		r.fill("a", "b")
		held := r.hold("a")
		advanceClock(2 * closeRemoteAfter)
		r.equal(r.evictOnce(), "in_use: a")
		held.Release()
		r.equal(r.evictOnce(), "within_budget:")
	})
}

func TestAScopeWithAWriteOnItsWayIsNotEvicted(t *testing.T) {
	for _, prefix := range []string{"data/", "roots/"} {
		onBucket(t, func(r *fixture) {
			r.fill("a")
			resume := r.stall("create", prefix)
			defer resume()
			done := make(chan error, 1)
			go func() { done <- r.write("a", "y") }()
			advanceClock(idleTime)
			r.equal(r.evictOnce(), "in_use: a")
			resume()
			r.must(<-done)
			r.equal(r.evictOnce(), "none_idle: a")
			advanceClock(idleTime)
			r.equal(r.evictOnce(), "within_budget:")
			r.read("a", "x", "y")
		})
	}
}

func TestAScopeWithAnUndecidedCommitIsNotEvicted(t *testing.T) {
	onBucket(t, func(r *fixture) {
		r.fill("a")
		r.refuse("create", "roots/")
		if r.write("a", "y") == nil {
			t.Error("a write was acknowledged without its root")
		}
		advanceClock(idleTime)
		r.equal(r.evictOnce(), "in_use: a")
		r.bucket.Intercept(nil)
		advanceClock(2 * idleTime)
		r.equal(r.evictOnce(), "within_budget:")
		r.read("a", "x")
	})
}

func TestAnEvictionPassThatFailsSaysSoAndTheNextRecovers(t *testing.T) {
	onBucket(t, func(r *fixture) {
		r.fill("a")
		advanceClock(idleTime)
		obstacle := filepath.Join(r.CacheDir, ".retired")
		r.must(os.WriteFile(obstacle, nil, 0o600))
		r.equal([]any{r.evictOnce(), r.logged(`level=WARN msg="eviction failed`)}, []any{"failed: a", 1})
		r.must(os.Remove(obstacle))
		r.equal(r.evictOnce(), "within_budget:")
	})
}

func TestTheRegistrysOwnWorkIsNoUseOfAScope(t *testing.T) {
	onBucket(t, func(r *fixture) {
		r.fill("a")
		advanceClock(idleTime)
		for range 2 { // Once open, and once closed.
			r.must(r.useUntouched("a", func(s *Scope) error { return s.Refresh(r.t.Context()) }))
			r.restart()
		}
		r.equal(r.evictOnce(), "within_budget:")
	})
}

func TestAReadThatBeginsDuringRetirementFinishesOnItsMappings(t *testing.T) {
	onBucket(t, func(r *fixture) {
		r.fill("a")
		advanceClock(idleTime)
		// A read takes no lock, so it can come between the decision and the unmapping.
		s := r.find("a")
		var held *writer.Snapshot
		s.UnloadIf(func(bool) bool {
			held = s.LoadedFor("")
			return true
		})
		defer held.Release()
		r.equal(r.evictOnce(), "within_budget:")
		r.must(held.Views[0].Verify())
		r.equal(held.Revision("x"), "r1")
	})
}

func TestAUseSinceEvictionChoseAScopeSavesIt(t *testing.T) {
	onBucket(t, func(r *fixture) {
		r.fill("a")
		advanceClock(idleTime)
		r.read("a", "x")
		for range 2 { // Once open, and once closed.
			retired, err := r.evictScope("a")
			r.equal([]any{retired, err, r.cached()}, []any{false, nil, " a"})
			r.restart()
		}
	})
}

func TestAHydrationDuringRetirementKeepsItsCopies(t *testing.T) {
	onBucket(t, func(r *fixture) {
		r.fill("a")
		advanceClock(idleTime)
		retired, err := r.evictScope("a")
		r.equal([]any{retired, err, len(r.strayFiles())}, []any{true, nil, 1})
		r.read("a", "x")
		r.must(r.cache.Purge())
		r.equal([]any{r.cached(), len(r.strayFiles())}, []any{" a", 0})
		r.restart()
		r.refuse("get", "data/")
		r.read("a", "x")
	})
}

// halfCached gives scope "a" two segments, and returns the key of the one that has no copy.
func (r *fixture) halfCached() (key string) {
	r.fill("a")
	r.must(r.write("a", "y"))
	advanceClock(time.Minute)
	copies, err := r.cache.Copies("a")
	r.equal([]any{len(copies), err}, []any{2, nil})
	for id, found := range copies {
		key = id.Key("a")
		r.must(os.Remove(found.Path))
		break
	}
	r.restart()
	return key
}

func TestRetirementDuringAHydrationLeavesItAlone(t *testing.T) {
	onBucket(t, func(r *fixture) {
		resume := r.stall("get", r.halfCached())
		defer resume()
		var reading sync.WaitGroup
		reading.Go(func() { r.read("a", "x", "y") })
		advanceClock(idleTime)
		r.equal([]any{r.evictOnce(), len(r.strayFiles())}, []any{"in_use: a", 1})
		resume()
		reading.Wait()
		r.equal([]any{r.evictOnce(), len(r.strayFiles())}, []any{"none_idle: a", 0})
	})
}

func TestWhatAFailedDownloadLeavesIsCountedAndEvicted(t *testing.T) {
	onBucket(t, func(r *fixture) {
		r.refuse("get", r.halfCached())
		_, err := r.SnapshotFor(r.t.Context(), "a", "")
		r.equal([]any{errors.Is(err, errDown), len(r.strayFiles()), r.evictOnce()}, []any{true, 0, "none_idle: a"})
		advanceClock(idleTime)
		r.equal(r.evictOnce(), "within_budget:")
		r.bucket.Intercept(nil)
		r.read("a", "x", "y")
	})
}

func TestWhatACrashLeavesOfADownloadOrARetirementGoesAtStart(t *testing.T) {
	onBucket(t, func(r *fixture) {
		r.fill("a")
		advanceClock(idleTime)
		_, err := r.evictScope("a")
		r.must(errors.Join(err, os.WriteFile(filepath.Join(r.CacheDir, ".unfinished", "1"), []byte("half"), 0o600)))
		r.equal(len(r.strayFiles()), 2)
		r.restart()
		r.equal(len(r.strayFiles()), 0)
		r.read("a", "x")
	})
}

func TestReadsAndWritesThatRaceWithEvictionLoseNothing(t *testing.T) {
	onBucket(t, func(r *fixture) {
		r.CacheIdle = 0
		var ids []string
		for round := range 30 {
			earlier := ids
			ids = append(ids[:round:round], fmt.Sprint(round))
			var racing sync.WaitGroup
			racing.Go(func() { r.evict() })
			racing.Go(func() { r.read("a", earlier...) })
			err := r.write("a", ids[round])
			racing.Wait()
			r.must(err)
			advanceClock(2 * time.Minute)
			if round%2 == 0 {
				r.equal(r.evictOnce(), "within_budget:")
			}
		}
		r.read("a", ids...)
	})
}

func TestOnlyAHydrationSoonAfterEvictionCountsAndWarns(t *testing.T) {
	for name, c := range map[string]struct {
		between func(*fixture)
		want    int
	}{
		"just within idle": {func(*fixture) { advanceClock(idleTime - 1) }, 1},
		"after idle":       {func(*fixture) { advanceClock(idleTime) }, 0},
		"after a restart":  {(*fixture).restart, 0},
	} {
		t.Run(name, func(t *testing.T) {
			onBucket(t, func(r *fixture) {
				r.fill("a")
				r.must(r.write("a", "y"))
				advanceClock(idleTime)
				r.equal(r.evictOnce(), "within_budget:")
				c.between(r)
				r.read("a", "x", "y")
				stats := r.Stats()
				r.equal([]int{int(stats.Hydrations), int(stats.Rehydrations), r.logged(rehydrationWarning)}, []int{1, c.want, c.want})
			})
		})
	}
}

func TestAFirstHydrationIsNoRehydration(t *testing.T) {
	onBucket(t, func(r *fixture) {
		r.fill("a")
		r.config.CacheDir = r.t.TempDir()
		r.restart()
		r.fill("b")
		advanceClock(idleTime)
		r.equal(r.evictOnce(), "within_budget:")
		r.read("a", "x")
		stats := r.Stats()
		r.equal([]int{int(stats.Hydrations), int(stats.Rehydrations), r.logged("level=WARN")}, []int{1, 0, 0})
	})
}

func TestASecondHolderOfACacheIsRefusedAndTouchesNothing(t *testing.T) {
	onBucket(t, func(r *fixture) {
		r.fill("a")
		second := r.config
		second.Store = fakestore.New()
		_, err := Open(second)
		_, held := errors.AsType[*dirlock.HeldError](err)
		r.equal([]any{held, strings.Contains(fmt.Sprint(err), r.CacheDir+" is in use by another process"), r.cached()}, []any{true, true, " a"})
	})
}
