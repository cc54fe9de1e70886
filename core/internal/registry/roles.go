package registry

import (
	"context"
	"errors"
	"fmt"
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

// MaxStaleness bounds the age of what a node of a cluster reads, and its wait for
// anything fresher.
const MaxStaleness = 5 * time.Second

// ErrStale is the error of a read that could not be brought up to date.
var ErrStale = errors.New("the scope could not be brought up to date")

var errSlow = fmt.Errorf("no newer state within %v", MaxStaleness)

// fresh reports whether a read may use a scope as it is. Past half the bound it
// starts a refresh, so that a scope in steady use makes no read wait.
func (r *Registry) fresh(s *Scope) bool {
	if r.Role == nil || r.local {
		return true
	}
	role, now, asOf := r.Role(s.Scope), time.Now(), s.AsOf()
	switch since := s.ownedSince.Load(); {
	case role != Owner:
		if since != nil {
			s.ownedSince.Store(nil)
		}
	case since == nil:
		s.ownedSince.CompareAndSwap(nil, new(now))
		return false
	case asOf.Before(*since):
		return false
	}
	// The wall clock counts too, since the monotonic one stops while a machine sleeps.
	age := max(now.Sub(asOf), now.Round(0).Sub(asOf))
	if role == Bystander || age >= MaxStaleness {
		return false
	}
	if age >= MaxStaleness/2 && !s.refreshing.Swap(true) {
		r.pool.Go(func(ctx context.Context) {
			_ = r.refresh(ctx, s) // If the failure lasts, a read will meet it.
			time.AfterFunc(MaxStaleness/10, func() { s.refreshing.Store(false) })
		})
	}
	return true
}

// CatchUp is Refresh for a read, which waits no longer than MaxStaleness.
func (s *Scope) CatchUp(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, MaxStaleness)
	defer cancel()
	switch err := s.RefreshOrLeave(brief); {
	case err == nil, writer.IsDamage(err), writer.IsTooNew(err):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case brief.Err() != nil:
		return fmt.Errorf("%w: %w", ErrStale, errSlow)
	default:
		return fmt.Errorf("%w: %w", ErrStale, err)
	}
}
