// Package registry owns the scopes that an engine has open: one writer and one
// keeper for each, made on first use. A name that has no root is forgotten as
// soon as nobody uses it, so asking for missing scopes costs no memory. Any
// other is closed when it is idle or crowded out, but never while it is in use or
// has upkeep to do, and only a closed scope's copies are evicted.
package registry

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"searchd/core/internal/cache"
	"searchd/core/internal/timing"
	"searchd/core/internal/upkeep"
	"searchd/core/internal/writer"
	"searchd/core/storage"
)

// ErrClosed is the error of every call after Close.
var ErrClosed = errors.New("the engine is closed")

// Config is what a Registry works with.
type Config struct {
	Store    storage.Store
	CacheDir string
	Logger   *slog.Logger
	Observer timing.Observer
	Tuning   func(scope string) writer.Tuning
	// Reindex is that of upkeep.Crew.
	Reindex func(ctx context.Context, w *writer.Writer, generation uint64) error

	// Role is nil unless the scopes are shared out among processes.
	Role func(scope string) Role

	// OpenScopes is how many scopes stay open when they have nothing to do.
	OpenScopes int
	// Evict lets the copies of scopes that have been idle for CacheIdle go, while
	// the cache is over CacheBudget.
	Evict       bool
	CacheBudget int64
	CacheIdle   time.Duration
}

// A Scope is an open scope.
type Scope struct {
	*writer.Writer
	*upkeep.Keeper
	users int // under Registry.mu
	// used is the time of the last use, in nanoseconds since Registry.began.
	used     atomic.Int64
	hydrated atomic.Bool
	// ownedSince is the time of the first read as the owner, in this turn.
	ownedSince atomic.Pointer[time.Time]
	refreshing atomic.Bool
}

// A Registry is safe for concurrent use.
type Registry struct {
	Config
	local bool
	began time.Time
	// mappings bounds the segments that open scopes keep mapped.
	mappings int
	// grown wakes tend.
	grown chan struct{}
	// reassigned wakes inherit.
	reassigned chan struct{}

	cache    *cache.Cache
	crew     *upkeep.Crew
	follower follower
	sweeping atomic.Bool
	// visited is closed once the sweep has tried every scope.
	visited chan struct{}

	// ctx is that of the writers, which outlive upkeep and every caller.
	ctx    context.Context
	cancel context.CancelFunc

	// scopes is read without mu, and changed under it.
	scopes sync.Map
	mu     sync.Mutex
	closed chan struct{} // nil while open, and closed once Close is done
	calls  sync.WaitGroup
	stats  Stats
	// evicted says when each scope was, for those of the last CacheIdle.
	evicted map[string]time.Time
}

// Open returns at once, with the start-up sweep running.
func Open(config Config) (*Registry, error) {
	files, err := cache.Open(config.Store, config.CacheDir)
	if err != nil {
		return nil, err
	}
	r := &Registry{Config: config, cache: files, crew: upkeep.NewCrew(config.Logger), visited: make(chan struct{})}
	_, r.local = config.Store.(storage.Local)
	r.began, r.mappings, r.grown, r.evicted = time.Now(), maxMappings, make(chan struct{}, 1), map[string]time.Time{}
	files.Downloaded, r.crew.Reindex = r.downloaded, config.Reindex
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.sweeping.Store(true)
	r.follower.behind, r.follower.pruned = map[*Scope]bool{}, map[string]uint64{}
	r.follower.every.Store(int64(writer.RefreshEvery))
	if !r.local {
		r.crew.Go(r.follow)
	}
	if r.Role != nil {
		r.reassigned = make(chan struct{}, 1)
		r.crew.Go(r.inherit)
	}
	r.crew.Go(r.sweep)
	r.crew.Go(r.tend)
	if r.Evict && !r.local {
		r.crew.Go(r.keepToBudget)
	}
	return r, nil
}

// Busy reports whether the start-up sweep or an erasure is unfinished.
func (r *Registry) Busy() bool { return r.sweeping.Load() || r.crew.Owing() }

// Searched notes that a search has begun, so that upkeep makes way.
func (r *Registry) Searched() { r.crew.Searched() }

