package host

import (
	"context"
	"slices"
	"sync"
)

// A gate bounds the calls in flight, without letting one scope shut out the
// rest. Any call may take one of the shared turns. When those are gone, a scope
// that has no call in flight may take one of the reserve.
type gate struct {
	shared, reserve int

	mu      sync.Mutex
	taken   int
	byScope map[string]int
	// waiting is oldest first, and holds none that could be admitted.
	waiting []*waiter
}

type waiter struct {
	scope    string
	admitted chan struct{}
}

func newGate(shared, reserve int) *gate {
	return &gate{shared: shared, reserve: reserve, byScope: map[string]int{}}
}

// enter waits for a turn, which the caller must end with leave.
func (g *gate) enter(ctx context.Context, scope string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	g.mu.Lock()
	if g.take(scope) {
		g.mu.Unlock()
		return nil
	}
	w := &waiter{scope, make(chan struct{})}
	g.waiting = append(g.waiting, w)
	g.mu.Unlock()

	select {
	case <-w.admitted:
		return nil
	case <-ctx.Done():
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if i := slices.Index(g.waiting, w); i >= 0 {
		g.waiting = slices.Delete(g.waiting, i, i+1)
	} else {
		g.give(scope)
	}
	return ctx.Err()
}

func (g *gate) leave(scope string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.give(scope)
}

// full reports whether every shared turn is taken.
func (g *gate) full() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.taken >= g.shared
}

func (g *gate) take(scope string) bool {
	if g.taken >= g.shared && (g.byScope[scope] > 0 || g.taken == g.shared+g.reserve) {
		return false
	}
	g.taken++
	g.byScope[scope]++
	return true
}

// give passes a turn on to the oldest waiter that may have it.
func (g *gate) give(scope string) {
	g.taken--
	if g.byScope[scope]--; g.byScope[scope] == 0 {
		delete(g.byScope, scope)
	}
	g.waiting = slices.DeleteFunc(g.waiting, func(w *waiter) bool {
		admitted := g.take(w.scope)
		if admitted {
			close(w.admitted)
		}
		return admitted
	})
}
