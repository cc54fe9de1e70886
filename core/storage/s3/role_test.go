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
	"testing"
	"time"

	"searchd/core/storage/s3"
	"searchd/internal/testkit/check"
)

func TestFailedEarlyRenewalLeavesTheOldKeysInUse(t *testing.T) {
	k := newCredentialsFixture(t)
	var age, asked atomic.Int64
	var down atomic.Bool
	start := time.Now()
	now := func() time.Time { return start.Add(time.Duration(age.Load())) }
	role := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		defer asked.Add(1)
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintf(w, `{"AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": %q}`, k.id, k.secret, now().Add(time.Hour).Format(time.RFC3339))
	}))
	defer role.Close()
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", role.URL)
	o := k.Options()
	o.AccessKeyID, o.SecretAccessKey = "", ""
	store := open(t, o)
	store.SetClock(now)
	listAt := func(minute time.Duration) error {
		age.Store(int64(minute * time.Minute))
		return k.calls(store)["List"]()
	}

	want(t, listAt(0), nil)
	want(t, listAt(47), nil)
	check.Equal(t, asked.Load(), 1)
	down.Store(true)
	want(t, listAt(49), nil)
	check.Eventually(t, func() error {
		if asked.Load() < 2 {
			return errors.New("no renewal was tried")
		}
		return nil
	})
	want(t, listAt(59), nil)
	want(t, listAt(60), s3.ErrNoCredentials)
	down.Store(false)
	want(t, listAt(61), nil)
}

// tokenService answers as STS does, with keys that are good only for the role "last".
// It returns what it was asked, a line for each request.
func (k credentialsFixture) tokenService() <-chan string {
	asked := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, signer, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
		signer, _, _ = strings.Cut(signer, "/")
		role := r.FormValue("RoleArn")
		asked <- signer + r.FormValue("WebIdentityToken") + ">" + role + r.FormValue("ExternalId")
		id := "of-" + role
		switch role {
		case "last":
			id = k.id
		case "forbidden":
			http.Error(w, `<ErrorResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><Error><Code>AccessDenied</Code><Message>not authorized</Message></Error></ErrorResponse>`, http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `<%[1]sResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><%[1]sResult><Credentials><AccessKeyId>%[2]s</AccessKeyId>
			<SecretAccessKey>%[3]s</SecretAccessKey><Expiration>%[4]s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`,
			r.FormValue("Action"), id, k.secret, time.Now().Add(time.Hour).Format(time.RFC3339))
	}))
	k.t.Cleanup(server.Close)
	k.t.Setenv("AWS_ENDPOINT_URL_STS", server.URL)
	return asked
}

func (k credentialsFixture) write(name, content string) string {
	path := filepath.Join(k.home, name)
	want(k.t, os.MkdirAll(filepath.Dir(path), 0o700), nil)
	want(k.t, os.WriteFile(path, []byte(content), 0o600), nil)
	return path
}

func TestProfilesRoleIsAssumedWithTheKeysOfItsSource(t *testing.T) {
	k := newCredentialsFixture(t)
	asked := k.tokenService()
	url, _ := k.role(time.Hour)
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", url)
	k.profiles("[user]\naws_access_key_id=user\naws_secret_access_key=s\n[own]\naws_access_key_id=own\naws_secret_access_key=s\n")
	k.write(".aws/config", `
[default]
role_arn = last
source_profile = user
external_id = /a#b
[profile own]
role_arn = last
source_profile = own
[profile first]
role_arn = first
source_profile = user
[profile chained]
role_arn = last
source_profile = first
[profile container]
role_arn = last
credential_source = EcsContainer
[profile web]
role_arn = last
web_identity_token_file = `+k.write("token", "jwt\n"))
	for profile, requests := range map[string]string{
		"": "user>last/a#b", "own": "own>last", "chained": "user>first of-first>last", "container": k.id + ">last", "web": "jwt>last",
	} {
		t.Setenv("AWS_PROFILE", profile)
		want(t, k.list(0)(), nil)
		var got []string
		for len(asked) > 0 {
			got = append(got, <-asked)
		}
		check.Equal(t, strings.Join(got, " "), requests)
	}
}

func TestRoleThatCannotBeAssumedIsNotReplacedByOtherKeys(t *testing.T) {
	k := newCredentialsFixture(t)
	k.tokenService()
	url, served := k.role(time.Hour)
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", url)
	for settings, reason := range map[string]string{
		"source_profile=user":               "not authorized",
		"source_profile=default":            "leads back",
		"source_profile=user\nmfa_serial=x": "mfa_serial",
		"credential_source=Environment":     "has no keys",
		"":                                  "needs source_profile",
	} {
		k.profiles("[user]\naws_access_key_id=%s\naws_secret_access_key=%s\n[default]\nrole_arn=forbidden\n%s\n", k.id, k.secret, settings)
		err := k.list(0)()
		want(t, err, s3.ErrNoCredentials)
		wantMessage(t, err, reason)
	}
	check.Equal(t, served.Load(), 0)
}

func TestMinIOsTokenServiceGivesAProfileItsRole(t *testing.T) {
	r, bucket := newMinIOFixture(t)
	o := bucket.Options()
	k := credentialsFixture{r, isolate(t), o.AccessKeyID, o.SecretAccessKey}
	t.Setenv("AWS_ENDPOINT_URL_STS", bucket.Endpoint)
	k.profiles("[default]\nrole_arn=arn:aws:iam::1:role/search\nsource_profile=default\naws_access_key_id=%s\naws_secret_access_key=%s\n", k.id, k.secret)
	withToken := r.inject(0, func(request *http.Request) bool { return request.Header.Get("X-Amz-Security-Token") != "" }, nil)
	want(t, k.list(0)(), nil)
	check.Equal(t, withToken.Load(), 1)
}
