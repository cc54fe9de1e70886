package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"searchd/internal/testkit/check"
)

// noteWaits returns the waits of r so far, as text.
func noteWaits(r *Repo) func() string {
	var waits []string
	r.sleep = func(_ context.Context, d time.Duration) bool {
		waits = append(waits, d.String())
		return true
	}
	return func() string { return strings.Join(waits, " ") }
}

func TestARefusalThatMayPassIsTriedAgain(t *testing.T) {
	for _, c := range []struct {
		status, times int
		header, value string
		waits         string
		fails         bool
	}{
		{status: 408, times: 1, waits: "1s"},
		{status: 500, times: 2, waits: "1s 2s"},
		{status: 502, times: 5, waits: "1s 2s 4s 8s 8s"},
		{status: 504, times: 6, waits: "1s 2s 4s 8s 8s", fails: true},
		{status: 503, times: 2, header: "Retry-After", value: "30", waits: "30s 30s"},
		{status: 429, times: 1, header: "RateLimit", value: `"resolvers";r=0;t=55`, waits: "56s"},
		{status: 429, times: 1, header: "RateLimit", value: `"resolvers";r=10;t=55`, waits: "1s"},
		{status: 429, times: 1, header: "Retry-After", value: "310", waits: "5m10s"},
		{status: 429, times: 1, header: "Retry-After", value: "311", fails: true},
		{status: 403, times: 1, fails: true},
	} {
		for _, method := range []string{http.MethodHead, http.MethodGet} {
			t.Run(fmt.Sprint(method, c), func(t *testing.T) {
				left := c.times
				r := repoAt(t, func(w http.ResponseWriter, req *http.Request) {
					if req.Method != method || left == 0 {
						smallFile(w, req)
						return
					}
					if left--; c.header != "" {
						w.Header().Set(c.header, c.value)
					}
					w.WriteHeader(c.status)
				})
				waits := noteWaits(r)
				check.Equal(t, r.Fetch(t.Context(), "a") != nil, c.fails)
				check.Equal(t, waits(), c.waits)
			})
		}
	}
}

func wholeOrRange(w http.ResponseWriter, req *http.Request) {
	describe(w)
	http.ServeContent(w, req, "", time.Time{}, strings.NewReader(content))
}

// A cutWriter breaks the connection after one byte.
type cutWriter struct{ http.ResponseWriter }

func (w cutWriter) Write(p []byte) (int, error) {
	_, _ = w.ResponseWriter.Write(p[:1])
	if len(p) > 1 {
		w.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	return 1, nil
}

func TestACutDownloadGoesOnWhereItStopped(t *testing.T) {
	ranges := make(chan string, len(content))
	r := repoAt(t, func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodGet {
			ranges <- req.Header.Get("Range")
		}
		wholeOrRange(cutWriter{w}, req)
	})
	// The first process gives up at the first cut.
	r.sleep = func(context.Context, time.Duration) bool { return false }
	if err := r.Fetch(t.Context(), "a"); err == nil {
		t.Fatal("a cut download passed")
	}
	r = reopen(t, r.settings)
	waits := noteWaits(r)
	check.NoError(t, r.Fetch(t.Context(), "a"))
	wantCached(t, r, "a")
	check.Equal(t, <-ranges, "")
	for from := 1; from < len(content); from++ {
		check.Equal(t, <-ranges, fmt.Sprintf("bytes=%d-", from))
	}
	check.Equal(t, waits(), "1s 1s 1s 1s")
}

func TestWhateverWasKeptOfADownloadTheFileComesRight(t *testing.T) {
	for _, kept := range []string{"", "hel", "jel", content, content + "more"} {
		for name, handler := range map[string]http.HandlerFunc{"with ranges": wholeOrRange, "without": smallFile} {
			t.Run(kept+name, func(t *testing.T) {
				r := repoAt(t, handler)
				check.NoError(t, os.MkdirAll(filepath.Join(r.dir, "blobs"), 0o777))
				check.NoError(t, os.WriteFile(filepath.Join(r.dir, "blobs", gitDigest+temporarySuffix), []byte(kept), 0o666))
				check.NoError(t, r.Fetch(t.Context(), "a"))
				wantCached(t, r, "a")
			})
		}
	}
}

func TestAModelThatRelease1CachedWorksWithoutTheHub(t *testing.T) {
	r := repoAt(t, smallFile)
	check.NoError(t, r.Fetch(t.Context(), "config.json"))
	offline := r.settings
	offline.Offline = true
	if err := reopen(t, offline).Fetch(t.Context(), promptsFile); err == nil {
		t.Error("a model that was never whole went on without its prompts")
	}

	check.NoError(t, r.Fetch(t.Context(), weightsFile))
	old := reopen(t, offline)
	check.NoError(t, old.Fetch(t.Context(), promptsFile))
	if _, err := old.Path(promptsFile); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	check.NoError(t, r.Fetch(t.Context(), promptsFile))
	wantCached(t, r, promptsFile)
}
