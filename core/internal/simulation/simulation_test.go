package simulation

import (
	"flag"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"searchd/core"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed to simulate")
	seeds     = flag.Uint64("seeds", 200, "how many seeds to simulate; with 1, the trace is printed")
	stopAt    = flag.String("until", "", "pass over other violations, and stop at the first with this text")
)

func TestMain(m *testing.M) {
	// On one thread, goroutines that wake at the same instant keep their order.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(800)
	m.Run()
}

func run(t *testing.T, seed uint64) (w *world) {
	folder, err := os.MkdirTemp("/dev/shm", "searchd-simulation-")
	if err != nil {
		folder = t.TempDir()
	}
	defer os.RemoveAll(folder)
	synctest.Test(t, func(*testing.T) { w = simulate(seed, folder) })
	if len(w.failures) == 0 {
		w.checkHistory()
	}
	return w
}

// In these seeds sources get their vectors while a compaction waits for their segment.
func TestACompactionKeepsOwedVectorsApartFromThoseThatCame(t *testing.T) {
	for _, seed := range []uint64{708, 804} {
		if w := run(t, seed); len(w.failures) > 0 {
			t.Errorf("-seed %d -seeds 1: %s", seed, w.failures[0])
		}
	}
}

func TestPromisesHoldUnderFaults(t *testing.T) {
	count, failed, counts := *seeds, 0, map[string]int{}
	if testing.Short() {
		count = min(count, 20)
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		w := run(t, seed)
		for event, n := range w.counts {
			counts[event] += n
		}
		if count == 1 {
			t.Logf("%+v\n%s", w.setup, strings.Join(w.trace, "\n"))
		}
		if i := slices.IndexFunc(w.failures, func(f string) bool { return strings.Contains(f, *stopAt) }); i >= 0 {
			t.Errorf("-seed %d -seeds 1: %s", seed, w.failures[i])
			failed++
			if failed == 20 || *stopAt != "" {
				return
			}
		}
	}
	delete(counts, "")
	t.Logf("%d seeds: %v", count, counts)
	if count < 200 {
		return
	}
	events := []string{"crash", copyDamaged, string(failBefore), string(failAfter), string(refuse), string(landLate), string(stallBefore), string(stallAfter), string(notFound)}
	events = append(events, reindexPromoted, reindexReady, reindexCancelled, reindexResumed)
	events = append(events, versionMatched, versionPassed, backupMade, backupFailed, heldChecked, spoiledFound, concealed)
	events = append(events, patchFound, packKept, segmentSplit, blocksFetched, fetchedAgain)
	events = append(events, sourcesMoved, movedInTwoRefs, partlyOwed, owedInReindex, owedAfterCrash, modelPinned, stillOwed)
	for _, code := range []core.Code{core.ErrAmbiguous, core.ErrStorage, core.ErrFull, core.ErrConflict, core.ErrHashConflict, core.ErrEnded, core.ErrNotFound, core.ErrReadOnly, core.ErrRefInUse} {
		events = append(events, string(code))
	}
	for _, event := range events {
		if counts[event] == 0 {
			t.Errorf("no seed met %q", event)
		}
	}
}

func TestAnUncommittedUploadLeavesNoCopyInTheCache(t *testing.T) {
	// In the first two, a rewrite's upload stalls while another writer erases. In
	// the last, a process's first write is refused after its upload.
	for _, seed := range []uint64{729, 6298, 3880} {
		if w := run(t, seed); len(w.failures) > 0 {
			t.Errorf("-seed %d -seeds 1: %s", seed, w.failures[0])
		}
	}
}

func TestRequestsToADeadProcessDoNotSwellTheHistory(t *testing.T) {
	w, open := run(t, 4374), 0 // Its clients keep sending while their only process is down.
	for _, op := range w.history {
		if op.Output.(answer).text == unknown {
			open++
		}
	}
	if len(w.failures) > 0 || open > clients*w.crashes+w.counts[string(core.ErrAmbiguous)] {
		t.Errorf("%d requests have no known outcome; failures: %v", open, w.failures)
	}
}

// A seed that fails is of use only if it can be run again. It does not decide the order of the
// engine's goroutines within one instant, so about one rerun in fifty takes another course. But
// if anything else came from outside the seed, such as a random name, no two runs would agree.
func TestEverySeedRepeatsItsTrace(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector shuffles goroutines")
	}
	const maxRuns = 10
	repeats := func(seed uint64) bool {
		seen := map[string]bool{}
		for range maxRuns {
			trace := strings.Join(slices.Sorted(slices.Values(run(t, seed).trace)), "\n")
			if seen[trace] {
				return true
			}
			seen[trace] = true
		}
		return false
	}
	for seed := range uint64(40) {
		if !repeats(seed) {
			t.Errorf("seed %d gave %d different traces", seed, maxRuns)
		}
	}
}