// ScopesWithErasures returns the open scopes that it owns, in order, if any has an unfinished erasure. It
// first waits for the sweep to open those that an earlier process left, unless
// ctx ends.
func (r *Registry) ScopesWithErasures(ctx context.Context) (names []string) {
	select {
	case <-r.visited:
	case <-ctx.Done():
	}
	if !r.crew.Owing() {
		return nil
	}
	for name := range r.scopes.Range {
		if r.owns(name.(string)) {
			names = append(names, name.(string))
		}
	}
	slices.Sort(names)
	return names
}

// Use runs f with a scope, which stays open meanwhile. Close waits for it.
func (r *Registry) Use(name string, f func(*Scope) error) error {
	return r.attend(name, func(s *Scope) error {
		r.touch(s)
		defer r.touch(s)
		return f(s)
	})
}

// attend is Use for the registry's own work, which leaves a scope as idle as it was.
func (r *Registry) attend(name string, f func(*Scope) error) error {
	s := r.enter(name)
	if s == nil {
		return ErrClosed
	}
	defer r.leave(s)
	return f(s)
}

func (r *Registry) enter(name string) *Scope {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed != nil {
		return nil
	}
	s := r.find(name)
	if s == nil {
		s = new(Scope)
		config := writer.Config{
			Store: r.Store, Cache: r.cache, Scope: name, Observer: r.Observer,
			Tuning: func() writer.Tuning { return r.Tuning(name) },
		}
		if r.Role != nil {
			config.Owns = func() bool { return r.owns(name) }
		}
		s.Writer, s.Keeper = r.crew.Keep(r.ctx, config)
		r.heed(name)
		if used := r.cache.Used(name); !used.IsZero() {
			s.used.Store(int64(min(used.Sub(r.began), time.Since(r.began))))
		}
		r.scopes.Store(name, s)
		r.stats.OpenScopes++
	}
	s.users++
	r.calls.Add(1)
	return s
}

func (r *Registry) leave(s *Scope) {
	defer r.calls.Done()
	r.release(s)
}

func (r *Registry) release(s *Scope) {
	defer r.nudge() // The scope may be newly open, or have mapped more segments.
	r.mu.Lock()
	defer r.mu.Unlock()
	// A load that its caller gave up on may yet find a root and start upkeep, and
	// a scope must never have two writers, so only an idle one is forgotten.
	if s.users--; s.users == 0 && s.Idle() && s.Blank() {
		r.forget(s)
	}
}

func (r *Registry) find(name string) *Scope {
	found, _ := r.scopes.Load(name)
	s, _ := found.(*Scope)
	return s
}

// Snapshot returns a scope's state, which the caller releases. It takes no lock
// if the scope is loaded, and fresh enough for its role.
func (r *Registry) Snapshot(ctx context.Context, name string) (*writer.Snapshot, error) {
	return r.SnapshotFor(ctx, name, "")
}

// SnapshotFor is Snapshot for a reader of one ref, as in writer.Edit.Only.
func (r *Registry) SnapshotFor(ctx context.Context, name, only string) (snapshot *writer.Snapshot, err error) {
	if s := r.find(name); s != nil && !s.Blank() && r.fresh(s) {
		if snapshot = s.LoadedFor(only); snapshot != nil {
			r.touch(s)
			return snapshot, nil
		}
	}
	err = r.Use(name, func(s *Scope) (err error) {
		if !r.fresh(s) {
			if err := s.CatchUp(ctx); err != nil {
				return err
			}
		}
		snapshot, err = s.SnapshotFor(ctx, only)
		return err
	})
	return snapshot, err
}

// Close waits for the calls of Use, and abandons upkeep. Snapshots that are
// held stay usable.
func (r *Registry) Close() error {
	r.mu.Lock()
	earlier := r.closed
	if earlier == nil {
		r.closed = make(chan struct{})
	}
	r.mu.Unlock()
	if earlier != nil {
		<-earlier
		return nil
	}
	defer close(r.closed)

	r.crew.Stop()
	r.calls.Wait()
	if r.local {
		r.crew.Wait()
		r.each(func(s *Scope) { s.Tidy(r.ctx) })
	}
	r.cancel()
	r.crew.Wait()
	r.each((*Scope).Unload)
	r.each(r.stamp)
	return r.cache.Close()
}

func (r *Registry) each(f func(*Scope)) {
	for _, s := range r.scopes.Range {
		f(s.(*Scope))
	}
}
