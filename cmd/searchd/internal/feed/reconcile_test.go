package feed

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"searchd/core"
)

// calls records when the journal is asked for something, and may fail that.
func (r *fixture) calls(op, partition string, fail func(n int) bool) (times func() string) {
	var mu sync.Mutex
	var at []time.Duration
	began := time.Now()
	r.journal.SetFault(func(o, p string) error {
		mu.Lock()
		defer mu.Unlock()
		if o != op || p != partition {
			return nil
		}
		at = append(at, time.Since(began))
		if fail(len(at)) {
			return errors.New("down")
		}
		return nil
	})
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return fmt.Sprint(at)
	}
}

func TestOverflowDegradesUntilAReconciliationHasFoundWhatWasLost(t *testing.T) {
	withFeed(t, Options{MaxDirty: 2}, func(r *fixture) {
		r.start()
		r.equal("degraded", r.feed.Stats().Degraded, false)
		r.onChunk.set(func(string) error { time.Sleep(time.Second); return nil })
		for i := range workers + 3 {
			r.equal("degraded early", r.feed.Stats().Degraded, false)
			r.journal.Append(fmt.Sprint(i), message("", "a"))
			r.wait(0)
		}
		r.equal("degraded", r.feed.Stats().Degraded, true)
		r.equal("overflows", r.counted("degraded", "", "overflow"), 1)
		r.wait(5 * time.Second)
		r.equal("degraded", r.feed.Stats().Degraded, false)
		r.equal("the lost one", r.marks(fmt.Sprint(workers+2)).Main.Position, uint64(1))
	})
}

func TestWithoutASubscriptionASearchVerifiesItsScopeOrRefuses(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.start()
		r.add(message("", "a"))
		r.calls("watch", "", func(int) bool { return true })
		r.journal.Break()
		r.wait(10 * time.Minute)
		r.equal("degraded after reconciling", r.feed.Stats().Degraded, true)
		r.add(message("", "b"), start("t"))
		r.expect("a b @2")
		r.onCreate.set(func(string) error { return errors.New("down") })
		r.add(commit("t"))
		r.expect("!degraded")
		r.onCreate.set(nil)
		r.journal.SetFault(nil)
		r.wait(2 * time.Minute)
		r.equal("degraded", r.feed.Stats().Degraded, false)
	})
}

func TestARestartedFeedClaimsNothingThatItHasNotChecked(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.index(message("", "a"))
		r.restart()
		r.expect("a @1")
		r.add(message("", "b"))
		r.expectCoverage(Behind, 1, 1, "")
		r.expect("!degraded")
	})
}

func TestThePeriodicReconciliationFindsWhatNoNotificationTold(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.start()
		r.journal.Mute(true)
		r.add(message("", "a"))
		r.wait(reconcileEvery - reconcilePause - time.Second)
		r.equal("early", r.marks("p").Exists, false)
		r.wait(time.Second)
		r.equal("on time", r.marks("p").Exists, true)
	})
}

func TestAReconciliationResumesWhereItStoppedAndWaitsAMinuteAfterFailing(t *testing.T) {
	withFeed(t, Options{ReconcilePage: 2}, func(r *fixture) {
		for i := range 5 {
			r.journal.Append(fmt.Sprint(i), message("", "a"))
		}
		lists := r.calls("list", "", func(n int) bool { return n == 2 })
		r.start()
		r.equal("first pass", r.marks("1").Exists && !r.marks("2").Exists, true)
		r.wait(time.Minute)
		r.equal("degraded", r.feed.Stats().Degraded, true)
		r.wait(time.Minute)
		r.equal("degraded", r.feed.Stats().Degraded, false)
		r.equal("lists", lists(), "[0s 2s 1m2s 1m4s]")
		r.equal("passes", r.counted("pass", indexed, "")+r.counted("pass", unchanged, ""), 5)
		r.feed.withLock(func() { r.equal("partitions remembered", len(r.feed.partitions), 0) })
	})
}

func TestATemporaryFailureBacksOffAndStarvesNoOther(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.start()
		reads := r.calls("read", "p", func(n int) bool { return n < 9 })
		r.add(message("", "a"))
		r.add(message("", "b"))
		r.journal.Append("q", message("", "c"))
		r.wait(0)
		r.equal("the other", r.search("q", "", 0), "c @1")
		r.wait(5 * time.Minute)
		r.equal("reads", reads(), "[0s 1s 3s 7s 15s 31s 1m3s 2m3s 3m3s]")
		r.equal("failures", r.counted("pass", "failed", Unreachable), 8)
		r.expect("a b @2")
	})
}

func TestLongBacklogsStarveNoOther(t *testing.T) {
	withFeed(t, Options{PassBytes: 70}, func(r *fixture) {
		r.start()
		r.onChunk.set(func(string) error { time.Sleep(time.Second); return nil })
		for i := range workers {
			r.journal.Append(fmt.Sprint(i), messages("", "m", 50)...)
		}
		r.wait(time.Second)
		r.add(message("", "a"))
		r.wait(2 * time.Second)
		r.expect("a @1")
	})
}

func TestAPluginThatKeepsFailingIsLeftToThePeriodicReconciliation(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.start()
		r.onChunk.set(func(string) error { return &core.Error{Code: core.ErrPluginFailed} })
		r.add(message("", "a"))
		r.wait(20 * time.Minute)
		r.expect("!rejected")
		r.equal("failures", r.counted("pass", "failed", string(core.ErrPluginFailed)), pluginAttempts-1)
		r.onChunk.set(nil)
		r.wait(10 * time.Minute)
		r.expect("a @1")
	})
}

func TestMinPositionWaitsBrieflyOrRefuses(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.start()
		r.journal.Mute(true)
		time.AfterFunc(time.Second, func() { r.journal.Append("p", message("", "a"), start("t")) })
		r.equal("reached", r.search("p", "", 1), "a @1")
		began := time.Now()
		r.equal("held", r.search("p", "", 2), "!min_position")
		r.equal("waited", time.Since(began), searchWait)
		r.equal("counted", r.counted("search", "refused", NotReached)+r.counted("search", "answered", ""), 2)
	})
}

func TestShutdownLeavesTheWatermarkAndMarksNothingUnavailable(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.start()
		r.add(message("", "a"))
		before := r.marks("p").Main
		r.onChunk.set(func(string) error { time.Sleep(time.Second); return &core.Error{Code: core.ErrPluginFailed} })
		r.add(message("", "b"))
		r.restart()
		r.equal("mark", r.marks("p").Main, before)
		r.equal("failures logged", r.logged("level="), 0)
		r.expectCoverage(Behind, 1, 1, "")
	})
}

func TestAFeedWritesOnlyTheScopesThatItOwns(t *testing.T) {
	withFeed(t, Options{}, func(r *fixture) {
		r.index(message("", "a"))
		r.options.Owns = func(scope string) bool { return scope != "c-p" }
		r.restart()
		r.start()
		r.journal.Mute(true)
		r.journal.Append("q", message("", "b"))
		r.add(excise("a"))
		r.feed.Reconcile()
		r.wait(reconcilePause)
		r.expect("!excision_pending")
		r.equal("owned", r.marks("q").Main.Position, uint64(1))
	})
}

func TestTheLimitsAreThoseOfTheManual(t *testing.T) {
	o := New(nil, nil, Options{}).options
	if got := fmt.Sprint(o.PassBytes>>20, o.TailBytes>>20, o.ReconcilePage, reconcileEvery, barrierWarning); got != "32 4 65536 30m0s 10000" {
		t.Fatal(got)
	}
}
