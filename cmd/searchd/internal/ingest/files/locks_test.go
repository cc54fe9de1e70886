package files

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestALockHasOneHolderAndIsFreedWhenUnused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks keyedLocks[int]
		var holders sync.WaitGroup
		began := time.Now()
		for i := range 12 {
			holders.Go(func() {
				unlock, err := locks.lock(t.Context(), i%3)
				if err != nil {
					t.Error(err)
					return
				}
				defer unlock()
				time.Sleep(time.Second)
			})
		}
		holders.Wait()
		if took := time.Since(began); took != 4*time.Second {
			t.Errorf("four holders of each of three keys took %v, want 4s", took)
		}
		if len(locks.held) != 0 {
			t.Errorf("%d locks are left", len(locks.held))
		}
	})
}

func TestAWaiterThatGivesUpLeavesTheLockToItsHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks keyedLocks[string]
		unlock, err := locks.lock(t.Context(), "a")
		if err != nil {
			t.Fatal(err)
		}
		for range 2 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			_, err := locks.lock(ctx, "a")
			cancel()
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v, want the context's error", err)
			}
		}
		unlock()
		if len(locks.held) != 0 {
			t.Errorf("%d locks are left", len(locks.held))
		}
	})
}
