package registry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"searchd/core/internal/writer"
)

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
