package upkeep

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

// One erasure serves all the removals that have gathered in its segment, so it starts as late as
// the deadline allows. The time allowed is spent, counting back from its end, on
//
//  1. a margin, of one part in marginShare;
//  2. two collections, and the grace of readers elsewhere;
//  3. safetyFactor times as long as the erasure is expected to take, with those due before it.
//
// A small segment gains little by waiting, and starts sooner.
const (
	marginShare  = 18
	safetyFactor = 2

	leastGather   = 2 * time.Second
	gatherPerByte = 10 * time.Microsecond

	// Work is counted in bytes that are copied. One that is built again counts rebuildFactor.
	rebuildFactor = 6
	// firstPace is the time for a byte of work until one has been measured, which takes a job of
	// at least leastMeasured.
	firstPace     = 10 * time.Nanosecond
	leastMeasured = 32 << 20
)

// A pace is the time that this process takes for a byte of work, in picoseconds, or 0.
type pace struct{ atomic.Int64 }

// measure believes a slower job at once, and a faster one by degrees.
func (p *pace) measure(work int64, took time.Duration) {
	if work >= leastMeasured {
		now := max(1, int64(took)*1000/work)
		p.Store(max(now, (p.Load()+now)/2))
	}
}

// A timetable says when the erasures of one scope must start.
type timetable struct {
	within time.Duration
	// afterwards is what must be left once a rewrite has ended, without the margin.
	afterwards time.Duration
	// mostGather bounds the wait where another process would step in after that long.
	mostGather time.Duration
	// others is the time that other scopes' erasures will take.
	others time.Duration
	cores  int
	pace   int64
	// unerased counts the sources that a segment's erasure has to remove.
	unerased func(*catalog.Segment) int64
}

func (k *Scheduler) timetable() *timetable {
	within := k.writer.Tuning().EraseWithin
	t := &timetable{
		within: within, afterwards: k.grace() + 2*k.collectionDelay(), mostGather: within,
		others: time.Duration(k.pool.backlog.Load()) - k.backlog, cores: runtime.GOMAXPROCS(0),
		pace: k.pool.pace.Load(), unerased: k.writer.Unerased,
	}
	if k.writer.Owns != nil { // See responsibleFrom.
		t.mostGather = within/2 - within/marginShare
	}
	return t
}

// erasureWork is that of removing so many sources from a segment.
func erasureWork(s *catalog.Segment, sources int64) int64 {
	if len(s.Packs) == 0 {
		return rebuildFactor * s.Size
	}
	return segment.Cost(s.Cost).Erasure(sources, s.Size) + (rebuildFactor-1)*s.Cost.Rebuilt
}

func (t *timetable) timeFor(work int64) time.Duration {
	if t.pace == 0 {
		return time.Duration(work) * firstPace
	}
	return time.Duration(float64(work) * float64(t.pace) / 1000)
}

func (t *timetable) erasureTime(s *catalog.Segment) time.Duration {
	return t.timeFor(erasureWork(s, t.unerased(s)))
}

// lastEnd returns when a segment's rewrite should have ended.
func (t *timetable) lastEnd(s *catalog.Segment) time.Time {
	return s.EraseBy.Add(-t.afterwards - t.within/marginShare)
}

// gathered returns when a segment's removals have waited for as long as is of use.
func (t *timetable) gathered(s *catalog.Segment) time.Time {
	return s.EraseBy.Add(min(leastGather+time.Duration(s.Size)*gatherPerByte, t.mostGather) - t.within)
}

// A queue is the outlook for a scope's erasures, if they run in the order of their deadlines.
type queue struct {
	// first is the segment to start with, and startBy its time. It is nil if none waits.
	first   *catalog.Segment
	startBy time.Time
	// endBy is the last start at which all would just end in time.
	endBy time.Time
	// work is the time that all of those take which are due within the time allowed, on one core.
	work time.Duration
}

