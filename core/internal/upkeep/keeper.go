package upkeep

import (
	"context"
	"sync/atomic"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/timing"
	"searchd/core/internal/writer"
	"searchd/core/storage"
)

// Readers elsewhere may use an object for this long after a root let it go.
const maxGrace = time.Minute

// A Keeper does the upkeep of one scope.
type Keeper struct {
	crew   *Crew
	writer *writer.Writer
	local  bool
	// collecting lets one pass run at a time.
	collecting chan struct{}
	blank      atomic.Bool
	restless   atomic.Bool
	erasureDue atomic.Pointer[time.Time]

	// The rest belongs to the writer's goroutine.

	lanes [lanes]struct {
		running  bool
		failures int
		// at is the earliest time of the next job.
		at time.Time
		// abandon ends the last merge, if it still runs. It never ends an erasure.
		abandon context.CancelFunc
	}
	// groups are those of the root grouped.
	groups  groups
	grouped *catalog.Root
	// claimed holds the inputs of the rewrites that are running.
	claimed map[catalog.ID]bool
	// damaged holds the segments that could not be erased for damage.
	damaged map[catalog.ID]setback
	// compactions counts those that wait for the claims to end. None is made
	// meanwhile, and unclaimed is closed whenever one ends.
	compactions int
	unclaimed   chan struct{}

	reindexRun reindexRun

	dismissed bool
	owing     bool
	timer     *time.Timer
	wakeAt    time.Time
}

// Keep returns the writer of a scope, with a Keeper that follows it.
func (c *Crew) Keep(ctx context.Context, config writer.Config) (*writer.Writer, *Keeper) {
	k := &Keeper{crew: c, collecting: make(chan struct{}, 1), claimed: map[catalog.ID]bool{}, unclaimed: make(chan struct{})}
	k.damaged = map[catalog.ID]setback{}
	_, k.local = config.Store.(storage.Local)
	k.blank.Store(true)
	config.Pace, config.After = Pace, k.review
	k.writer = writer.New(ctx, config)
	return k.writer, k
}

// Blank reports that no root of the scope is known or on its way, so that there
// is nothing to remember about it.
func (k *Keeper) Blank() bool { return k.blank.Load() }

// ErasureDue returns when the scope's removed bytes must be gone, or zero if it
// holds none.
func (k *Keeper) ErasureDue() time.Time {
	if due := k.erasureDue.Load(); due != nil {
		return *due
	}
	return time.Time{}
}

// grace shrinks with a short deadline for erasure, which is the firmer promise.
func (k *Keeper) grace() time.Duration {
	if k.local {
		return 0
	}
	return min(maxGrace, k.writer.Tuning().EraseWithin/3)
}

// collectionDelay is how long garbage gathers before a pass.
func (k *Keeper) collectionDelay() time.Duration {
	delay := maxGrace / 4
	if k.local {
		delay = time.Second
	}
	return max(min(delay, k.writer.Tuning().EraseWithin/12), time.Millisecond)
}

// review starts the work that is due, and sets the timer for the rest.
func (k *Keeper) review(log *catalog.Log) {
	root := log.Root()
	if root == nil || k.dismissed {
		return
	}
	k.blank.Store(root.Number == 0 && log.Ready())
	due := root.EraseBy()
	k.erasureDue.Store(&due)
	k.setOwing(!due.IsZero())

	k.reviewReindex(log)

	var next time.Time
	now := time.Now()
	for l := range lanes {
		state := &k.lanes[l]
		from, ours := k.turn(log, l)
		if state.running && !ours && state.abandon != nil {
			state.abandon()
		}
		if state.running || k.crew.ctx.Err() != nil {
			continue
		}
		at, wanted := k.wanted(log, l, now)
		if at.Before(from) {
			at = from
		}
		switch {
		case !wanted || !ours:
			state.failures, state.at = 0, time.Time{}
		case at.After(now):
			next = catalog.Earlier(next, at)
		default:
			state.running = k.crew.Go(func(ctx context.Context) { k.work(ctx, l) })
		}
	}
	k.setTimer(next)
	k.restless.Store(k.owing || k.Working() || !next.IsZero() || needsCollection(log) && k.owns())
}

// wanted reports whether a lane has work, and from when.
func (k *Keeper) wanted(log *catalog.Log, l lane, now time.Time) (time.Time, bool) {
	state := &k.lanes[l]
	if l == reindexes {
		return state.at, log.Root().Reindexing()
	}
	if l == collections {
		if state.at.IsZero() {
			state.at = now.Add(k.collectionDelay())
		}
		if at := catalog.Earlier(log.PruneAt(), log.Root().LapseAt()); !at.IsZero() && !needsCollection(log) {
			state.at = time.Time{} // New garbage gathers for the usual time.
			return at, true
		}
		return state.at, needsCollection(log)
	}
	inputs, at := k.plan(log.Root(), l)
	if at.Before(state.at) {
		at = state.at
	}
	return at, inputs != nil
}

func needsCollection(log *catalog.Log) bool {
	return log.Root() != nil && (len(log.Root().Duties) > 0 || log.Littered() || !log.Ready())
}

// plan picks a lane's next rewrite among the segments that no other has.
func (k *Keeper) plan(root *catalog.Root, l lane) (job, time.Time) {
	if k.compactions > 0 {
		return nil, time.Time{}
	}
	if k.grouped != root {
		k.grouped, k.groups = root, groupsOf(root)
	}
	free := k.groups
	if len(k.claimed)+len(k.damaged) > 0 {
		free = free.without(func(s catalog.Segment) bool { return k.claimed[s.ID] || k.damaged[s.ID].failures > 0 })
	}
	inputs, at := free.next(l, k.writer.Tuning().EraseWithin)
	if l == erasures {
		return k.orRetry(root, inputs, at)
	}
	return inputs, at
}

// work does one job of a lane. Its end brings the next review.
func (k *Keeper) work(ctx context.Context, l lane) {
	err := k.crew.inSlot(ctx, l, func() error {
		switch l {
		case reindexes:
			return k.reindex(ctx)
		case collections:
			return k.writer.Observer.Time(timing.Collection, func() error { return k.collect(ctx) })
		}
		return k.rewriteNext(ctx, l)
	})
	k.writer.Between(func(*catalog.Log) {
		state := &k.lanes[l]
		if state.running = false; err == nil || ctx.Err() != nil {
			state.failures, state.at = 0, time.Time{}
			return
		}
		state.failures++
		pause := Backoff.Delay(state.failures)
		state.at = time.Now().Add(pause)
		k.crew.logger.Warn("upkeep failed", "scope", k.writer.Scope, "work", l.String(), "retry_in", pause, "error", err)
	})
}

func (k *Keeper) setOwing(owing bool) {
	switch {
	case owing && !k.owing:
		k.crew.owing.Add(1)
	case !owing && k.owing:
		k.crew.owing.Add(-1)
	}
	k.owing = owing
}

func (k *Keeper) setTimer(at time.Time) {
	if at.Equal(k.wakeAt) {
		return
	}
	if k.timer != nil {
		k.timer.Stop()
	}
	if k.timer, k.wakeAt = nil, at; !at.IsZero() {
		k.timer = time.AfterFunc(time.Until(at), func() {
			k.writer.Between(func(*catalog.Log) { k.setTimer(time.Time{}) })
		})
	}
}
