package s3_test

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"searchd/core/storage"
	"searchd/core/storage/s3"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

func TestEveryCallOutlastsAPassingFault(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.fill("old")
	for name, fault := range map[string]testbucket.Fault{
		"429": testbucket.Answer(429, "TooManyRequests"), "500": testbucket.Answer(500, "InternalError"),
		"502": testbucket.Answer(502, ""), "503": testbucket.Answer(503, "SlowDown"), "no reply": hangUp,
	} {
		for call, run := range r.calls(r.store) {
			sent := r.inject(1, anything, fault)
			if err := run(); err != nil || sent.Load() < 2 {
				t.Errorf("%s after %s: %v in %d requests", call, name, err, sent.Load())
			}
		}
		want(t, r.direct.Delete(t.Context(), "new"), nil)
	}
}

func TestLastingFaultIsRetriedEverMoreSlowlyAndThenReported(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	times := make(chan time.Time, 100)
	r.SetFault(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		times <- time.Now()
		testbucket.Answer(500, "InternalError")(w, request, store)
	})
	err := r.put(r.store, "k", []byte("k"))
	wantUnknownOutcome(t, err)
	wantMessage(t, err, "500")
	check.Equal(t, len(times), 6)
	for last, least := <-times, 25*time.Millisecond; len(times) > 0; least *= 2 {
		next := <-times
		if next.Sub(last) < least {
			t.Errorf("a pause took %v, want at least %v", next.Sub(last), least)
		}
		last = next
	}
}

// R2 takes one write a second to a key, and the self-test races four.
func TestThrottlingIsOutlastedForLongerThanAFault(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.inject(6, anything, testbucket.Answer(429, "TooManyRequests"))
	want(t, r.put(r.store, "k", []byte("k")), nil)
}

func TestThrottledCreateIsCertainToHaveMadeNothing(t *testing.T) {
	r := newFixture(t)
	o := r.Options()
	o.Timeout = 300 * time.Millisecond
	r.SetFault(testbucket.Answer(503, "SlowDown"))
	want(t, r.put(open(t, o), "k", []byte("k")), storage.ErrRefused)
}

func TestEveryCallHasADeadline(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	o := r.Options()
	o.Timeout = 100 * time.Millisecond
	store := open(t, o)
	for name, fault := range map[string]testbucket.Fault{
		"no answer": stall,
		"half an answer": func(w http.ResponseWriter, request *http.Request, _ http.Handler) {
			w.Header().Set("Content-Length", "100")
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			if request.Method != http.MethodGet {
				w.WriteHeader(http.StatusInternalServerError)
			}
			_ = http.NewResponseController(w).Flush()
			stall(w, request, nil)
		},
	} {
		r.SetFault(fault)
		calls := r.calls(store)
		calls["Create in parts"] = func() error { return r.put(store, "k", make([]byte, partSize+1)) }
		var group sync.WaitGroup
		for call, run := range calls {
			group.Go(func() {
				if kind := kindOf(run()); kind != s3.ErrUnreachable.Error() {
					t.Errorf("%s with %s: got %s", call, name, kind)
				}
			})
		}
		group.Wait()
	}
}

func TestCallerWhoLeavesDuringAPauseIsToldSo(t *testing.T) {
	r := newFixture(t)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	r.SetFault(testbucket.Answer(500, "InternalError"))
	_, err := r.store.List(ctx, "", "", 1)
	want(t, err, context.DeadlineExceeded)
}
