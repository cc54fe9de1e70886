package service

import (
	"context"

	"searchd/core"
)

// Local returns the Service of an engine in this process. The caller closes
// the engine.
func Local(engine *core.Engine) Service { return local{engine} }

type local struct{ engine *core.Engine }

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
	return with(ctx, l, scope, (*core.Scope).Known, hashes)
}

func (l local) Sources(ctx context.Context, scope string, q core.SourcesQuery) (core.SourcesPage, error) {
	return with(ctx, l, scope, (*core.Scope).Sources, q)
}

func (l local) Search(ctx context.Context, scope string, q core.Query) (core.Answer, error) {
	return with(ctx, l, scope, (*core.Scope).Search, q)
}

func (l local) Status(ctx context.Context, scope string) (Status, error) {
	status, err := on(ctx, l, scope, (*core.Scope).Status)
	return Status{Status: status}, err
}

func (l local) Drop(ctx context.Context, scope string) (bool, error) {
	return on(ctx, l, scope, (*core.Scope).Drop)
}

func (l local) End(ctx context.Context, scope string) (bool, error) {
	return on(ctx, l, scope, (*core.Scope).End)
}

// on calls a method of the named scope.
func on[Out any](ctx context.Context, l local, name string, method func(*core.Scope, context.Context) (Out, error)) (out Out, err error) {
	scope, err := l.engine.Scope(name)
	if err != nil {
		return out, err
	}
	return method(scope, ctx)
}

// with is on, for a method that takes a request.
func with[In, Out any](ctx context.Context, l local, name string, method func(*core.Scope, context.Context, In) (Out, error), in In) (Out, error) {
	return on(ctx, l, name, func(s *core.Scope, ctx context.Context) (Out, error) { return method(s, ctx, in) })
}
