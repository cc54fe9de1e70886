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

// Why an eviction pass stopped.
const (
	withinBudget   = "within_budget"
	noneIdle       = "none_idle"
	inUse          = "in_use"
	evictionFailed = "failed"
)

// Stats are a Registry's counts since it was opened. Package core describes them.
type Stats struct {
	OpenScopes                          int
	CacheBytes                          int64
	Hydrations, Evictions, Rehydrations uint64
	EvictionStopped                     string
	ErasuresPending                     int
	ErasureDue                          time.Time
	PendingVectors                      int64
}

// Stats measures the cache, as far as it can be read.
func (r *Registry) Stats() Stats {
	_, total, _ := r.cache.Usages()
	r.mu.Lock()
	defer r.mu.Unlock()
	stats := r.stats
	stats.CacheBytes = total
	r.each(func(s *Scope) {
		if r.owns(s.Scope) {
			stats.PendingVectors += s.PendingVectors()
		}
		if due := s.ErasureDue(); !due.IsZero() {
			stats.ErasuresPending++
			stats.ErasureDue = catalog.Earlier(stats.ErasureDue, due)
		}
	})
	return stats
}

// An eviction is the outcome of one eviction pass.
type eviction struct {
	scopes  int
	left    int64
	stopped string
	err     error
}

// evictPeriodically runs eviction passes until ctx ends. It has a goroutine of its own, so
// that closing scopes never waits for a slow disk to delete files.
func (r *Registry) evictPeriodically(ctx context.Context) {
	for retry.Sleep(ctx, min(checkEvery, max(r.CacheIdle, time.Second))) {
		r.logEviction(r.evict())
	}
}

// evict removes the copies of idle scopes, stalest first, while the cache is over
// its budget.
func (r *Registry) evict() (e eviction) {
	r.each(r.saveLastUse)
	var usages []cache.Usage
	usages, e.left, e.err = r.cache.Usages()
	slices.SortStableFunc(usages, func(a, b cache.Usage) int { return a.Used.Compare(b.Used) })
	e.stopped = noneIdle
	for _, usage := range usages {
		if e.left <= r.CacheBudget || time.Since(usage.Used) < r.CacheIdle {
			break
		}
		switch retired, err := r.evictScope(usage.Scope); {
		case err != nil:
			e.err = errors.Join(e.err, err)
		case retired:
			e.scopes, e.left = e.scopes+1, e.left-usage.Bytes
		default:
			e.stopped = inUse
		}
	}
	e.err = errors.Join(e.err, r.cache.Purge())
	if e.err != nil {
		e.stopped = evictionFailed
	} else if e.left <= r.CacheBudget {
		e.stopped = withinBudget
	}
	return e
}

func (r *Registry) saveLastUse(s *Scope) { r.cache.SetLastUse(s.Scope, r.lastUse(s)) }

// evictScope closes an idle scope and takes its copies away, unless it is in use or has
// unfinished work. Copies are made only for open scopes, and mu keeps this one closed,
// so no download overlaps the eviction.
func (r *Registry) evictScope(name string) (bool, error) {
	if s := r.find(name); s != nil {
		if used := s.used.Load(); time.Since(r.began)-time.Duration(used) < r.CacheIdle || !r.close(s, used) {
			return false, nil
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.find(name) != nil || time.Since(r.cache.LastUse(name)) < r.CacheIdle { // It was used since the eviction pass began.
		return false, nil
	}
	if err := r.cache.Retire(name); err != nil {
		return false, err
	}
	r.stats.Evictions++
	r.evicted[name] = time.Now()
	return true, nil
}

// logEviction logs an eviction pass that did something, or stopped for a new reason.
func (r *Registry) logEviction(e eviction) {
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
