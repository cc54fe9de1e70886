package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"searchd/internal/testkit/check"
)

// The digests of content, from "git hash-object" and "sha256sum".
const (
	content   = "hello\n"
	gitDigest = "ce013625030ba8dba906f756967f9e9ca394464a"
	lfsDigest = "5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03"
	commit    = "0123456789012345678901234567890123456789"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func repoAt(t *testing.T, handler http.HandlerFunc) *Repo {
	return reopen(t, Settings{Endpoint: serve(t, handler), Cache: t.TempDir(), Token: "secret", Stall: time.Minute})
}

func reopen(t *testing.T, s Settings) *Repo {
	r, err := Open(s, "owner/name", "")
	check.NoError(t, err)
	r.sleep = func(context.Context, time.Duration) bool { return true }
	return r
}

func describe(w http.ResponseWriter) {
	w.Header().Set("X-Repo-Commit", commit)
	w.Header().Set("Etag", `W/"`+gitDigest+`"`)
}

func smallFile(w http.ResponseWriter, _ *http.Request) {
	describe(w)
	_, _ = io.WriteString(w, content)
}

func wantCached(t *testing.T, r *Repo, file string) {
	t.Helper()
	path, err := r.Path(file)
	check.NoError(t, err)
	if got, err := os.ReadFile(path); err != nil || string(got) != content {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestFilesOfOneCommitLandInThePythonClientsLayout(t *testing.T) {
	var requests []string
	r := repoAt(t, func(w http.ResponseWriter, req *http.Request) {
		requests = append(requests, req.Method+" "+strings.TrimPrefix(req.URL.Path, "/owner/name/resolve/"))
		smallFile(w, req)
	})
	var progress string
	r.settings.Progress = func(file string, done, total int64) { progress = fmt.Sprintln(file, done, total) }
	for _, file := range []string{"a.json", "sub/b #1.json", "a.json"} {
		check.NoError(t, r.Fetch(t.Context(), file))
		wantCached(t, reopen(t, r.settings), file)
	}
	if want := "HEAD main/a.json, GET " + commit + "/a.json, HEAD " + commit + "/sub/b #1.json"; strings.Join(requests, ", ") != want {
		t.Errorf("the requests were %q", requests)
	}
	dir := filepath.Join(r.settings.Cache, "models--owner--name")
	link, _ := os.Readlink(filepath.Join(dir, "snapshots", commit, "sub", "b #1.json"))
	ref, _ := os.ReadFile(filepath.Join(dir, "refs", "main"))
	if link != "../../../blobs/"+gitDigest || string(ref) != commit || progress != "a.json 6 6\n" {
		t.Errorf("link %q, ref %q, last progress %q", link, ref, progress)
	}
}

func TestTheTokenGoesToTheHubAlone(t *testing.T) {
	store := serve(t, func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Authorization") != "" {
			t.Error("the store was sent the token")
		}
		w.Header().Set("Etag", `"of-the-store"`)
		_, _ = io.WriteString(w, content)
	})
	r := repoAt(t, func(w http.ResponseWriter, req *http.Request) {
		switch {
		case req.Header.Get("Authorization") != "Bearer secret":
			w.WriteHeader(http.StatusUnauthorized)
		case req.URL.Path != "/renamed":
			http.Redirect(w, req, "/renamed", http.StatusTemporaryRedirect)
		default:
			describe(w)
			w.Header().Set("X-Linked-Etag", `"`+lfsDigest+`"`)
			http.Redirect(w, req, store, http.StatusFound)
		}
	})
	check.NoError(t, r.Fetch(t.Context(), "weights"))
	wantCached(t, r, "weights")
}

func TestAFailedFetchNamesItsCauseAndLeavesOnlyWhatCanBeResumed(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	partly := func(then func(*http.Request)) http.HandlerFunc {
		return func(w http.ResponseWriter, req *http.Request) {
			w.Header().Set("Content-Length", "100")
			smallFile(w, req)
			if req.Method == http.MethodGet {
				w.(http.Flusher).Flush()
				then(req)
			}
		}
	}
	for words, handler := range map[string]http.HandlerFunc{
		"HF_TOKEN":         status(http.StatusUnauthorized),
		"model's name":     status(http.StatusNotFound),
		"try again later":  status(http.StatusTooManyRequests),
		"not a model hub":  status(http.StatusOK),
		"unexpected EOF":   partly(func(*http.Request) {}),
		"nothing came for": partly(func(req *http.Request) { <-req.Context().Done() }),
		"does not match":   func(w http.ResponseWriter, _ *http.Request) { describe(w); _, _ = io.WriteString(w, "jello\n") },
		"redirects":        func(w http.ResponseWriter, req *http.Request) { http.Redirect(w, req, "/again", http.StatusFound) },
		"larger than": func(w http.ResponseWriter, _ *http.Request) {
			describe(w)
			w.Header().Set("Content-Length", "99999999999")
		},
	} {
		t.Run(words, func(t *testing.T) {
			r := repoAt(t, handler)
			if words == "nothing came for" {
				r.settings.Stall = 100 * time.Millisecond
			}
			if err := r.Fetch(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("got %v", err)
			}
			check.NoError(t, filepath.WalkDir(r.settings.Cache, func(path string, entry fs.DirEntry, err error) error {
				cut := words == "unexpected EOF" || words == "nothing came for"
				if err == nil && !entry.IsDir() && (!cut || entry.Name() != gitDigest+temporarySuffix) {
					t.Errorf("%s was left", path)
				}
				return err
			}))
		})
	}
}

func TestOnlyASureAbsenceIsRemembered(t *testing.T) {
	var gone atomic.Bool
	r := repoAt(t, func(w http.ResponseWriter, req *http.Request) {
		switch file := filepath.Base(req.URL.Path); {
		case file == "present" && !gone.Load():
			smallFile(w, req)
			return
		case strings.HasSuffix(file, "NotFound"):
			w.Header().Set("X-Error-Code", file)
		}
		w.WriteHeader(http.StatusNotFound)
	})
	check.NoError(t, r.Fetch(t.Context(), "present"))
	check := func(file string, want error) {
		t.Helper()
		fetchErr := r.Fetch(t.Context(), file)
		if _, err := reopen(t, r.settings).Path(file); !errors.Is(err, want) || (fetchErr == nil) != (want == fs.ErrNotExist) {
			t.Errorf("%s: Fetch gave %v, and then Path %v", file, fetchErr, err)
		}
	}
	check("EntryNotFound", fs.ErrNotExist)
	check("RevisionNotFound", ErrNotCached)
	check("bare", fs.ErrNotExist)
	gone.Store(true)
	check("bare again", ErrNotCached)
}

func TestOfflineSendsNothing(t *testing.T) {
	r := repoAt(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })
	r.settings.Offline = true
	if err := r.Fetch(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), "HF_HUB_OFFLINE") {
		t.Errorf("got %v", err)
	}
}

