package host

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// idleLimit is how long an unused instance keeps its memory.
	idleLimit = time.Minute
	// reserveTurns is how many other scopes are served at once while slow calls
	// fill a pool.
	reserveTurns = 8
)

// A pool bounds and reuses the instances of one plugin.
type pool struct {
	turns *gate
	// trusted lets an instance serve any scope, and not only its first.
	trusted bool
	// calls counts those between acquire and release.
	calls sync.WaitGroup

	mu  sync.Mutex
	all map[*instance]struct{}
	// busy is the number of instances in use or being made.
	busy int
	// idle is oldest first. Taking the newest lets the surplus of a burst age.
	idle []*instance
	// reaper is set while a reap is due.
	reaper *time.Timer
	closed bool
}

func newPool(size int, trusted bool) *pool {
	return &pool{turns: newGate(size, reserveTurns), trusted: trusted, all: map[*instance]struct{}{}}
}

// acquire waits for a turn, which the caller must release. It returns an idle
// instance that may serve scope, or nil if the caller is to make one and add it.
func (p *pool) acquire(ctx context.Context, scope string) (*instance, error) {
	if err := p.turns.enter(ctx, scope); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		p.turns.leave(scope)
		return nil, errClosed
	}
	p.calls.Add(1)
	p.busy++
	for i, inst := range slices.Backward(p.idle) {
		if p.trusted || inst.scope == scope {
			p.idle = slices.Delete(p.idle, i, i+1)
			return inst, nil
		}
	}
	if p.busy+len(p.idle) > p.turns.shared+p.turns.reserve {
		p.discardOldest()
	}
	return nil, nil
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
func (p *pool) release(inst *instance, scope string) {
	defer p.calls.Done()
	defer p.turns.leave(scope)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy--
	switch {
	case inst == nil:
	case inst.broken:
		p.discard(inst)
	default:
		inst.scope, inst.idleSince = scope, time.Now()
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

func (p *pool) discardOldest() {
	p.discard(p.idle[0])
	p.idle = slices.Delete(p.idle, 0, 1)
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
		p.discardOldest()
	}
}

// close stops the calls in flight, waits for them, and frees every instance.
func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	for inst := range p.all {
		inst.stop()
	}
	p.mu.Unlock()

	p.calls.Wait()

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
