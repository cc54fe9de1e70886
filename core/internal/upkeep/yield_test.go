package upkeep

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestEachRewriteRestsOnlyAfterATurnWithSearches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool Pool
		yields := []func(){pool.yielder(time.Time{}), pool.yielder(time.Now().Add(time.Hour))}
		for turn, searched := range []bool{false, true, true, false, true} {
			var want time.Duration
			if searched {
				pool.Searched()
				want = restTurn
			}
			time.Sleep(workTurn)
			for _, yield := range yields {
				start := time.Now()
				yield()
				if time.Since(start) != want {
					t.Errorf("turn %d: rested for %v, want %v", turn, time.Since(start), want)
				}
			}
		}
	})
}

func TestARewriteStopsRestingWhenItsDeadlineNeedsTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool Pool
		yield := pool.yielder(time.Now().Add(workTurn))
		pool.Searched()
		time.Sleep(workTurn)
		start := time.Now()
		yield()
		if rested := time.Since(start); rested != 0 {
			t.Errorf("rested for %v", rested)
		}
	})
}
