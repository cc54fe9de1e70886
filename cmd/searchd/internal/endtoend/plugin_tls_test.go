package endtoend

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testnet"
)

// embedOverTLS starts an endpoint, and returns a plugin's declaration and the folder of its certificate.
func embedOverTLS(t *testing.T, name string) (declaration, folder string) {
	endpoint := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&asked) // A bad request gets no vectors, which fails the test.
		var data []any
		for i := range asked.Input {
			data = append(data, map[string]any{"index": i, "embedding": []int{1, 2}})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	folder = t.TempDir()
	testnet.Certify(t, folder)
	pair := check.Must(tls.LoadX509KeyPair(filepath.Join(folder, "cert.pem"), filepath.Join(folder, "key.pem")))
	endpoint.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	endpoint.StartTLS()
	t.Cleanup(endpoint.Close)
	return fmt.Sprintf("plugins.%s = { module = 'builtin:openai', concurrency = 2, allow_hosts = ['%s'], options = { url = '%s', model = 'm' } }\n",
		name, endpoint.Listener.Addr(), endpoint.URL), folder
}

func TestPluginsTrustSearchCABesideTheSystemsAuthorities(t *testing.T) {
	t.Parallel()
	var plugins, scopes string
	certificates := map[string]string{}
	for _, name := range []string{"private", "public", "stranger"} {
		declaration, folder := embedOverTLS(t, name)
		plugins += declaration
		scopes += fmt.Sprintf("[[scopes]]\nmatch = '%s'\nembedder = '%[1]s'\n", name)
		certificates[name] = filepath.Join(folder, "cert.pem")
	}
	s := New(t, Options{Config: plugins + scopes, Env: []string{"SEARCH_CA_FILE=" + certificates["private"], "SSL_CERT_FILE=" + certificates["public"]}})
	s.Start()
	write := func(scope string) error {
		_, err := s.Upsert(t.Context(), scope, core.Upsert{Source: "a", Sections: []core.Section{{ID: "1", Chunks: []core.Chunk{{Text: "words"}}}}})
		return err
	}
	s.must(write("private"))
	if runtime.GOOS == "linux" { // Elsewhere the system's authorities are not in SSL_CERT_FILE.
		s.must(write("public"))
	}
	wantRefusal(t, write("stranger"), core.ErrEmbedderUnavailable, "SEARCH_CA_FILE")
}
