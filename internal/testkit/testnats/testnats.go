// Package testnats runs a real nats-server with JetStream on loopback, for tests.
package testnats

import (
	"strings"
	"testing"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/testproc"
)

// A Server is a nats-server that ends with its test.
type Server struct {
	Address string // host:port

	t       testing.TB
	dir     string
	flags   []string
	process *testproc.Process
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
	command := append([]string{testenv.Program(s.t, "nats-server"), "-js", "-sd", s.dir, "-a", host, "-p", port}, s.flags...)
	var err error
	s.process, err = testproc.Start(s.t.TempDir(), nil, command...)
	check.NoError(s.t, err)
	s.Address, err = s.process.AwaitLog(`Listening for client connections on (\S+)`)
	check.NoError(s.t, err)
}

// Kill ends the server at once.
func (s *Server) Kill() {
	if s.process != nil {
		check.NoError(s.t, s.process.Kill())
	}
}
