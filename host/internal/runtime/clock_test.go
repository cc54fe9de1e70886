package runtime

import (
	"testing"
	"time"
)

func TestACallIsChargedForItsWorkAndItsOwnWaitsButNotForABusyMachine(t *testing.T) {
	// The timer of so long a limit never fires, so the test alone advances the clock.
	const limit, tick = ticksPerLimit * time.Hour, time.Hour
	for name, c := range map[string]struct {
		// In each tick the process works so long, for so many goroutines.
		work       time.Duration
		contenders int
		waiting    bool
		wantTicks  int
	}{
		"alone":                        {tick, 1, false, ticksPerLimit},
		"beside others, on many cores": {8 * tick, 4, false, ticksPerLimit},
		"on a quarter of a core":       {tick / 4, 1, false, 1 + 4*(ticksPerLimit-1)},
		"among four on one core":       {tick, 4, false, 1 + 4*(ticksPerLimit-1)},
		"asleep":                       {0, 0, true, ticksPerLimit},
		"blocked":                      {0, 0, false, 1 + maxStretch*(ticksPerLimit-1)},
	} {
		expired, ticks := false, 0
		clock := newClock(limit, func() { expired = true })
		clock.waiting.Store(c.waiting)
		clock.start()
		for now := (usage{clock.last.at, time.Second, c.contenders}); !expired && ticks < 1000; ticks++ {
			now.at, now.work = now.at.Add(tick), now.work+c.work
			clock.advance(now)
		}
		inTime := clock.stop()
		if inTime || ticks != c.wantTicks {
			t.Errorf("%s: it ended after %d ticks, want %d", name, ticks, c.wantTicks)
		}
	}
}
