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

	// The bounds are checked every checkEvery. While scopes are being opened or a bound
	// is exceeded, they are checked every trimEvery.
	checkEvery = 30 * time.Second
	trimEvery  = 100 * time.Millisecond

	// Uses this close together count as one, so that searches seldom write to a
	// shared word.
	useResolution = 10 * time.Millisecond
)

// touch notes a use of a scope.
func (r *Registry) touch(s *Scope) {
	if now := int64(time.Since(r.began)); now-s.used.Load() >= int64(useResolution) {
		s.used.Store(now)
	}
}

func (r *Registry) lastUse(s *Scope) time.Time { return r.began.Add(time.Duration(s.used.Load())) }

// enforceBounds keeps the open scopes and their mappings within bounds.
func (r *Registry) enforceBounds(ctx context.Context) {
	for {
		select {
		case <-r.trimWanted:
		case <-time.After(checkEvery):
		case <-ctx.Done():
			return
		}
		if r.trim() {
			wake(r.trimWanted)
		}
		if !retry.Sleep(ctx, trimEvery) {
			return
		}
	}
}

// MakeRoom closes at once what it can of the scopes that are over the bound, for a
// caller that opens them faster than the bounds are checked.
func (r *Registry) MakeRoom() {
	r.mu.Lock()
	over := !r.closed && r.stats.OpenScopes > r.OpenScopes
	if over {
		r.calls.Add(1)
	}
	r.mu.Unlock()
	if over {
		defer r.calls.Done()
		r.trim()
	}
}

// wake signals a goroutine that waits on c, unless a signal is already waiting.
func wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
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
			over = true
			if n > 0 && s.Idle() { // Its upkeep maps it again if need be.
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

// close forgets a scope and unmaps it, unless it has been used since the time given, is
// in use, or has upkeep to do.
//
// A scope must never have two writers. Only its users and its scheduler send requests to
// its writer. So if there is no user, no request and no planned upkeep, all seen at once
// under mu, the old writer can never get another request.
func (r *Registry) close(s *Scope, used int64) (closed bool) {
	if !s.Idle() || !s.NothingPlanned() { // This avoids waiting for a writer that is at work.
		return false
	}
	r.saveLastUse(s) // Eviction goes by the saved time from the moment that the scope is closed.
	s.UnloadIf(func(alone bool) bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		closed = alone && s.users == 0 && s.NothingPlanned() && !s.HasReaders() && s.used.Load() == used && r.forget(s)
		if closed {
			s.Disable()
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
