package core

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"searchd/core/internal/embedding"
	"searchd/core/internal/handle"
	"searchd/core/internal/postings"
	"searchd/core/internal/query"
	"searchd/core/internal/registry"
	"searchd/core/internal/reindex"
	"searchd/core/internal/search"
	"searchd/core/internal/selftest"
	"searchd/core/internal/upkeep"
	"searchd/core/internal/write"
	"searchd/core/internal/writer"
	"searchd/core/storage"
	"searchd/internal/budget"
	"searchd/internal/limits"
)

// An Engine serves the scopes of one store.
type Engine struct {
	options   Options
	selfTest  *selftest.Store
	reindexes reindex.Runner
	// remoteSettings serves SearchParts.
	remoteSettings search.RemoteSettings
	// shared is the engine as the internal packages take it.
	shared handle.Engine
	// opened is closed once that is complete. Upkeep may begin a moment sooner.
	opened chan struct{}
}

// Open returns at once. Scopes load on first use, and a scan in the background
// resumes the erasures, merges and reindexes that an earlier engine left. A remote store is
// tested meanwhile: writes wait for that, and are ErrStorage if it fails.
func Open(ctx context.Context, store storage.Store, opts Options) (*Engine, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if opts.CacheMax < 0 || opts.CacheBudget < 0 || opts.CacheIdle < 0 || opts.OpenScopes < 0 {
		return nil, invalid("options", "must have no negative CacheMax, CacheBudget, CacheIdle or OpenScopes")
	}
	if opts.Settings == nil {
		opts.Settings = func(string) Settings { return DefaultSettings() }
	}
	if opts.WriteMemory <= 0 {
		opts.WriteMemory = DefaultWriteMemory
	}
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	selfTest := selftest.New(selftest.Config{Store: store, Logger: opts.Logger, Deferred: opts.DeferProbe, Dir: opts.CacheDir})
	e := &Engine{options: opts, selfTest: selfTest, opened: make(chan struct{})}
	e.shared = handle.Engine{
		Embedders: &embedding.Embedders{Load: e.loadEmbedder, Check: e.checkEmbedder}, Memory: budget.New(opts.WriteMemory, write.MemoryWait),
		Processor: query.NewProcessor(),
		Settings: func(scope string) handle.Settings {
			s := opts.Settings(scope)
			return handle.Settings{
				Language: s.Language, Embedder: s.Embedder, Key: s.Key.masterOrNil(), MaxSources: s.MaxSources, MaxBytes: s.MaxBytes,
				Effort: min(max(cmp.Or(s.Effort, 1), MinEffort), MaxEffort), HalfVectors: s.Vectors == Float16, Searchable: s.searchable(),
			}
		},
	}
	var role func(string) registry.Role
	if opts.Role != nil {
		role = func(scope string) registry.Role { return registry.Role(opts.Role(scope)) }
	}
	var embed upkeep.Embed
	if !opts.LeaveVectorsPending {
		embed = e.embedPending
	}
	scopes, err := registry.Open(registry.Config{
		Store: selfTest.Guarded(), CacheDir: opts.CacheDir, CacheMax: opts.CacheMax, Logger: opts.Logger, Observer: opts.Observe,
		Reindex: e.runReindex, Embed: embed,
		OpenScopes: cmp.Or(opts.OpenScopes, DefaultOpenScopes), Evict: opts.Evict, Role: role,
		CacheBudget: cmp.Or(opts.CacheBudget, DefaultCacheBudget), CacheIdle: cmp.Or(opts.CacheIdle, DefaultCacheIdle),
		Tuning: func(scope string) writer.Tuning {
			s := opts.Settings(scope)
			w := s.Weights
			replaced := cmp.Or(s.EraseReplacedWithin, s.EraseWithin)
			return writer.Tuning{
				Weights: [postings.Fields]float64{w.Title, w.Heading, w.Context, w.Body}, B: s.B, Searchable: s.searchable(),
				EraseWithin: min(s.EraseWithin, replaced), EraseReplacedWithin: replaced,
			}
		},
	})
	if err != nil {
		return nil, err
	}
	e.shared.Scopes = scopes
	close(e.opened)
	selfTest.Start()
	return e, nil
}

