package api

import (
	"errors"
	"strings"
	"testing"
	"time"

	"searchd/internal/testkit/check"
	"searchd/plugins/sdk"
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

// refusedFor posts to an endpoint that gives one refusal until so much time has been slept.
func refusedFor(d time.Duration, refusal reply, p *Patience) (slept time.Duration, tries int, err error) {
	send := func() (reply, error) {
		tries++
		if slept < d {
			return refusal, nil
		}
		return reply{status: 200}, nil
	}
	_, err = new(Client).retry(p, send, func(ms int) { slept += time.Duration(ms) * time.Millisecond })
	return slept, tries, err
}

var rateLimit = reply{status: 429, body: `{"error": {"message": "Rate limit reached: too many tokens per min"}}`}

func TestEachRequestForDocumentsWaitsOutALimitByTheMinute(t *testing.T) {
	p := ForDocuments()
	for range 3 {
		_, tries, err := refusedFor(61*time.Second, rateLimit, p)
		check.NoError(t, err)
		check.Equal(t, tries, 10)
	}
}

func TestWaitingEnds(t *testing.T) {
	for name, c := range map[string]struct {
		refusal reply
		p       *Patience
		slept   time.Duration
		phrase  string
	}{
		"ForDocuments":      {rateLimit, ForDocuments(), 79750 * time.Millisecond, "concurrency"},
		"SoonForAQuery":     {rateLimit, ForQueries(), 1750 * time.Millisecond, "concurrency"},
		"AfterSixFaults":    {reply{status: 504, body: `{"error": "it took too long"}`}, ForDocuments(), 7750 * time.Millisecond, "504"},
		"AtOnceWithNoMoney": {reply{status: 429, body: `{"error": {"code": "insufficient_quota"}}`}, ForDocuments(), 0, "add credit"},
	} {
		t.Run(name, func(t *testing.T) {
			slept, _, err := refusedFor(time.Hour, c.refusal, c.p)
			check.Equal(t, slept, c.slept)
			if why, ok := errors.AsType[sdk.Unavailable](err); !ok || !strings.Contains(string(why), c.phrase) {
				t.Errorf("got %v, want %q", err, c.phrase)
			}
		})
	}
}
