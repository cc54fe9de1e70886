package remote

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/bcrypt"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote/retry"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/testproc"
)

const wasm = "\x00asm, or any other bytes"

var pin, otherPin = fmt.Sprintf("%x", sha256.Sum256([]byte(wasm))), strings.Repeat("0", 64)

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want %q", err, phrase)
	}
}

func wantFetched(t *testing.T, m *Module) {
	t.Helper()
	check.NoError(t, m.Fetch(t.Context()))
	check.Equal(t, string(check.Must(m.Stored())), wasm)
}

func TestAModuleIsFetchedOnceAndOnlyIfItIsThePinnedOne(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.Path != "/a.wasm" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, wasm)
	}))
	defer server.Close()
	address, dir, size := server.URL+"/a.wasm", t.TempDir(), int64(len(wasm))
	wantError(t, New(address, pin, dir, size).Fetch(t.Context()), "certificate")

	defer func(client *http.Client) { retry.DefaultClient = client }(retry.DefaultClient)
	retry.DefaultClient = server.Client()
	wantError(t, New(address, otherPin, dir, size).Fetch(t.Context()), "it has the sha256 "+pin)
	wantError(t, New(address, pin, dir, size-1).Fetch(t.Context()), "larger than")
	wantError(t, New(server.URL+"/b.wasm", pin, dir, size).Fetch(t.Context()), "404")
	check.Equal(t, len(check.Must(os.ReadDir(dir))), 0)

	requests.Store(0)
	wantFetched(t, New(address, pin, dir, size))
	wantFetched(t, New(address, pin, dir, size))
	check.Equal(t, requests.Load(), 1)

	check.NoError(t, os.WriteFile(filepath.Join(dir, pin+".wasm"), []byte(wasm[:4]), 0o600))
	wantFetched(t, New(address, pin, dir, size))
	check.Equal(t, requests.Load(), 2)
}

// startRegistry runs the Distribution registry, which admits only the user "ada".
func startRegistry(t *testing.T) (address string, stop func()) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"users": "ada:" + string(check.Must(bcrypt.GenerateFromPassword([]byte("secret"), bcrypt.MinCost))),
		"config.yml": `{version: "0.1", storage: {inmemory: {}}, http: {addr: "127.0.0.1:0"},
  auth: {htpasswd: {realm: test, path: users}}}`,
	} {
		check.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	process, err := testproc.Start(dir, nil, testenv.Program(t, "docker-registry"), "serve", "config.yml")
	check.NoError(t, err)
	stop = func() { check.NoError(t, process.Kill()) }
	t.Cleanup(stop)
	return check.Must(process.AwaitLog(`listening on (127\.0\.0\.1:\d+)`)), stop
}

func TestAModuleComesFromARealRegistryWithDockersLogin(t *testing.T) {
	address, stop := startRegistry(t)
	signedIn, dir := t.TempDir(), t.TempDir()
	login := fmt.Sprintf(`{"auths": {%q: {"username": "ada", "password": "secret"}}}`, address)
	check.NoError(t, os.WriteFile(filepath.Join(signedIn, "config.json"), []byte(login), 0o600))
	t.Setenv("DOCKER_CONFIG", signedIn)

	repository := check.Must(openRepository(address + "/team/faq"))
	layers := []oci.Descriptor{
		check.Must(oras.PushBytes(t.Context(), repository, "text/markdown", []byte("# Read me"))),
		check.Must(oras.PushBytes(t.Context(), repository, "application/wasm", []byte(wasm))),
	}
	manifest := check.Must(oras.PackManifest(t.Context(), repository, oras.PackManifestVersion1_1, "application/wasm", oras.PackManifestOptions{Layers: layers}))
	check.NoError(t, repository.Tag(t.Context(), manifest, "v1"))
	module := func(reference, pin string) *Module {
		return New("oci://"+address+"/team/faq"+reference, pin, dir, 1<<20)
	}

	wantError(t, module(":v1", otherPin).Fetch(t.Context()), pin)
	wantError(t, module(":v2", pin).Fetch(t.Context()), "not found")
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	retried := module(":v1", pin)
	wantError(t, retried.Fetch(t.Context()), "credential")
	t.Setenv("DOCKER_CONFIG", signedIn)
	wantFetched(t, retried)
	wantFetched(t, New("oci://"+address+"/team/faq@"+manifest.Digest.String(), pin, "", 1<<20))

	stop()
	wantFetched(t, module(":v1", pin))
}

func TestOnlyHTTPSAndOCIAreAddresses(t *testing.T) {
	check.NoError(t, CheckAddress("https://example.com/a.wasm"))
	check.NoError(t, CheckAddress("oci://example.com/team/faq:1"))
	wantError(t, CheckAddress("http://example.com/a.wasm"), "https://HOST")
	wantError(t, CheckAddress("https://ada:secret@example.com/a.wasm"), "cannot hold a password")
	wantError(t, CheckAddress("oci://example.com/Team"), "lower case")
}
