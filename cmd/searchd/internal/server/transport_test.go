package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
	"searchd/internal/testkit/check"
)

// scripted stands in for an engine where a test needs one that fails or stalls
// on cue, or needs none at all.
type scripted struct {
	onSearch func(context.Context, core.Query) error
}

func (s scripted) Do(ctx context.Context, c ops.Call) error {
	if q, _, ok := ops.Search.Match(c); ok && s.onSearch != nil {
		return s.onSearch(ctx, *q)
	}
	switch c.Op {
	case ops.Search.Operation:
	case ops.Drop.Operation, ops.End.Operation:
		*c.Out.(*wire.Dropped) = wire.Dropped{Ended: c.Op == ops.End.Operation, Dropped: true}
	default:
		panic("the script has no answer for " + c.Op.Path)
	}
	return nil
}

func plain(t *testing.T) *client {
	t.Parallel()
	return listen(t, Options{Service: scripted{}})
}

func TestEveryRouteButHealthAndThePageNeedsTheToken(t *testing.T) {
	c := plain(t)
	for _, route := range routes {
		if strings.HasPrefix(route.Path, "/ui") {
			continue
		}
		path := strings.Replace(route.Path, "{scope}", "s", 1)
		for _, header := range []string{"", "Bearer", token, "Basic " + token, "Bearer " + token[1:], "Bearer " + token + "0", "Bearer " + strings.ToUpper(token)} {
			r := c.do(route.Method, path, "{}", "Authorization", header)
			if path == "/healthz" {
				r.is(`{"ok":true,"busy":false}`)
			} else if r.fails(401, "unauthorized").Header.Get("WWW-Authenticate") != "Bearer" {
				t.Error("a 401 does not name its scheme")
			}
		}
	}
	c.do("POST", "/v1/s/search", "{}", "Authorization", "bearer  "+token).ok()
}

func TestTokenUnder32BytesOpensNothing(t *testing.T) {
	for _, size := range []int{0, 31, 32} {
		if _, err := New(Options{Token: token[:size]}).authenticator.Identify([]byte("Bearer " + token[:size])); (err == nil) != (size == 32) {
			t.Errorf("a token of %d bytes: got %v", size, err)
		}
	}
}

func TestRefusalsByHeaderComeInOrderAndWaitForNoBody(t *testing.T) {
	c := plain(t)
	for _, expect := range []string{"Accept: */*", "Expect: 100-continue"} {
		huge := length(limits.Body + 1)
		c.dial().head("POST /v1/BAD/nothing", huge, expect).reply().fails(401, "unauthorized")
		c.dial().head("POST /v1/BAD/nothing", huge, expect, authorization).reply().fails(404, "not_found")
		c.dial().head("POST /v1/BAD/search", huge, expect, authorization).reply().invalid("scope")
		c.dial().head("POST /v1/s/search?x", huge, expect, authorization).reply().fails(413, "too_large", "64 MiB")
		c.dial().head("POST /v1/s/search", "Transfer-Encoding: chunked", expect).reply().fails(401, "unauthorized")
	}
}

func TestWrongMethodOrPathIsNotFound(t *testing.T) {
	c := plain(t)
	c.get("search").fails(404, "not_found", "use POST")
	for _, request := range []string{
		"GET /", "POST /healthz", "GET /v1/s", "PUT /v1/s/upsert", "POST /v1/s/status", "POST /v1/s/Search", "POST /v1/s/search/",
		"POST /v1//search", "POST /v1/search", "POST /v1/a/../s/search", "DELETE /v1/", "DELETE /v1/s/", "DELETE /v1/s/sources", "OPTIONS *",
	} {
		c.dial().head(request, authorization).reply().fails(404, "not_found")
	}
	c.dial().head("DELETE http://test/v1/s", authorization).reply().ok()
}

func TestScopeNameHasOneForm(t *testing.T) {
	c := plain(t)
	for _, name := range []string{"a", "0", "a_b-c", "%61", "search", strings.Repeat("a", 128)} {
		c.do("DELETE", "/v1/"+name, nil).ok()
	}
	for _, name := range []string{"A", "_a", "-a", "a.b", "..", "a%2Fb", "a%0A", "%C3%A9", strings.Repeat("a", 129)} {
		c.do("DELETE", "/v1/"+name, nil).invalid("scope", "128")
	}
}

