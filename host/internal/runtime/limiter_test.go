package runtime

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

func TestALimiterKeepsItsReserveForScopesWithNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLimiter(2, 1)
		ctx, cancel := context.WithCancel(t.Context())
		var mu sync.Mutex
		var admitted []string
		want := func(scopes string) {
			t.Helper()
			synctest.Wait()
			mu.Lock()
			defer mu.Unlock()
			if !slices.Equal(admitted, strings.Fields(scopes)) {
				t.Errorf("admitted %v, want %s", admitted, scopes)
			}
		}
		for _, scope := range strings.Fields("a a a b c d") {
			go func() {
				if l.Acquire(ctx, scope) == nil {
					mu.Lock()
					defer mu.Unlock()
					admitted = append(admitted, scope)
				}
			}()
			synctest.Wait()
		}
		want("a a b")
		l.Release("b")
		want("a a b c")
		cancel()
		want("a a b c")
		for _, scope := range strings.Fields("a a c") {
			l.Release(scope)
		}
		if l.taken != 0 || len(l.byScope) != 0 || len(l.waiting) != 0 {
			t.Errorf("left over: %d slots, of %v, and %d waiters", l.taken, l.byScope, len(l.waiting))
		}
	})
}
