package testbucket

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7/pkg/signer"
)

// A Proxy is in front of a bucket. Its Options, Env and Open lead through it.
type Proxy struct {
	Bucket
	store http.Handler

	mu       sync.Mutex
	requests []string
	latency  time.Duration
	down     bool
	fault    Fault
}

// A Fault handles a request instead of the store, and may pass it on to store.
type Fault func(w http.ResponseWriter, r *http.Request, store http.Handler)

// Proxy starts a proxy on loopback, which ends with the test.
func (b *Bucket) Proxy(t testing.TB) *Proxy {
	t.Helper()
	target, err := url.Parse(b.Endpoint)
	if err != nil {
		t.Fatal(err)
	}
	transport := b.transport()
	p := &Proxy{Bucket: *b, store: &httputil.ReverseProxy{
		// The Host header and the query stay as they were signed.
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host },
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0),
	}}
	server := httptest.NewServer(http.HandlerFunc(p.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		transport.CloseIdleConnections()
	})
	p.Endpoint = server.URL
	return p
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	p.requests = append(p.requests, r.Method+" "+r.URL.RequestURI())
	latency, down, fault := p.latency, p.down, p.fault
	p.mu.Unlock()
	time.Sleep(latency)
	switch {
	case down:
		HangUp()
	case fault != nil:
		fault(w, r, p.store)
	default:
		p.store.ServeHTTP(w, r)
	}
}

func (p *Proxy) locked(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

// Requests returns the method and target of each request since the last Reset.
func (p *Proxy) Requests() (requests []string) {
	p.locked(func() { requests = slices.Clone(p.requests) })
	return requests
}

// Reset forgets the requests so far.
func (p *Proxy) Reset() { p.locked(func() { p.requests = nil }) }

// SetLatency delays each request.
func (p *Proxy) SetLatency(d time.Duration) { p.locked(func() { p.latency = d }) }

// SetDown begins or ends an outage, in which every request is hung up on.
func (p *Proxy) SetDown(down bool) { p.locked(func() { p.down = down }) }

// SetFault hands each request to fault, or again to the store if it is nil.
func (p *Proxy) SetFault(fault Fault) { p.locked(func() { p.fault = fault }) }

// HangUp ends a Fault by closing the connection.
func HangUp() { panic(http.ErrAbortHandler) }

// Answer returns a Fault that replies with an S3 error.
func Answer(status int, code string) Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body) // A client that is still sending would miss the reply.
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>injected</Message></Error>", code)
	}
}

// LoseReply is a Fault that lets the store act, and hangs up.
func LoseReply(_ http.ResponseWriter, r *http.Request, store http.Handler) {
	store.ServeHTTP(httptest.NewRecorder(), r)
	HangUp()
}

// Without returns a Fault that drops a header, as a store does that ignores it.
// The header was signed, so the request is signed again.
func (p *Proxy) Without(header string) Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		r = r.Clone(r.Context())
		r.Header.Del(header)
		store.ServeHTTP(w, signer.SignV4(*r, accessKey, secretKey, "", region))
	}
}