func TestContentTypeIsIgnored(t *testing.T) {
	c := plain(t)
	for _, kind := range []string{"text/plain", "application/x-www-form-urlencoded", "multipart/form-data; boundary=x"} {
		c.do("POST", "/v1/s/search", "{}", "Content-Type", kind).ok()
	}
	c.do("POST", "/v1/s/search", "{}", "Content-Encoding", "br").invalid("uncompressed")
}

func TestQueryStringIsStrict(t *testing.T) {
	c := plain(t)
	for query, why := range map[string]string{
		"limit=0": "1 to 1000", "limit=1001": "1 to 1000", "limit=": "limit", "limit=-1": "limit", "limit=1.0": "limit",
		"Limit=1": "takes after and limit", "after=a&after=a": "twice", "after=%ff": "UTF-8", "after=%zz": "malformed",
	} {
		c.get("sources?" + query).invalid(why)
	}
	c.do("DELETE", "/v1/s?source=a", nil).invalid("takes ref")
	c.do("GET", "/healthz?check=1", nil).ok()
}

func TestBodyOf64MiBIsTheLargest(t *testing.T) {
	c := plain(t)
	over := "{}" + strings.Repeat(" ", limits.Body-1)
	c.post("search", over[:limits.Body]).ok()
	c.post("search", io.MultiReader(strings.NewReader(over[:limits.Body]))).ok() // of unknown length, so chunked

	// Like many clients, these read nothing until they have sent everything.
	c.dial().head("POST /v1/s/search", authorization, length(len(over))).send(over).reply().fails(413, "too_large")
	c.dial().head("POST /v1/s/search", length(len(over))).send(over).reply().fails(401, "unauthorized")

	// This body never ends, so the answer shows that it was read no further.
	l := c.dial().head("POST /v1/s/search", authorization, "Transfer-Encoding: chunked")
	l.send(fmt.Sprintf("%x\r\n", 2*len(over))).send(over).send(over[:16<<20]).reply().fails(413, "too_large")
	l.wantClosed()
}

func TestExpectContinueIsGrantedToAGoodRequest(t *testing.T) {
	l := plain(t).dial().head("POST /v1/s/search", authorization, length(2), "Expect: 100-continue")
	if status := l.reply().StatusCode; status != 100 {
		t.Fatalf("got %d, want 100", status)
	}
	l.send("{}").reply().ok()
}

