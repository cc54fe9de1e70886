package s3_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"searchd/core/storage"
	"searchd/core/storage/s3"
	"searchd/core/storage/storagetest"
	"searchd/internal/testkit/testbucket"
)

func TestSeaweedFSKeepsTheContract(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) storage.Store {
		// On a busy machine SeaweedFS can keep a racer waiting past the default, and a
		// create that was given up cannot say that it lost.
		options := testbucket.New(t).Options()
		options.Timeout = 5 * time.Minute
		store, err := s3.Open(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { store.Close() })
		return store
	})
}

// A fixture is a store that reaches a bucket of its own through a proxy.
type fixture struct {
	*testbucket.Proxy
	t     *testing.T
	store *s3.Store
	// direct is another store on the bucket, which no fault touches.
	direct *s3.Store
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	bucket := testbucket.New(t)
	proxy := bucket.Proxy(t)
	return &fixture{Proxy: proxy, t: t, store: proxy.Open(t), direct: bucket.Open(t)}
}

// inject applies fault to the next n requests that match, and returns the count
// of all that do.
func (r *fixture) inject(n int64, match func(*http.Request) bool, fault testbucket.Fault) *atomic.Int64 {
	seen := new(atomic.Int64)
	r.SetFault(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		if match(request) && seen.Add(1) <= n {
			fault(w, request, store)
		} else {
			store.ServeHTTP(w, request)
		}
	})
	return seen
}

const always = 1 << 30

func anything(*http.Request) bool    { return true }
func publishes(r *http.Request) bool { return r.Header.Get("If-None-Match") == "*" }
func isPart(r *http.Request) bool    { return r.URL.Query().Has("partNumber") }
func isDelete(r *http.Request) bool  { return r.Method == http.MethodDelete }

func hangUp(http.ResponseWriter, *http.Request, http.Handler) { testbucket.HangUp() }

func stall(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func (r *fixture) put(store storage.Store, key string, body []byte) error {
	return store.Create(r.t.Context(), key, func(w io.Writer) error {
		_, err := w.Write(body)
		return err
	})
}

// fill makes each key an object that holds its own name.
func (r *fixture) fill(keys ...string) {
	r.t.Helper()
	for _, key := range keys {
		want(r.t, r.put(r.direct, key, []byte(key)), nil)
	}
}

func (r *fixture) read(store storage.Store, key string, offset, length int64) ([]byte, error) {
	body, err := store.Get(r.t.Context(), key, offset, length)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

func (r *fixture) holds(key string, body []byte) {
	r.t.Helper()
	if got, err := r.read(r.direct, key, 0, storage.ToEnd); err != nil || !bytes.Equal(got, body) {
		r.t.Fatalf("%s holds %d bytes (%v) that are not the %d written", key, len(got), err, len(body))
	}
}

// keys returns a listing as one string.
func (r *fixture) keys(store storage.Store, after string, limit int) string {
	r.t.Helper()
	objects, err := store.List(r.t.Context(), "", after, limit)
	want(r.t, err, nil)
	var keys []string
	for _, object := range objects {
		keys = append(keys, object.Key)
	}
	return strings.Join(keys, " ")
}

// calls has each call of a store, for a bucket that holds "old".
func (r *fixture) calls(store *s3.Store) map[string]func() error {
	ctx := r.t.Context()
	return map[string]func() error{
		"Get":           func() error { _, err := r.read(store, "old", 0, storage.ToEnd); return err },
		"Create":        func() error { return r.put(store, "new", []byte("new")) },
		"List":          func() error { _, err := store.List(ctx, "", "", 1); return err },
		"Delete":        func() error { return store.Delete(ctx, "gone") },
		"Delete many":   func() error { return store.Delete(ctx, "gone", "too") },
		"Sweep":         func() error { return store.Sweep(ctx) },
		"KeepsVersions": func() error { _, err := store.KeepsVersions(ctx); return err },
	}
}

func open(t *testing.T, o s3.Options) *s3.Store {
	t.Helper()
	store, err := s3.Open(t.Context(), o)
	want(t, err, nil)
	t.Cleanup(func() { store.Close() })
	return store
}

// isolate hides the machine's own AWS settings, and returns an empty home.
func isolate(t *testing.T) string {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(home, "credentials"))
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return home
}

func randomBytes(n int) []byte {
	body := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(body)
	return body
}

func want(t *testing.T, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want %v", err, kind)
	}
}

func wantMessage(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}
