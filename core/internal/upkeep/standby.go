package upkeep

import (
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/writer"
)

func (k *Keeper) owns() bool { return k.writer.Owns == nil || k.writer.Owns() }

// turn reports whether a lane's work falls to this process, and from when.
func (k *Keeper) turn(log *catalog.Log, l lane) (from time.Time, ours bool) {
	if k.owns() {
		return k.standbyEnds(), true
	}
	if l == collections && !log.Ready() { // Only its sender can decide a commit.
		return time.Time{}, true
	}
	// The owner may never have heard of a delete that was made here. If it has
	// committed nothing in half the time allowed, the last writer keeps the promise.
	due := log.Root().EraseBy()
	return due.Add(-k.writer.Tuning().EraseWithin / 2), (l == erasures || l == collections) && log.Owner() && !due.IsZero()
}

// due reports whether a lane's work falls to this process now.
func (k *Keeper) due(log *catalog.Log, l lane) bool {
	from, ours := k.turn(log, l)
	return ours && !time.Now().Before(from)
}

// standbyEnds returns when this process may take over the upkeep of another that
// has gone quiet. Any sooner, the two would fence each other in turn, and neither
// would be the writer for long enough to collect.
func (k *Keeper) standbyEnds() time.Time {
	seen, within := k.writer.RivalSeen(), k.writer.Tuning().EraseWithin
	switch {
	case seen.IsZero():
		return seen
	case k.writer.Owns != nil: // The rival was at work, and needs a grace and two passes.
		return seen.Add(within * 2 / 3)
	}
	return seen.Add(within + writer.RefreshEvery)
}