func TestRacingClientsMendACacheThatLostItsBlob(t *testing.T) {
	r := repoAt(t, smallFile)
	check.NoError(t, r.Fetch(t.Context(), "a"))
	check.NoError(t, os.Remove(filepath.Join(r.dir, "blobs", gitDigest)))
	left := filepath.Join(r.dir, "blobs", "killed"+temporarySuffix)
	check.NoError(t, os.WriteFile(left, nil, 0o600))
	check.NoError(t, os.Chtimes(left, time.Unix(1, 0), time.Unix(1, 0)))
	var clients sync.WaitGroup
	for range 8 {
		client := reopen(t, r.settings)
		clients.Go(func() {
			if err := client.Fetch(t.Context(), "a"); err != nil {
				t.Error(err)
			}
		})
	}
	clients.Wait()
	wantCached(t, r, "a")
	if blobs, err := os.ReadDir(filepath.Join(r.dir, "blobs")); err != nil || len(blobs) != 1 {
		t.Errorf("the blobs are %v, %v", blobs, err)
	}
}

func TestNamesCannotLeaveTheCache(t *testing.T) {
	for _, c := range [][2]string{{"../x", ""}, {"a/b/c", ""}, {"a--b", ""}, {"a/b?c", ""}, {"a/b", "../../x"}} {
		if _, err := Open(Settings{Cache: t.TempDir()}, c[0], c[1]); err == nil {
			t.Errorf("%q was accepted", c)
		}
	}
}

func TestTheEnvironmentIsReadAsThePythonClientReadsIt(t *testing.T) {
	home := t.TempDir()
	check.NoError(t, os.WriteFile(filepath.Join(home, "token"), []byte("saved\n"), 0o600))
	env := map[string]string{}
	for _, step := range [][4]string{
		{"HOME", home, home + "/.cache/huggingface/hub", ""},
		{"XDG_CACHE_HOME", "~/xdg", home + "/xdg/huggingface/hub", ""},
		{"HF_HOME", home, home + "/hub", "saved"},
		{"HF_HUB_CACHE", "~/models", home + "/models", "saved"},
		{"HF_TOKEN", "given", home + "/models", "given"},
	} {
		env[step[0]] = step[1]
		if s := FromEnv(func(key string) string { return env[key] }); s.Cache != step[2] || s.Token != step[3] {
			t.Errorf("with %s the cache is %q and the token %q", step[0], s.Cache, s.Token)
		}
	}
}
