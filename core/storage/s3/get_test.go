package s3_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"searchd/core/storage"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

// cut sends the first n bytes of the store's body, and leaves the rest to then.
func cut(n int, then testbucket.Fault) testbucket.Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		whole := httptest.NewRecorder()
		store.ServeHTTP(whole, r)
		maps.Copy(w.Header(), whole.Header())
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Next(n))
		_ = http.NewResponseController(w).Flush()
		if whole.Body.Len() > 0 {
			then(w, r, store)
		}
	}
}

// chunked sends at most n bytes of the store's body, and does not state its length.
func chunked(n int) testbucket.Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		whole := httptest.NewRecorder()
		store.ServeHTTP(whole, r)
		maps.Copy(w.Header(), whole.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(whole.Code)
		_ = http.NewResponseController(w).Flush()
		_, _ = w.Write(whole.Body.Next(n))
	}
}

func TestBodyThatIsCutShortIsResumed(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	body := randomBytes(1000)
	want(t, r.put(r.direct, "k", body), nil)
	o := r.Options()
	o.Timeout = time.Second
	store := open(t, o)
	check := func(name string, offset, length, end int64) {
		if got, err := r.read(store, "k", offset, length); err != nil || !bytes.Equal(got, body[offset:end]) {
			t.Errorf("%s, %d bytes from %d: got %d bytes and %v", name, length, offset, len(got), err)
		}
	}
	for name, fault := range map[string]testbucket.Fault{"cut": cut(110, hangUp), "chunked": chunked(1000), "chunked and cut": chunked(300)} {
		r.SetFault(fault)
		check(name, 0, storage.ToEnd, 1000)
		check(name, 5, storage.ToEnd, 1000)
		check(name, 100, 500, 600)
		check(name, 600, 5000, 1000)
	}
	r.inject(1, anything, cut(110, stall))
	check("stalled", 0, storage.ToEnd, 1000)
}

func TestBodyThatCannotBeResumedEndsInAnError(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.fill("k")
	r.SetFault(cut(0, hangUp))
	_, err := r.read(r.store, "k", 0, storage.ToEnd)
	want(t, err, io.ErrUnexpectedEOF)
}

func TestBodyIsNotResumedFromAnotherObject(t *testing.T) {
	r := newFixture(t)
	want(t, r.put(r.direct, "k", []byte("first body")), nil)
	r.inject(1, anything, cut(3, hangUp))
	body, err := r.store.Get(t.Context(), "k", 0, storage.ToEnd)
	want(t, err, nil)
	defer body.Close()
	want(t, r.direct.Delete(t.Context(), "k"), nil)
	want(t, r.put(r.direct, "k", []byte("other body")), nil)
	got, err := io.ReadAll(body)
	check.Equal(t, string(got), "fir")
	wantMessage(t, err, "412")
}

func TestStoreThatIgnoresARangeIsNotBelieved(t *testing.T) {
	r := newFixture(t)
	r.SetFault(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		_, _ = io.WriteString(w, "abcdef")
	})
	_, err := r.read(r.store, "abcdef", 2, 2)
	wantMessage(t, err, "did not send the range")
}
