package registry

import (
	"context"
	"slices"
	"time"

	"searchd/core/internal/upkeep"
	"searchd/core/internal/writer"
)

// A Role is this process's part in a scope. Package core describes each.
type Role int

// The roles.
const (
	Owner Role = iota
	Replica
	Bystander
)

// A former owner may still be finishing requests when its successor first looks.
// So the successor looks once more, this much later.
const secondLookAfter = 30 * time.Second

func (r *Registry) owns(name string) bool { return r.Role == nil || r.Role(name) == Owner }

// RolesChanged has every open scope's upkeep reviewed, and the store searched for
// work that has fallen to this process.
func (r *Registry) RolesChanged() {
	if r.Role == nil {
		return
	}
	r.each(func(s *Scope) {
		s.ownedSince.Store(nil)
		r.crew.Go(func(context.Context) { _ = r.ifOpen(s, func() error { s.NewTurn(); return nil }) })
	})
	select {
	case r.reassigned <- struct{}{}:
	default:
	}
}

// inherit visits the owned scopes after each change of roles, until ctx ends. It
// takes all of them, since any may have had another owner for a moment.
func (r *Registry) inherit(ctx context.Context) {
	var (
		again    <-chan time.Time
		left     []string
		failures int
	)
	listed, lookAgain := true, false
	for {
		select {
		case <-r.reassigned:
			listed, lookAgain, failures = false, true, 0
		case <-again:
		case <-ctx.Done():
			return
		}
		if !listed {
			names, err := r.names(ctx)
			left, listed = slices.DeleteFunc(names, func(name string) bool { return !r.owns(name) }), r.succeeded(ctx, "", err)
		}
		var hopeful bool
		switch left, hopeful = r.visitAll(ctx, left); {
		case !listed || hopeful:
			failures++
			again = time.After(min(upkeep.Backoff.Delay(failures), writer.RefreshEvery))
		case lookAgain:
			listed, lookAgain, again = false, false, time.After(secondLookAfter)
		default:
			again = nil
		}
	}
}

// heed notes the deadline for erasure of a scope that may have copies here.
func (r *Registry) heed(name string) {
	if r.Role == nil {
		return
	}
	every := int64(max(r.Tuning(name).EraseWithin/4, minFollowEvery))
	for old := r.follower.every.Load(); every < old && !r.follower.every.CompareAndSwap(old, every); {
		old = r.follower.every.Load()
	}
}
