// Package feed keeps one scope in step with each partition of a journal.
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
	// patience is how long a search waits for a pass.
	patience = 2 * time.Second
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
	// SweepPartitions is the most that one pass of a sweep takes: 65,536.
	SweepPartitions int
}

// A Feed follows one journal. It is safe for concurrent use.
type Feed struct {
	engine  *core.Engine
	journal journal.Journal
	options Options

	stop    context.CancelFunc
	running sync.WaitGroup
	// wake tells a worker of a dirty partition, sweepNow asks for a sweep, and
	// sweepMoved says that a partition which the sweep handed over has had its pass.
	wake, sweepNow, sweepMoved chan struct{}

	mu sync.Mutex
	// partitions has only those that are dirty, in use, failing or removed.
	partitions map[string]*partition
	dirty      []*partition
	// unswept counts the partitions that a sweep is waiting for.
	unswept int
	// losses counts the times that notifications may have been lost.
	losses               uint64
	degraded, subscribed bool
	counts               map[Counter]uint64
}

// New returns a feed that guards searches, and follows the journal once started.
// It is degraded until its first sweep ends.
func New(engine *core.Engine, j journal.Journal, o Options) *Feed {
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.PassBytes = cmp.Or(o.PassBytes, 32<<20)
	o.TailBytes = cmp.Or(o.TailBytes, 4<<20)
	o.MaxDirty = cmp.Or(o.MaxDirty, 4096)
	o.SweepPartitions = cmp.Or(o.SweepPartitions, 65_536)
	return &Feed{
		engine: engine, journal: j, options: o, stop: func() {}, degraded: true,
		wake: make(chan struct{}, 1), sweepNow: make(chan struct{}, 1), sweepMoved: make(chan struct{}, 1),
		partitions: map[string]*partition{}, counts: map[Counter]uint64{},
	}
}

// Start follows the journal in the background. Call it at most once.
func (f *Feed) Start() {
	ctx, stop := context.WithCancel(context.Background())
	f.stop = stop
	f.running.Go(func() { f.watch(ctx) })
	f.running.Go(func() { f.sweeps(ctx) })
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

// A Counter names something that is counted. Each part is one of a few fixed words.
type Counter struct {
	// Kind is "pass", "search", "sweep", "rebuild" or "degraded".
	Kind string
	// Outcome and Reason are empty where they do not apply.
	Outcome, Reason string
}

// Stats describe a feed since New.
type Stats struct {
	// Degraded means that notifications may have been lost since the last whole sweep.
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
	f.locked(func() { f.counts[Counter{kind, outcome, reason}]++ })
}

func (f *Feed) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// backoff spaces out the attempts at a subscription or a pass that keeps failing.
var backoff = retry.Backoff{First: time.Second, Max: time.Minute}
