// Package retry owns waiting: the delay before another attempt, and a sleep that
// ends with its context. The caller keeps the loop, since only it knows which
// failures are worth another attempt:
//
//	for attempt := 1; ; attempt++ {
//		err := send()
//		if !transient(err) || !backoff.Wait(ctx, attempt) {
//			return err
//		}
//	}
//
// It keeps no state, and draws no random number unless Jitter is set, so a test
// in simulated time sees the same delays in every run.
package retry

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"time"
)

// A Backoff is a schedule of delays that double with each failure in a row.
type Backoff struct {
	// First is the delay after the first failure.
	First time.Duration
	// Max is the longest delay. Zero means no limit.
	Max time.Duration
	// Attempts is how many attempts Wait allows, the first included. Zero means no limit.
	Attempts int
	// Jitter shortens each delay at random by up to half, so that callers who failed
	// together do not come back together.
	Jitter bool
}

// Delay returns the time to wait after a number of failures in a row, counted from 1.
func (b Backoff) Delay(failures int) time.Duration {
	delay := cmp.Or(b.Max, math.MaxInt64)
	if doublings := max(failures-1, 0); b.First <= delay>>doublings {
		delay = b.First << doublings
	}
	if b.Jitter && delay > 1 {
		return delay/2 + rand.N(delay/2)
	}
	return delay
}

// Wait sleeps for the Delay and reports whether to try again. It returns false at
// once if the attempts are used up, and as soon as ctx ends.
func (b Backoff) Wait(ctx context.Context, failures int) bool {
	if b.Attempts > 0 && failures >= b.Attempts {
		return false
	}
	return Sleep(ctx, b.Delay(failures))
}

// Sleep waits for a time or until ctx ends, and reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
