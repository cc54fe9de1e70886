// Package handle owns the form that a core.Scope has below core: a scope's name and
// ref, with the engine that serves it. It also owns snapshots, and the refusals that reads,
// writes and changes of refs have in common, so that each is worded once.
package handle

import (
	"context"
	"errors"
	"time"

	"searchd/core/internal/cache"
	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/fault"
	"searchd/core/internal/keyed"
	"searchd/core/internal/redact"
	"searchd/core/internal/registry"
	"searchd/core/internal/segment"
	"searchd/core/internal/upkeep"
	"searchd/core/internal/writer"
	"searchd/core/storage"
	"searchd/internal/budget"
	"searchd/internal/damage"
	"searchd/internal/fair"
)

// An Engine is what the requests to one core.Engine share.
type Engine struct {
	Scopes    *registry.Registry
	Embedders *embedding.Embedders
	// Memory is shared by all writes and reindexes.
	Memory *budget.Pool
	// Processor is what searches take turns on.
	Processor *fair.Scheduler
	// Settings returns a scope's present settings.
	Settings func(scope string) Settings
}

// Settings are those of core.Settings that the internal packages need.
type Settings struct {
	Language, Embedder   string
	Key                  *keyed.Master
	MaxSources, MaxBytes int64
	Effort               float64
	HalfVectors          bool
	// Searchable is nil unless the settings name the fields.
	Searchable map[string]float64
}

// A Scope names one ref of one scope, and holds nothing open.
type Scope struct {
	*Engine
	Name string
	// Ref is catalog.Main for main, and never "".
	Ref string
	// Unmarked says that the caller follows no log.
	Unmarked bool
}

// Edit runs an edit on the scope's writer, and returns once it is committed.
func (s Scope) Edit(ctx context.Context, edit writer.Edit) error {
	return s.Scopes.Use(s.Name, func(open *registry.Scope) error { return open.Do(ctx, edit) })
}

// Key returns the key of the scope's present settings, or nil.
func (s Scope) Key() *keyed.Key { return s.Settings(s.Name).Key.For(s.Name) }

// MarkOf returns a ref's mark as it was given, or the zero Mark if ref is nil.
func MarkOf(ref *catalog.Ref, key *keyed.Key) catalog.Mark {
	if ref == nil {
		return catalog.Mark{}
	}
	return catalog.Mark{Position: ref.Mark.Position, State: key.OpenState(ref.Mark.State)}
}

// The reasons of ErrUnavailable that core exports.
const (
	ReasonOtherKey = "other_key"
	ReasonNoFeed   = "no_feed"
	ReasonStale    = "stale"
)

// CheckKey refuses a key, which may be nil, unless it is the pinned one.
func (s Scope) CheckKey(pins *catalog.Pins, key *keyed.Key) error {
	switch {
	case pins.Key == key.ID():
		return nil
	case pins.Key == "":
		return fault.Unavailable(ReasonOtherKey, `scope %q stores its text, but its settings have terms = "keyed": take that back, or drop the scope and index it again`, s.Name)
	case key == nil:
		return fault.Unavailable(ReasonOtherKey, `scope %q has keyed terms, under the key with id %s, and its settings have no key: set terms = "keyed" and key_file, or drop the scope and index it again`, s.Name, pins.Key)
	}
	return fault.Unavailable(ReasonOtherKey, "scope %q has keyed terms, under the key with id %s, and its key_file has the one with id %s: restore its key, or drop the scope and index it again", s.Name, pins.Key, key.ID())
}

// CheckHasText refuses work that needs the stored text, which keyed terms leave out.
func (s Scope) CheckHasText(pins *catalog.Pins, work string) error {
	if pins.Key == "" {
		return nil
	}
	return fault.Errorf(fault.ErrInvalid, "scope %q has keyed terms, and so no text to %s: start from the originals, or copy the scope with a backup", s.Name, work)
}

// CheckMark refuses a ref, which may be nil, unless it has the mark that the caller expects.
func (s Scope) CheckMark(ref *catalog.Ref, want catalog.Mark) error {
	if has := MarkOf(ref, s.Key()); has != want {
		return fault.Errorf(fault.ErrConflict, "mark: that of scope %q has changed, and is at position %d: read it again", s.Name, has.Position)
	}
	return nil
}

// lacksFeed reports whether the scope follows a log and the caller does not.
func (s Scope) lacksFeed(root *catalog.Root) bool {
	return s.Unmarked && MarkOf(root.Ref(catalog.Main), nil) != catalog.Mark{}
}

// CheckReadable refuses to read a scope that follows a log for a caller that follows none.
func (s Scope) CheckReadable(root *catalog.Root) error {
	if !s.lacksFeed(root) {
		return nil
	}
	return fault.Unavailable(ReasonNoFeed, "scope %q follows a journal that this configuration does not name, so it may be out of date: add its [[feeds]] entry, or drop the scope", s.Name)
}

// CheckWritable is CheckReadable for a write.
func (s Scope) CheckWritable(root *catalog.Root) error {
	if !s.lacksFeed(root) {
		return nil
	}
	return fault.Errorf(fault.ErrReadOnly, "scope %q follows a journal, and only its feed writes it: use another scope, or drop this one", s.Name)
}

