package s3_test

import (
	"errors"
	"net/http"
	"testing"

	"searchd/core/storage"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

// wantUnknownOutcome checks that an error does not claim that a Create had no effect.
func wantUnknownOutcome(t *testing.T, err error) {
	t.Helper()
	wantMessage(t, err, "may exist")
	check.Equal(t, errors.Is(err, storage.ErrExists) || errors.Is(err, storage.ErrRefused) || errors.Is(err, storage.ErrFull), false)
}

func TestCreateKnowsItsOwnObjectAfterALostReply(t *testing.T) {
	r := newFixture(t)
	for key, size := range map[string]int{"empty": 0, "small": 100, "parts": partSize + 1} {
		sent := r.inject(1, publishes, testbucket.LoseReply)
		want(t, r.put(r.store, key, randomBytes(size)), nil)
		check.Equal(t, sent.Load(), 2)
		r.holds(key, randomBytes(size))
	}
}

func TestCreateDoesNotClaimAnothersEqualObjectAfterALostReply(t *testing.T) {
	r := newFixture(t)
	r.fill("k")
	r.inject(1, publishes, testbucket.LoseReply)
	wantUnknownOutcome(t, r.put(r.store, "k", []byte("k")))
}

func TestRefusalAfterALostReplyLeavesTheOutcomeUnknown(t *testing.T) {
	r := newFixture(t)
	r.inject(1, publishes, func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		r.SetFault(testbucket.Answer(403, "AccessDenied"))
		testbucket.LoseReply(w, request, store)
	})
	wantUnknownOutcome(t, r.put(r.store, "k", []byte("mine")))
	r.holds("k", []byte("mine"))
}

func TestConflictIsSentAgainUntilTheRaceIsDecided(t *testing.T) {
	r := newFixture(t)
	r.fill("lost")
	for key, outcome := range map[string]error{"won": nil, "lost": storage.ErrExists} {
		sent := r.inject(2, publishes, testbucket.Answer(409, "ConditionalRequestConflict"))
		want(t, r.put(r.store, key, []byte("mine")), outcome)
		check.Equal(t, sent.Load(), 3)
	}
	r.holds("won", []byte("mine"))
	r.holds("lost", []byte("lost"))
}

func TestCertainRefusalIsNotSentAgain(t *testing.T) {
	r := newFixture(t)
	for _, c := range []struct {
		status int
		code   string
		kind   error
	}{
		{400, "InvalidRequest", storage.ErrRefused},
		{403, "AccessDenied", storage.ErrRefused},
		{501, "NotImplemented", storage.ErrRefused},
		{403, "QuotaExceeded", storage.ErrFull},
		{507, "XMinioStorageFull", storage.ErrFull},
	} {
		sent := r.inject(always, anything, testbucket.Answer(c.status, c.code))
		want(t, r.put(r.store, "k", []byte("k")), c.kind)
		check.Equal(t, sent.Load(), 1)
	}
}

func TestErrorInTheBodyOfA200IsNoSuccess(t *testing.T) {
	r := newFixture(t)
	sent := r.inject(1, publishes, testbucket.Answer(200, "InternalError"))
	want(t, r.put(r.store, "k", randomBytes(partSize+1)), nil)
	check.Equal(t, sent.Load(), 2)
	r.holds("k", randomBytes(partSize+1))
}
