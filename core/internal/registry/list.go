package registry

import (
	"context"
	"errors"
	"iter"

	"golang.org/x/sync/errgroup"

	"searchd/core/internal/catalog"
)

// Live returns the first limit live scopes whose names are greater than after,
// and reports whether there are more. It reads roots only, and opens nothing. A
// scope whose root cannot be understood is listed, so that it can be found.
func (r *Registry) Live(ctx context.Context, after string, limit int) (names []string, more bool, err error) {
	if r.isClosed() {
		return nil, false, ErrClosed
	}
	next, stop := iter.Pull2(catalog.Scopes(ctx, r.Store, after))
	defer stop()
	for len(names) <= limit {
		var batch []string
		for len(batch) < max(limit+1-len(names), parallelVisits) {
			name, err, ok := next()
			if err != nil {
				return nil, false, err
			}
			if !ok {
				break
			}
			batch = append(batch, name)
		}
		if len(batch) == 0 {
			return names, false, nil
		}
		live, err := r.amongLive(ctx, batch)
		if err != nil {
			return nil, false, err
		}
		names = append(names, live...)
	}
	return names[:limit], true, nil
}

func (r *Registry) amongLive(ctx context.Context, batch []string) (names []string, err error) {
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

// unreadable reports whether an error is one of a root that no retry will mend.
func unreadable(err error) bool {
	return errors.Is(err, catalog.ErrCorrupt) || errors.Is(err, catalog.ErrTooNew)
}

func (r *Registry) isClosed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.closed != nil
}
