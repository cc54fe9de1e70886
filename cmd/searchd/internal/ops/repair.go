package ops

import (
	"context"
	"errors"
	"sync"
	"time"

	"searchd/core"
)

// losses remembers when a repair in this process last cost each scope sources, so that a
// watched folder knows to write its files again. The zero value is ready for use.
type losses struct {
	mu    sync.Mutex
	times map[string]time.Time
	wake  chan struct{}
}

func (l *losses) note(scope string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.times == nil {
		l.times = map[string]time.Time{}
	}
	l.times[scope] = time.Now().UTC().Truncate(time.Millisecond)
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *losses) last(scope string) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.times[scope]
}

// Repaired tells one receiver that a repair in this process has lost sources.
func (l *Local) Repaired() <-chan struct{} {
	l.losses.mu.Lock()
	defer l.losses.mu.Unlock()
	if l.losses.wake == nil {
		l.losses.wake = make(chan struct{}, 1)
	}
	return l.losses.wake
}

func repair(ctx context.Context, t target, in core.Repair) (core.RepairReport, error) {
	report, err := callScope(ctx, t, (*core.Scope).Repair, in)
	// If an ambiguous commit counts, the next repair will find nothing lost.
	if !in.Confirm || report.LostSources == 0 && !errors.Is(err, core.ErrAmbiguous) {
		return report, err
	}
	t.local.losses.note(t.scope)
	if t.followed() {
		// Asking to read has the feed start its rebuild now. It refuses until that is done.
		_, _ = t.local.Feeds.Admit(ctx, t.scope)
	}
	return report, err
}
