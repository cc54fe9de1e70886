// Package testetcd runs a real etcd on loopback, for tests.
package testetcd

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/testnet"
	"searchd/internal/testkit/testproc"
)

// A Server is one member of an etcd, and ends with its test.
type Server struct {
	Address string // host:port

	t       testing.TB
	flags   []string
	process *testproc.Process
}

// Start starts a server on plain HTTP.
func Start(t testing.TB) *Server { return StartMembers(t, 1)[0] }

// StartMembers starts an etcd of so many members, on plain HTTP.
func StartMembers(t testing.TB, count int) []*Server { return start(t, count, "http") }

// StartTLS starts a server that has the certificate that testnet.Certify put in a
// folder, and wants the same of its clients.
func StartTLS(t testing.TB, folder string) *Server {
	cert := filepath.Join(folder, "cert.pem")
	return start(t, 1, "https", "--cert-file", cert, "--key-file", filepath.Join(folder, "key.pem"), "--trusted-ca-file", cert, "--client-cert-auth")[0]
}

func start(t testing.TB, count int, scheme string, flags ...string) (members []*Server) {
	t.Helper()
	ports, err := testnet.Ports(2 * count)
	check.NoError(t, err)
	var cluster []string
	for i := range count {
		s := &Server{Address: fmt.Sprint("127.0.0.1:", ports[2*i]), t: t}
		name, clients, peers := fmt.Sprint("m", i), scheme+"://"+s.Address, fmt.Sprint("http://127.0.0.1:", ports[2*i+1])
		s.flags = append([]string{
			"--name", name, "--data-dir", filepath.Join(t.TempDir(), "etcd"), "--logger", "zap",
			"--listen-client-urls", clients, "--advertise-client-urls", clients, "--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers,
		}, flags...)
		t.Cleanup(s.Kill)
		members, cluster = append(members, s), append(cluster, name+"="+peers)
	}
	for _, s := range members {
		s.flags = append(s.flags, "--initial-cluster", strings.Join(cluster, ","))
		s.launch()
	}
	for _, s := range members { // None serves until most are running.
		s.awaitServing()
	}
	return members
}

// Restart runs the server anew, on the same address and data.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	s.launch()
	s.awaitServing()
}

func (s *Server) launch() {
	s.t.Helper()
	var err error
	s.process, err = testproc.Start(s.t.TempDir(), nil, append([]string{testenv.Program(s.t, "etcd")}, s.flags...)...)
	check.NoError(s.t, err)
}

func (s *Server) awaitServing() {
	s.t.Helper()
	_, err := s.process.AwaitLog("serving client traffic")
	check.NoError(s.t, err)
}

// Leader returns the member that leads, once one does.
func Leader(t testing.TB, members []*Server) (leader *Server) {
	t.Helper()
	check.Eventually(t, func() error {
		for _, leader = range members {
			if leader.leads() {
				return nil
			}
		}
		return errors.New("etcd has no leader")
	})
	return leader
}

func (s *Server) leads() bool {
	answer, err := http.Get("http://" + s.Address + "/metrics")
	if err != nil {
		return false
	}
	defer answer.Body.Close()
	metrics, err := io.ReadAll(answer.Body)
	return err == nil && strings.Contains(string(metrics), "\netcd_server_is_leader 1\n")
}

// Kill ends the server at once.
func (s *Server) Kill() {
	if s.process != nil {
		check.NoError(s.t, s.process.Kill())
	}
}
