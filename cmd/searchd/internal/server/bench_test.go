package server

import (
	"testing"

	"github.com/valyala/fasthttp"

	"searchd/internal/testkit/check"
)

// BenchmarkSearchOverhead measures all that the server adds to a search over a
// loopback connection, with a client that allocates nothing.
func BenchmarkSearchOverhead(b *testing.B) {
	server := New(Options{Service: scripted{}, Token: token})
	ln := loopback(b)
	served := make(chan error)
	go func() { served <- server.Serve(ln) }()

	client := fasthttp.HostClient{Addr: ln.Addr().String()}
	var req fasthttp.Request
	var resp fasthttp.Response
	req.SetRequestURI("http://test/v1/notes/search")
	req.Header.SetMethod("POST")
	req.Header.Set("Authorization", "Bearer "+token)
	req.SetBodyString(`{"q":"how are deleted rows erased","limit":10}`)
	b.ReportAllocs()
	for b.Loop() {
		if err := client.Do(&req, &resp); err != nil || resp.StatusCode() != 200 {
			b.Fatal(err, resp.StatusCode())
		}
	}
	check.NoError(b, server.Shutdown(b.Context()))
	check.NoError(b, <-served)
}
