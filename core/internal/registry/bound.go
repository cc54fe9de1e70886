package registry

import (
	"cmp"
	"context"
	"slices"
	"time"

	"searchd/internal/retry"
)

const (
	// maxMappings is half of what Linux allows a process by default.
	maxMappings = 32_768

	// A directory's scope opens again in a few file reads. A remote one needs the
	// store for it, so it is kept for longer, to answer through an outage.
	closeLocalAfter  = time.Minute
	closeRemoteAfter = time.Hour

	// Open scopes are looked over once a tendEvery, and while they grow or are
	// over a bound, once a trimEvery.
	tendEvery = 30 * time.Second
	trimEvery = 100 * time.Millisecond

	// Uses this close together count as one, so that searches seldom write to a
	// shared word.
	useGrain = 10 * time.Millisecond
)

// touch notes a use of a scope.
func (r *Registry) touch(s *Scope) {
	if now := int64(time.Since(r.began)); now-s.used.Load() >= int64(useGrain) {
		s.used.Store(now)
	}
}

func (r *Registry) lastUse(s *Scope) time.Time { return r.began.Add(time.Duration(s.used.Load())) }

// tend keeps the open scopes and their mappings within bounds.
func (r *Registry) tend(ctx context.Context) {
	for {
		select {
		case <-r.grown:
		case <-time.After(tendEvery):
		case <-ctx.Done():
			return
		}
		if r.trim() {
			r.nudge()
		}
		if !retry.Sleep(ctx, trimEvery) {
			return
		}
	}
}

// MakeRoom closes at once what it can of the scopes that are over the bound, for a
// caller that opens them faster than tend looks.
func (r *Registry) MakeRoom() {
	r.mu.Lock()
	over := r.closed == nil && r.stats.OpenScopes > r.OpenScopes
	if over {
		r.calls.Add(1)
	}
	r.mu.Unlock()
	if over {
		defer r.calls.Done()
		r.trim()
	}
}

// nudge has tend look at the open scopes soon.
func (r *Registry) nudge() {
	select {
	case r.grown <- struct{}{}:
	default:
	}
}

// trim closes the scopes that are idle, and the least recently used ones that are
// over a bound. It reports whether any of the latter has to wait.
func (r *Registry) trim() (over bool) {
	type entry struct {
		*Scope
		used int64
	}
	var open []entry
	r.each(func(s *Scope) { open = append(open, entry{s, s.used.Load()}) })
	slices.SortFunc(open, func(a, b entry) int { return cmp.Compare(b.used, a.used) })

	idle := closeRemoteAfter
	if r.local {
		idle = closeLocalAfter
	}
	now, mappings := time.Since(r.began), 0
	for i, s := range open {
		n := s.Mappings()
		mappings += n
		switch {
		case i >= r.OpenScopes || i > 0 && mappings > r.mappings:
			if r.close(s.Scope, s.used) {
				continue
			}
			if over = true; n > 0 && s.Idle() { // Its upkeep maps it again if need be.
				s.UnloadIf(func(alone bool) bool { return alone && !s.Working() && r.unused(s.Scope) })
			}
		case now-time.Duration(s.used) >= idle:
			r.close(s.Scope, s.used)
		}
	}
	return over
}

func (r *Registry) unused(s *Scope) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return s.users == 0
}

// close forgets a scope and unmaps it, unless it has been used since the time
// given, is in use, or has upkeep to do.
//
// Requests come to a writer only from its users and its keeper. With no user, no
// request and a keeper at rest, all seen at once under mu, none can come again, so
// the scope's next writer is its only one.
func (r *Registry) close(s *Scope, used int64) (closed bool) {
	if !s.Idle() || !s.Resting() { // Spares the wait for a writer that is at work.
		return false
	}
	r.stamp(s) // First, since eviction goes by the stamp from the moment it is closed.
	s.UnloadIf(func(alone bool) bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		closed = alone && s.users == 0 && s.Resting() && !s.Read() && s.used.Load() == used && r.forget(s)
		if closed {
			s.Dismiss()
		}
		return closed
	})
	return closed
}

// forget needs mu. It reports whether the scope was still open.
func (r *Registry) forget(s *Scope) bool {
	found := r.scopes.CompareAndDelete(s.Scope, s)
	if found {
		r.stats.OpenScopes--
	}
	return found
}
