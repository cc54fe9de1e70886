package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testproc"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"searchd": main})
}

// TestScripts runs testdata/*.txtar. No script can fetch a model: its hub is a
// server that has nothing.
func TestScripts(t *testing.T) {
	cache, hub, raceOptions := cacheHome(t), emptyHub(t), testproc.FailOnRaces(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("XDG_CACHE_HOME", cache)
			env.Setenv("GORACE", raceOptions)
			env.Setenv("HF_HOME", filepath.Join(env.WorkDir, ".hub"))
			env.Setenv("HF_ENDPOINT", hub)
			env.Setenv("SEARCH_LISTEN", "127.0.0.1:0")
			env.Values[assistantKey{}] = &assistantState{ctx: context.Background(), env: env.Vars}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "await": await, "holder": holder, "unquote-file": unquoteFile, "mode": mode, "terminate-during": terminateDuring,
			"hangup": hangup, "http": httpCall, "append": appendFile, "damage": damage, "mcp": assistantCommand,
		},
	})
}

// cacheHome returns the folder in which the scripts share their compiled plugins. Compiling is
// twenty times slower under the race detector, so such a run should be given, by
// SEARCHD_TEST_CACHE, the folder of an earlier run without it.
func cacheHome(t *testing.T) string {
	return cmp.Or(os.Getenv("SEARCHD_TEST_CACHE"), t.TempDir())
}

func emptyHub(t *testing.T) string {
	hub := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(hub.Close)
	return hub.URL
}

// exits STATUS ARG... runs searchd and checks its exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec("searchd", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// eventually polls another process, which offers nothing to block on.
func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	ts.Check(check.Poll(check.HangTimeout, func() error {
		if !holds() {
			return fmt.Errorf("gave up waiting for %s", what)
		}
		return nil
	}))
}

// await PATTERN ARG... runs searchd until its output matches or, negated, does not.
func await(ts *testscript.TestScript, neg bool, args []string) {
	pattern := regexp.MustCompile(args[0])
	eventually(ts, args[0], func() bool {
		ts.Check(ts.Exec("searchd", args[1:]...))
		return pattern.MatchString(ts.ReadFile("stdout")) != neg
	})
}

// holder DIR waits for the storage's holder to announce itself, and sets $URL.
func holder(ts *testscript.TestScript, _ bool, args []string) {
	eventually(ts, "an address", func() bool {
		address, _ := os.ReadFile(ts.MkAbs(args[0] + "/.lock"))
		address = bytes.TrimSpace(address)
		ts.Setenv("URL", string(address))
		return len(address) > 0
	})
}

// unquote-file FILE TEXT writes TEXT, with Go's escapes, to FILE.
func unquoteFile(ts *testscript.TestScript, _ bool, args []string) {
	text, err := strconv.Unquote(`"` + args[1] + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o666))
}

// damage DIR TEXT BITS flips so many bits, from where TEXT first occurs, in each file that has it.
func damage(ts *testscript.TestScript, _ bool, args []string) {
	bits, err := strconv.Atoi(args[2])
	ts.Check(err)
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	for _, entry := range entries {
		path := ts.MkAbs(args[0] + "/" + entry.Name())
		data := []byte(ts.ReadFile(path))
		if at := bytes.Index(data, []byte(args[1])); at >= 0 {
			data[at] ^= 1<<bits - 1
			ts.Check(os.WriteFile(path, data, 0o600))
		}
	}
}

// mode FILE MODE checks a file's permissions.
func mode(ts *testscript.TestScript, _ bool, args []string) {
	info, err := os.Stat(ts.MkAbs(args[0]))
	ts.Check(err)
	if got := info.Mode().String(); got != args[1] {
		ts.Fatalf("mode %s, want %s", got, args[1])
	}
}

// terminate-during PATH BODY begins a request to the background server, sends it
// SIGTERM, waits until it no longer listens, and then finishes the request.
func terminateDuring(ts *testscript.TestScript, _ bool, args []string) {
	address := strings.TrimPrefix(ts.Getenv("URL"), "http://")
	conn, err := net.Dial("tcp", address)
	ts.Check(err)
	defer conn.Close()
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n",
		args[0], ts.Getenv("SEARCH_TOKEN"), len(args[1]))
	answers := bufio.NewReader(conn)
	expect := func(status int) {
		answer, err := http.ReadResponse(answers, nil)
		ts.Check(err)
		defer answer.Body.Close()
		if body, _ := io.ReadAll(answer.Body); answer.StatusCode != status {
			ts.Fatalf("status %d, want %d: %s", answer.StatusCode, status, body)
		}
	}
	expect(http.StatusContinue)
	ts.Check(ts.BackgroundCmds()[0].Process.Signal(syscall.SIGTERM))
	eventually(ts, "the listener to close", func() bool {
		other, err := net.Dial("tcp", address)
		if err == nil {
			other.Close()
		}
		return err != nil
	})
	fmt.Fprint(conn, args[1])
	expect(http.StatusOK)
}
