package upkeep

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"searchd/core/internal/catalog"
	"searchd/core/internal/timing"
	"searchd/core/internal/writer"
	"searchd/core/storage"
)

// A reader in another process may use an object for this long after it left the root.
const maxGrace = time.Minute

// A Scheduler plans and starts the upkeep of one scope.
type Scheduler struct {
	pool   *Pool
	writer *writer.Writer
	local  bool
	// collecting lets one pass run at a time.
	collecting *semaphore.Weighted
	rootless   atomic.Bool
	hasPlans   atomic.Bool
	erasureDue atomic.Pointer[time.Time]
	warning    atomic.Pointer[string]

	// The rest belongs to the writer's goroutine.

	lanes [lanes]struct {
		running int
		// starting says that a rewrite has yet to choose its inputs.
		starting bool
		failures int
		// at is the earliest time of the next job.
		at time.Time
		// abandon ends the last merge, if it still runs. It never ends an erasure.
		abandon context.CancelFunc
	}
	// groups caches groupsOf(grouped).
	groups  groups
	grouped *catalog.Root
	// claimed holds the inputs of the rewrites that are running.
	claimed map[catalog.ID]bool
	// apart holds the segments that could not be erased, for damage or for lack of room.
	apart map[catalog.ID]segmentApart
	// growth has, for the inputs of rewrites that outgrew their room, the factor by which
	// their estimates were too low.
	growth map[catalog.ID]float64
	// awaited holds the inputs of the steps of a compaction that have yet to start.
	awaited map[catalog.ID]*step
	// compactions counts the callers that wait for all claims to end. No new claim is made
	// meanwhile, and unclaimed is closed whenever one ends.
	compactions int
	unclaimed   chan struct{}

	// backlog is the time that its pending erasures will take, and warnedAt when it last said that
	// they are late.
	backlog  time.Duration
	warnedAt time.Time
	// doomed is a deadline that cannot be kept. The warning stands while its erasure runs.
	doomed time.Time

	reindexRun reindexRun
	// debt has a lock of its own.
	debt debt

	disabled bool
	timer    *time.Timer
	wakeAt   time.Time
}

// NewScheduler returns a new writer for a scope, and the Scheduler that runs after its commits.
func (p *Pool) NewScheduler(ctx context.Context, config writer.Config) (*writer.Writer, *Scheduler) {
	k := &Scheduler{pool: p, collecting: semaphore.NewWeighted(1), claimed: map[catalog.ID]bool{}, unclaimed: make(chan struct{})}
	k.apart, k.growth = map[catalog.ID]segmentApart{}, map[catalog.ID]float64{}
	k.awaited = map[catalog.ID]*step{}
	_, k.local = config.Store.(storage.Local)
	k.rootless.Store(true)
	config.Pace, config.After, config.ReserveTurn = writeDelay, k.schedule, p.reserveTurn
	k.writer = writer.New(ctx, config)
	return k.writer, k
}

// Rootless reports that no root of the scope is known or on its way, so that there
// is nothing to remember about it.
func (k *Scheduler) Rootless() bool { return k.rootless.Load() }

// ErasureDue returns when the scope's removed bytes must be gone, or zero if it
// holds none.
func (k *Scheduler) ErasureDue() time.Time {
	if due := k.erasureDue.Load(); due != nil {
		return *due
	}
	return time.Time{}
}

// grace is how long garbage stays for readers in other processes. A short deadline for
// erasure shortens it, since erasure is the firmer promise.
func (k *Scheduler) grace() time.Duration {
	if k.local {
		return 0
	}
	return min(maxGrace, k.writer.Tuning().EraseWithin/3)
}

// collectionDelay is how long garbage gathers before a pass.
func (k *Scheduler) collectionDelay() time.Duration {
	delay := maxGrace / 4
	if k.local {
		delay = time.Second
	}
	return max(min(delay, k.writer.Tuning().EraseWithin/12), time.Millisecond)
}

