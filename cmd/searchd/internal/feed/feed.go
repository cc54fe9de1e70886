// Package feed keeps one scope in step with each partition of a journal.
//
// A pass reads what is new in one partition and commits it. Each commit moves the ref's
// mark, which holds the watermark and the other cursors of a state. A ref is halted while
// its rows must not be searched. An excision is an event that erases an earlier message.
// Notifications put a partition in the dirty set, from which workers take it for a pass.
// Since they can be lost, the feed also reconciles: it gives every partition a pass.
//
// What always holds:
//
//  1. Unless its mark says "halted", a scope is the replay of its partition up
//     to the watermark, less every message excised up to the scanned cursor.
//     Rows and mark change in one commit, by compare-and-set.
//  2. A search reads the journal from the scanned cursor to its end, so it
//     relies on no notification and on nothing that a restart forgets.
//  3. Only an event in the journal removes a scope.
package feed

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"time"

	"searchd/cmd/searchd/internal/journal"
	"searchd/core"
	"searchd/internal/retry"
)

const (
	workers = 4
	// searchWait is how long a search waits for a pass.
	searchWait = 2 * time.Second
	// journalTimeout keeps a journal that hangs from holding a worker or a search.
	journalTimeout = 30 * time.Second
)

// Options configure a Feed. A limit that is zero has its default.
type Options struct {
	// Prefix comes before a partition's name in that of its scope.
	Prefix string
	// Owns says whether this process writes a scope. Nil means all of them.
	Owns func(scope string) bool
	// Logger receives failures and warnings, never an event's text. Nil discards them.
	Logger *slog.Logger

	// PassBytes is the most that a pass reads: 32 MiB.
	PassBytes int
	// TailBytes is the most that a search reads: 4 MiB.
	TailBytes int
	// MaxDirty bounds the dirty set: 4,096 partitions.
	MaxDirty int
	// ReconcilePage is the most that a reconciliation lists at a time: 65,536.
	ReconcilePage int
}

// A Feed follows one journal. It is safe for concurrent use.
type Feed struct {
	engine  *core.Engine
	journal journal.Journal
	options Options

	stop    context.CancelFunc
	running sync.WaitGroup
	// wake tells a worker of a dirty partition, reconcileNow asks for a reconciliation, and
	// reconcileMoved says that a partition which that waits for has had its pass.
	wake, reconcileNow, reconcileMoved chan struct{}

	mu sync.Mutex
	// partitions has only those that are dirty, in use, failing, over a quota or removed.
	partitions map[string]*partition
	dirty      []*partition
	// unreconciled counts the partitions that a reconciliation is waiting for.
	unreconciled int
	// losses counts the times that notifications may have been lost.
	losses               uint64
	degraded, subscribed bool
	counts               map[Counter]uint64
}

// New returns a feed that guards searches, and follows the journal once started.
// It is degraded until its first reconciliation ends.
func New(engine *core.Engine, j journal.Journal, o Options) *Feed {
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.PassBytes = cmp.Or(o.PassBytes, 32<<20)
	o.TailBytes = cmp.Or(o.TailBytes, 4<<20)
	o.MaxDirty = cmp.Or(o.MaxDirty, 4096)
	o.ReconcilePage = cmp.Or(o.ReconcilePage, 65_536)
	return &Feed{
		engine: engine, journal: j, options: o, stop: func() {}, degraded: true,
		wake: make(chan struct{}, 1), reconcileNow: make(chan struct{}, 1), reconcileMoved: make(chan struct{}, 1),
		partitions: map[string]*partition{}, counts: map[Counter]uint64{},
	}
}

// Start follows the journal in the background. Call it at most once.
func (f *Feed) Start() {
	ctx, stop := context.WithCancel(context.Background())
	f.stop = stop
	f.running.Go(func() { f.watch(ctx) })
	f.running.Go(func() { f.reconcileLoop(ctx) })
	for range workers {
		f.running.Go(func() { f.work(ctx) })
	}
}

// Stop interrupts the passes and waits for them. Every scope stays as its last
// commit left it. The engine and the journal stay open: close them afterwards.
func (f *Feed) Stop() {
	f.stop()
	f.running.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.partitions {
		if p.backoff != nil {
			p.backoff.Stop()
		}
	}
}

// Follows reports whether a scope's name is reserved for this feed.
func (f *Feed) Follows(scope string) bool { return strings.HasPrefix(scope, f.options.Prefix) }

func (f *Feed) owns(scope string) bool { return f.options.Owns == nil || f.options.Owns(scope) }

// A Counter names something that is counted. Each field is one of a few fixed words.
type Counter struct {
	// Kind is "pass", "search", "sweep" for a reconciliation, "rebuild" or "degraded".
	Kind string
	// Outcome and Reason are empty where they do not apply.
	Outcome, Reason string
}

// Stats describe a feed since New.
type Stats struct {
	// Degraded means that notifications may have been lost since the last whole reconciliation.
	Degraded bool
	// Dirty is the number of partitions that wait for a worker.
	Dirty  int
	Counts map[Counter]uint64
}

// Stats makes no request to storage or to the journal.
func (f *Feed) Stats() Stats {
	f.mu.Lock()
	defer f.mu.Unlock()
	return Stats{Degraded: f.degraded, Dirty: len(f.dirty), Counts: maps.Clone(f.counts)}
}

func (f *Feed) count(kind, outcome, reason string) {
	f.withLock(func() { f.counts[Counter{kind, outcome, reason}]++ })
}

func (f *Feed) withLock(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// signal wakes the receiver of a channel with room for one value, and never blocks.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// backoff spaces out the attempts at a subscription or a pass that keeps failing.
var backoff = retry.Backoff{First: time.Second, Max: time.Minute}