// Close finishes the writes that are under way, and refuses later calls. It does
// not wait for merges or erasures, which the next engine resumes: to have them
// done, call Erase or Compact first. The store stays open.
func (e *Engine) Close() error {
	defer e.selfTest.Close()
	return e.shared.Scopes.Close()
}

// Erase does every scope's owed erasures now, for a process that is about to
// end. Unlike Compact, it rewrites only the segments that hold removed sources.
// A scope that fails does not stop the others. If nothing is known to be owed,
// it returns nil even after ctx has ended. It leaves out the scopes of other owners.
func (e *Engine) Erase(ctx context.Context) error {
	var errs []error
	for _, name := range e.shared.Scopes.ScopesWithErasures(ctx) {
		errs = append(errs, (&Scope{engine: e, name: name}).maintain(ctx, (*registry.Scope).Erase))
	}
	return errors.Join(errs...)
}

// Busy reports whether the start-up scan, an erasure or a drop is unfinished.
func (e *Engine) Busy() bool { return e.shared.Scopes.Busy() }

// A ScopesPage is one page of the scopes that exist, in bytewise order.
type ScopesPage struct {
	Scopes []string `json:"scopes"`
	// Next is the page's last scope when more remain.
	Next *string `json:"next"`
}

// Scopes lists up to limit scopes whose names are greater than after, without
// the dropped and ended ones. The limit is 1 to 1,000, and 0 means 1,000. It reads
// roots only, and opens no scope.
func (e *Engine) Scopes(ctx context.Context, after string, limit int) (ScopesPage, error) {
	limit, err := pageLimit(limit)
	if err != nil {
		return ScopesPage{}, err
	}
	if after != "" && !validScopeName(after) {
		return ScopesPage{}, invalid("after", "must be a scope's name, such as the last page's next")
	}
	names, more, err := e.shared.Scopes.Live(ctx, after, limit)
	if errors.Is(err, registry.ErrClosed) && ctx.Err() == nil {
		return ScopesPage{}, (&Scope{engine: e}).failure(err)
	}
	if err != nil {
		return ScopesPage{}, storageFailure(ctx, "storage failed to list the scopes", err)
	}
	page := ScopesPage{Scopes: append([]string{}, names...)}
	if more {
		page.Next = new(names[limit-1])
	}
	return page, nil
}

// Stats describe an Engine's use of memory and disk. Counts start at Open.
type Stats struct {
	OpenScopes int
	// CacheBytes is the size of the copies of a remote store's segments.
	CacheBytes int64
	// Hydrations counts the openings of a scope that led to a download, and
	// Evictions the scopes whose copies were evicted. Rehydrations counts the
	// hydrations that followed the scope's eviction within Options.CacheIdle: above
	// zero, the cache is too small or evicts too soon.
	Hydrations, Evictions, Rehydrations uint64
	// EvictionStopped says why the last round of eviction stopped: "within_budget",
	// "none_idle", "in_use" or "failed". It is "" before the first.
	EvictionStopped string
	// ErasuresPending counts the scopes that hold removed bytes, and ErasureDue is
	// the earliest of their deadlines, or zero.
	ErasuresPending int
	ErasureDue      time.Time
	// PendingVectors counts the chunks that wait for theirs, in main of the scopes that it owns.
	PendingVectors int64
}

// Stats makes no request to storage, but looks at every file in the cache.
func (e *Engine) Stats() Stats { return Stats(e.shared.Scopes.Stats()) }

// Scope returns a handle, having checked only the name: 1 to 128 of a-z, 0-9,
// "_" and "-", starting with a letter or a digit. A scope exists from its first
// write.
func (e *Engine) Scope(name string) (*Scope, error) {
	if err := CheckScopeName(name); err != nil {
		return nil, err
	}
	return &Scope{engine: e, name: name}, nil
}

// CheckScopeName makes the check of Engine.Scope, for a caller with no Engine.
func CheckScopeName(name string) error { return checkScopeName("scope", name) }

func checkScopeName(path, name string) error {
	if !validScopeName(name) {
		return invalid(path, `must be 1 to %d of a-z, 0-9, "_" and "-", starting with a letter or a digit`, limits.ScopeName)
	}
	return nil
}
