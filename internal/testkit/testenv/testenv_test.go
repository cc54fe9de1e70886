package testenv

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

// A recorder notes how a helper ends a test.
type recorder struct {
	testing.TB
	ending string
}

func (r *recorder) Skip(args ...any) {
	r.ending = "skipped: " + fmt.Sprint(args...)
	runtime.Goexit()
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.ending = "failed: " + fmt.Sprintf(format, args...)
	runtime.Goexit()
}

// endingOf returns "" if ask lets its test go on.
func endingOf(t *testing.T, ask func(testing.TB)) string {
	r := &recorder{TB: t}
	var done sync.WaitGroup
	done.Go(func() { ask(r) })
	done.Wait()
	return r.ending
}

// wantMissing requires that ask skips outside CI and fails in it, and gives the reason.
func wantMissing(t *testing.T, reason string, ask func(testing.TB)) {
	t.Helper()
	for ci, want := range map[string]string{"": "skipped: ", "true": "failed: "} {
		t.Setenv("CI", ci)
		if got := endingOf(t, ask); !strings.HasPrefix(got, want) || !strings.Contains(got, reason) {
			t.Errorf("with CI=%s the test ends with %q, want %q and %q", ci, got, want, reason)
		}
	}
}

// standIn puts a shell script first on PATH, and returns its path.
func standIn(t *testing.T, name, script string) string {
	dir := t.TempDir()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return path
}

func TestAProgramThatIsAbsentFailsOrDoesNothingIsMissing(t *testing.T) {
	for name, trial := range trials {
		t.Run(name, func(t *testing.T) {
			ask := func(t testing.TB) { Program(t, name) }
			standIn(t, name, "echo out of order >&2; exit 1")
			wantMissing(t, "out of order", ask)
			standIn(t, name, "exit 0")
			wantMissing(t, trial.job, ask)
			t.Setenv("PATH", t.TempDir())
			wantMissing(t, "on PATH", ask)
		})
	}
}

func TestCargoWithoutItsWasmTargetIsMissing(t *testing.T) {
	standIn(t, "cargo", `case "$*" in *wasm32*) echo "can't find crate for std" >&2; exit 101;; *) echo 1 passed;; esac`)
	wantMissing(t, "can't find crate", func(t testing.TB) { Program(t, "cargo") })
}

func TestAProgramThatHangsIsMissing(t *testing.T) {
	defer func(usual time.Duration) { trialTimeout = usual }(trialTimeout)
	trialTimeout = 50 * time.Millisecond
	standIn(t, "make", "sleep 600")
	wantMissing(t, "did not end", func(t testing.TB) { Program(t, "make") })
}

func TestAWorkingProgramIsTriedOnce(t *testing.T) {
	path := standIn(t, "make", `echo tried >>"$0.log"; echo made`)
	for range 3 {
		var got string
		ending := endingOf(t, func(t testing.TB) { got = Program(t, "make") })
		if got != path {
			t.Fatalf("got %q and %q, want %s", got, ending, path)
		}
	}
	if log, err := os.ReadFile(path + ".log"); string(log) != "tried\n" {
		t.Errorf("the trials: %q, %v", log, err)
	}
}

func TestAProgramWithoutATrialFailsTheTest(t *testing.T) {
	t.Setenv("CI", "")
	if got := endingOf(t, func(t testing.TB) { Program(t, "sh") }); !strings.HasPrefix(got, "failed: testenv has no trial") {
		t.Errorf("the test ends with %q", got)
	}
}

func TestAPythonIsMissingOnlyToTestsOfAModuleThatItLacks(t *testing.T) {
	for module := range pythonTrials {
		t.Setenv(pythonVariable, standIn(t, "python", `if grep -q `+module+` "$1"; then echo no such module; exit 1; fi; echo is 42`))
		other := "jwt"
		if module == other {
			other = "gguf"
		}
		wantMissing(t, "has the module "+module, func(t testing.TB) { Python(t, other, module) })
		if got := endingOf(t, func(t testing.TB) { Python(t, other) }); got != "" {
			t.Errorf("without %s, a test of %s ends with %q", module, other, got)
		}
	}
	t.Setenv(pythonVariable, "")
	wantMissing(t, pythonVariable, func(t testing.TB) { Python(t, "jwt") })
}

func TestAModelIsMissingUnlessItMayAndCanBeFetched(t *testing.T) {
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch strings.Split(r.URL.Path, "/")[2] {
		case "served":
			w.Header().Set("X-Repo-Commit", "abc")
		case "refused":
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer hub.Close()
	cache := t.TempDir()
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("HF_HUB_CACHE", cache)
	t.Setenv("HF_HUB_OFFLINE", "")
	model := func(name string) func(testing.TB) { return func(t testing.TB) { Models(t, "maker/"+name) } }

	t.Setenv(pythonVariable, "")
	wantMissing(t, pythonVariable, model("served"))
	t.Setenv(pythonVariable, "python")
	if got := endingOf(t, model("served")); got != "" {
		t.Errorf("with a model that is served, the test ends with %q", got)
	}
	wantMissing(t, "403", model("refused"))
	wantMissing(t, "not with the model", model("behind-a-portal"))

	t.Setenv("HF_HUB_OFFLINE", "1")
	wantMissing(t, cache, model("served"))
	if err := os.MkdirAll(filepath.Join(cache, "models--maker--cached", "snapshots"), 0o700); err != nil {
		t.Fatal(err)
	}
	if got := endingOf(t, model("cached")); got != "" {
		t.Errorf("with a model in the cache, the test ends with %q", got)
	}
}

// In CI this shows that no trial asks for more than the installed tools can do.
func TestEachTrialPassesWithTheRealTool(t *testing.T) {
	if testing.Short() {
		t.Skip("runs every tool")
	}
	for name := range trials {
		t.Run(name, func(t *testing.T) { Program(t, name) })
	}
	for module := range pythonTrials {
		t.Run(module, func(t *testing.T) { Python(t, module) })
	}
}
