package host

import (
	"context"
	"slices"
	"sync"
	"time"
)

// idleLimit is how long an unused instance keeps its memory.
const idleLimit = time.Minute

// A pool bounds and reuses the instances of one plugin.
type pool struct {
	// turns holds a token for each call in flight.
	turns   chan struct{}
	closing chan struct{}

	mu  sync.Mutex
	all map[*instance]struct{}
	// idle is oldest first. Taking the newest lets the surplus of a burst age.
	idle []*instance
	// reaper is set while a reap is due.
	reaper *time.Timer
	closed bool
}

func newPool(size int) *pool {
	return &pool{turns: make(chan struct{}, size), closing: make(chan struct{}), all: map[*instance]struct{}{}}
}

// acquire waits for a turn, which the caller must release. It returns an idle
// instance, or nil if the caller is to make one and add it.
func (p *pool) acquire(ctx context.Context) (*instance, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case p.turns <- struct{}{}:
	case <-p.closing:
		return nil, errClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		<-p.turns
		return nil, errClosed
	}
	last := len(p.idle) - 1
	if last < 0 {
		return nil, nil
	}
	inst := p.idle[last]
	p.idle = slices.Delete(p.idle, last, last+1)
	return inst, nil
}

// add makes a new instance known, so that close can stop it.
func (p *pool) add(inst *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.all[inst] = struct{}{}
	if p.closed {
		inst.stop()
	}
}

// release ends a turn. inst is nil if none could be made.
func (p *pool) release(inst *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	<-p.turns
	switch {
	case inst == nil:
	case inst.broken:
		p.discard(inst)
	default:
		inst.idleSince = time.Now()
		p.idle = append(p.idle, inst)
		if p.reaper == nil {
			p.reaper = time.AfterFunc(idleLimit, p.reap)
		}
	}
}

func (p *pool) discard(inst *instance) {
	delete(p.all, inst)
	inst.close()
}

func (p *pool) reap() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reaper = nil
	for len(p.idle) > 0 {
		if inst := p.idle[0]; len(p.idle) == 1 && len(inst.memory.live) <= inst.plugin.kind.keepWarm {
			return
		}
		if left := idleLimit - time.Since(p.idle[0].idleSince); left > 0 {
			p.reaper = time.AfterFunc(left, p.reap)
			return
		}
		p.discard(p.idle[0])
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

// close stops the calls in flight, waits for them, and frees every instance.
func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	close(p.closing)
	for inst := range p.all {
		inst.stop()
	}
	p.mu.Unlock()

	for range cap(p.turns) {
		p.turns <- struct{}{}
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reaper != nil {
		p.reaper.Stop()
	}
	p.idle = nil
	for inst := range p.all {
		p.discard(inst)
	}
}