func TestUnreadBodyIsNeverTakenForTheNextRequest(t *testing.T) {
	c := plain(t)
	for _, request := range []string{"DELETE /v1/s", "POST /v1/s/end"} {
		for _, size := range []int{1, 20 << 10, 4 << 20} {
			// Taken for a request, this body would be answered with a 401.
			body := strings.Repeat("GET /v1/s/status HTTP/1.1\r\nHost: test\r\n\r\n", size/8+1)[:size]
			l := c.dial().head(request, authorization, length(size)).send(body)
			if l.reply().ok().Close {
				l.wantClosed()
			} else {
				l.head("GET /healthz").reply().is(`{"ok":true,"busy":false}`)
			}
			l = c.dial().head(request, authorization, "Transfer-Encoding: chunked").send(fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", size, body))
			if !l.reply().ok().Close {
				t.Error("the close is not announced")
			}
			l.wantClosed()
		}
		c.dial().head(request, authorization, length(limits.Body+1), "Expect: 100-continue").reply().ok()
	}
	l := c.dial()
	l.head("POST /v1/s/search", length(2)).send("{}").reply().fails(401, "unauthorized")
	l.head("POST /v1/s/search", authorization, length(2)).send("{}").reply().ok()
}

func TestBrokenHTTPGetsAJSONError(t *testing.T) {
	c := plain(t)
	c.dial().send("hello\r\n\r\n").reply().invalid("HTTP")
	c.dial().head("POST /v1/s/search", authorization, "Transfer-Encoding: chunked").send("zz\r\n").reply().invalid("HTTP")
	c.do("GET", "/healthz", nil, "Cookie", strings.Repeat("x", maxHeader-500)).ok()
	c.do("GET", "/healthz", nil, "Cookie", strings.Repeat("x", maxHeader)).invalid("16 KiB")

	// What did arrive is valid JSON, and must not be taken for the whole.
	l := c.dial().head("POST /v1/s/search", authorization, length(20<<10)).send("{}" + strings.Repeat(" ", 10<<10))
	check.NoError(t, l.CloseWrite())
	l.reply().invalid("cut short")
}

func TestStalledConnectionsAreClosed(t *testing.T) {
	t.Parallel()
	c := listen(t, Options{Service: scripted{}, ReadTimeout: 300 * time.Millisecond})
	inHeader := c.dial().send("GET /healthz HTTP/1.1\r\n")
	inBody := c.dial().head("POST /v1/s/search", authorization, "Transfer-Encoding: chunked").send("1\r\n{\r\n")
	for _, l := range []*rawConn{inHeader, inBody} {
		l.reply().invalid("server.read_timeout")
		l.wantClosed()
	}
	idle := listen(t, Options{IdleTimeout: time.Millisecond}).dial()
	idle.head("GET /healthz").reply().ok()
	idle.wantClosed()
}

func TestClientThatReadsNothingIsCutOff(t *testing.T) {
	t.Parallel()
	large := &core.Error{Code: core.ErrInvalid, Message: strings.Repeat("x", 16<<20)}
	asked := make(chan struct{})
	c := listen(t, Options{WriteTimeout: time.Millisecond, Service: scripted{onSearch: func(context.Context, core.Query) error {
		close(asked)
		return large
	}}})
	c.dial().head("POST /v1/s/search", authorization, length(2)).send("{}")
	<-asked
	ctx, cancel := context.WithTimeout(t.Context(), hangTimeout)
	defer cancel()
	check.NoError(t, c.server.Shutdown(ctx)) // it returns once the connection is gone
}

func TestEachErrorHasItsStatus(t *testing.T) {
	t.Parallel()
	c := listen(t, Options{Service: scripted{onSearch: func(_ context.Context, q core.Query) error {
		return fmt.Errorf("wrapped: %w", &core.Error{Code: core.Code(q.Q), Message: "why"})
	}}})
	for status, codes := range map[int]string{
		400: "invalid", 404: "not_found", 409: "conflict space_changed missing_vectors hash_conflict", 410: "ended", 422: "plugin_failed",
		429: "busy", 500: "corrupt", 503: "storage fenced ambiguous embedder_unavailable unavailable", 507: "full",
	} {
		for code := range strings.FieldsSeq(codes) {
			r := c.post("search", object{"q": code}).fails(status, code, "why")
			if got := r.Header.Get("Retry-After"); (got == "1") != (status == 429 || status == 503) {
				t.Errorf("%s has Retry-After %q", code, got)
			}
		}
	}
	c.post("search", object{"q": "unheard_of"}).fails(500, "engine")
}

func TestFaultIsLoggedWithoutUserTextAndAnsweredWithoutDetail(t *testing.T) {
	t.Parallel()
	c := listen(t, Options{Service: scripted{onSearch: func(_ context.Context, q core.Query) error {
		switch q.Limit {
		case 1:
			panic(q.Q)
		case 2:
			return errors.New("inner detail")
		case 3:
			return &core.Error{Code: core.ErrStorage, Message: q.Q, Cause: errors.New("disk detail")}
		}
		return fmt.Errorf("%v", q.Vector[q.Limit])
	}}})
	for _, limit := range []int{1, 2, 4} {
		c.post("search", object{"q": "private", "limit": limit}).fails(500, "engine").has("message", `"the server failed; its log has the detail"`)
	}
	c.post("search", object{"q": "private", "limit": 3}).fails(503, "storage")
	c.post("search?private=private", object{"private": 1}).invalid()
	c.post("search", object{"private": 1}).invalid()
	c.do("PRIVATE", "/private", nil).fails(404, "not_found")
	c.do("DELETE", "/v1/private!", nil).invalid()
	c.do("DELETE", "/v1/s", nil, "Authorization", "Bearer private").fails(401, "unauthorized")
	l := c.dial().head("GET /private", authorization, "private header")
	l.reply().invalid()
	check.NoError(t, l.Close())
	c.stop()

	log := c.log.String()
	for _, want := range []string{"panic: a value of type string", "index out of range", "transport_test.go", "inner detail", "disk detail", `route="POST /v1/{scope}/search" scope=s`} {
		if !strings.Contains(log, want) {
			t.Errorf("the log lacks %q", want)
		}
	}
	if strings.Contains(strings.ToLower(log), "private") || strings.Contains(log, token) {
		t.Errorf("the log holds user text or the token:\n%s", log)
	}
}

func TestSearchHasADeadline(t *testing.T) {
	t.Parallel()
	c := listen(t, Options{SearchTimeout: time.Millisecond, Service: scripted{onSearch: func(ctx context.Context, _ core.Query) error {
		<-ctx.Done()
		return ctx.Err()
	}}})
	c.post("search", "{}").fails(503, "unavailable", "server.search_timeout").has("reason", `"timeout"`)
}

func TestAClientThatHangsUpStopsItsSearch(t *testing.T) {
	t.Parallel()
	started, ended := make(chan struct{}), make(chan error)
	c := listen(t, Options{SearchTimeout: time.Minute, Service: scripted{onSearch: func(ctx context.Context, _ core.Query) error {
		close(started)
		<-ctx.Done()
		ended <- ctx.Err()
		return ctx.Err()
	}}})
	l := c.dial().head("POST /v1/s/search", authorization, length(2)).send("{}")
	<-started
	if err := l.Close(); err != nil {
		t.Fatal(err)
	}
	if err := <-ended; err != context.Canceled {
		t.Errorf("the search ended with %v", err)
	}
}

func TestAPipelinedRequestIsNoHangUp(t *testing.T) {
	t.Parallel()
	c := listen(t, Options{SearchTimeout: 4 * hangUpCheck, Service: scripted{onSearch: func(ctx context.Context, _ core.Query) error {
		<-ctx.Done()
		return ctx.Err()
	}}})
	l := c.dial().head("POST /v1/s/search", authorization, length(2)).send("{}").head("GET /healthz")
	l.reply().fails(503, "unavailable", "server.search_timeout")
	l.reply().ok()
}

// inFlight starts a search that lasts until release is closed, or it is cancelled.
func inFlight(t *testing.T, release chan struct{}) (*client, *rawConn) {
	t.Parallel()
	started := make(chan struct{})
	c := listen(t, Options{Service: scripted{onSearch: func(ctx context.Context, _ core.Query) error {
		close(started)
		select {
		case <-release:
		case <-ctx.Done():
		}
		return ctx.Err()
	}}})
	l := c.dial().head("POST /v1/s/search", authorization, length(2)).send("{}")
	<-started
	return c, l
}

func TestShutdownFinishesRequestsInFlight(t *testing.T) {
	release := make(chan struct{})
	c, searching := inFlight(t, release)
	uploading := c.dial().head("POST /v1/s/search", authorization, length(2), "Expect: 100-continue")
	uploading.reply()
	idle := c.dial()
	idle.head("GET /healthz").reply().ok()

	done := make(chan error, 1)
	go func() { done <- c.server.Shutdown(t.Context()) }()
	idle.wantClosed() // so the shutdown is under way
	uploading.send(`[]`).reply().invalid("must be an object")
	if len(done) > 0 {
		t.Fatal("Shutdown returned with a request in flight")
	}
	close(release)
	searching.reply().ok()
	check.NoError(t, <-done)
}

func TestShutdownCancelsRequestsWhenItsTimeIsUp(t *testing.T) {
	c, searching := inFlight(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := c.server.Shutdown(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	searching.reply().fails(503, "ambiguous")
}

func TestServeAfterShutdownReturns(t *testing.T) {
	s := New(Options{})
	check.NoError(t, s.Shutdown(t.Context()))
	ln := loopback(t)
	check.NoError(t, s.Serve(ln))
	if _, err := ln.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v, want the listener closed", err)
	}
}

func TestHealthTellsWhetherTheEngineIsBusy(t *testing.T) {
	listen(t, Options{Busy: func() bool { return true }}).do("GET", "/healthz", nil).is(`{"ok":true,"busy":true}`)
}
