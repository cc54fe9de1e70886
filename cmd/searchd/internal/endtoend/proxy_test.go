package endtoend

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"searchd/cmd/searchd/internal/server/openapi/openapitest"
)

// manualConfig has the key that the manual's examples use.
const manualConfig = `
[defaults]
embedder = "none"

[[keys]]
name = "shop"
token_file = "shop.token"
scopes = ["shop-*"]
access = "read"
`

// withoutModels starts a Server that can download nothing. They all share their
// compiled chunkers.
func withoutModels(t *testing.T) *Server {
	s := New(t, Options{Config: manualConfig, Env: []string{"HF_HUB_OFFLINE=1", "XDG_CACHE_HOME=" + build.folder + "/cache"}})
	s.must(os.WriteFile(filepath.Join(s.home, "shop.token"), []byte("shop-"+Token), 0o600))
	s.Start()
	return s
}

// A checkingProxy is in front of a Server, and fails the test on an answer that is
// an error or differs from the API's description.
type checkingProxy struct {
	*httptest.Server
	requests atomic.Int64
}

func newCheckingProxy(t *testing.T, s *Server) *checkingProxy {
	target, err := url.Parse(s.URL)
	s.must(err)
	w, proxy := new(checkingProxy), httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(resp *http.Response) error {
		w.requests.Add(1)
		body, err := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		resp.Body = io.NopCloser(bytes.NewReader(body))
		if err == nil {
			err = openapitest.Check(resp, body)
		}
		if err != nil || resp.StatusCode >= http.StatusBadRequest {
			t.Errorf("%s %s: %d %.300s: %v", resp.Request.Method, resp.Request.URL.Path, resp.StatusCode, body, err)
		}
		return nil
	}
	w.Server = httptest.NewServer(proxy)
	t.Cleanup(w.Close)
	return w
}
