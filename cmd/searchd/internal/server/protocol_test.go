package server

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"searchd/internal/testkit/check"
)

// header reads the start of an answer to a method.
func (l *rawConn) header(method string) *http.Response {
	l.t.Helper()
	resp, err := http.ReadResponse(l.in, &http.Request{Method: method})
	check.NoError(l.t, err)
	return resp
}

func TestHeadAnswersAsGetDoesWithNoBody(t *testing.T) {
	t.Parallel()
	s := guardedSite(t, Options{})
	s.put(words("a", "r", "tea"))
	// On one connection, a stray body would be taken for the next answer.
	l := s.dial()
	for _, route := range routes {
		if route.Method != "GET" {
			continue
		}
		path := strings.NewReplacer("{scope}", "s", "pprof/{name}", "pprof/goroutine", "ui/{name}", "ui/main.js", "{name}", "main").Replace(route.Path)
		for _, credential := range []string{authorization, "Accept: */*"} {
			head := l.head("HEAD "+path, credential).header("HEAD")
			get := l.head("GET "+path, credential).header("GET")
			_, err := io.Copy(io.Discard, get.Body)
			check.NoError(t, errors.Join(err, get.Body.Close(), head.Body.Close()))
			s.want(head.StatusCode == get.StatusCode, "%s: HEAD gave %d, and GET %d", path, head.StatusCode, get.StatusCode)
			s.want(head.Header.Get("Content-Type") == get.Header.Get("Content-Type"), "%s: HEAD gave %v, and GET %v", path, head.Header, get.Header)
		}
	}
	for path, status := range map[string]int{"/v1/s/end": 404, "/v1/s": 404, "/debug/pprof/profile?seconds=120": 200} {
		head := l.head("HEAD "+path, authorization).header("HEAD")
		check.NoError(t, head.Body.Close())
		s.want(head.StatusCode == status, "%s: HEAD gave %d", path, head.StatusCode)
	}
}

func TestAPageMaySendTheHeadersOfMCP(t *testing.T) {
	t.Parallel()
	s := guardedSite(t, Options{Origins: func() []string { return []string{"*"} }})
	asked := s.ask("OPTIONS", "/mcp", "", "Origin", "https://shop.example", "Access-Control-Request-Method", "POST")
	allowed := strings.Split(strings.ToLower(asked.Header.Get("Access-Control-Allow-Headers")), ", ")
	for _, name := range []string{"authorization", "content-type", "mcp-protocol-version", "mcp-method", "mcp-name", "mcp-session-id", "last-event-id"} {
		s.want(slices.Contains(allowed, name), "%s is not among %q", name, allowed)
	}
	refused := s.ask("POST", "/mcp", "", "Origin", "https://shop.example", "Authorization", "Bearer expired")
	check.Equal(t, refused.Header.Get("Access-Control-Expose-Headers"), "Retry-After, WWW-Authenticate")
}

// exportByOldHTTP asks to keep the connection, which an answer of unknown length cannot grant.
func (c *client) exportByOldHTTP(method string) (body string, _ error) {
	l := c.dial().send(method + " /v1/s/export HTTP/1.0\r\nConnection: keep-alive\r\n" + authorization + "\r\n\r\n")
	all, err := io.ReadAll(l.in)
	header, body, _ := strings.Cut(string(all), "\r\n\r\n")
	if err == nil && (!strings.Contains(header, " 200 ") || strings.Contains(header, "chunked") || strings.Contains(header, "Content-Length")) {
		c.t.Errorf("the header is %q", header)
	}
	return body, err
}

func TestAnExportByHTTP10IsNotChunked(t *testing.T) {
	t.Parallel()
	s := guardedSite(t, Options{})
	s.put(words("a", "r", "tea"))
	check.Equal(t, check.Must(s.exportByOldHTTP("GET")), s.get("export").text)
	check.Equal(t, check.Must(s.exportByOldHTTP("HEAD")), "")
}

func TestAFailedExportByHTTP10EndsInAReset(t *testing.T) {
	_, err := listen(t, Options{Service: failingExport{after: 1000, ended: make(chan struct{})}}).exportByOldHTTP("GET")
	if !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("got %v, want a reset", err)
	}
}

func TestAnExportByHTTP10EndsWhenItsClientLeaves(t *testing.T) {
	endless := failingExport{after: -1, ended: make(chan struct{})}
	l := listen(t, Options{Service: endless}).dial().send("GET /v1/s/export HTTP/1.0\r\n" + authorization + "\r\n\r\n")
	_, err := io.CopyN(io.Discard, l.in, 100_000)
	check.NoError(t, errors.Join(err, l.Close()))
	<-endless.ended
}
