package server

import (
	"bytes"
	"net/http"

	"github.com/valyala/fasthttp"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// delegate lets a net/http handler answer. It runs on the request's goroutine
// and sees the body that the route has read, so that the limits on bodies and
// the guard against panics hold. Its answer is sent whole once it returns.
func (s *Server) delegate(r *request, h http.Handler) error {
	header := &r.http.Request.Header
	// The handler may keep the request, and r.body is reused.
	in, err := http.NewRequestWithContext(s.work, string(header.Method()), string(header.RequestURI()), bytes.NewReader(bytes.Clone(r.body)))
	if err != nil {
		return wire.Errorf(core.ErrInvalid, "the request's address is malformed; percent-encode it")
	}
	in.Host, in.RemoteAddr = string(header.Host()), r.http.RemoteAddr().String()
	for key, value := range header.All() {
		in.Header.Add(string(key), string(value))
	}
	in.Header.Del(fasthttp.HeaderContentEncoding) // readBody has undone it

	out := &bufferedAnswer{header: http.Header{}, response: &r.http.Response}
	h.ServeHTTP(out, in)
	out.WriteHeader(http.StatusOK)
	return nil
}

// A bufferedAnswer is an http.ResponseWriter that fills a fasthttp response.
type bufferedAnswer struct {
	header   http.Header
	response *fasthttp.Response
	begun    bool
}

func (a *bufferedAnswer) Header() http.Header { return a.header }

func (a *bufferedAnswer) WriteHeader(status int) {
	if a.begun {
		return
	}
	a.begun = true
	a.response.SetStatusCode(status)
	for key, values := range a.header {
		for _, value := range values {
			a.response.Header.Add(key, value)
		}
	}
}

func (a *bufferedAnswer) Write(p []byte) (int, error) {
	a.WriteHeader(http.StatusOK)
	a.response.AppendBody(p)
	return len(p), nil
}
