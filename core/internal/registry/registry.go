// Package registry owns the scopes that an engine has open: one writer and one
// scheduler for each, made on first use. A name that has no root is forgotten as
// soon as nobody uses it, so asking for missing scopes costs no memory. Any
// other is closed when it is idle or too many are open, but never while it is in use
// or has upkeep to do. Only a closed scope's copies are evicted.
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
	"searchd/core/internal/catalog"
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
	// CacheMax is the hard cap on the copies, or 0.
	CacheMax int64
	Logger   *slog.Logger
	Observer timing.Observer
	Tuning   func(scope string) writer.Tuning
	// Reindex and Embed are those of upkeep.Pool.
	Reindex func(ctx context.Context, w *writer.Writer, generation uint64) error
	Embed   upkeep.Embed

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
	*upkeep.Scheduler
	users int // under Registry.mu
	// used is the time of the last use, in nanoseconds since Registry.began.
	used     atomic.Int64
	hydrated atomic.Bool
	// ownedSince is the time of the first read since this process last became the owner.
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
	// trimWanted wakes enforceBounds.
	trimWanted chan struct{}
	// reassigned wakes scanAfterRoleChanges.
	reassigned chan struct{}

	cache    *cache.Cache
	pool     *upkeep.Pool
	follower follower
	scanning atomic.Bool
	// scanned is closed once the scan has tried every scope.
	scanned chan struct{}

	// ctx is that of the writers, which outlive upkeep and every caller.
	ctx    context.Context
	cancel context.CancelFunc

	closing sync.Once

	// scopes is read without mu, and changed under it.
	scopes sync.Map
	mu     sync.Mutex
	closed bool
	calls  sync.WaitGroup
	stats  Stats
	// evicted has the time of each eviction within the last CacheIdle.
	evicted map[string]time.Time
}

// Open returns at once, with the start-up scan running.
func Open(config Config) (*Registry, error) {
	files, err := cache.Open(config.Store, config.CacheDir, config.CacheMax)
	if err != nil {
		return nil, err
	}
	r := &Registry{Config: config, cache: files, pool: upkeep.NewPool(config.Logger), scanned: make(chan struct{})}
	_, r.local = config.Store.(storage.Local)
	r.began, r.mappings, r.trimWanted, r.evicted = time.Now(), maxMappings, make(chan struct{}, 1), map[string]time.Time{}
	files.Downloaded, r.pool.Reindex, r.pool.Embed = r.downloaded, config.Reindex, config.Embed
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.scanning.Store(true)
	r.follower.behind, r.follower.pruned = map[*Scope]bool{}, map[string]uint64{}
	r.follower.every.Store(int64(writer.RefreshEvery))
	if !r.local {
		r.pool.Go(r.follow)
	}
	if r.Role != nil {
		r.reassigned = make(chan struct{}, 1)
		r.pool.Go(r.scanAfterRoleChanges)
	}
	r.pool.Go(r.scanAtStart)
	r.pool.Go(r.enforceBounds)
	if r.Evict && !r.local {
		r.pool.Go(r.evictPeriodically)
	}
	return r, nil
}

// Busy reports whether the start-up scan or an erasure is unfinished.
func (r *Registry) Busy() bool { return r.scanning.Load() || r.pool.ErasurePending() }

// Searched notes that a search has begun, so that upkeep makes way.
func (r *Registry) Searched() { r.pool.Searched() }

