package endtoend

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"searchd/internal/testkit/testnet"
)

// certify gives the server a new self-signed certificate, and returns it.
func certify(s *Server) string { return testnet.Certify(s.t, s.home) }

func TestTLSServesTheCertificateOfTheLastGoodReload(t *testing.T) {
	t.Parallel()
	s := New(t, Options{Config: "server = { tls_cert = 'cert.pem', tls_key = 'key.pem' }"})
	first := certify(s)
	s.Start()
	trusts := func(certificate string, want bool) {
		t.Helper()
		cmd := s.Command("scopes", "--url", s.URL)
		cmd.Env = append(cmd.Env, "SEARCH_CA="+certificate)
		if out, err := cmd.CombinedOutput(); (err == nil) != want || strings.Contains(string(out), "not trusted") == want {
			t.Fatalf("%s: got %v, %s; want trust: %t", s.URL, err, out, want)
		}
	}
	// Commands on the machine find a port that needs no trust.
	announced, err := os.ReadFile(filepath.Join(s.Storage, ".lock"))
	s.must(err)
	local, err := connect(strings.TrimSpace(string(announced)), Token)
	s.must(err)
	trusts(first, true)

	second := certify(s)
	trusts(second, false)
	_, err = local.Reload(t.Context())
	s.must(err)
	trusts(second, true)

	s.must(os.WriteFile(filepath.Join(s.home, "key.pem"), []byte("half written"), 0o600))
	if _, err := local.Reload(t.Context()); err == nil || !strings.Contains(err.Error(), "server.tls_key") {
		t.Fatalf("got %v, want the bad key refused", err)
	}
	trusts(second, true)
	s.Stop()
}
