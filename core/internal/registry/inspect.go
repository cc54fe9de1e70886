package registry

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"searchd/core/internal/audit"
	"searchd/core/internal/catalog"
	"searchd/core/internal/keyed"
)

// Live returns the first limit live scopes whose names are greater than after,
// and reports whether there are more. It reads roots only, and opens nothing. A
// scope whose root cannot be understood is listed, so that it can be found.
func (r *Registry) Live(ctx context.Context, after string, limit int) (names []string, more bool, err error) {
	if r.isClosed() {
		return nil, false, ErrClosed
	}
	var batch []string
	for name, err := range catalog.Scopes(ctx, r.Store, after) {
		if err != nil {
			return nil, false, err
		}
		batch = append(batch, name)
		if len(batch) < max(limit+1-len(names), parallelVisits) {
			continue
		}
		if names, err = r.appendLive(ctx, names, batch); err != nil {
			return nil, false, err
		}
		batch = nil
		if len(names) > limit {
			break
		}
	}
	names, err = r.appendLive(ctx, names, batch)
	return names[:min(len(names), limit)], len(names) > limit, err
}

// appendLive reads the roots of a batch of scopes side by side, and appends the live ones.
func (r *Registry) appendLive(ctx context.Context, names, batch []string) ([]string, error) {
	live := make([]bool, len(batch))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelVisits)
	for i, name := range batch {
		group.Go(func() error {
			root, err := catalog.Load(ctx, r.Store, name)
			if unreadable(err) {
				live[i] = true
				return nil
			}
			live[i] = err == nil && root.State == catalog.Live
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, name := range batch {
		if live[i] {
			names = append(names, name)
		}
	}
	return names, nil
}

// unreadable reports whether a root is damaged or too new, which no retry will change.
func unreadable(err error) bool {
	return errors.Is(err, catalog.ErrCorrupt) || errors.Is(err, catalog.ErrTooNew)
}

func (r *Registry) isClosed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.closed
}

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
