// Package endtoend tests the built binary from outside, and offers the means to
// other tests. Its servers listen on loopback, read nothing of the user's
// configuration, and never outlive their test.
package endtoend

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/testproc"
)

// Token is what every Server is started with.
const Token = "0123456789-0123456789-0123456789"

var build struct {
	once   sync.Once
	folder string
	err    error
}

// Main is the body of a TestMain. It removes the binary after the tests.
func Main(m *testing.M) {
	var err error
	if build.folder, err = os.MkdirTemp("", "searchd-endtoend-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(build.folder)
	m.Run()
}

func binary(t testing.TB) string {
	t.Helper()
	if build.folder == "" {
		t.Fatal("call endtoend.Main from TestMain")
	}
	path, goTool, root := filepath.Join(build.folder, "searchd"), testenv.Program(t, "go"), testenv.Root(t)
	build.once.Do(func() {
		// go test reuses a result until a folder that the test has read changes, so read the binary's sources.
		for _, folder := range []string{"cmd", "core", "host", "internal", "plugins", "simd"} {
			_ = filepath.WalkDir(filepath.Join(root, folder), func(string, os.DirEntry, error) error { return nil })
		}
		cmd := exec.Command(goTool, "build", "-buildvcs=false", "-o", path, "./cmd/searchd")
		cmd.Dir = root
		if out, err := cmd.CombinedOutput(); err != nil {
			build.err = fmt.Errorf("build searchd: %w\n%s", err, out)
		}
	})
	if build.err != nil {
		t.Fatal(build.err)
	}
	return path
}

// Options say how a Server is run.
type Options struct {
	// Storage is --storage. By default it is a new directory.
	Storage string
	// Listen is --listen. By default it is a free port of 127.0.0.1.
	Listen string
	// Config is the text of searchd.toml.
	Config string
	// Env holds NAME=value pairs. Nothing else is inherited.
	Env []string
	// Ulimit, if set, is the arguments of a ulimit that the process starts under, such as "-n 256".
	Ulimit string
	// Serve has further arguments of serve, such as a folder.
	Serve []string
}

// A Server is one installation of searchd, which may be run many times. Start,
// Kill and Stop belong to the test's goroutine.
type Server struct {
	Options
	// Service and URL reach the latest process. Each Start replaces them.
	Service
	URL string

	t           testing.TB
	home        string
	process     *exec.Cmd
	raceOptions string
}

// New returns a Server that has yet to be started.
func New(t testing.TB, opts Options) *Server {
	t.Helper()
	s := &Server{Options: opts, t: t, home: t.TempDir()}
	if s.Storage == "" {
		s.Storage = filepath.Join(s.home, "data")
	}
	s.raceOptions = testproc.FailOnRaces(t) // With GOFLAGS=-race, the binary has the detector.
	t.Cleanup(func() {
		s.Kill()
		if log := s.Log(); t.Failed() {
			t.Logf("the end of the server's log:\n%s", log[max(0, len(log)-1024):])
		}
	})
	return s
}

// Command returns a run of the binary with the Server's storage and settings.
func (s *Server) Command(args ...string) *exec.Cmd {
	s.t.Helper()
	s.must(os.WriteFile(filepath.Join(s.home, "searchd.toml"), []byte(s.Config), 0o600))
	cmd := exec.Command(binary(s.t), append([]string{"--storage", s.Storage}, args...)...)
	if s.Ulimit != "" {
		cmd = exec.Command("sh", append([]string{"-c", `ulimit $0 && exec "$@"`, s.Ulimit}, cmd.Args...)...)
	}
	// With no credentials, the AWS chain would ask the host for its role.
	cmd.Dir, cmd.Env = s.home, append([]string{"HOME=" + s.home, "SEARCH_TOKEN=" + Token, "AWS_EC2_METADATA_DISABLED=true", "GORACE=" + s.raceOptions}, s.Env...)
	return cmd
}

// Start runs serve, and returns once it listens.
func (s *Server) Start() {
	s.t.Helper()
	if s.process != nil {
		s.t.Fatal("the server is running already")
	}
	log, err := os.OpenFile(filepath.Join(s.home, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	s.must(err)
	defer log.Close()
	cmd := s.Command(append([]string{"serve", "--listen", cmp.Or(s.Listen, "127.0.0.1:0")}, s.Serve...)...)
	cmd.Stderr = log
	stdout, err := cmd.StdoutPipe()
	s.must(err)
	s.must(cmd.Start())
	s.process = cmd
	defer s.killIfHung().Stop()
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if url, ok := strings.CutPrefix(lines.Text(), "Listening on "); ok {
			s.URL = url
			s.Service, err = connect(url, Token)
			s.must(err)
			return
		}
	}
	s.t.Fatalf("the server ended before it listened: %v", s.end(os.Kill))
}

// Kill is kill -9, and returns once the process is gone. It fails the test if
// the process had ended by itself.
func (s *Server) Kill() {
	s.t.Helper()
	if s.process == nil {
		return
	}
	err := s.end(os.Kill)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.String() != "signal: killed" {
		s.t.Errorf("the server had ended by itself: %v", err)
	}
}

// Stop asks the process to end, and fails the test unless it does so cleanly.
func (s *Server) Stop() {
	s.t.Helper()
	s.must(s.end(os.Interrupt))
}

func (s *Server) end(signal os.Signal) error {
	defer s.killIfHung().Stop()
	cmd := s.process
	s.process = nil
	return errors.Join(cmd.Process.Signal(signal), cmd.Wait())
}

func (s *Server) killIfHung() *time.Timer {
	process := s.process.Process
	return time.AfterFunc(check.HangTimeout, func() { _ = process.Kill() })
}

// Log returns what all of the Server's processes wrote to standard error.
func (s *Server) Log() string {
	log, _ := os.ReadFile(filepath.Join(s.home, "log")) // There is none before the first Start.
	return string(log)
}

// AwaitIdle returns once /healthz says that the server is not busy.
func (s *Server) AwaitIdle() {
	s.t.Helper()
	s.awaitIdleWithin(check.HangTimeout)
}

func (s *Server) awaitIdleWithin(limit time.Duration) {
	s.t.Helper()
	client := http.Client{Timeout: check.HangTimeout}
	s.must(check.Poll(limit, func() error {
		answer, err := client.Get(s.URL + "/healthz")
		s.must(err)
		var health struct{ OK, Busy bool }
		s.must(errors.Join(json.NewDecoder(answer.Body).Decode(&health), answer.Body.Close()))
		if !health.OK || health.Busy {
			return errors.New("the server stays busy")
		}
		return nil
	}))
}

func (s *Server) must(err error) {
	s.t.Helper()
	check.NoError(s.t, err)
}
