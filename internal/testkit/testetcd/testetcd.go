// Package testetcd runs a real etcd on loopback, for tests.
package testetcd

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/testnet"
)

// A Server is an etcd of one member that ends with its test.
type Server struct {
	Address string // host:port

	t     testing.TB
	flags []string
	cmd   *exec.Cmd
}

// Start starts a server on plain HTTP.
func Start(t testing.TB) *Server { return start(t, "http") }

// StartTLS starts a server that has the certificate that testnet.Certify put in a
// folder, and wants the same of its clients.
func StartTLS(t testing.TB, folder string) *Server {
	cert := filepath.Join(folder, "cert.pem")
	return start(t, "https", "--cert-file", cert, "--key-file", filepath.Join(folder, "key.pem"), "--trusted-ca-file", cert, "--client-cert-auth")
}

func start(t testing.TB, scheme string, flags ...string) *Server {
	t.Helper()
	ports, err := testnet.Ports(2)
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Address: fmt.Sprint("127.0.0.1:", ports[0]), t: t}
	clients, peers := scheme+"://"+s.Address, fmt.Sprint("http://127.0.0.1:", ports[1])
	s.flags = append(flags, "--data-dir", filepath.Join(t.TempDir(), "etcd"), "--logger", "zap", "--initial-cluster", "default="+peers,
		"--listen-client-urls", clients, "--advertise-client-urls", clients, "--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers)
	t.Cleanup(s.Kill)
	s.Restart()
	return s
}

// Restart runs the server anew, on the same address and data.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	cmd := exec.Command(testenv.Program(s.t, "etcd"), s.flags...)
	cmd.Env = []string{}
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
		if last = lines.Text(); strings.Contains(last, "serving client traffic") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
	}
	s.t.Fatalf("etcd did not start: %s", last)
}

// Kill ends the server at once.
func (s *Server) Kill() {
	if s.cmd != nil {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		s.cmd = nil
	}
}