// queue takes the segments whose erasure is yet to start as waiting, and the others as running.
func (t *timetable) queue(segments []catalog.Segment, waiting func(catalog.ID) bool, now time.Time) (q queue) {
	pending := withRemovals(segments)
	slices.SortStableFunc(pending, func(a, b catalog.Segment) int { return a.EraseBy.Compare(b.EraseBy) })
	ahead := t.others
	for i := range pending {
		s := &pending[i]
		own := t.erasureTime(s)
		ahead += own
		if s.EraseBy.Sub(now) <= t.within {
			q.work += own
		}
		if !waiting(s.ID) {
			continue
		}
		if q.first == nil {
			q.first = s
		}
		takes := max(own, ahead/time.Duration(t.cores))
		q.startBy = catalog.Earlier(q.startBy, t.lastEnd(s).Add(-safetyFactor*takes))
		q.endBy = catalog.Earlier(q.endBy, t.lastEnd(s).Add(-takes))
	}
	return q
}

// cannotWaitFor returns an input of a merge that must be erased first, since the merge would make
// that late. Its time then starts anew. One that has two thirds of it left can always wait.
func (t *timetable) cannotWaitFor(root *catalog.Root, inputs job, now time.Time) (catalog.ID, bool) {
	var size int64
	for _, id := range inputs {
		size += root.Segment(id).Size
	}
	takes := t.timeFor(rebuildFactor * size)
	if len(inputs) < 2 || takes < t.within/marginShare {
		return catalog.ID{}, false
	}
	for _, id := range inputs {
		s := root.Segment(id)
		if !s.EraseBy.IsZero() && s.EraseBy.Sub(now) < t.within*2/3 && t.lastEnd(s).Sub(now) < safetyFactor*takes && s.Size > segment.Sizes.PackedFrom {
			return id, true
		}
	}
	return catalog.ID{}, false
}

// ErasureWarning says that the deadline for erasure has passed or will, and what to change. It is
// "" while the deadline is kept.
func (k *Scheduler) ErasureWarning() string {
	if warning := k.warning.Load(); warning != nil {
		return *warning
	}
	return ""
}

// warnEvery spaces out the log's warnings about one scope's deadline.
const warnEvery = time.Minute

// watchDeadline keeps the warning and the pool's backlog up to date. It returns when to look again.
func (k *Scheduler) watchDeadline(root *catalog.Root, now time.Time) (again time.Time) {
	due, t := root.EraseBy(), k.timetable()
	q := t.queue(root.Segments, k.isFree, now)
	k.pool.backlog.Add(int64(q.work - k.backlog))
	k.backlog = q.work

	var warning string
	switch {
	case due.IsZero():
	case now.After(due):
		warning = "erasure has passed its deadline: " + k.adviceOnDeadline(t, q)
	case due.Equal(k.doomed), t.pace > 0 && q.first != nil && k.owns() && now.After(q.endBy.Add(t.within/marginShare)):
		k.doomed = due
		warning = "erasure will not keep its deadline: " + k.adviceOnDeadline(t, q)
	}
	k.warning.Store(&warning)
	if warning != "" && now.Sub(k.warnedAt) >= warnEvery {
		k.warnedAt = now
		k.pool.logger.Warn(warning, "scope", k.writer.Scope, "due_at", due.UTC())
	}
	if due.After(now) {
		again = due.Add(time.Millisecond)
	}
	// Work that other scopes get meanwhile may call for an earlier start.
	if third := due.Add(-t.within * 2 / 3); q.first != nil && q.first.Size > segment.Sizes.PackedFrom && q.startBy.After(now) {
		again = catalog.Earlier(again, now.Add(max(third.Sub(now), t.within/marginShare/2)))
	}
	return again
}

func (k *Scheduler) adviceOnDeadline(t *timetable, q queue) string {
	switch {
	case len(k.apart) > 0:
		return "a segment is damaged or has no room to be rewritten; the log says which, so run searchd repair or make room on the disk"
	case k.lanes[erasures].failures+k.lanes[collections].failures > 0:
		return "storage keeps failing; see the log, and it goes on when storage is back"
	}
	return fmt.Sprintf("what is pending takes about %v on %d cores, and erase_within is %v; unless searchd was stopped, raise that, set erase_replaced_within if most removals are updates, or add cores",
		((q.work + t.others) / time.Duration(t.cores)).Round(100*time.Millisecond), t.cores, t.within)
}
