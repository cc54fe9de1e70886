package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"searchd/core"
	w "searchd/internal/testkit/wasmtest"
)

// The imports of a webGuest, by number.
const (
	webFail = iota
	webOpen
	webWrite
	webStatus
	webRead
	webError
	webSleep
)

// A webGuest is an embedder whose searchd_describe opens a request, runs some
// code, and fails with the reply's body or the request's error as its message.
type webGuest struct {
	method, url, headers string
	// length is from -64 to 63.
	length int8
	opens  int
	then   w.Code
}

func (g webGuest) run(ctx context.Context, t *testing.T, decl Plugin) error {
	const out = 1024
	drop := w.Code{0x1a}
	m, u, h := int32(len(g.method)), int32(len(g.url)), int32(len(g.headers))
	open := w.Do(w.Const(0, m, m, u, m+u, h), w.Code{0x42, byte(g.length) & 0x7f}, w.Call(webOpen), drop)
	body := w.Do(slices.Repeat(open, max(g.opens, 1)), g.then,
		w.Call(webRead, 1, out, 200), drop, w.Call(webError, 1, out, 200), drop, w.Call(webFail, out, 200), w.Const(1))
	module := w.Module{Data: g.method + g.url + g.headers, Funcs: []w.Func{
		{Name: abiMarker},
		{Name: describeEntry, Results: 1, Body: body},
		{Name: embedEntry, Results: 1, Body: w.Const(1)},
		{Name: countEntry, Results: 1, Body: w.Const(1)},
	}, Imports: []w.Func{
		{Name: "fail", Params: 2},
		{Name: "http_open", Params: 7, Wide: 7, Results: 1},
		{Name: "http_write", Params: 3, Results: 1},
		{Name: "http_status", Params: 1, Results: 1},
		{Name: "http_read", Params: 3, Results: 1},
		{Name: "http_error", Params: 3, Results: 1},
		{Name: "sleep", Params: 1},
	}}
	for i := range module.Imports {
		module.Imports[i].Module = "searchd_v1"
	}
	decl.Module = module.Save(t)
	e, err := openHost(t, Options{Plugins: map[string]Plugin{"guest": decl}}).Embedder("guest")
	if err != nil {
		t.Fatal(err)
	}
	_, err = e.Describe(ctx)
	return err
}

func serveLoopback(t *testing.T, handler http.HandlerFunc) (address, host string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL, server.Listener.Addr().String()
}

func TestHTTPReachesOnlyGrantedHostsEvenByRedirect(t *testing.T) {
	var visits atomic.Int32
	far, farHost := serveLoopback(t, func(w http.ResponseWriter, r *http.Request) {
		visits.Add(1)
		fmt.Fprintf(w, "far saw [%s%s]", r.Header.Get("X-Key"), r.Referer())
	})
	near, nearHost := serveLoopback(t, func(w http.ResponseWriter, r *http.Request) {
		to := map[string]string{"/far": far, "/here": "/", "/loop": "/loop"}[r.URL.Path]
		if to != "" {
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusFound)
		}
		fmt.Fprintf(w, "near saw %s %s [%s]", r.Method, r.URL.Path, r.Header.Get("X-Key"))
	})
	one, both := []string{nearHost}, []string{nearHost, farHost}
	for _, c := range []struct {
		method, url string
		allow       []string
		want        string
		visits      int32
	}{
		{"GET", near, one, "near saw GET / [secret]", 0},
		{"GET", far, nil, "plugins.guest.allow_hosts", 0},
		{"GET", far + "/?key=secret", one, `may not reach "` + farHost + `"`, 0},
		{"GET", "http://" + nearHost + "@" + farHost, one, `may not reach "` + farHost, 0},
		{"GET", near + "/far", one, `redirected, and it may not reach "` + farHost, 0},
		{"GET", near + "/far", both, "far saw []", 1},
		{"GET", near + "/here", one, "near saw GET / [secret]", 0},
		{"GET", near + "/loop", one, "more than 5 redirects", 0},
		{"DELETE", near + "/far", both, "near saw DELETE /far", 0},
	} {
		visits.Store(0)
		wantFailure(t, webGuest{method: c.method, url: c.url, headers: "X-Key: secret\n"}.run(t.Context(), t, Plugin{AllowHosts: c.allow}), c.want)
		if visits.Load() != c.visits {
			t.Errorf("%s %s with %v reached the other server %d times", c.method, c.url, c.allow, visits.Load())
		}
	}
}

func TestAGrantThatCouldNeverMatchIsRefused(t *testing.T) {
	for _, entry := range []string{"", "*", "*.example", "https://kb.example", "kb.example/v1", "me@kb.example", "kb.example:", "kb.example:65536"} {
		_, err := New(Options{Plugins: map[string]Plugin{"guest": {Module: "a.wasm", AllowHosts: []string{entry}}}})
		if !errors.Is(err, core.ErrInvalid) {
			t.Errorf("the entry %q gave %v", entry, err)
		}
	}
}

func TestMisusedHTTPImportsFailTheCall(t *testing.T) {
	address, host := serveLoopback(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served") })
	for want, g := range map[string]webGuest{
		"served":                {method: "GET", opens: maxExchanges},
		"more than 8":           {method: "GET", opens: maxExchanges + 1},
		`method "CONNECT"`:      {method: "CONNECT"},
		`method "GET /"`:        {method: "GET /"},
		"set the HTTP header":   {method: "GET", headers: "host: other"},
		"a line of the form":    {method: "GET", headers: "A: b\rC: d"},
		"-1 or more":            {method: "PUT", length: -2},
		"has no body":           {method: "GET", then: w.Do(w.Call(webWrite, 1, 0, 1), w.Code{0x1a})},
		"with the handle 0":     {method: "GET", then: w.Do(w.Call(webStatus, 0), w.Code{0x1a})},
		"outside its memory of": {method: "GET", then: w.Do(w.Call(webRead, 1, -1, 2), w.Code{0x1a})},
	} {
		g.url = address
		wantFailure(t, g.run(t.Context(), t, Plugin{AllowHosts: []string{host}}), want)
	}
}

func TestTheTimeoutEndsEveryWait(t *testing.T) {
	address, host := serveLoopback(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/body" {
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	})
	decl := Plugin{AllowHosts: []string{host}, Timeout: 50 * time.Millisecond}
	for _, g := range []webGuest{
		{method: "GET", url: address},
		{method: "GET", url: address + "/body"},
		{method: "GET", url: address, then: w.Call(webSleep, -1)},
	} {
		wantFailure(t, g.run(t.Context(), t, decl), "more than its limit of 50ms")
	}
}

func TestABodyIsWholeOnlyIfTheGuestEndsIt(t *testing.T) {
	received := make(chan error, 1)
	address, host := serveLoopback(t, func(w http.ResponseWriter, r *http.Request) {
		n, err := io.Copy(io.Discard, r.Body)
		received <- err
		fmt.Fprintf(w, "took %d", n)
	})
	decl, write := Plugin{AllowHosts: []string{host}}, w.Do(w.Call(webWrite, 1, 0, 60_000), w.Code{0x1a})
	g := webGuest{method: "PUT", url: address, length: -1, then: w.Do(write, write)}
	wantFailure(t, g.run(t.Context(), t, decl), "took 120000")
	if err := <-received; err != nil {
		t.Fatal(err)
	}
	g.then = w.Do(write, write, w.Code{0x00})
	if err := g.run(t.Context(), t, decl); !strings.Contains(err.Error(), "crashed") || <-received == nil {
		t.Errorf("the server took half a body for a whole one, and the call gave %v", err)
	}
}
