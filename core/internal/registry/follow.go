package registry

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"searchd/core/internal/catalog"
	"searchd/internal/retry"
)

// The number of open scopes that are brought up to date at once.
const parallelRefreshes = 32

// minFollowEvery is the shortest time between two polls of the follower.
const minFollowEvery = time.Second

// A follower polls a remote store for the commits of other processes. It refreshes the
// scopes that are open, and prunes the copies of those that are not. Polling does not
// count as a use, so it neither opens a scope nor keeps one open.
type follower struct {
	// pruning is set while the copies of closed scopes are being pruned.
	pruning atomic.Bool
	// every is the time between polls. Where there are roles, it shrinks to fit the
	// shortest deadline for erasure.
	every atomic.Int64

	mu sync.Mutex
	// behind holds the open scopes that are being brought up to date.
	behind map[*Scope]bool
	// pruned has, for each scope with copies, the number of the root that they were last pruned to.
	pruned map[string]uint64
}

// follow runs until ctx ends. A failure changes nothing, and the next poll
// makes up for it.
func (r *Registry) follow(ctx context.Context) {
	slots := make(chan struct{}, parallelRefreshes)
	for failing := false; r.awaitPoll(ctx); {
		err := r.poll(ctx, slots)
		if err != nil && !failing && ctx.Err() == nil {
			r.Logger.Warn("storage cannot be listed, so commits of other processes are not seen until it can", "error", err)
		}
		failing = err != nil
	}
}

// awaitPoll sleeps until the next poll is due, and reports whether to go on.
func (r *Registry) awaitPoll(ctx context.Context) bool {
	step := time.Duration(r.follower.every.Load())
	if r.Role != nil { // The interval may shrink during the wait.
		step = minFollowEvery
	}
	for waited := step; waited <= time.Duration(r.follower.every.Load()); waited += step {
		if !retry.Sleep(ctx, step) {
			return false
		}
	}
	return true
}

// poll lists the roots, and starts the work that they call for. It waits for none
// of that, so that one scope's long download holds up no other.
func (r *Registry) poll(ctx context.Context, slots chan struct{}) error {
	names, err := r.cache.Scopes()
	r.warnBehind(ctx, "", err) // The open scopes are followed all the same.
	r.each(func(s *Scope) { names = append(names, s.Scope) })
	slices.Sort(names)
	names = slices.Compact(names)
	numbers, err := catalog.NewestNumbers(ctx, r.Store, names)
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
			f.behind[s] = r.pool.Go(func(ctx context.Context) {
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
	case <-r.scanned: // Until then, the start-up scan is doing the same.
		if len(closed) > 0 && !f.pruning.Swap(true) {
			r.pool.Go(func(ctx context.Context) { r.pruneAll(ctx, closed) })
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
	return r.ifOpen(s, func() error { return s.Refresh(ctx) })
}

// ifOpen keeps a scope open while f runs, and does nothing if it has been closed.
func (r *Registry) ifOpen(s *Scope, f func() error) error {
	r.mu.Lock()
	if r.find(s.Scope) != s {
		r.mu.Unlock()
		return nil
	}
	s.users++
	r.mu.Unlock()
	defer r.release(s)
	return f()
}

func (r *Registry) pruneAll(ctx context.Context, names []string) {
	defer r.follower.pruning.Store(false)
	inParallel(ctx, names, func(ctx context.Context, name string) (err error) {
		if r.Role != nil { // The process that wrote may have left the upkeep to this one.
			err = r.visit(ctx, name)
		} else {
			_, err = r.pruneClosed(ctx, name)
		}
		r.warnBehind(ctx, name, err)
		return err
	})
}

// pruneClosed returns a scope's newest root, having removed the copies that it
// does not reach. An open scope prunes its own, and may have newer ones.
func (r *Registry) pruneClosed(ctx context.Context, name string) (*catalog.Root, error) {
	r.pollOftenEnough(name)
	root, err := catalog.Load(ctx, r.Store, name)
	if err != nil || r.local || r.find(name) != nil {
		return root, err
	}
	if err := r.cache.PruneTo(name, root, nil); err != nil {
		return nil, err
	}
	r.follower.mu.Lock()
	defer r.follower.mu.Unlock()
	r.follower.pruned[name] = root.Number
	return root, nil
}
