// Package testetcd runs a real etcd on loopback, for tests.
package testetcd

import (
	"fmt"
	"path/filepath"
	"testing"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/testnet"
	"searchd/internal/testkit/testproc"
)

// A Server is an etcd of one member that ends with its test.
type Server struct {
	Address string // host:port

	t       testing.TB
	flags   []string
	process *testproc.Process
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
	check.NoError(t, err)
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
	var err error
	s.process, err = testproc.Start(s.t.TempDir(), nil, append([]string{testenv.Program(s.t, "etcd")}, s.flags...)...)
	check.NoError(s.t, err)
	_, err = s.process.AwaitLog("serving client traffic")
	check.NoError(s.t, err)
}

// Kill ends the server at once.
func (s *Server) Kill() {
	if s.process != nil {
		check.NoError(s.t, s.process.Kill())
	}
}