// NoRef is the error for a ref that does not exist. The path is where the request names it.
func (s Scope) NoRef(path, name string) error {
	return fault.Errorf(fault.ErrNotFound, "%s: scope %q has no ref %q: list its refs to see their names", path, s.Name, name)
}

// Ended is the error for a write to a scope that was ended.
func (s Scope) Ended() error {
	return fault.Errorf(fault.ErrEnded, "scope %q was ended, and takes no more writes: use another scope", s.Name)
}

// Explain gives a code and a message to an error of the registry, the writer or the
// store. It leaves alone nil, a fault.Error, and the error of the caller's context.
func (s Scope) Explain(err error) error {
	// A context's error that is wrapped comes from a deadline of the store's own.
	if _, explained := errors.AsType[*fault.Error](err); explained || err == nil || err == context.Canceled || err == context.DeadlineExceeded {
		return err
	}
	if errors.Is(err, budget.ErrBusy) || errors.Is(err, budget.ErrTooLarge) {
		return err // Whoever put the meter into the context knows its setting.
	}
	var e *fault.Error
	switch {
	case errors.Is(err, registry.ErrStale):
		e = fault.Errorf(fault.ErrUnavailable, "the copy of scope %q here may be out of date, and storage did not confirm it: try again, or ask another node (%s)", s.Name, redact.Error(err))
		e.Reason = ReasonStale
	case errors.Is(err, catalog.ErrAmbiguous):
		e = fault.Errorf(fault.ErrAmbiguous, "storage did not confirm the write to scope %q, which may have been committed: send the same request again (%s)", s.Name, redact.Error(err))
	case errors.Is(err, catalog.ErrFenced):
		e = fault.Errorf(fault.ErrFenced, "another process is writing scope %q, and nothing was written: try again, and give each scope one writer", s.Name)
	case writer.IsTooNew(err):
		e = fault.Errorf(fault.ErrUnavailable, "scope %q needs a newer searchd, and was left untouched: %s", s.Name, redact.Error(err))
		e.Reason = "too_new"
	case writer.IsDamage(err):
		e = fault.Errorf(fault.ErrCorrupt, "the stored data of scope %q is damaged: run searchd repair to see what can be saved, restore it from a backup, or drop the scope and index again", s.Name)
		err = damage.In(s.Name, err)
	case errors.Is(err, upkeep.ErrNoRoom):
		e = fault.Errorf(fault.ErrFull, "scope %q has %s; make room and try again", s.Name, redact.Error(err))
	case errors.Is(err, storage.ErrFull):
		e = fault.Errorf(fault.ErrFull, "storage is full, and nothing was written: make room and try again (%s)", redact.Error(err))
	case errors.Is(err, registry.ErrClosed):
		e = fault.Errorf(fault.ErrUnavailable, "the engine is closed")
		e.Reason = "closed"
	default:
		e = fault.Errorf(fault.ErrStorage, "storage failed for scope %q, and nothing was written: %s", s.Name, redact.Error(err))
	}
	e.Cause = err
	return e
}

// InspectEvery is how often a read checks whether its mapped files were modified. Doing so each
// time would cost a search a system call for every segment.
const InspectEvery = 100 * time.Millisecond

// A Snapshot is one committed state of a live scope at one ref, mapped until Release.
type Snapshot struct {
	*writer.Content
	Pins *catalog.Pins
	// Key is set by Unlock, for keyed terms.
	Key *keyed.Key
	// Whole has the content of all refs.
	Whole *writer.Snapshot
}

// Snapshot takes no lock that a write holds. It returns nil for a scope that is missing,
// dropped or ended, which at a ref other than main is an error.
func (s Scope) Snapshot(ctx context.Context) (*Snapshot, error) {
	whole, err := s.Scopes.SnapshotFor(ctx, s.Name, s.Ref)
	if err != nil {
		return nil, err
	}
	content := whole.At(s.Ref)
	ref := content.Ref()
	err = s.CheckReadable(whole.Root)
	if err == nil && ref == nil && s.Ref != catalog.Main {
		err = s.NoRef("ref", s.Ref)
	}
	if err == nil {
		err = segment.Inspect(content.Views, InspectEvery)
	}
	if err != nil || ref == nil {
		whole.Release()
		return nil, err
	}
	return &Snapshot{Content: content.Until(ctx), Pins: &ref.Pins, Whole: whole}, nil
}

// Release lets the snapshot's segments be unmapped.
func (snap *Snapshot) Release() { snap.Whole.Release() }

// Unlock gives a snapshot its key, without which its terms and revisions say nothing.
func (s Scope) Unlock(snap *Snapshot) error {
	snap.Key = s.Key()
	return s.CheckKey(snap.Pins, snap.Key)
}

// WithRefetch is Writer.WithRefetch for a read of so many scopes, and takes no lock while
// all is well. The read's errors must come from Explain, which notes the damaged scope.
func (e *Engine) WithRefetch(ctx context.Context, scopes int, read func() error) error {
	damaged := Scope{Engine: e}
	err := e.Scopes.WithRefetch(scopes, read, func(found error) error {
		damaged.Name = damage.Scope(found)
		return damaged.Explain(e.Scopes.Use(damaged.Name, func(open *registry.Scope) error { return open.Refetch(ctx, found) }))
	})
	if errors.Is(err, cache.ErrUnreliable) {
		return damaged.Explain(err)
	}
	return err
}
