package access

import (
	"context"
	"iter"

	"searchd/cmd/searchd/internal/service"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// Limit returns svc, which must be at main, as far as a grant may use it.
func Limit(svc service.Service, g *Grant) service.Service {
	if g.Right == Admin && g.everywhere() {
		return svc
	}
	return limited{inner: svc, grant: g}
}

// limited does not embed its service, so that a new method cannot go unguarded.
type limited struct {
	inner service.Service
	grant *Grant
	ref   string
}

func (l limited) At(ref string) service.Service { return limited{l.inner.At(ref), l.grant, ref} }

// allow is Grant.Allow for a call that must name a scope.
func (l limited) allow(need Need, scope string) error {
	if err := core.CheckScopeName(scope); err != nil {
		return err
	}
	return l.grant.Allow(need, scope)
}

// on makes a call to a scope if the grant meets its need.
func on[Out any](ctx context.Context, l limited, need Need, scope string, call func(context.Context, string) (Out, error)) (out Out, err error) {
	if err := l.allow(need, scope); err != nil {
		return out, err
	}
	return call(ctx, scope)
}

// with is on, for a call that takes a request.
func with[In, Out any](ctx context.Context, l limited, need Need, scope string, call func(context.Context, string, In) (Out, error), in In) (out Out, err error) {
	if err := l.allow(need, scope); err != nil {
		return out, err
	}
	return call(ctx, scope, in)
}

func (l limited) Upsert(ctx context.Context, scope string, u core.Upsert) (core.UpsertResult, error) {
	return with(ctx, l, ToWrite, scope, l.inner.Upsert, u)
}

func (l limited) Delete(ctx context.Context, scope string, d core.Delete) (core.DeleteResult, error) {
	return with(ctx, l, ToWrite, scope, l.inner.Delete, d)
}

func (l limited) Batch(ctx context.Context, scope string, b core.Batch) (core.BatchResult, error) {
	return with(ctx, l, ToWrite, scope, l.inner.Batch, b)
}

func (l limited) PutFile(ctx context.Context, scope string, f wire.File) (wire.FileResult, error) {
	return with(ctx, l, ToWrite, scope, l.inner.PutFile, f)
}

func (l limited) Known(ctx context.Context, scope string, hashes []string) ([]string, error) {
	return with(ctx, l, ToRead, scope, l.inner.Known, hashes)
}

func (l limited) Sources(ctx context.Context, scope string, q core.SourcesQuery) (core.SourcesPage, error) {
	return with(ctx, l, ToRead, scope, l.inner.Sources, q)
}

func (l limited) Source(ctx context.Context, scope, id string) (core.Upsert, error) {
	return with(ctx, l, ToRead, scope, l.inner.Source, id)
}

func (l limited) Changes(ctx context.Context, scope string, q core.ChangesQuery) (core.ChangesPage, error) {
	return with(ctx, l, ToRead, scope, l.inner.Changes, q)
}

func (l limited) Timeline(ctx context.Context, scope string) ([]core.Commit, error) {
	return on(ctx, l, ToRead, scope, l.inner.Timeline)
}

func (l limited) Status(ctx context.Context, scope string) (service.Status, error) {
	return on(ctx, l, ToRead, scope, l.inner.Status)
}

func (l limited) Refs(ctx context.Context, scope string) ([]core.Ref, error) {
	return on(ctx, l, ToRead, scope, l.inner.Refs)
}

func (l limited) Ref(ctx context.Context, scope, name string) (core.Ref, error) {
	return with(ctx, l, ToRead, scope, l.inner.Ref, name)
}

func (l limited) DeleteRef(ctx context.Context, scope, name string) (bool, error) {
	return with(ctx, l, ToWrite, scope, l.inner.DeleteRef, name)
}

func (l limited) Promote(ctx context.Context, scope string, p core.Promote) (core.PromoteResult, error) {
	return with(ctx, l, ToWrite, scope, l.inner.Promote, p)
}

func (l limited) ReindexStatus(ctx context.Context, scope string) (core.ReindexStatus, error) {
	return on(ctx, l, ToRead, scope, l.inner.ReindexStatus)
}

func (l limited) Reindex(ctx context.Context, scope string, r core.Reindex) (core.ReindexStatus, error) {
	return with(ctx, l, ToManage, scope, l.inner.Reindex, r)
}

func (l limited) CancelReindex(ctx context.Context, scope string) (bool, error) {
	return on(ctx, l, ToManage, scope, l.inner.CancelReindex)
}

func (l limited) Compact(ctx context.Context, scope string) (service.Status, error) {
	return on(ctx, l, ToManage, scope, l.inner.Compact)
}

func (l limited) Check(ctx context.Context, scope string, c core.Check) (core.CheckReport, error) {
	return with(ctx, l, ToManage, scope, l.inner.Check, c)
}

func (l limited) Drop(ctx context.Context, scope string) (bool, error) {
	return on(ctx, l, ToManage, scope, l.inner.Drop)
}

func (l limited) End(ctx context.Context, scope string) (bool, error) {
	return on(ctx, l, ToManage, scope, l.inner.End)
}

func (l limited) CreateRef(ctx context.Context, scope, name string, r core.NewRef) (core.Ref, error) {
	if err := l.allow(ToWrite, scope); err != nil {
		return core.Ref{}, err
	}
	return l.inner.CreateRef(ctx, scope, name, r)
}

func (l limited) Export(ctx context.Context, scope string) iter.Seq2[core.Upsert, error] {
	if err := l.allow(ToRead, scope); err != nil {
		return func(yield func(core.Upsert, error) bool) { yield(core.Upsert{}, err) }
	}
	return l.inner.Export(ctx, scope)
}

func (l limited) Backup(ctx context.Context, b wire.Backup) (core.BackupReport, error) {
	if err := l.grant.Allow(ToOperate, ""); err != nil {
		return core.BackupReport{}, err
	}
	return l.inner.Backup(ctx, b)
}

// Plugins shows a writer the names that it may use, and nothing of the machine.
func (l limited) Plugins(ctx context.Context) (wire.Plugins, error) {
	if err := l.grant.Allow(ToWrite, ""); err != nil {
		return wire.Plugins{}, err
	}
	all, err := l.inner.Plugins(ctx)
	shown := wire.Plugins{LoadedAt: all.LoadedAt}
	for _, p := range all.Plugins {
		shown.Plugins = append(shown.Plugins, wire.Plugin{Name: p.Name, Kind: p.Kind, ABI: p.ABI, SHA256: p.SHA256})
	}
	return shown, err
}

func (l limited) Reload(ctx context.Context) (wire.Reloaded, error) {
	if err := l.grant.Allow(ToOperate, ""); err != nil {
		return wire.Reloaded{}, err
	}
	return l.inner.Reload(ctx)
}

func (l limited) Cut(ctx context.Context, c wire.Cut) (wire.CutResult, error) {
	if err := l.grant.Allow(ToOperate, ""); err != nil {
		return wire.CutResult{}, err
	}
	return l.inner.Cut(ctx, c)
}
