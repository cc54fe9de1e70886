package api

import (
	"testing"
	"time"
)

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	const now = "Sun, 01 Mar 2026 12:00:00 GMT"
	for value, want := range map[string]time.Duration{
		"7": 7 * time.Second, "Sun, 01 Mar 2026 12:00:30 GMT": 30 * time.Second, "1e300": 1e9 * time.Second,
		"Sun, 01 Mar 2026 11:00:00 GMT": 0, "": 0, "-1": 0, "NaN": 0, "soon": 0,
	} {
		if got := retryAfter(value, now); got != want {
			t.Errorf("%q gave %v, want %v", value, got, want)
		}
	}
}
