package upkeep

import (
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/writer"
)

func (k *Scheduler) owns() bool { return k.writer.Owns == nil || k.writer.Owns() }

// responsibleFrom reports whether a lane's work falls to this process, and from when.
func (k *Scheduler) responsibleFrom(log *catalog.Log, l lane) (from time.Time, ours bool) {
	if k.owns() {
		return k.takeoverTime(), true
	}
	if l == collections && !log.Ready() { // Only the process that sent an ambiguous commit can resolve it.
		return time.Time{}, true
	}
	// The owner may never have heard of a delete that was made here. If it has
	// committed nothing in half the time allowed, the last writer does the erasure.
	due := log.Root().EraseBy()
	return due.Add(-k.writer.Tuning().EraseWithin / 2), (l == erasures || l == collections) && log.Owner() && !due.IsZero()
}

// due reports whether a lane's work falls to this process now.
func (k *Scheduler) due(log *catalog.Log, l lane) bool {
	from, ours := k.responsibleFrom(log, l)
	return ours && !time.Now().Before(from)
}

// takeoverTime returns when this process may take over the upkeep of another that
// has gone quiet. Any sooner, the two would fence each other in turn, and neither
// would be the writer for long enough to collect.
func (k *Scheduler) takeoverTime() time.Time {
	seen, within := k.writer.RivalSeen(), k.writer.Tuning().EraseWithin
	switch {
	case seen.IsZero():
		return seen
	case k.writer.Owns != nil: // The other writer was active, and needs its grace period and two collections.
		return seen.Add(within * 2 / 3)
	}
	return seen.Add(within + writer.RefreshEvery)
}
