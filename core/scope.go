package core

import (
	"context"
	"errors"

	"searchd/core/internal/catalog"
	"searchd/core/internal/handle"
	"searchd/core/internal/refs"
	"searchd/core/internal/registry"
)

// A Scope is a handle on one index. It is cheap, and holds nothing open.
type Scope struct {
	engine *Engine
	name   string
	// ref is "" for main.
	ref string
	// unmarked is set by Unmarked.
	unmarked bool
}

// handle returns the scope as the internal packages take it.
func (s *Scope) handle() handle.Scope {
	return handle.Scope{Engine: &s.engine.shared, Name: s.name, Ref: s.refName(), Unmarked: s.unmarked}
}

// Drop removes the scope's content, and reports whether it existed. The next
// write starts afresh, in any space. An ended scope stays ended.
func (s *Scope) Drop(ctx context.Context) (bool, error) { return s.clear(ctx, catalog.Dropped) }

// End is a Drop after which every upsert fails with ErrEnded, for good. It may
// be repeated, and also ends a scope that does not exist.
func (s *Scope) End(ctx context.Context) (bool, error) { return s.clear(ctx, catalog.Ended) }

func (s *Scope) clear(ctx context.Context, to catalog.State) (bool, error) {
	existed, err := refs.Clear(ctx, s.handle(), to)
	return existed, s.failure(err)
}

// Compact merges the scope into as few segments as their size allows, and
// returns once all that was removed before the call has left storage. Searches
// and writes go on meanwhile.
func (s *Scope) Compact(ctx context.Context) error {
	return s.maintain(ctx, (*registry.Scope).Compact)
}

// maintain runs upkeep that a caller waits for, and that Close interrupts.
func (s *Scope) maintain(ctx context.Context, work func(*registry.Scope, context.Context) error) error {
	return s.use(func(open *registry.Scope) error {
		err := work(open, ctx)
		if errors.Is(err, context.Canceled) && ctx.Err() == nil {
			return registry.ErrClosed
		}
		return err
	})
}

func (s *Scope) use(f func(*registry.Scope) error) error {
	return s.failure(s.engine.shared.Scopes.Use(s.name, f))
}

func (s *Scope) settings() Settings { return s.engine.options.Settings(s.name) }

// snapshot returns nil for a scope that does not exist.
func (s *Scope) snapshot(ctx context.Context) (*handle.Snapshot, error) {
	if err := s.checkRef(); err != nil {
		return nil, err
	}
	snap, err := s.handle().Snapshot(ctx)
	return snap, s.failure(err)
}

// failure turns an error from below into an *Error. The error of the caller's
// context stays as it is.
func (s *Scope) failure(err error) error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return publicError(s.handle().Explain(err))
}
