package core

import (
	"context"
	"errors"
	"time"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/fault"
	"searchd/core/internal/keyed"
	"searchd/core/internal/redact"
	"searchd/core/internal/registry"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
	"searchd/core/storage"
)

// A read looks this often at whether its files were written to. Doing so each
// time would cost a search a system call for every segment.
const inspectEvery = 100 * time.Millisecond

// A Scope is a handle on one index. It is cheap, and holds nothing open.
type Scope struct {
	engine *Engine
	name   string
	// ref is "" for main.
	ref string
	// unmarked is set by Unmarked.
	unmarked bool
}

// Drop removes the scope's content, and reports whether it existed. The next
// write starts afresh, in any space. An ended scope stays ended.
func (s *Scope) Drop(ctx context.Context) (bool, error) { return s.clear(ctx, catalog.Dropped) }

// End is a Drop after which every upsert fails with ErrEnded, for good. It may
// be repeated, and also ends a scope that does not exist.
func (s *Scope) End(ctx context.Context) (bool, error) { return s.clear(ctx, catalog.Ended) }

func (s *Scope) clear(ctx context.Context, to catalog.State) (existed bool, err error) {
	apply := func(ctx context.Context, d *writer.Draft) (err error) {
		existed = d.Root.State == catalog.Live
		needed := existed || d.Root.State == catalog.Dropped && to == catalog.Ended
		if !needed && d.Root.State == catalog.Dropped && d.Root.Number == 0 { // A first write may have been interrupted.
			needed, err = catalog.HasObjects(ctx, s.engine.scopes.Store, s.name)
		}
		if needed {
			d.Clear(to)
		}
		return err
	}
	var buried bool
	err = s.use(func(open *registry.Scope) error {
		edit := writer.Edit{Apply: apply, RootOnly: true}
		err := open.Do(ctx, edit)
		if !errors.Is(err, catalog.ErrCorrupt) {
			return err
		}
		whole := context.WithoutCancel(ctx)
		open.Between(func(*catalog.Log) {
			buried, err = catalog.DropDamaged(whole, open.Store, s.name, to, time.Now().Add(s.settings().EraseWithin))
		})
		if err != nil {
			return err
		}
		// This hands the new root to upkeep, as the sweep would later.
		if err := open.Do(whole, edit); !buried {
			return err
		}
		return nil
	})
	return (existed || buried) && err == nil, err
}

// Compact merges the scope into as few segments as their size allows, and
// returns once all that was removed before the call has left storage. Searches
// and writes go on meanwhile.
func (s *Scope) Compact(ctx context.Context) error {
	return s.maintain(ctx, (*registry.Scope).Compact)
}

// maintain runs upkeep that a caller waits for, and that Close cuts short.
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
	return s.failure(s.engine.scopes.Use(s.name, f))
}

func (s *Scope) settings() Settings { return s.engine.options.Settings(s.name) }

// A snapshot is one committed state of a live scope, mapped until release.
type snapshot struct {
	views   []*segment.View
	version uint64
	// space is shared: clone it before handing it out.
	space *Space
	// embedder is "" for none.
	embedder string
	analyser *analysis.Analyser
	// key is set by unlock, for keyed terms.
	key *keyed.Key

	// held is the content of the scope's ref, which is a part of whole.
	held  *writer.Content
	whole *writer.Snapshot
}

// snapshot returns nil for a scope that is missing, dropped or ended. At a ref
// other than main, that is an error.
func (s *Scope) snapshot(ctx context.Context) (*snapshot, error) {
	if err := s.checkRef(); err != nil {
		return nil, err
	}
	whole, err := s.engine.scopes.SnapshotFor(ctx, s.name, s.refName())
	if err != nil {
		return nil, s.failure(err)
	}
	if s.shuns(whole.Root) {
		whole.Release()
		return nil, s.noFeed()
	}
	held := whole.At(s.ref)
	ref := held.Ref()
	if ref == nil {
		if whole.Release(); s.ref != "" {
			return nil, s.noRef("ref", s.ref)
		}
		return nil, nil
	}
	if err := segment.Inspect(held.Views, inspectEvery); err != nil {
		whole.Release()
		return nil, s.failure(err)
	}
	return &snapshot{
		views: held.Views, version: ref.Version, analyser: held.Analyser,
		space: (*Space)(ref.Pins.Space), embedder: ref.Pins.Embedder, held: held, whole: whole,
	}, nil
}

func (snap *snapshot) release() { snap.whole.Release() }

// pluginFailure turns a plugin's error into a fault.Error, with ErrPluginFailed if it has no Code.
func pluginFailure(ctx context.Context, kind, name string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &fault.Error{
			Code: fault.Code(e.Code), Message: e.Message, Revision: e.Revision, Space: (*catalog.Space)(e.Space),
			Hashes: e.Hashes, Reason: e.Reason, Scopes: e.Scopes, Cause: e.Cause,
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	code, ok := errors.AsType[Code](err)
	if !ok {
		code = ErrPluginFailed
	}
	return fault.Errorf(fault.Code(code), "%s %q failed: %v", kind, name, err)
}

// badOutput blames a plugin for what a check found in its output.
func badOutput(kind, name string, err error) error {
	return fault.Errorf(fault.ErrPluginFailed, "%s %q gave invalid output: %v", kind, name, err)
}

func spaceChanged(pins catalog.Pins, format string, args ...any) error {
	return publicError(embedding.SpaceChanged(&pins, format, args...))
}

func (s *Space) clone() *Space { return (*Space)((*catalog.Space)(s).Clone()) }

func describeSpace(s *Space) string { return (*catalog.Space)(s).String() }

// failure turns an error from below into an *Error. One of the caller's context
// stays as it is.
func (s *Scope) failure(err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*Error](publicError(err)); ok {
		return known
	}
	var e *Error
	switch {
	case err == context.Canceled, err == context.DeadlineExceeded: // Wrapped, it is a store's own deadline.
		return err
	case errors.Is(err, registry.ErrStale):
		e = errorf(ErrUnavailable, "the copy of scope %q here may be out of date, and storage did not confirm it: try again, or ask another node (%s)", s.name, redact.Error(err))
		e.Reason = ReasonStale
	case errors.Is(err, catalog.ErrAmbiguous):
		e = errorf(ErrAmbiguous, "storage did not confirm the write to scope %q, which may have been committed: send the same request again (%s)", s.name, redact.Error(err))
	case errors.Is(err, catalog.ErrFenced):
		e = errorf(ErrFenced, "another process is writing scope %q, and nothing was written: try again, and give each scope one writer", s.name)
	case writer.IsTooNew(err):
		e = errorf(ErrUnavailable, "scope %q needs a newer searchd, and was left untouched: %s", s.name, redact.Error(err))
		e.Reason = "too_new"
	case writer.IsDamage(err):
		e = errorf(ErrCorrupt, "the stored data of scope %q is damaged: restore it from a backup, or drop the scope and index again", s.name)
	case errors.Is(err, storage.ErrFull):
		e = errorf(ErrFull, "storage is full, and nothing was written: make room and try again (%s)", redact.Error(err))
	case errors.Is(err, registry.ErrClosed):
		e = errorf(ErrUnavailable, "the engine is closed")
		e.Reason = "closed"
	default:
		e = errorf(ErrStorage, "storage failed for scope %q, and nothing was written: %s", s.name, redact.Error(err))
	}
	e.Cause = err
	return e
}
