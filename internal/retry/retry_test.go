package retry

import (
	"context"
	"math"
	"testing"
	"testing/synctest"
	"time"
)

func TestDelaysDoubleUpToTheirLimit(t *testing.T) {
	backoff := Backoff{First: time.Second, Max: time.Minute}
	for failures, want := range map[int]time.Duration{
		0: time.Second, 1: time.Second, 2: 2 * time.Second, 6: 32 * time.Second, 7: time.Minute, 64: time.Minute, math.MaxInt: time.Minute,
	} {
		if got := backoff.Delay(failures); got != want {
			t.Errorf("after %d failures the delay is %v, want %v", failures, got, want)
		}
	}
}

func TestADelayWithoutALimitNeverOverflows(t *testing.T) {
	backoff := Backoff{First: time.Millisecond}
	for failures := 1; failures < 200; failures++ {
		if before, after := backoff.Delay(failures), backoff.Delay(failures+1); after < before {
			t.Fatalf("after %d failures the delay falls from %v to %v", failures, before, after)
		}
	}
}

func TestJitterTakesOffUpToHalf(t *testing.T) {
	backoff := Backoff{First: time.Second, Jitter: true}
	seen := map[time.Duration]bool{}
	for range 1000 {
		delay := backoff.Delay(2)
		if delay < time.Second || delay >= 2*time.Second {
			t.Fatalf("a delay of 2s became %v", delay)
		}
		seen[delay] = true
	}
	if len(seen) < 900 {
		t.Errorf("1000 delays had only %d values", len(seen))
	}
}

func TestWaitDoesNotSleepAfterTheLastAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backoff, start := Backoff{First: time.Second, Attempts: 4}, time.Now()
		attempts := 1
		for backoff.Wait(t.Context(), attempts) {
			attempts++
		}
		if attempts != 4 {
			t.Errorf("it allowed %d attempts, want 4", attempts)
		}
		if took := time.Since(start); took != 7*time.Second {
			t.Errorf("it waited %v, want 7s", took)
		}
	})
}

func TestWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		if (Backoff{First: time.Hour}).Wait(ctx, 1) {
			t.Error("it allowed another attempt")
		}
		if took := time.Since(start); took != time.Second {
			t.Errorf("it waited %v, want 1s", took)
		}
		if Sleep(ctx, 0) {
			t.Error("a sleep of no time missed that the context had ended")
		}
	})
}
