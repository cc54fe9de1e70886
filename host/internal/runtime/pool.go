package runtime

import (
	"context"
	"slices"
	"sync"
	"time"

	"searchd/internal/fair"
)

const (
	// idleLimit is how long an unused instance keeps its memory.
	idleLimit = time.Minute
	// reservedSlots is how many other scopes can be served at once while one
	// scope's slow calls fill a pool.
	reservedSlots = 8
)

// A pool bounds and reuses the instances of one plugin.
type pool struct {
	limiter *Limiter
	// trusted lets an instance serve any scope, and not only its first.
	trusted bool
	// calls counts those between acquire and release.
	calls sync.WaitGroup

	mu  sync.Mutex
	all map[*instance]struct{}
	// busy is the number of instances in use or being made.
	busy int
	// idle is oldest first. Reusing the newest lets the others expire after a burst.
	idle []*instance
	// expiry is set while a call of discardExpired is due.
	expiry *time.Timer
	closed bool
	// peakMemory is the most that notePeak has been told.
	peakMemory int
}

func newPool(size int, trusted bool) *pool {
	return &pool{limiter: NewLimiter(size, reservedSlots), trusted: trusted, all: map[*instance]struct{}{}}
}

// slotOwner has each caller's searches of a scope count as a scope of their own. So one key's
// queries that wait to be embedded do not hold up another's.
func slotOwner(ctx context.Context, scope string) string {
	if caller := fair.Caller(ctx); caller != "" {
		return scope + " " + caller
	}
	return scope
}

// acquire waits for a slot, which the caller must release. It returns an idle
// instance that may serve scope, or nil if the caller is to make one and add it.
func (p *pool) acquire(ctx context.Context, scope string) (*instance, error) {
	if err := p.limiter.Acquire(ctx, slotOwner(ctx, scope)); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		p.limiter.Release(slotOwner(ctx, scope))
		return nil, ErrClosed
	}
	p.calls.Add(1)
	p.busy++
	for i, inst := range slices.Backward(p.idle) {
		if p.trusted || inst.scope == scope {
			p.idle = slices.Delete(p.idle, i, i+1)
			return inst, nil
		}
	}
	if p.busy+len(p.idle) > p.limiter.Shared+p.limiter.reserved {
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

// release frees a slot. inst is nil if none could be made.
func (p *pool) release(ctx context.Context, inst *instance, scope string) {
	defer p.calls.Done()
	defer p.limiter.Release(slotOwner(ctx, scope))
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
		if p.expiry == nil {
			p.expiry = time.AfterFunc(idleLimit, p.discardExpired)
		}
	}
}

func (p *pool) notePeak(memory int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.peakMemory = max(p.peakMemory, memory)
}

func (p *pool) discard(inst *instance) {
	delete(p.all, inst)
	inst.close()
}

func (p *pool) discardOldest() {
	p.discard(p.idle[0])
	p.idle = slices.Delete(p.idle, 0, 1)
}

func (p *pool) discardExpired() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expiry = nil
	for len(p.idle) > 0 {
		if inst := p.idle[0]; len(p.idle) == 1 && len(inst.memory.Live) <= inst.plugin.Kind.KeepWarm {
			return
		}
		if left := idleLimit - time.Since(p.idle[0].idleSince); left > 0 {
			p.expiry = time.AfterFunc(left, p.discardExpired)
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
	if p.expiry != nil {
		p.expiry.Stop()
	}
	p.idle = nil
	for inst := range p.all {
		p.discard(inst)
	}
}
