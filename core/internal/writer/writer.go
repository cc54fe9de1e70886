// Package writer owns the changing of one scope: it queues edits, runs each on
// a draft of the next state, commits the draft, and publishes it as a snapshot.
//
//  1. One goroutine does all that, and exists only while there is work.
//  2. Edits that arrive during a commit share the next, each with its own outcome.
//  3. A snapshot is published after its commit is confirmed, and before any edit
//     in it is answered. Taking one needs no lock.
//  4. An edit is answered only from a state that was committed.
package writer

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"searchd/core/internal/cache"
	"searchd/core/internal/catalog"
	"searchd/core/internal/postings"
	"searchd/core/internal/reserve"
	"searchd/core/internal/timing"
	"searchd/core/storage"
)

// A group stops growing at this weight, which bounds the segment that it makes.
const maxGroupWeight = 64 << 20

// Config is what a Writer works with.
type Config struct {
	Store storage.Store
	Cache *cache.Cache
	Scope string
	// Tuning returns the scope's present settings.
	Tuning func() Tuning
	// Pace says how long to hold back edits that add to a root.
	Pace func(*catalog.Root) time.Duration
	// After runs on the writer's goroutine after each round, whatever became of
	// it, and before its edits are answered.
	After func(*catalog.Log)
	// Owns says whether this process does the scope's upkeep. Nil means that scopes
	// have no owners.
	Owns func() bool
	// Observer hears of each commit, and of the scope's upkeep.
	Observer timing.Observer
	// ReserveTurn has room for one token, and is shared by the writers of a store.
	ReserveTurn chan struct{}
}

// Tuning holds the settings that a scope does not pin.
type Tuning struct {
	// Weights are those of the base fields.
	Weights [postings.Fields]float64
	// Searchable is nil unless the settings name the fields.
	Searchable  map[string]float64
	B           float64
	EraseWithin time.Duration
	// EraseReplacedWithin is no shorter, or else zero for the same.
	EraseReplacedWithin time.Duration
}

// An Edit is one request to the writer.
type Edit struct {
	// Apply decides on a draft, and then changes it. If it returns an error it
	// must have changed nothing. It runs again on a new draft whenever the one
	// it saw is thrown away. Left nil, the edit only brings the writer up to date.
	Apply func(context.Context, *Draft) error
	// RootOnly says that Apply reads no segment, so that it works on a scope whose
	// segments are damaged or far away.
	RootOnly bool
	// Only names the one ref that must be undamaged for Apply, so that damage in
	// another does not fail it. Left "", all must be.
	Only string
	// Unconfirmed says that an edit which changes nothing may be answered without
	// asking the store whether the root is still the newest.
	Unconfirmed bool
	// Weight is about the number of bytes that the edit adds.
	Weight int
	// Patches says that it changes sources under their revisions. It then shares its commit only
	// with edits that add to the same ref, so that no other ref gets other fields under the same Stamp.
	Patches bool
	// Reserve is the edit's claim on a directory's reserve, if the disk is full.
	Reserve reserve.Claim

	// refresh marks the edit of Refresh, and recheck that of RefetchDamagedCopies.
	refresh, recheck bool
	// alone keeps the edit of EditUnmapped from sharing its draft.
	alone bool
}

type request struct {
	Edit
	// task, if set, stands in place of the Edit.
	task func(*catalog.Log)

	changed bool
	err     error
	done    chan struct{}
}

// A Writer is safe for concurrent use.
type Writer struct {
	Config
	// ctx is the engine's. No caller's may cut short a commit that others share.
	ctx context.Context
	log *catalog.Log
	// local means that segments have no copies, and the scope no other writer.
	local bool

	current atomic.Pointer[Snapshot]
	// reached is one more than the number of the last root that was Reached.
	reached atomic.Uint64
	asOf    atomic.Pointer[time.Time]
	// lastOwed and lastBulk belong to the writer's goroutine.
	lastOwed, lastBulk time.Time
	// rivalSeen and hasCommitted belong to the writer's goroutine. The latter counts
	// from the last ResetRival.
	rivalSeen    time.Time
	hasCommitted bool

	// rewrites are those that are running, and undecidedDue is the deadline for what the last
	// ambiguous commit removed. They too belong to the writer's goroutine.
	rewrites     []*Rewrite
	undecidedDue time.Time

	mu      sync.Mutex
	queue   []*request
	running bool
	// unanswered counts the requests that are queued or under way.
	unanswered atomic.Int64
}

// New returns a Writer that has not yet looked at the store.
func New(ctx context.Context, config Config) *Writer {
	_, local := config.Store.(storage.Local)
	return &Writer{Config: config, ctx: ctx, local: local, log: catalog.NewLog(config.Store, config.Scope)}
}

// submit queues an edit and waits for its outcome.
func (w *Writer) submit(ctx context.Context, edit Edit) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r := w.enqueue(&request{Edit: edit})
	select {
	case <-r.done:
	case <-ctx.Done():
		if w.withdraw(r) {
			return ctx.Err()
		}
		<-r.done
	}
	return r.err
}

// submitOrLeave is submit for an edit that changes nothing, and so need not be waited for.
func (w *Writer) submitOrLeave(ctx context.Context, edit Edit) error {
	r := w.enqueue(&request{Edit: edit})
	select {
	case <-r.done:
		if errors.Is(r.err, errSelfTestPending) { // It shared a round with a write.
			return w.submitOrLeave(ctx, edit)
		}
		return r.err
	case <-ctx.Done():
		w.withdraw(r)
		return ctx.Err()
	}
}

// Between runs a quick task on the writer's goroutine, between two commits. The
// Log need not be open.
func (w *Writer) Between(task func(*catalog.Log)) { <-w.enqueue(&request{task: task}).done }