// ScopesWithErasures returns the open scopes that this process owns, in order, if any has
// an unfinished erasure. Unless ctx ends, it first waits for the start-up scan to open
// those that an earlier process left.
func (r *Registry) ScopesWithErasures(ctx context.Context) (names []string) {
	select {
	case <-r.scanned:
	case <-ctx.Done():
	}
	if !r.pool.ErasurePending() {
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

// ErasureWarning says why a scope's erasure misses its deadline, or is "".
func (r *Registry) ErasureWarning(name string) string {
	if s := r.find(name); s != nil {
		return s.ErasureWarning()
	}
	return ""
}

// Embedding says how the making of a scope's owed vectors goes.
func (r *Registry) Embedding(name string) upkeep.Embedding {
	if s := r.find(name); s != nil {
		return s.Embedding()
	}
	return upkeep.Embedding{}
}

// LoadedSettings returns the stored settings of a scope that is loaded, or nil. They may be out of date.
func (r *Registry) LoadedSettings(name string) *writer.Settings {
	if s := r.find(name); s != nil {
		return s.LoadedSettings()
	}
	return nil
}

// Use runs f with a scope, which stays open meanwhile. Close waits for it.
func (r *Registry) Use(name string, f func(*Scope) error) error {
	return r.useUntouched(name, func(s *Scope) error {
		r.touch(s)
		defer r.touch(s)
		return f(s)
	})
}

// useUntouched is Use for the registry's own work, which leaves a scope as idle as it was.
func (r *Registry) useUntouched(name string, f func(*Scope) error) error {
	s := r.enter(name)
	if s == nil {
		return ErrClosed
	}
	defer r.calls.Done()
	defer r.release(s)
	return f(s)
}

func (r *Registry) enter(name string) *Scope {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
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
		s.Writer, s.Scheduler = r.pool.NewScheduler(r.ctx, config)
		r.pollOftenEnough(name)
		if used := r.cache.LastUse(name); !used.IsZero() {
			s.used.Store(int64(min(used.Sub(r.began), time.Since(r.began))))
		}
		r.scopes.Store(name, s)
		r.stats.OpenScopes++
	}
	s.users++
	r.calls.Add(1)
	return s
}

func (r *Registry) release(s *Scope) {
	defer wake(r.trimWanted) // The scope may be newly open, or have mapped more segments.
	r.mu.Lock()
	defer r.mu.Unlock()
	// A load that its caller gave up on may yet find a root and start upkeep, and
	// a scope must never have two writers, so only an idle one is forgotten.
	s.users--
	if s.users == 0 && s.Idle() && s.Rootless() {
		r.forget(s)
	}
}

func (r *Registry) find(name string) *Scope {
	found, _ := r.scopes.Load(name)
	s, _ := found.(*Scope)
	return s
}

// SnapshotFor returns a scope's state for a reader of one ref, as in writer.Edit.Only. The
// caller releases it. It takes no lock if the scope is loaded, and fresh enough for its role.
func (r *Registry) SnapshotFor(ctx context.Context, name, only string) (snapshot *writer.Snapshot, err error) {
	if s := r.find(name); s != nil && !s.Rootless() && r.fresh(s) {
		snapshot = s.LoadedFor(only)
		if snapshot != nil {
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
func (r *Registry) Close() (err error) {
	r.closing.Do(func() { err = r.shutDown() })
	return err
}

func (r *Registry) shutDown() error {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.pool.Stop()
	r.calls.Wait()
	if r.local {
		r.pool.Wait()
		r.each(func(s *Scope) { s.CollectNow(r.ctx) })
	}
	r.cancel()
	r.pool.Wait()
	r.each(func(s *Scope) {
		s.Between(func(*catalog.Log) { s.Disable() })
		s.Unload()
	})
	r.each(r.saveLastUse)
	return r.cache.Close()
}

func (r *Registry) each(f func(*Scope)) {
	for _, s := range r.scopes.Range {
		f(s.(*Scope))
	}
}

// WithRefetch is Cache.WithRefetch, for a read that has no scope open.
func (r *Registry) WithRefetch(scopes int, read func() error, refetch func(damage error) error) error {
	return r.cache.WithRefetch(scopes, read, refetch)
}

// UntilClose returns a context that also ends when Close begins.
func (r *Registry) UntilClose(ctx context.Context) (context.Context, context.CancelFunc) {
	return r.pool.Bind(ctx)
}
