package s3_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"searchd/core/storage"
	"searchd/core/storage/s3"
)

// kindOf names every cause that err has.
func kindOf(err error) string {
	var kinds []string
	for _, kind := range []error{s3.ErrScheme, s3.ErrPlainHTTP, s3.ErrNoCredentials, s3.ErrDenied, s3.ErrNoBucket, s3.ErrUnreachable, storage.ErrNotFound} {
		if errors.Is(err, kind) {
			kinds = append(kinds, kind.Error())
		}
	}
	if kinds == nil {
		return fmt.Sprint("other: ", err)
	}
	return strings.Join(kinds, " and ")
}

func TestEveryCallTellsTheCausesApart(t *testing.T) {
	isolate(t)
	r := newFixture(t)
	r.fill("old")
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()
	var group sync.WaitGroup
	for name, c := range map[string]struct {
		change func(*s3.Options)
		kind   error
	}{
		"no keys":      {func(o *s3.Options) { o.AccessKeyID, o.SecretAccessKey = "", "" }, s3.ErrNoCredentials},
		"wrong key":    {func(o *s3.Options) { o.AccessKeyID = "wrong" }, s3.ErrDenied},
		"wrong secret": {func(o *s3.Options) { o.SecretAccessKey = "wrong" }, s3.ErrDenied},
		"no bucket":    {func(o *s3.Options) { o.URL = "s3://no-" + r.Name }, s3.ErrNoBucket},
		"closed port":  {func(o *s3.Options) { o.Endpoint = closed.URL }, s3.ErrUnreachable},
		"untrusted":    {func(o *s3.Options) { o.Endpoint = untrusted.URL }, s3.ErrUnreachable},
		"not TLS":      {func(o *s3.Options) { o.Endpoint = strings.TrimPrefix(o.Endpoint, "http://") }, s3.ErrUnreachable},
	} {
		o := r.Options()
		c.change(&o)
		calls := r.calls(open(t, o))
		if errors.Is(c.kind, s3.ErrNoBucket) {
			delete(calls, "Create") // SeaweedFS makes the bucket for an administrator.
		}
		for call, run := range calls {
			group.Go(func() {
				err := run()
				if kindOf(err) != c.kind.Error() || call == "Create" && !errors.Is(err, storage.ErrRefused) {
					t.Errorf("%s with %s: got %v, want %v", call, name, err, c.kind)
				}
			})
		}
	}
	group.Wait()
}

func TestErrorNamesTheFixOfAWrongRegionOrClock(t *testing.T) {
	r := newFixture(t)
	for fix, c := range map[string]struct {
		status int
		reply  string
	}{
		`region "eu-west-1"`: {400, "<Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region>"},
		"clock":              {403, "<Code>RequestTimeTooSkewed</Code>"},
	} {
		r.SetFault(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.WriteHeader(c.status)
			fmt.Fprintf(w, "<Error>%s</Error>", c.reply)
		})
		wantMessage(t, r.calls(r.store)["List"](), fix)
	}
}
