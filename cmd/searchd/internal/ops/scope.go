package ops

import (
	"context"
	"errors"
	"iter"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/ingest/files"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// RefName names a ref.
type RefName struct {
	Name string `path:"name"`
}

// NewRef names a ref, and says how to make it.
type NewRef struct {
	Name string      `path:"name"`
	Ref  core.NewRef `body:"json"`
}

func known(s *core.Scope, ctx context.Context, in wire.Hashes) (wire.Known, error) {
	found, err := s.Known(ctx, in.Hashes)
	return wire.Known{Known: found}, err
}

func timeline(s *core.Scope, ctx context.Context) (wire.Timeline, error) {
	commits, err := s.Timeline(ctx)
	return wire.Timeline{Commits: commits}, err
}

func drop(s *core.Scope, ctx context.Context) (wire.Dropped, error) {
	dropped, err := s.Drop(ctx)
	return wire.Dropped{Dropped: dropped}, err
}

func end(s *core.Scope, ctx context.Context) (wire.Dropped, error) {
	dropped, err := s.End(ctx)
	return wire.Dropped{Ended: true, Dropped: dropped}, err
}

func refs(s *core.Scope, ctx context.Context) (wire.Refs, error) {
	all, err := s.Refs(ctx)
	return wire.Refs{Refs: all}, err
}

func ref(s *core.Scope, ctx context.Context, in RefName) (core.Ref, error) {
	return s.Ref(ctx, in.Name)
}

func createRef(s *core.Scope, ctx context.Context, in NewRef) (core.Ref, error) {
	return s.CreateRef(ctx, in.Name, in.Ref)
}

// deleteRef spares only the feed's own branch in a followed scope. A ref from before
// the feed must be able to go, or it would hold up erasure.
func deleteRef(ctx context.Context, t target, in RefName) (wire.RefDeleted, error) {
	t.pastFeed = in.Name != core.RebuildRef
	deleted, err := callScope(ctx, t, (*core.Scope).DeleteRef, in.Name)
	return wire.RefDeleted{Name: in.Name, Deleted: deleted}, err
}

// changeSettings refuses a followed scope, since its feed may drop it at any time.
func changeSettings(ctx context.Context, t target, in core.SettingsChange) (core.ScopeSettings, error) {
	if t.followed() {
		return core.ScopeSettings{}, wire.Errorf(core.ErrReadOnly, "scope %q follows a journal, and stores only what that has: put its settings in a [[scopes]] entry", t.scope)
	}
	return callScope(ctx, t, (*core.Scope).ChangeSettings, in)
}

func reindex(ctx context.Context, t target, in core.Reindex) (core.ReindexStatus, error) {
	if t.followed() && in.Promote != nil && !*in.Promote {
		return core.ReindexStatus{}, wire.Errorf(core.ErrReadOnly, "promote: scope %q follows a journal, and keeps no branches; leave it out", t.scope)
	}
	return callScope(ctx, t, (*core.Scope).Reindex, in)
}

func cancelReindex(s *core.Scope, ctx context.Context) (wire.Cancelled, error) {
	cancelled, err := s.CancelReindex(ctx)
	return wire.Cancelled{Cancelled: cancelled}, err
}

func compact(ctx context.Context, t target, _ None) (wire.Status, error) {
	scope, err := t.open()
	if err == nil {
		err = scope.Compact(ctx)
	}
	if err != nil {
		return wire.Status{}, err
	}
	return Status.Call(ctx, At(t.local, t.ref), t.scope, None{})
}

var scopeStatus = getter((*core.Scope).Status)

func status(ctx context.Context, t target, _ None) (wire.Status, error) {
	if t.followed() {
		return followedStatus(ctx, t.ignoringFeed())
	}
	status, err := scopeStatus(ctx, t, None{})
	if e, ok := errors.AsType[*core.Error](err); ok && e.Reason == core.ReasonNoFeed {
		return feedlessStatus(ctx, t.ignoringFeed())
	}
	return wire.Status{Status: status, RepairedAt: t.local.losses.last(t.scope)}, err
}

// followedStatus adds the scope's coverage, which gives the reason if the scope is damaged.
func followedStatus(ctx context.Context, t target) (wire.Status, error) {
	coverage, err := t.local.Feeds.Coverage(ctx, t.scope)
	if err != nil {
		return wire.Status{}, err
	}
	status, err := scopeStatus(ctx, t, None{})
	if errors.Is(err, core.ErrCorrupt) && coverage.Reason != nil {
		status, err = core.Status{Exists: true, Semantic: "off", Erasure: core.Erasure{HeldBy: []string{}}}, nil
	}
	return wire.Status{Status: status, Coverage: &coverage}, err
}

// feedlessStatus describes a scope that a feed wrote which is no longer in the configuration.
func feedlessStatus(ctx context.Context, t target) (wire.Status, error) {
	status, err := scopeStatus(ctx, t, None{})
	if err != nil {
		return wire.Status{}, err
	}
	marks, err := getter((*core.Scope).Marks)(ctx, t, None{})
	coverage := wire.Coverage{State: "unavailable", IndexedThrough: marks.Main.Position, Reason: new(core.ReasonNoFeed)}
	return wire.Status{Status: status, Coverage: &coverage}, err
}

func putFile(ctx context.Context, t target, f wire.File) (wire.FileResult, error) {
	scope, err := t.open()
	if err != nil {
		return wire.FileResult{}, err
	}
	return t.local.uploads.Put(ctx, scope, format.Plugins{Host: t.local.Plugins, Scope: t.scope}, t.ref, f)
}

// SourceLister lists a scope's sources through a service.
func SourceLister(svc Service, scope string) files.Lister {
	return func(ctx context.Context, q core.SourcesQuery) (core.SourcesPage, error) {
		return Sources.Call(ctx, svc, scope, q)
	}
}

// A Sink is the request of an operation that streams. It is given each source in
// turn, and returns false to end the stream early.
type Sink func(core.Upsert) bool

// Exported yields every source of a scope, from one snapshot. An error is the last item.
func Exported(ctx context.Context, svc Service, scope string) iter.Seq2[core.Upsert, error] {
	return Stream(ctx, svc, Call{Op: Export.Operation, Scope: scope})
}

// Stream makes a call of an operation that streams, in place of its In and Out, when
// the sequence is ranged over.
func Stream(ctx context.Context, svc Service, c Call) iter.Seq2[core.Upsert, error] {
	return func(yield func(core.Upsert, error) bool) {
		wanted := true
		sink := Sink(func(source core.Upsert) bool {
			wanted = yield(source, nil)
			return wanted
		})
		c.In, c.Out = &sink, new(None)
		if err := svc.Do(ctx, c); err != nil && wanted {
			yield(core.Upsert{}, err)
		}
	}
}

// export has the feed confirm once the export has its snapshot, before anything is shown.
func export(ctx context.Context, t target, sink Sink) (None, error) {
	t, confirm, err := t.cover(ctx)
	if err != nil {
		return None{}, err
	}
	scope, err := t.open()
	if err != nil {
		return None{}, err
	}
	begun := false
	for source, err := range scope.Export(ctx) {
		if !begun || err != nil {
			if err := confirm(err); err != nil {
				return None{}, err
			}
		}
		begun = true
		if !sink(source) {
			break
		}
	}
	if begun {
		return None{}, nil
	}
	return None{}, confirm(nil)
}
