package s3_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"searchd/core/storage/s3"
	"searchd/internal/testkit/check"
)

// A credentialsFixture is a fixture whose stores must find their own credentials.
type credentialsFixture struct {
	*fixture
	home, id, secret string
}

func newCredentialsFixture(t *testing.T) credentialsFixture {
	r := newFixture(t)
	return credentialsFixture{r, isolate(t), r.Options().AccessKeyID, r.Options().SecretAccessKey}
}

// list returns a call of a new store.
func (k credentialsFixture) list(timeout time.Duration) func() error {
	o := k.Options()
	o.AccessKeyID, o.SecretAccessKey, o.Timeout = "", "", timeout
	return k.calls(open(k.t, o))["List"]
}

func (k credentialsFixture) profiles(format string, args ...any) {
	want(k.t, os.WriteFile(filepath.Join(k.home, "credentials"), fmt.Appendf(nil, format, args...), 0o600), nil)
}

// role serves credentials on loopback, as an instance or a container has them
// served, and counts how often.
func (k credentialsFixture) role(life time.Duration) (url string, served *atomic.Int64) {
	served = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/role") {
			fmt.Fprint(w, "role")
			return
		}
		served.Add(1)
		fmt.Fprintf(w, `{"Code": "Success", "AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": %q}`,
			k.id, k.secret, time.Now().Add(life).Format(time.RFC3339))
	}))
	k.t.Cleanup(server.Close)
	k.t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.URL)
	return server.URL + "/role", served
}

func TestOptionsComeBeforeTheEnvironmentAndThatBeforeAProfile(t *testing.T) {
	k := newCredentialsFixture(t)
	k.profiles("[default]\naws_access_key_id=wrong\naws_secret_access_key=wrong\n[work]\naws_access_key_id=%s\naws_secret_access_key=%s\n", k.id, k.secret)
	want(t, k.list(0)(), s3.ErrDenied)
	t.Setenv("AWS_PROFILE", "work")
	want(t, k.list(0)(), nil)

	t.Setenv("AWS_ACCESS_KEY_ID", k.id)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	want(t, k.list(0)(), s3.ErrDenied)
	want(t, k.calls(k.Open(t))["List"](), nil)
	t.Setenv("AWS_PROFILE", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", k.secret)
	want(t, k.list(0)(), nil)
}

func TestInstancesRoleIsUsedUnlessItIsDisabled(t *testing.T) {
	k := newCredentialsFixture(t)
	_, served := k.role(time.Hour)
	want(t, k.list(0)(), s3.ErrNoCredentials)
	check.Equal(t, len(k.Requests()), 0)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "")
	list := k.list(0)
	want(t, list(), nil)
	want(t, list(), nil)
	check.Equal(t, served.Load(), 1)
}

func TestContainersRoleIsFetchedAnewOnceItExpires(t *testing.T) {
	k := newCredentialsFixture(t)
	url, served := k.role(-time.Minute)
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", url)
	list := k.list(0)
	want(t, list(), nil)
	before := served.Load()
	want(t, list(), nil)
	check.Equal(t, served.Load() > before, true)
}

func TestNamedProfileWithoutKeysIsNotReplacedByARole(t *testing.T) {
	k := newCredentialsFixture(t)
	url, served := k.role(time.Hour)
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", url)
	k.profiles("[half]\naws_access_key_id=id\n[empty]\n")
	for _, profile := range []string{"half", "empty", "misspelt"} {
		t.Setenv("AWS_PROFILE", profile)
		err := k.list(0)()
		want(t, err, s3.ErrNoCredentials)
		wantMessage(t, err, profile)
	}
	check.Equal(t, served.Load(), 0)
}

func TestCredentialProcessThatHangsDoesNotHoldACall(t *testing.T) {
	k := newCredentialsFixture(t)
	pipe := filepath.Join(k.home, "pipe")
	want(t, syscall.Mkfifo(pipe, 0o600), nil)
	held, err := os.OpenFile(pipe, os.O_RDWR, 0)
	want(t, err, nil)
	defer held.Close()
	k.profiles("[default]\ncredential_process = cat %s\n", pipe)
	done := make(chan error, 1)
	list := k.list(200 * time.Millisecond)
	go func() { done <- list() }()
	select {
	case err := <-done:
		check.Equal(t, errors.Is(err, s3.ErrNoCredentials) || errors.Is(err, s3.ErrUnreachable), true)
	case <-time.After(10 * time.Second):
		t.Fatal("the call is still waiting")
	}
}
