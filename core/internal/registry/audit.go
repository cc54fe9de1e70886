package registry

import (
	"context"

	"searchd/core/internal/audit"
	"searchd/core/internal/keyed"
)

// Audit inspects a scope's files without opening the scope. Close cuts it short.
func (r *Registry) Audit(ctx context.Context, name, find string, key *keyed.Key) ([]audit.Object, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var objects []audit.Object
	var err error
	done := make(chan struct{})
	started := r.pool.Go(func(running context.Context) {
		defer close(done)
		defer context.AfterFunc(running, func() { cancel(ErrClosed) })()
		objects, err = audit.Run(ctx, audit.Request{Store: r.Store, Cache: r.cache, Scope: name, Find: find, Key: key})
	})
	if started {
		<-done
	}
	if !started || err != nil && context.Cause(ctx) == ErrClosed {
		return nil, ErrClosed
	}
	return objects, err
}
