package registry

import (
	"context"
	"slices"
	"sync"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/upkeep"
	"searchd/core/internal/writer"
)

// A follower brings in what other processes commit to a remote store: to the
// scopes that are open, and to the copies of those that are not.
type follower struct {
	*Registry
	slots chan struct{}

	mu sync.Mutex
	// behind holds the scopes that are being brought up to date.
	behind map[string]bool
	// pruned has, for a scope that is not open, the root that its copies match.
	pruned map[string]uint64
}

// follow runs until ctx ends. A failure changes nothing, and the next turn
// makes up for it.
func (r *Registry) follow(ctx context.Context) {
	f := &follower{Registry: r, slots: make(chan struct{}, parallelVisits), behind: map[string]bool{}, pruned: map[string]uint64{}}
	for failing := false; upkeep.Sleep(ctx, writer.RefreshEvery) == nil; {
		err := f.turn(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			r.Logger.Warn("storage cannot be listed, so commits of other processes are not seen until it can", "error", err)
		}
		failing = err != nil
	}
}

func (f *follower) turn(ctx context.Context) error {
	names, err := f.cache.Scopes()
	if err != nil {
		return err
	}
	for name := range f.scopes.Range {
		names = append(names, name.(string))
	}
	slices.Sort(names)
	names = slices.Compact(names)
	began := time.Now()
	numbers, err := catalog.Survey(ctx, f.Store, names)
	if err != nil {
		return err
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	earlier := f.pruned
	f.pruned = make(map[string]uint64, len(earlier))
	for i, name := range names {
		if s := f.find(name); s != nil {
			if s.Vouch(writer.Confirmation{Root: numbers[i], At: began}) {
				continue
			}
		} else if number, ok := earlier[name]; ok && number == numbers[i] {
			f.pruned[name] = number
			continue
		}
		if !f.behind[name] { // One scope's long download must not hold up the turns.
			f.behind[name] = f.crew.Go(func(ctx context.Context) { f.catchUp(ctx, name) })
		}
	}
	return nil
}

func (f *follower) catchUp(ctx context.Context, name string) {
	var root *catalog.Root
	var err error
	f.slots <- struct{}{}
	if f.find(name) != nil {
		err = f.Use(name, func(s *Scope) error { return s.Refresh(ctx) })
	} else {
		root, err = f.pruneClosed(ctx, name)
	}
	<-f.slots
	if err != nil && ctx.Err() == nil {
		f.Logger.Warn("a scope could not be brought up to date, and will be tried again", "scope", name, "error", err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if delete(f.behind, name); root != nil {
		f.pruned[name] = root.Number
	}
}

// pruneClosed returns a scope's newest root, having removed the copies that it
// does not reach. An open scope prunes its own, and may have newer ones.
func (r *Registry) pruneClosed(ctx context.Context, name string) (*catalog.Root, error) {
	root, err := catalog.Load(ctx, r.Store, name)
	if err == nil && r.find(name) == nil {
		err = r.cache.Prune(name, func(id catalog.ID) bool { return root.Segment(id) != nil })
	}
	if err != nil {
		return nil, err
	}
	return root, nil
}

// Spoilt reports whether an error comes from a damaged copy, which Mend cures.
func (r *Registry) Spoilt(err error) bool { return r.cache.Spoilt(err) }
