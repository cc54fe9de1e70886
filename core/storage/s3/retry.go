package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"searchd/internal/retry"
)

const (
	maxAttempts = 6
	// maxThrottled spreads the attempts over 6 to 13 s. R2 takes one write a
	// second to a key, and each of several racing creates must get its turn.
	maxThrottled = 9
)

// With this schedule, the five delays between maxAttempts take 0.8 to 1.6 s in all.
var schedule = retry.Backoff{First: 50 * time.Millisecond, Jitter: true}

// An attempt is the deadline of one request: its context ends once the request
// has made no progress for the store's timeout.
type attempt struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
	// retryAfter is the pause that the reply asked for, as a time.Duration.
	retryAfter atomic.Int64
}

// attemptKey finds the attempt in the context of its request.
type attemptKey struct{}

// A pauseError is a failure whose reply had a Retry-After.
type pauseError struct {
	error
	pause time.Duration
}

func (e pauseError) Unwrap() error { return e.error }

// parseRetryAfter reads seconds or a date, and returns 0 for anything else.
func parseRetryAfter(text string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(text); err == nil {
		return date.Sub(now)
	}
	return 0
}

func (s *Store) newAttempt(ctx context.Context) *attempt {
	a := &attempt{timeout: s.timeout}
	a.ctx, a.cancel = context.WithCancelCause(context.WithValue(ctx, attemptKey{}, a))
	a.timer = time.AfterFunc(s.timeout, func() { a.cancel(errSilent) })
	return a
}

func (a *attempt) progressed() { a.timer.Reset(a.timeout) }

// watch returns a request's body, each read of which counts as progress.
func (a *attempt) watch(body []byte) io.Reader { return io.TeeReader(bytes.NewReader(body), a) }

func (a *attempt) Write(p []byte) (int, error) {
	a.progressed()
	return len(p), nil
}

// end releases the attempt and returns err, or what cut the attempt short if
// that is why it failed.
func (a *attempt) end(err error) error {
	a.timer.Stop()
	if err != nil && a.ctx.Err() != nil {
		err = context.Cause(a.ctx)
	}
	a.cancel(nil)
	if pause := time.Duration(a.retryAfter.Load()); err != nil && pause > 0 {
		return pauseError{err, pause}
	}
	return err
}

// A retryState counts one call's failures in a row.
type retryState struct {
	failures int
	since    time.Time // of the first failure
}

// waitToRetry waits for the next attempt after err, or returns why there is none.
func (s *Store) waitToRetry(ctx context.Context, b *retryState, err error) error {
	b.failures++
	if b.failures == 1 {
		b.since = time.Now()
	}
	limit := maxAttempts
	if throttled(err) {
		limit = maxThrottled
	}
	asked, _ := errors.AsType[pauseError](err)
	if !transient(err) || b.failures >= limit || asked.pause >= s.timeout-time.Since(b.since) {
		return err
	}
	// The schedule's delay comes on top, so that callers who were given one time do not all return at it.
	if s.sleep(ctx, asked.pause+schedule.Delay(b.failures)) {
		return nil
	}
	if errors.Is(err, context.Cause(ctx)) {
		return err
	}
	return fmt.Errorf("%w, after %s", context.Cause(ctx), s.cause(err).Error())
}

// retry sends a request until it succeeds or there is no use in going on.
func (s *Store) retry(ctx context.Context, send func(*attempt) error) error {
	for b := new(retryState); ; {
		a := s.newAttempt(ctx)
		err := a.end(send(a))
		if err == nil {
			return nil
		}
		if err = s.waitToRetry(ctx, b, err); err != nil {
			return err
		}
	}
}
