package runtime

import (
	"context"
	"slices"
	"sync"
)

// A Limiter bounds the calls in flight, without letting one scope shut out the
// rest. Any call may take one of the shared slots. When those are gone, a scope
// that has no call in flight may take one of the reserved ones.
type Limiter struct {
	Shared, reserved int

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

// NewLimiter returns a Limiter with so many slots of each sort.
func NewLimiter(shared, reserved int) *Limiter {
	return &Limiter{Shared: shared, reserved: reserved, byScope: map[string]int{}}
}

// Acquire waits for a slot, which the caller must Release.
func (l *Limiter) Acquire(ctx context.Context, scope string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	l.mu.Lock()
	if l.tryAcquire(scope) {
		l.mu.Unlock()
		return nil
	}
	w := &waiter{scope, make(chan struct{})}
	l.waiting = append(l.waiting, w)
	l.mu.Unlock()

	select {
	case <-w.admitted:
		return nil
	case <-ctx.Done():
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.Index(l.waiting, w); i >= 0 {
		l.waiting = slices.Delete(l.waiting, i, i+1)
	} else {
		l.release(scope)
	}
	return ctx.Err()
}

// Release frees a slot that Acquire gave to a scope.
func (l *Limiter) Release(scope string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.release(scope)
}

// Full reports whether every shared slot is taken.
func (l *Limiter) Full() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.taken >= l.Shared
}

func (l *Limiter) tryAcquire(scope string) bool {
	if l.taken >= l.Shared && (l.byScope[scope] > 0 || l.taken == l.Shared+l.reserved) {
		return false
	}
	l.taken++
	l.byScope[scope]++
	return true
}

// release passes a slot on to the oldest waiter that may have it.
func (l *Limiter) release(scope string) {
	l.taken--
	l.byScope[scope]--
	if l.byScope[scope] == 0 {
		delete(l.byScope, scope)
	}
	l.waiting = slices.DeleteFunc(l.waiting, func(w *waiter) bool {
		admitted := l.tryAcquire(w.scope)
		if admitted {
			close(w.admitted)
		}
		return admitted
	})
}