// SnapshotFor returns the scope's state for a reader of one ref, as in Edit.Only. The caller
// releases it. It loads the scope on first use, once however many callers wait.
func (w *Writer) SnapshotFor(ctx context.Context, only string) (*Snapshot, error) {
	for {
		if s := w.LoadedFor(only); s != nil {
			return s, nil
		}
		err := w.WithRefetch(ctx, func() error {
			r := w.enqueue(&request{Edit: Edit{Only: only, Unconfirmed: true}})
			select {
			case <-r.done:
				return r.err
			case <-ctx.Done(): // The load goes on, for the next caller.
				return ctx.Err()
			}
		})
		if err != nil {
			return nil, err
		}
	}
}

// LoadedFor is SnapshotFor if the scope is loaded and that ref undamaged, and otherwise nil.
func (w *Writer) LoadedFor(only string) *Snapshot {
	for {
		s := w.current.Load()
		if s == nil || s.DamageAt(only) != nil {
			return nil
		}
		if s.retain() {
			return s
		}
	}
}

// Idle reports whether every request has its answer.
func (w *Writer) Idle() bool { return w.unanswered.Load() == 0 }

// Unload releases the snapshot, after all that is queued.
func (w *Writer) Unload() {
	w.Between(func(*catalog.Log) {}) // Tasks run ahead of the edits of their round.
	w.Between(func(*catalog.Log) { w.publish(nil) })
}

func (w *Writer) publish(s *Snapshot) {
	old := w.current.Swap(s)
	if old == nil {
		return
	}
	if old.hasKnownDamage() {
		w.Cache.NoteRefetch()
	}
	old.Release()
}

func (w *Writer) enqueue(r *request) *request {
	r.done = make(chan struct{})
	w.unanswered.Add(1)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = append(w.queue, r)
	if !w.running {
		w.running = true
		go w.run()
	}
	return r
}

func (w *Writer) withdraw(r *request) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.Index(w.queue, r)
	if i >= 0 {
		w.queue = slices.Delete(w.queue, i, i+1)
		w.unanswered.Add(-1)
	}
	return i >= 0
}

// take removes the next group from the queue. An empty one ends the goroutine.
func (w *Writer) take() (group []*request, weight int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var sharing sharedCommit
	n := 0
	for ; n < len(w.queue) && (weight == 0 || weight+w.queue[n].Weight <= maxGroupWeight); n++ {
		if n > 0 && (w.queue[0].alone || w.queue[n].alone) || !sharing.admits(&w.queue[n].Edit) {
			break
		}
		weight += w.queue[n].Weight
	}
	group, w.queue = w.queue[:n:n], slices.Clone(w.queue[n:])
	w.running = n > 0
	return group, weight
}

// A sharedCommit keeps to the rule of Edit.Patches while a group grows.
type sharedCommit struct {
	first *Edit
	// mixed says that the edits do not all add to one ref.
	mixed, patches bool
}

func (c *sharedCommit) admits(e *Edit) bool {
	if e.Apply == nil {
		return true
	}
	if c.first == nil {
		c.first = e
	}
	c.mixed = c.mixed || e != c.first && (e.Only != c.first.Only || e.Weight == 0 || c.first.Weight == 0)
	c.patches = c.patches || e.Patches
	return !c.mixed || !c.patches
}

func (w *Writer) run() {
	for {
		group, weight := w.take()
		if len(group) == 0 {
			return
		}
		var edits []*request
		for _, r := range group {
			if r.task != nil {
				r.task(w.log)
			} else {
				edits = append(edits, r)
			}
		}
		w.round(edits)
		w.After(w.log)
		w.unanswered.Add(-int64(len(group)))
		for _, r := range group {
			close(r.done)
		}
		if root := w.log.Root(); weight > 0 && root != nil {
			time.Sleep(w.Pace(root)) // The next group grows meanwhile.
		}
	}
}

// A selfTestedStore takes no writes until its self-test has passed.
type selfTestedStore interface {
	Passed() bool
	Wait(context.Context) error
}

// errSelfTestPending sends an edit back to wait on its caller's goroutine. Waiting on
// the writer's would keep the scope from loading for a read.
var errSelfTestPending = errors.New("the store is not yet open for writes")

func (w *Writer) selfTestPending() bool {
	g, ok := w.Store.(selfTestedStore)
	return ok && !g.Passed()
}

// Do runs an edit and returns once what it saw and did is committed. Until the
// edit's turn comes, ctx can withdraw it.
func (w *Writer) Do(ctx context.Context, edit Edit) error {
	return w.WithRefetch(ctx, func() error {
		if err := w.submit(ctx, edit); !errors.Is(err, errSelfTestPending) {
			return err
		}
		if err := w.Store.(selfTestedStore).Wait(ctx); err != nil {
			return err
		}
		return w.submit(ctx, edit)
	})
}

// Mappings returns the number of objects that the scope keeps mapped.
func (w *Writer) Mappings() int {
	if s := w.current.Load(); s != nil {
		return s.mappings
	}
	return 0
}

// HasReaders reports whether anyone but the writer holds the present snapshot.
func (w *Writer) HasReaders() bool {
	s := w.current.Load()
	return s != nil && s.holders.Load() > 1
}

// UnloadIf releases the snapshot if agree returns true. That runs on the writer's
// goroutine, and is told whether this is the only request without an answer.
func (w *Writer) UnloadIf(agree func(alone bool) bool) {
	w.Between(func(*catalog.Log) {
		if agree(w.unanswered.Load() == 1) {
			w.publish(nil)
		}
	})
}