// schedule starts the work that is due, and sets the timer for the rest.
func (k *Scheduler) schedule(log *catalog.Log) {
	root := log.Root()
	if root == nil || k.disabled {
		return
	}
	k.rootless.Store(root.Number == 0 && log.Ready())
	due := root.EraseBy()
	k.setErasureDue(due)

	k.stopStaleReindex(log)

	now := time.Now()
	next := k.watchDeadline(root, now)
	for l := range lanes {
		state := &k.lanes[l]
		from, ours := k.responsibleFrom(log, l)
		if state.running > 0 && !ours && state.abandon != nil {
			state.abandon()
		}
		if state.running >= l.width() || state.starting || k.pool.ctx.Err() != nil {
			continue
		}
		at, wanted := k.nextWork(log, l, now)
		if at.Before(from) {
			at = from
		}
		switch {
		case !wanted || !ours:
			// Two lanes that fail on one segment would otherwise end each other's pauses.
			if state.running == 0 && (l > erasures || len(k.claimed) == 0) {
				state.failures, state.at = 0, time.Time{}
			}
		case at.After(now):
			next = catalog.Earlier(next, at)
		case k.pool.Go(func(ctx context.Context) { k.work(ctx, l) }):
			state.running++
			state.starting = l <= erasures
		}
	}
	k.setTimer(next)
	k.hasPlans.Store(!due.IsZero() || k.Working() || !next.IsZero() || needsCollection(log) && k.owns())
}

// nextWork reports whether a lane has work, and from when.
func (k *Scheduler) nextWork(log *catalog.Log, l lane, now time.Time) (time.Time, bool) {
	state := &k.lanes[l]
	if l == reindexes {
		return state.at, log.Root().Reindexing() || k.writer.Tuning().CallsForReindex(log.Root())
	}
	if l == embedding {
		return k.nextEmbedding(log.Root(), now)
	}
	if l == collections {
		if state.at.IsZero() {
			state.at = now.Add(k.collectionDelay())
		}
		if at := catalog.Earlier(log.PruneAt(), log.Root().FirstHoldExpiry()); !at.IsZero() && !needsCollection(log) {
			state.at = time.Time{} // New garbage gathers for the usual time.
			return at, true
		}
		return state.at, needsCollection(log)
	}
	inputs, at := k.plan(log.Root(), l, now)
	if at.Before(state.at) {
		at = state.at
	}
	return at, inputs != nil
}

func needsCollection(log *catalog.Log) bool {
	return log.Root() != nil && (len(log.Root().PendingErasures) > 0 || log.MayHaveGarbage() || !log.Ready())
}

// plan picks a lane's next rewrite among the segments that no other has.
func (k *Scheduler) plan(root *catalog.Root, l lane, now time.Time) (job, time.Time) {
	if k.compactions > 0 && (l != erasures || len(k.awaited) == 0) {
		return nil, time.Time{}
	}
	if k.grouped != root {
		k.grouped, k.groups = root, groupsOf(root)
	}
	free := k.groups
	if len(k.claimed)+len(k.apart)+len(k.awaited) > 0 {
		free = free.without(func(s catalog.Segment) bool { return !k.isFree(s.ID) || l != erasures && k.awaited[s.ID] != nil })
	}
	if l != erasures {
		return free.next(l, min(maxSize, k.maxSegment()), nil)
	}
	t := k.timetable()
	inputs, at := free.next(l, 0, t)
	if q := t.queue(root.Segments, k.isFree, now); q.first != nil && q.startBy.Before(at) {
		if at = q.startBy; !slices.Contains(inputs, q.first.ID) {
			inputs = job{q.first.ID}
		}
	}
	return k.orSegmentApart(root, inputs, at)
}

