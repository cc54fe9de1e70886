// Package testnats runs a real nats-server with JetStream on loopback, for tests.
package testnats

import (
	"bufio"
	"io"
	"os/exec"
	"strings"
	"testing"

	"searchd/internal/testkit/testenv"
)

// Server is a nats-server that ends with its test.
type Server struct {
	Address string // host:port

	t     testing.TB
	dir   string
	flags []string
	cmd   *exec.Cmd
}

// Start starts a server with any further flags.
func Start(t testing.TB, flags ...string) *Server {
	t.Helper()
	s := &Server{Address: "127.0.0.1:-1", t: t, dir: t.TempDir(), flags: flags}
	t.Cleanup(s.Kill)
	s.Restart()
	return s
}

// Restart runs the server anew, on the same address and data.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	host, port, _ := strings.Cut(s.Address, ":")
	cmd := exec.Command(testenv.Program(s.t, "nats-server"), append([]string{"-js", "-sd", s.dir, "-a", host, "-p", port}, s.flags...)...)
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.cmd = cmd
	var last string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		last = lines.Text()
		if _, address, ok := strings.Cut(last, "Listening for client connections on "); ok {
			s.Address = address
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
	}
	s.t.Fatalf("nats-server did not start: %s", last)
}

// Kill ends the server at once.
func (s *Server) Kill() {
	if s.cmd != nil {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		s.cmd = nil
	}
}
