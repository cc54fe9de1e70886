package model

import (
	"testing"
	"time"

	"searchd/internal/testkit/check"
)

func TestTheLowestBatchLimitHoldsForTenMinutes(t *testing.T) {
	var l batchLimit
	start := time.Unix(1e9, 0)
	after := func(d time.Duration) string {
		value, _ := l.argument(start.Add(d))
		return value
	}
	check.Equal(t, after(0), "")
	for _, most := range []int{64, 32, 48, 0, -1} {
		l.lower(most, start)
	}
	check.Equal(t, after(10*time.Minute-1), "32")
	check.Equal(t, after(10*time.Minute), "")
	l.lower(48, start.Add(10*time.Minute))
	check.Equal(t, after(10*time.Minute), "48")
}
