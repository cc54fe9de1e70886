package core

import (
	"testing"
	"time"
)

func TestStatsShowAnErasureUntilItIsDone(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.commit(Batch{Ops: notes(4)})
		r.equal(r.engine.Stats().ErasuresPending, 0)
		r.remove("n0000")
		stats := r.engine.Stats()
		r.equal([]any{stats.ErasuresPending, stats.ErasureDue.After(time.Now())}, []any{1, true})
		advanceClock(time.Until(stats.ErasureDue))
		stats = r.engine.Stats()
		r.equal([]any{stats.ErasuresPending, stats.ErasureDue.IsZero()}, []any{0, true})
	})
}
