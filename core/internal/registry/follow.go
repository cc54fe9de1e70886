package registry

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"searchd/core/internal/catalog"
	"searchd/core/internal/upkeep"
	"searchd/core/internal/writer"
)

// The number of open scopes that are brought up to date at once.
const parallelRefreshes = 32

// A follower brings in what other processes commit to a remote store: to the
// scopes that are open, and to the copies of those that are not. That is no use of
// a scope, so it neither opens one nor keeps it open.
type follower struct {
	// pruning is set while the copies of closed scopes are being pruned.
	pruning atomic.Bool

	mu sync.Mutex
	// behind holds the open scopes that are being brought up to date.
	behind map[*Scope]bool
	// pruned has, for a scope with copies, the root that they were last held to.
	pruned map[string]uint64
}

// follow runs until ctx ends. A failure changes nothing, and the next turn
// makes up for it.
func (r *Registry) follow(ctx context.Context) {
	slots := make(chan struct{}, parallelRefreshes)
	for failing := false; upkeep.Sleep(ctx, writer.RefreshEvery) == nil; {
		err := r.turn(ctx, slots)
		if err != nil && !failing && ctx.Err() == nil {
			r.Logger.Warn("storage cannot be listed, so commits of other processes are not seen until it can", "error", err)
		}
		failing = err != nil
	}
}

// turn lists the roots, and starts the work that they call for. It waits for none
// of that, so that one scope's long download holds up no other.
func (r *Registry) turn(ctx context.Context, slots chan struct{}) error {
	names, err := r.cache.Scopes()
	r.warnBehind(ctx, "", err) // The open scopes are followed all the same.
	r.each(func(s *Scope) { names = append(names, s.Scope) })
	slices.Sort(names)
	names = slices.Compact(names)
	numbers, err := catalog.Survey(ctx, r.Store, names)
	if err != nil {
		return err
	}

	f := &r.follower
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.pruned, func(name string, _ uint64) bool {
		_, found := slices.BinarySearch(names, name)
		return !found
	})
	var closed []string
	for i, name := range names {
		switch s := r.find(name); {
		case s == nil:
			if number, ok := f.pruned[name]; !ok || number != numbers[i] {
				closed = append(closed, name)
			}
		case s.Reached(numbers[i]):
			f.pruned[name] = numbers[i]
		case !f.behind[s]:
			f.behind[s] = r.crew.Go(func(ctx context.Context) {
				slots <- struct{}{}
				r.warnBehind(ctx, name, r.refresh(ctx, s))
				<-slots
				f.mu.Lock()
				defer f.mu.Unlock()
				delete(f.behind, s)
			})
		}
	}
	select {
	case <-r.visited: // Until then, the start-up sweep is doing the same.
		if len(closed) > 0 && !f.pruning.Swap(true) {
			r.crew.Go(func(ctx context.Context) { r.pruneAll(ctx, closed) })
		}
	default:
	}
	return nil
}

func (r *Registry) warnBehind(ctx context.Context, scope string, err error) {
	if err != nil && ctx.Err() == nil {
		r.Logger.Warn("a scope could not be brought up to date, and will be tried again", "scope", scope, "error", err)
	}
}

// refresh brings a scope up to date, unless it has been closed.
func (r *Registry) refresh(ctx context.Context, s *Scope) error {
	r.mu.Lock()
	if r.find(s.Scope) != s {
		r.mu.Unlock()
		return nil
	}
	s.users++
	r.mu.Unlock()
	defer r.release(s)
	return s.Refresh(ctx)
}

func (r *Registry) pruneAll(ctx context.Context, names []string) {
	defer r.follower.pruning.Store(false)
	var group errgroup.Group
	group.SetLimit(parallelVisits)
	for _, name := range names {
		group.Go(func() error {
			_, err := r.pruneClosed(ctx, name)
			r.warnBehind(ctx, name, err)
			return nil
		})
	}
	_ = group.Wait()
}

// pruneClosed returns a scope's newest root, having removed the copies that it
// does not reach. An open scope prunes its own, and may have newer ones.
func (r *Registry) pruneClosed(ctx context.Context, name string) (*catalog.Root, error) {
	root, err := catalog.Load(ctx, r.Store, name)
	if err != nil || r.local || r.find(name) != nil {
		return root, err
	}
	if err := r.cache.Prune(name, func(id catalog.ID) bool { return root.Segment(id) != nil }); err != nil {
		return nil, err
	}
	r.follower.mu.Lock()
	defer r.follower.mu.Unlock()
	r.follower.pruned[name] = root.Number
	return root, nil
}

// Spoilt reports whether an error comes from a damaged copy, which Mend cures.
func (r *Registry) Spoilt(err error) bool { return r.cache.Spoilt(err) }
