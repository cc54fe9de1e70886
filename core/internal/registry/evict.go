package registry

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"searchd/core/internal/cache"
	"searchd/core/internal/catalog"
	"searchd/internal/retry"
)

// Why a sweep of the cache stopped.
const (
	withinBudget = "within_budget"
	noneIdle     = "none_idle"
	inUse        = "in_use"
	sweepFailed  = "failed"
)

// Stats are a Registry's counts since it was opened. Package core describes them.
type Stats struct {
	OpenScopes                          int
	CacheBytes                          int64
	Hydrations, Evictions, Rehydrations uint64
	EvictionStopped                     string
	ErasuresPending                     int
	ErasureDue                          time.Time
}

// Stats measures the cache, as far as it can be read.
func (r *Registry) Stats() Stats {
	_, total, _ := r.cache.Holdings()
	r.mu.Lock()
	defer r.mu.Unlock()
	stats := r.stats
	stats.CacheBytes = total
	r.each(func(s *Scope) {
		if due := s.ErasureDue(); !due.IsZero() {
			stats.ErasuresPending++
			stats.ErasureDue = catalog.Earlier(stats.ErasureDue, due)
		}
	})
	return stats
}

// An eviction is the outcome of one sweep of the cache.
type eviction struct {
	scopes  int
	left    int64
	stopped string
	err     error
}

// keepToBudget sweeps the cache until ctx ends. It runs apart from tend, which must
// not wait for a slow disk to delete.
func (r *Registry) keepToBudget(ctx context.Context) {
	for retry.Sleep(ctx, min(tendEvery, max(r.CacheIdle, time.Second))) {
		r.report(r.evict())
	}
}

// evict removes the copies of idle scopes, stalest first, while the cache is over
// its budget.
func (r *Registry) evict() (e eviction) {
	r.each(r.stamp)
	var holdings []cache.Holding
	holdings, e.left, e.err = r.cache.Holdings()
	slices.SortStableFunc(holdings, func(a, b cache.Holding) int { return a.Used.Compare(b.Used) })
	e.stopped = noneIdle
	for _, h := range holdings {
		if e.left <= r.CacheBudget || time.Since(h.Used) < r.CacheIdle {
			break
		}
		switch retired, err := r.retire(h.Scope); {
		case err != nil:
			e.err = errors.Join(e.err, err)
		case retired:
			e.scopes, e.left = e.scopes+1, e.left-h.Bytes
		default:
			e.stopped = inUse
		}
	}
	if e.err = errors.Join(e.err, r.cache.Purge()); e.err != nil {
		e.stopped = sweepFailed
	} else if e.left <= r.CacheBudget {
		e.stopped = withinBudget
	}
	return e
}

func (r *Registry) stamp(s *Scope) { r.cache.Stamp(s.Scope, r.lastUse(s)) }

// retire closes an idle scope and takes its copies away, unless it is in use or
// has anything that the store may lack. Copies are made only for open scopes, and
// mu keeps this one closed, so a hydration is wholly before or wholly after.
func (r *Registry) retire(name string) (bool, error) {
	if s := r.find(name); s != nil {
		if used := s.used.Load(); time.Since(r.began)-time.Duration(used) < r.CacheIdle || !r.close(s, used) {
			return false, nil
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.find(name) != nil || time.Since(r.cache.Used(name)) < r.CacheIdle { // It was used since the sweep began.
		return false, nil
	}
	if err := r.cache.Retire(name); err != nil {
		return false, err
	}
	r.stats.Evictions++
	r.evicted[name] = time.Now()
	return true, nil
}

// report logs a sweep that did something, or stopped for a new reason.
func (r *Registry) report(e eviction) {
	r.mu.Lock()
	before := r.stats.EvictionStopped
	r.stats.EvictionStopped = e.stopped
	maps.DeleteFunc(r.evicted, func(_ string, at time.Time) bool { return time.Since(at) >= r.CacheIdle })
	r.mu.Unlock()
	switch {
	case e.err != nil:
		r.Logger.Warn("eviction failed, and will be tried again", "evicted", e.scopes, "error", e.err)
	case e.scopes > 0 || e.stopped != before:
		r.Logger.Info("swept the cache", "evicted", e.scopes, "bytes", e.left, "budget", r.CacheBudget, "stopped", e.stopped)
	}
}

// downloaded counts a scope's first download since it was opened.
func (r *Registry) downloaded(name string) {
	s := r.find(name)
	if s == nil || s.hydrated.Swap(true) {
		return
	}
	r.mu.Lock()
	at, evicted := r.evicted[name]
	delete(r.evicted, name)
	r.stats.Hydrations++
	again := evicted && time.Since(at) < r.CacheIdle
	if again {
		r.stats.Rehydrations++
	}
	count := r.stats.Rehydrations
	r.mu.Unlock()
	if again {
		r.Logger.Warn("an evicted scope was soon needed again: raise the cache's budget or idle time",
			"scope", name, "after", time.Since(at).Round(time.Second), "rehydrations", count)
	}
}
