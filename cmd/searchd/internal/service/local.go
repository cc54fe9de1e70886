package service

import (
	"context"
	"iter"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// Local returns the Service of an engine that has no configuration file and no
// feeds. The caller closes the engine.
func Local(engine *core.Engine) Service { return Following(engine, noLoader{}, nil) }

type local struct {
	Loader
	engine *core.Engine
	// ref is "" for main.
	ref string
	// feeds may be nil, and trusted lets a call past their guard.
	feeds   Feeds
	trusted bool
}

func (l local) Scopes(ctx context.Context, after string, limit int) (core.ScopesPage, error) {
	return l.engine.Scopes(ctx, after, limit)
}

func (l local) Upsert(ctx context.Context, scope string, u core.Upsert) (core.UpsertResult, error) {
	return with(ctx, l, scope, (*core.Scope).Upsert, u)
}

func (l local) Delete(ctx context.Context, scope string, d core.Delete) (core.DeleteResult, error) {
	return with(ctx, l, scope, (*core.Scope).Delete, d)
}

func (l local) Batch(ctx context.Context, scope string, b core.Batch) (core.BatchResult, error) {
	return with(ctx, l, scope, (*core.Scope).Batch, b)
}

func (l local) Known(ctx context.Context, scope string, hashes []string) ([]string, error) {
	return covered(ctx, l, scope, (*core.Scope).Known, hashes)
}

func (l local) Sources(ctx context.Context, scope string, q core.SourcesQuery) (core.SourcesPage, error) {
	return covered(ctx, l, scope, (*core.Scope).Sources, q)
}

func (l local) Source(ctx context.Context, scope, id string) (core.Upsert, error) {
	return covered(ctx, l, scope, (*core.Scope).Source, id)
}

func (l local) Export(ctx context.Context, name string) iter.Seq2[core.Upsert, error] {
	return func(yield func(core.Upsert, error) bool) {
		if err := l.coveredExport(ctx, name, yield); err != nil {
			yield(core.Upsert{}, err)
		}
	}
}

func (l local) Changes(ctx context.Context, scope string, q core.ChangesQuery) (core.ChangesPage, error) {
	return covered(ctx, l, scope, (*core.Scope).Changes, q)
}

func (l local) Timeline(ctx context.Context, scope string) ([]core.Commit, error) {
	return on(ctx, l.unguarded(), scope, (*core.Scope).Timeline)
}

func (l local) Compact(ctx context.Context, name string) (Status, error) {
	scope, err := l.unguarded().scope(name)
	if err == nil {
		err = scope.Compact(ctx)
	}
	if err != nil {
		return Status{}, err
	}
	return l.Status(ctx, name)
}

func (l local) Search(ctx context.Context, scope string, q core.Query) (core.Answer, error) {
	if l.follows(scope) {
		return l.coveredSearch(ctx, scope, q)
	}
	if q.MinPosition > 0 {
		return core.Answer{}, wire.Errorf(core.ErrInvalid, "min_position: no feed follows scope %s; leave it out", wire.Quote(scope))
	}
	return with(ctx, l, scope, (*core.Scope).Search, q)
}

func (l local) Check(ctx context.Context, scope string, c core.Check) (core.CheckReport, error) {
	return with(ctx, l.unguarded(), scope, (*core.Scope).Check, c)
}

func (l local) Status(ctx context.Context, scope string) (Status, error) {
	if l.follows(scope) {
		return l.coveredStatus(ctx, scope)
	}
	status, err := on(ctx, l, scope, (*core.Scope).Status)
	if lacksFeed(err) {
		return l.feedlessStatus(ctx, scope)
	}
	return Status{Status: status}, err
}

func (l local) Drop(ctx context.Context, scope string) (bool, error) {
	if err := l.onlyAtMain("a drop takes every ref of the scope, and one ref is deleted at refs/{name}"); err != nil {
		return false, err
	}
	return on(ctx, l, scope, (*core.Scope).Drop)
}

func (l local) End(ctx context.Context, scope string) (bool, error) {
	if err := l.onlyAtMain("an end takes every ref of the scope, and one ref is deleted at refs/{name}"); err != nil {
		return false, err
	}
	return on(ctx, l, scope, (*core.Scope).End)
}

// on calls a method of the named scope.
func on[Out any](ctx context.Context, l local, name string, method func(*core.Scope, context.Context) (Out, error)) (out Out, err error) {
	scope, err := l.scope(name)
	if err != nil {
		return out, err
	}
	return method(scope, ctx)
}

// with is on, for a method that takes a request.
func with[In, Out any](ctx context.Context, l local, name string, method func(*core.Scope, context.Context, In) (Out, error), in In) (Out, error) {
	return on(ctx, l, name, func(s *core.Scope, ctx context.Context) (Out, error) { return method(s, ctx, in) })
}
