package budget

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"searchd/internal/retry"
)

// ErrTooLarge means that a request has outgrown the most that one may take.
var ErrTooLarge = errors.New("the request takes too much memory")

// A Meter charges a Pool for what one request builds, as that grows. It travels in the
// request's context, and is safe for concurrent use. It takes at most three quarters of
// the pool, whatever it covers. So a larger request runs beside small ones, and no second
// like it.
type Meter struct {
	// allowance is how much costs nothing, so that a small request never touches the pool.
	// most is how much Charge may add up to.
	allowance, most int64

	mu       sync.Mutex
	lease    Lease
	total    int64
	released bool
}

// Meter returns one that holds nothing yet.
func (p *Pool) Meter(allowance, most int64) *Meter {
	return &Meter{allowance: allowance, most: most, lease: p.Lease()}
}

// Set reports whether the meter now covers total, with no allowance. It never waits.
func (m *Meter) Set(total int64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.allowance = 0
	return m.set(total)
}

func (m *Meter) set(total int64) bool {
	if m.released || !m.lease.Grow(m.cost(total)) {
		return false
	}
	m.lease.shrink(m.cost(total))
	m.total = total
	return true
}

func (m *Meter) cost(total int64) int64 {
	if total <= m.allowance {
		return 0
	}
	return min(total, m.lease.pool.size/4*3)
}

// Total returns what the meter covers, or zero for a nil Meter.
func (m *Meter) Total() int64 {
	if m == nil {
		return 0
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.total
}

// Release gives everything back, for good. A nil Meter has nothing to give.
func (m *Meter) Release() {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lease.Release()
	m.released = true
}

type meterKey struct{}

// WithMeter returns a context under which Charge, Await and Refund go to m. Under any
// other they do nothing.
func WithMeter(ctx context.Context, m *Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

func meterOf(ctx context.Context) *Meter {
	m, _ := ctx.Value(meterKey{}).(*Meter)
	return m
}

// Charge adds to what the context's Meter covers, or fails at once with ErrBusy or ErrTooLarge.
func Charge(ctx context.Context, bytes int64) error {
	m := meterOf(ctx)
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.add(bytes)
}

func (m *Meter) add(bytes int64) error {
	switch {
	case m.total+bytes > m.most:
		return ErrTooLarge
	case !m.set(m.total + bytes):
		return ErrBusy
	}
	return nil
}

// Await waits for room for work that has yet to begin, and whose size has a limit of its
// own. If the Meter holds some memory already, it is Charge.
func Await(ctx context.Context, bytes int64) error {
	m := meterOf(ctx)
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.released || m.lease.held > 0 {
		return m.add(bytes)
	}
	if m.set(m.total + bytes) {
		return nil
	}
	limited, end := m.lease.pool.beginWait(ctx)
	defer end()
	for retry.Sleep(limited, lookEvery) {
		if m.set(m.total + bytes) {
			return nil
		}
	}
	return cmp.Or(ctx.Err(), ErrBusy)
}

// Refund undoes a Charge or an Await that succeeded.
func Refund(ctx context.Context, bytes int64) {
	if m := meterOf(ctx); m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.set(m.total - bytes)
	}
}
