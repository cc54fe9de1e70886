package service

import (
	"context"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A Reindexer starts, follows and cancels the reindex of a scope.
type Reindexer interface {
	Reindex(ctx context.Context, scope string, r core.Reindex) (core.ReindexStatus, error)
	ReindexStatus(ctx context.Context, scope string) (core.ReindexStatus, error)
	CancelReindex(ctx context.Context, scope string) (cancelled bool, err error)
}

func (l local) Reindex(ctx context.Context, scope string, r core.Reindex) (core.ReindexStatus, error) {
	if l.follows(scope) && r.Promote != nil && !*r.Promote {
		return core.ReindexStatus{}, wire.Errorf(core.ErrReadOnly, "promote: scope %q follows a journal, and keeps no branches; leave it out", scope)
	}
	return with(ctx, l.unguarded(), scope, (*core.Scope).Reindex, r)
}

func (l local) ReindexStatus(ctx context.Context, scope string) (core.ReindexStatus, error) {
	return on(ctx, l.unguarded(), scope, (*core.Scope).ReindexStatus)
}

func (l local) CancelReindex(ctx context.Context, scope string) (bool, error) {
	return on(ctx, l.unguarded(), scope, (*core.Scope).CancelReindex)
}

func (r *remote) Reindex(ctx context.Context, scope string, x core.Reindex) (core.ReindexStatus, error) {
	return ask[core.ReindexStatus](ctx, r, call{"POST", scope, "/reindex", x, true})
}

func (r *remote) ReindexStatus(ctx context.Context, scope string) (core.ReindexStatus, error) {
	return ask[core.ReindexStatus](ctx, r, call{"GET", scope, "/reindex", nil, false})
}

func (r *remote) CancelReindex(ctx context.Context, scope string) (bool, error) {
	answer, err := ask[wire.Cancelled](ctx, r, call{"DELETE", scope, "/reindex", nil, true})
	return answer.Cancelled, err
}
