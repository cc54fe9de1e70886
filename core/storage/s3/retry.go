package s3

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"time"
)

const (
	maxAttempts = 6
	firstPause  = 50 * time.Millisecond // doubles, so five pauses take 0.8 to 1.6 s
)

// An attempt is the deadline of one request: its context ends once the request
// has made no progress for the store's timeout.
type attempt struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
}

func (s *Store) begin(ctx context.Context) *attempt {
	a := &attempt{timeout: s.timeout}
	a.ctx, a.cancel = context.WithCancelCause(ctx)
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
	return err
}

// A backoff paces the attempts of one call.
type backoff struct {
	failures int
	since    time.Time // of the first failure
}

// again waits, and reports whether to make another attempt after err.
func (s *Store) again(ctx context.Context, b *backoff, err error) bool {
	if b.failures++; b.failures == 1 {
		b.since = time.Now()
	}
	if !transient(err) || b.failures == maxAttempts || time.Since(b.since) >= s.timeout {
		return false
	}
	pause := firstPause << (b.failures - 1)
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause/2 + rand.N(pause/2)):
		return true
	}
}

// retry sends a request until it succeeds or there is no use in going on.
func (s *Store) retry(ctx context.Context, send func(*attempt) error) error {
	for b := new(backoff); ; {
		a := s.begin(ctx)
		if err := a.end(send(a)); err == nil || !s.again(ctx, b, err) {
			return err
		}
	}
}
