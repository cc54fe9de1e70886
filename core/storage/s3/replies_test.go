package s3_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"searchd/core/storage"
	"searchd/core/storage/s3"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

// skipPauses makes the store's pauses take no time, and returns those that it has asked for.
func (r *fixture) skipPauses() <-chan time.Duration {
	pauses := make(chan time.Duration, 1000)
	r.store.SetSleep(func(_ context.Context, pause time.Duration) bool {
		pauses <- pause
		return true
	})
	return pauses
}

func retryAfter(value string) testbucket.Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		w.Header().Set("Date", "Mon, 02 Jan 2006 15:04:05 GMT")
		w.Header().Set("Retry-After", value)
		testbucket.Answer(503, "SlowDown")(w, r, store)
	}
}

func TestRetryAfterIsWaitedOut(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.fill("old")
	pauses := r.skipPauses()
	for value, least := range map[string]time.Duration{"29": 29 * time.Second, "Mon, 02 Jan 2006 15:04:12 GMT": 7 * time.Second, "soon": 0, "-4": 0} {
		for call, run := range r.calls(r.store) {
			r.inject(1, anything, retryAfter(value))
			want(t, run(), nil)
			check.Equal(t, len(pauses), 1)
			if pause := <-pauses; pause < least || pause > least+time.Second {
				t.Errorf("%s paused for %v after %q", call, pause, value)
			}
		}
		want(t, r.direct.Delete(t.Context(), "new"), nil)
	}
}

func TestRetryAfterBeyondTheTimeoutFailsAtOnce(t *testing.T) {
	r := newFixture(t)
	sent := r.inject(1, anything, retryAfter("31"))
	want(t, r.put(r.store, "k", nil), storage.ErrRefused)
	check.Equal(t, sent.Load(), 1)
}

func TestSlowDownOfEitherKindIsThrottling(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.fill("old")
	r.skipPauses()
	for call, code := range map[string]string{"Get": "SlowDownRead", "Create": "SlowDownWrite"} {
		r.inject(8, anything, testbucket.Answer(503, code))
		want(t, r.calls(r.store)[call](), nil)
	}
	r.SetFault(testbucket.Answer(503, "SlowDownWrite"))
	wantUnknownOutcome(t, r.put(r.store, "k", nil))
}

func TestProxysPlain404IsNoMissingObject(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.fill("old")
	r.skipPauses()
	for _, page := range []string{"", "404 page not found\n", "<html><body><h1>404 Not Found</h1></body></html>"} {
		noRoute := func(w http.ResponseWriter, request *http.Request, _ http.Handler) {
			_, _ = io.Copy(io.Discard, request.Body)
			w.WriteHeader(http.StatusNotFound)
			_, _ = io.WriteString(w, page)
		}
		r.SetFault(noRoute)
		var group sync.WaitGroup
		for call, run := range r.calls(r.store) {
			group.Go(func() {
				if kind := kindOf(run()); kind != s3.ErrUnreachable.Error() {
					t.Errorf("%s with %q: got %s", call, page, kind)
				}
			})
		}
		group.Wait()
		r.inject(1, anything, noRoute)
		want(t, r.calls(r.store)["Get"](), nil)
	}
}

func TestUploadThatMetAConflictIsNotCompletedAgain(t *testing.T) {
	r := newFixture(t)
	r.fill("lost")
	body := randomBytes(partSize + 1)
	for key, outcome := range map[string]error{"free": storage.ErrRefused, "lost": storage.ErrExists} {
		sent := r.inject(1, publishes, testbucket.Answer(409, "ConditionalRequestConflict"))
		want(t, r.put(r.store, key, body), outcome)
		check.Equal(t, sent.Load(), 1)
		check.Equal(t, r.uploads(), "")
	}
	want(t, r.put(r.store, "free", body), nil)
	r.holds("free", body)
}

// Backblaze B2 answers so.
func TestStoreWithNoConditionalCreateIsRefusedForThat(t *testing.T) {
	r := newFixture(t)
	sent := r.inject(always, publishes, testbucket.Answer(501, "NotImplemented"))
	store := r.selfTested()
	for range 2 {
		err := r.put(store, "k", nil)
		want(t, err, storage.ErrRefused)
		wantMessage(t, err, "has no conditional create")
	}
	check.Equal(t, sent.Load(), 1)
}

func TestEncryptionIsAskedForOnlyWhereAnObjectBegins(t *testing.T) {
	r := newFixture(t)
	o := r.Options()
	o.Encryption = s3.Encryption{Kind: "aws:kms:dsse", KMSKeyID: "mine", BucketKey: new(false)}
	const prefix = "X-Amz-Server-Side-Encryption"
	asked := make(chan [3]string, 1)
	r.SetFault(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		h := request.Header
		asked <- [3]string{h.Get(prefix), h.Get(prefix + "-Aws-Kms-Key-Id"), h.Get(prefix + "-Bucket-Key-Enabled")}
		testbucket.Answer(501, "NotImplemented")(w, request, store)
	})
	calls := r.calls(open(t, o))
	err := calls["Create"]()
	check.Equal(t, <-asked, [3]string{"aws:kms:dsse", "mine", "false"})
	wantMessage(t, err, "this encryption")
	check.Equal(t, errors.Is(err, storage.ErrNoConditionalCreate), false)
	wantMessage(t, calls["Get"](), "501")
	check.Equal(t, <-asked, [3]string{})
}
