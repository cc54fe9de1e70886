package simulation

import (
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"searchd/core"
)

// No fault changes a stored object, so the only damage that a check may report is in the
// copies that the world has spoiled.
const (
	falseAlarm   = "a false alarm"
	heldChecked  = "a check meets an object that only a backup holds"
	spoiledFound = "a check finds a damaged copy"
)

// checking marks the context of a check.
type checking struct{}

// passing has the errors that faults may give a check or a backup.
var passing = []core.Code{core.ErrStorage, core.ErrFull, core.ErrUnavailable, core.ErrBusy, core.ErrFenced, core.ErrAmbiguous}

// checkNowAndThen runs checks beside the clients, under the same faults.
func (w *world) checkNowAndThen() {
	random := rand.New(rand.NewPCG(w.seed, 102))
	for range 3 {
		time.Sleep(upTo(random, w.pause))
		w.check(w.anyProcess(random), core.Check{})
	}
}

// check runs a check and judges its report, and returns false if there is none.
func (w *world) check(p *process, c core.Check) (report core.CheckReport, answered bool) {
	report, err := p.scope.Check(context.WithValue(context.Background(), checking{}, true), c)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.logf("%s checks (answered: %t)", p.name, err == nil)
	if err != nil {
		if e, ok := errors.AsType[*core.Error](err); w.faultsOver || !ok || !slices.Contains(passing, e.Code) {
			w.failf("a check by %s gives %v", p.name, err)
		}
		return report, false
	}
	if w.holdsMoreThanRefsNeed() {
		w.counts[heldChecked]++
	}
	for _, d := range report.Damage {
		if file, cached := strings.CutPrefix(d.Object, "cache/"); cached && w.spoiled[filepath.Join(p.cache, file)] {
			w.counts[spoiledFound]++
		} else {
			w.failf("%s: %s says of %s: %s", falseAlarm, p.name, w.alias(d.Object), d.Problem)
		}
	}
	return report, true
}

func (w *world) holdsMoreThanRefsNeed() bool {
	if w.root == nil {
		return false
	}
	needed := w.root.Content()
	for id := range w.root.Objects() {
		if !slices.Contains(needed, id) {
			return true
		}
	}
	return false
}

// checkAtRest has a check look for the word that every source has, once erasure is done. It
// must find each live row and no removed one, with keyed terms too.
func (w *world) checkAtRest(p *process, live string) {
	report, answered := w.check(p, core.Check{Find: commonWord})
	if !answered {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	found := 0
	for _, sighting := range report.Found {
		if sighting.State != "current" || strings.HasPrefix(sighting.Object, "cache/") {
			continue // An ended scope may keep the upload of a write that it refused.
		}
		found += sighting.Live
		if sighting.Removed > 0 {
			w.failf("not erased: a check by %s finds removed sources among %v", p.name, sighting.Sources)
		}
	}
	// Two refs may each have their own copy of a row, and a refused source keeps the copies that others left.
	if want := countRevisions(live); found < want || found > want && !w.refs && !w.reindexes && !w.refusesSome {
		w.failf("a check by %s finds %d live sources, and searches find %q", p.name, found, live)
	}
}

// countRevisions counts a source once however refs have patched it, since they share its text.
func countRevisions(live string) int {
	revisions := map[string]bool{}
	for row := range strings.FieldsSeq(live) {
		if revision, _, _ := strings.Cut(row, "+"); strings.Contains(revision, "=") {
			revisions[revision] = true
		}
	}
	return len(revisions)
}
