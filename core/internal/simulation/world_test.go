package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"searchd/core"
	"searchd/core/internal/fakestore"
	"searchd/core/storage"
	"searchd/core/storage/dir"
)

const (
	scopeName   = "notes"
	copyDamaged = "a mapped copy is damaged"
)

// A setup is what a seed fixes for a whole run. Each seed has only some kinds of
// fault, since one kind can hide what another would find.
type setup struct {
	seed                             uint64
	local, refs                      bool
	reindexes                        bool
	backups                          bool
	keyed                            bool
	packs, capped                    bool
	patches                          bool
	owes, refusesSome                bool
	writers                          int
	sources                          int
	crashes                          int
	faults                           []fault
	faultRate                        float64
	eraseWithin, eraseReplacedWithin time.Duration
	// pause is the longest that a client rests between two bursts.
	pause time.Duration
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func newSetup(seed uint64) setup {
	random := rand.New(rand.NewPCG(seed, 0))
	s := setup{
		seed: seed, local: random.IntN(4) == 0, writers: pick(random, 1, 2, 3, 3), sources: pick(random, 3, 8, 200),
		crashes: pick(random, 0, 1, 4), faults: []fault{pick(random, faults...)}, faultRate: pick(random, 0.02, 0.1, 0.25),
		eraseWithin: pick(random, 6*time.Second, 30*time.Second, 3*time.Minute), pause: pick(random, time.Second, 10*time.Second, time.Minute),
	}
	s.refs = seed%5 == 1 || seed%5 == 2
	s.reindexes = seed%10 == 1 || seed%10 == 3 || seed%10 == 5
	s.backups = seed%3 == 2
	s.eraseReplacedWithin = s.eraseWithin * time.Duration(1+seed%4/3)
	s.keyed = !s.reindexes && slices.Contains([]uint64{0, 3, 4}, seed%7) // A reindex needs the text.
	s.packs = seed%13 >= 8
	s.capped = s.packs && !s.local && seed%2 == 1
	s.owes = !s.keyed && slices.Contains([]uint64{0, 1, 2, 4, 5}, seed%11)
	s.patches = !s.keyed && seed%17 >= 9
	s.refusesSome = s.owes && !s.reindexes // A reindex would never end.
	for _, f := range faults {
		if random.IntN(2) == 0 {
			s.faults = append(s.faults, f)
		}
	}
	if s.local {
		s.writers = 1
	}
	return s
}

// A world is one run: a store, the processes that use it, and what they did.
type world struct {
	setup
	folder     string
	began      time.Time
	store      storage.Store
	background sync.WaitGroup

	// mu guards the rest, and is never held while time passes.
	mu         sync.Mutex
	running    []*process
	faultsOver bool
	aliases    map[string]string
	// late marks the objects that landed after their Create had failed.
	late map[string]bool
	// unsynced holds the removed files that a loss of power may bring back.
	unsynced map[string][]byte
	// unfinished counts the uploads that dead processes left for Sweep.
	unfinished int
	// spoiled marks the files of the caches that the world has damaged.
	spoiled map[string]bool
	storeObserver

	// destination is where backups go, and copied what it was last seen to hold.
	destination *fakestore.Store
	copied      string

	sent    []batch
	history []porcupine.Operation
	// version is the highest that any answer has shown.
	version uint64

	counts   map[string]int
	trace    []string
	failures []string
}

// A process is one life of an engine.
type process struct {
	w      *world
	name   string
	cache  string
	engine *core.Engine
	scope  *core.Scope
	killed chan struct{}

	outages []outagePeriod
	missed  map[string]bool
	// fetched has the first block of each range that it has fetched.
	fetched map[string]bool
	// Its reads show all that was committed by the time currentAsOf, and at least version.
	currentAsOf int64
	version     uint64
}

// simulate runs a seed, in a bubble of synctest and an empty folder.
func simulate(seed uint64, folder string) *world {
	w := &world{
		setup: newSetup(seed), folder: folder, began: time.Now(), store: fakestore.New(),
		aliases: map[string]string{}, late: map[string]bool{}, unsynced: map[string][]byte{}, counts: map[string]int{},
		spoiled: map[string]bool{}, destination: fakestore.New(),
	}
	w.reached = map[string]time.Time{}
	defer w.usePacks()()
	embedsLater = w.owes
	defer func() { embedsLater = false }()
	if w.local {
		store, err := dir.Open(filepath.Join(folder, "store"))
		if err != nil {
			w.must(err)
			return w
		}
		defer func() { w.must(store.Close()) }()
		w.store = store
	}
	for slot := range w.writers {
		w.running = append(w.running, w.start(slot))
	}
	var actors sync.WaitGroup
	for id := range clients {
		actors.Go(newClient(w, id).work)
	}
	actors.Go(w.restartProcesses)
	actors.Go(w.damageCopies)
	if w.reindexes {
		actors.Go(w.startAndCancelReindexes)
	}
	if w.backups {
		actors.Go(w.backUpNowAndThen)
	}
	if w.refs || w.reindexes || w.backups || w.keyed {
		actors.Go(w.checkNowAndThen)
	}
	actors.Wait()
	w.locked(func() { w.faultsOver = true })
	w.checkRecovery()
	for _, p := range w.running {
		w.must(p.engine.Close())
	}
	w.background.Wait()
	return w
}

func (w *world) start(slot int) *process {
	p := &process{
		w: w, name: fmt.Sprint("p", slot), cache: filepath.Join(w.folder, fmt.Sprint("cache", slot)),
		killed: make(chan struct{}), missed: map[string]bool{}, fetched: map[string]bool{}, currentAsOf: w.now(),
	}
	var store storage.Store = faultyStore{p}
	if w.local {
		store = faultyLocalStore{faultyStore{p}}
	}
	p.open(store)
	return p
}

func (p *process) open(store storage.Store) {
	settings := core.DefaultSettings()
	settings.EraseWithin, settings.Key = p.w.eraseWithin, p.w.key()
	settings.EraseReplacedWithin = p.w.eraseReplacedWithin
	options := core.Options{CacheDir: p.cache, Plugins: embedder{p: p}, Settings: func(string) core.Settings { return settings }}
	if p.w.packs && p.w.seed%4 < 2 {
		settings.Vectors = core.Float16
	}
	if p.w.owes {
		settings.Embedder = "east"
	}
	if p.w.capped {
		options.CacheMax = cacheMax
	}
	var err error
	p.engine, err = core.Open(context.Background(), store, options)
	if err == nil {
		p.scope, err = p.engine.Scope(scopeName)
	}
	if err != nil {
		panic(err)
	}
}

// anyProcess picks one of the running processes.
func (w *world) anyProcess(random *rand.Rand) *process {
	w.mu.Lock()
	defer w.mu.Unlock()
	return pick(random, w.running...)
}

// restartProcesses restarts processes, mostly by a crash, and just after a root appears.
func (w *world) restartProcesses() {
	random := rand.New(rand.NewPCG(w.seed, 1))
	for range w.crashes {
		time.Sleep(upTo(random, w.pause))
		next := make(chan struct{})
		w.locked(func() { w.nextRoot = next })
		select {
		case <-next:
		case <-time.After(w.pause):
		}
		time.Sleep(upTo(random, 80*time.Millisecond))
		slot, crash := random.IntN(w.writers), random.IntN(4) > 0
		p := w.running[slot]
		if crash {
			close(p.killed)
		}
		w.locked(func() { w.logf("%s stops (crash: %t)", p.name, crash) })
		err := p.engine.Close() // After a crash its store calls fail, so this only frees memory.
		time.Sleep(upTo(random, time.Second))
		w.locked(func() {
			w.must(err)
			if crash {
				w.counts["crash"]++
				w.losePower(p)
			}
			w.running[slot] = w.start(slot)
		})
	}
}

// damageCopies damages copies while their processes have them mapped.
func (w *world) damageCopies() {
	random := rand.New(rand.NewPCG(w.seed, 100))
	for range pick(random, 0, 0, 3) {
		time.Sleep(upTo(random, w.pause))
		w.locked(func() {
			files := pick(random, w.running...).copies()
			slices.SortFunc(files, func(a, b string) int { return strings.Compare(w.aliasOfCopy(a), w.aliasOfCopy(b)) })
			if len(files) == 0 {
				return
			}
			file := pick(random, files...)
			if err := os.Truncate(file, 0); err == nil {
				w.counts[copyDamaged]++
				w.spoiled[file] = true
			}
		})
	}
}

func (w *world) aliasOfCopy(file string) string {
	return w.alias(path.Join("data", scopeName, filepath.Base(file)))
}

func (p *process) dead() bool {
	select {
	case <-p.killed:
		return true
	default:
		return false
	}
}

// wait sleeps, and returns false if the process is killed or ctx ends first.
func (p *process) wait(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-p.killed:
	case <-ctx.Done():
	}
	return false
}

// copies lists the files of the process's cache.
func (p *process) copies() []string {
	files, err := filepath.Glob(filepath.Join(p.cache, "segments", scopeName, "*"))
	p.w.must(err)
	return files
}

func (w *world) now() int64 { return int64(time.Since(w.began)) }

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *world) logf(format string, args ...any) {
	w.trace = append(w.trace, fmt.Sprintf("%15.9f ", time.Since(w.began).Seconds())+fmt.Sprintf(format, args...))
}

func (w *world) failf(format string, args ...any) {
	w.logf("VIOLATION: "+format, args...)
	w.failures = append(w.failures, fmt.Sprintf(format, args...))
}

func (w *world) must(err error) {
	if err != nil {
		w.failf("unexpected error: %v", err)
	}
}
