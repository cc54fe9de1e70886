package host

import "sync"

// Usage is what a plugin's calls have come to since it was loaded.
type Usage struct {
	// PeakMemory is the most linear memory that one instance has had, in bytes.
	PeakMemory int64
	// Declined counts the calls that failed by returning a status, and not by
	// crashing or passing a limit.
	Declined int64
}

// A tally keeps a plugin's Usage.
type tally struct {
	mu sync.Mutex
	Usage
}

// add counts a call that inst has just ended with err.
func (t *tally) add(inst *instance, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.PeakMemory = max(t.PeakMemory, int64(len(inst.memory.live)))
	if err != nil && !inst.broken {
		t.Declined++
	}
}

// Usage is zero for a plugin that has not run.
func (h *Host) Usage(name string) (sum Usage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if d := h.declared[name]; d != nil {
		for _, p := range d.plugins {
			p.tally.mu.Lock()
			sum = Usage{max(sum.PeakMemory, p.tally.PeakMemory), sum.Declined + p.tally.Declined}
			p.tally.mu.Unlock()
		}
	}
	return sum
}