// work does one job of a lane. Its call of Between has the next work scheduled.
func (k *Scheduler) work(ctx context.Context, l lane) {
	var claimed job
	err := k.pool.inSlot(ctx, l, func() (err error) {
		switch l {
		case reindexes:
			return k.reindex(ctx)
		case embedding:
			return k.embedNext(ctx)
		case collections:
			return k.writer.Observer.Time(timing.Collection, func() error { return k.collect(ctx) })
		}
		claimed, err = k.rewriteNext(ctx, l)
		return err
	})
	k.writer.Between(func(*catalog.Log) {
		if claimed != nil {
			k.release(claimed)
		}
		state := &k.lanes[l]
		state.running--
		if err == nil || ctx.Err() != nil {
			if !state.at.After(time.Now()) { // Or else a job beside this one has just failed.
				state.failures, state.at = 0, time.Time{}
			}
			return
		}
		state.failures++
		pause := Backoff.Delay(state.failures)
		level := slog.LevelWarn
		if l == embedding {
			pause = min(pause, maxEmbeddingPause)
			if state.failures <= routineRefusals {
				level = slog.LevelDebug
			}
		}
		state.at = time.Now().Add(pause)
		k.pool.logger.Log(ctx, level, "upkeep failed", "scope", k.writer.Scope, "work", l.String(), "retry_in", pause, "error", err)
	})
}

func (k *Scheduler) setErasureDue(due time.Time) {
	was := k.ErasureDue()
	k.erasureDue.Store(&due)
	switch {
	case was.IsZero() && !due.IsZero():
		k.pool.erasingScopes.Add(1)
	case !was.IsZero() && due.IsZero():
		k.pool.erasingScopes.Add(-1)
	}
}

func (k *Scheduler) setTimer(at time.Time) {
	if at.Equal(k.wakeAt) {
		return
	}
	if k.timer != nil {
		k.timer.Stop()
	}
	k.timer, k.wakeAt = nil, at
	if !at.IsZero() {
		k.timer = time.AfterFunc(time.Until(at), func() {
			k.writer.Between(func(*catalog.Log) { k.setTimer(time.Time{}) })
		})
	}
}

// NothingPlanned reports that no upkeep is running, due or planned: no erasure is pending, no
// garbage waits and no commit is undecided. A new Scheduler would then lose nothing by
// starting from the root. The answer is exact on the writer's goroutine, at the start
// of a round.
func (k *Scheduler) NothingPlanned() bool { return !k.hasPlans.Load() }

// Working reports whether a job is running, which may need the scope's snapshot.
// It must run on the writer's goroutine.
func (k *Scheduler) Working() bool {
	for l := range lanes {
		if k.lanes[l].running > 0 {
			return true
		}
	}
	return false
}

// Disable keeps a Scheduler from ever starting work or waking again. It is for one with nothing
// planned, or whose engine is closing. It must run on the writer's goroutine.
func (k *Scheduler) Disable() {
	k.disabled = true
	k.setTimer(time.Time{})
}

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

// A reindexRun is the reindex that this process is working on.
type reindexRun struct {
	generation uint64
	stop       context.CancelFunc
}

// reindex runs the root's reindex until it is done, or no longer this process's to do.
func (k *Scheduler) reindex(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var generation uint64
	toStart := false
	k.writer.Between(func(log *catalog.Log) {
		if root := log.Root(); root != nil && root.Reindexing() {
			generation = root.Reindex.Generation
			k.reindexRun = reindexRun{generation, stop}
		} else if root != nil {
			toStart = k.writer.Tuning().CallsForReindex(root)
		}
	})
	if generation == 0 && !toStart {
		return nil
	}
	if err := k.pool.Reindex(ctx, k.writer, generation); ctx.Err() == nil {
		return err
	}
	return nil
}

// stopStaleReindex stops the work on a reindex that has ended, or that another process has taken over.
func (k *Scheduler) stopStaleReindex(log *catalog.Log) {
	run, root := k.reindexRun, log.Root()
	if run.stop != nil && (!root.Reindexing() || root.Reindex.Generation != run.generation || !k.due(log, reindexes)) {
		run.stop()
		k.reindexRun = reindexRun{}
	}
}

// RetryReindexNow ends the pause after a reindex's failure.
func (k *Scheduler) RetryReindexNow() {
	k.writer.Between(func(*catalog.Log) { k.lanes[reindexes].failures, k.lanes[reindexes].at = 0, time.Time{} })
}
