package registry

import (
	"context"
	"slices"
	"time"

	"searchd/core/internal/upkeep"
	"searchd/core/internal/writer"
)

// A Role is what this process is to a scope. Package core describes each.
type Role int

// The roles.
const (
	Owner Role = iota
	Replica
	Bystander
)

// A former owner may still be finishing requests when its successor first looks.
// So the successor looks once more, this much later.
const rescanAfter = 30 * time.Second

func (r *Registry) owns(name string) bool { return r.Role == nil || r.Role(name) == Owner }

// RolesChanged has every open scope's upkeep planned again, and the store scanned for
// work that is now this process's to do.
func (r *Registry) RolesChanged() {
	if r.Role == nil {
		return
	}
	r.each(func(s *Scope) {
		s.ownedSince.Store(nil)
		r.pool.Go(func(context.Context) { _ = r.ifOpen(s, func() error { s.ResetRival(); return nil }) })
	})
	wake(r.reassigned)
}

// scanAfterRoleChanges visits the owned scopes after each change of roles, until ctx ends. It
// takes all of them, since any may have had another owner for a moment.
func (r *Registry) scanAfterRoleChanges(ctx context.Context) {
	var (
		again    <-chan time.Time
		left     []string
		failures int
	)
	listed, rescan := true, false
	for {
		select {
		case <-r.reassigned:
			listed, rescan, failures = false, true, 0
		case <-again:
		case <-ctx.Done():
			return
		}
		if !listed {
			names, err := r.names(ctx)
			left, listed = slices.DeleteFunc(names, func(name string) bool { return !r.owns(name) }), r.checkScanStep(ctx, "", err)
		}
		var mayRecover bool
		left, mayRecover = r.visitAll(ctx, left)
		switch {
		case !listed || mayRecover:
			failures++
			again = time.After(min(upkeep.Backoff.Delay(failures), writer.RefreshEvery))
		case rescan:
			listed, rescan, again = false, false, time.After(rescanAfter)
		default:
			again = nil
		}
	}
}

// pollOftenEnough makes the follower poll four times within the erasure deadline of a scope that
// may have copies here, so that those are pruned in time.
func (r *Registry) pollOftenEnough(name string) {
	if r.Role == nil {
		return
	}
	every := int64(max(r.Tuning(name).EraseWithin/4, minFollowEvery))
	for old := r.follower.every.Load(); every < old && !r.follower.every.CompareAndSwap(old, every); {
		old = r.follower.every.Load()
	}
}
