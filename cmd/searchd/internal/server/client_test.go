package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/server/openapi/openapitest"
	"searchd/internal/testkit/check"
)

// The tests speak to the server as a stranger would: with net/http and
// encoding/json, and none of wire's code. Every answer is held to openapi.yaml.

const token = "0123456789abcdef0123456789abcdef"

// hangTimeout is how long one read or write may wait. It only bounds a test that has already failed.
const hangTimeout = 2 * time.Minute

type object = map[string]any

// A client holds a server on a loopback port.
type client struct {
	t       *testing.T
	server  *Server
	address string
	http    *http.Client
	log     *lockedBuffer
	stop    func()
}

type lockedBuffer struct {
	sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.text.String()
}

func loopback(t testing.TB) net.Listener {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	check.NoError(t, err)
	return ln
}

func listen(t *testing.T, opts Options) *client {
	ln := loopback(t)
	c := &client{t: t, address: ln.Addr().String(), http: &http.Client{Transport: &http.Transport{}}, log: new(lockedBuffer)}
	opts.Token = token
	opts.Logger = slog.New(slog.NewTextHandler(c.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	c.server = New(opts)
	served := make(chan error, 1)
	go func() { served <- c.server.Serve(ln) }()
	c.stop = sync.OnceFunc(func() {
		c.http.CloseIdleConnections()
		check.NoError(t, c.server.Shutdown(context.Background()))
		check.NoError(t, <-served)
	})
	t.Cleanup(func() {
		c.stop()
		if t.Failed() {
			t.Logf("the server's log:\n%s", c.log)
		}
	})
	return c
}

// do sends a body that is text, a reader, nil, or a value to write as JSON.
// Headers come as names and values in turn.
func (c *client) do(method, path string, body any, headers ...string) reply {
	c.t.Helper()
	var content io.Reader
	switch body := body.(type) {
	case nil:
	case string:
		content = strings.NewReader(body)
	case io.Reader:
		content = body
	default:
		content = strings.NewReader(spell(body))
	}
	req, err := http.NewRequest(method, "http://"+c.address+path, content)
	check.NoError(c.t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := c.http.Do(req)
	check.NoError(c.t, err)
	return read(c.t, resp)
}

// get and post ask the scope "s".
func (c *client) get(route string) reply {
	c.t.Helper()
	return c.do("GET", "/v1/s/"+route, nil)
}

func (c *client) post(route string, body any) reply {
	c.t.Helper()
	return c.do("POST", "/v1/s/"+route, body)
}

// A rawConn is a bare connection, for what net/http would not send.
type rawConn struct {
	t *testing.T
	*net.TCPConn
	in *bufio.Reader
}

const authorization = "Authorization: Bearer " + token

func (c *client) dial() *rawConn {
	conn, err := net.Dial("tcp", c.address)
	check.NoError(c.t, err)
	c.t.Cleanup(func() { _ = conn.Close() })
	l := &rawConn{t: c.t, TCPConn: conn.(*net.TCPConn)}
	l.in = bufio.NewReader(l)
	return l
}

// Read and Write each start hangTimeout anew, so that the time that a test spends elsewhere
// does not count.
func (l *rawConn) Read(p []byte) (int, error) {
	_ = l.SetReadDeadline(time.Now().Add(hangTimeout)) // The read fails too if this does.
	return l.TCPConn.Read(p)
}

func (l *rawConn) Write(p []byte) (int, error) {
	_ = l.SetWriteDeadline(time.Now().Add(hangTimeout)) // Likewise.
	return l.TCPConn.Write(p)
}

func (l *rawConn) send(text string) *rawConn {
	l.t.Helper()
	_, err := io.WriteString(l, text)
	check.NoError(l.t, err)
	return l
}

func (l *rawConn) head(request string, headers ...string) *rawConn {
	l.t.Helper()
	return l.send(strings.Join(append([]string{request + " HTTP/1.1", "Host: test"}, headers...), "\r\n") + "\r\n\r\n")
}

func (l *rawConn) reply() reply {
	l.t.Helper()
	resp, err := http.ReadResponse(l.in, nil)
	check.NoError(l.t, err)
	return read(l.t, resp)
}

func (l *rawConn) wantClosed() {
	l.t.Helper()
	if _, err := l.in.ReadByte(); err != io.EOF {
		l.t.Fatalf("got %v, want the connection closed", err)
	}
}

func length(n int) string { return "Content-Length: " + strconv.Itoa(n) }

type reply struct {
	t *testing.T
	*http.Response
	text  string
	value any
}

func read(t *testing.T, resp *http.Response) reply {
	t.Helper()
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	check.NoError(t, err)
	check.NoError(t, openapitest.Check(resp, body))
	r := reply{t: t, Response: resp, text: string(body)}
	if resp.StatusCode != http.StatusContinue {
		// An export of one line is read as any other answer.
		if kind := resp.Header.Get("Content-Type"); kind != "application/json" && kind != "application/x-ndjson" {
			t.Fatalf("status %d has the content type %q", resp.StatusCode, kind)
		}
		r.value = parse(t, r.text)
	}
	return r
}

func parse(t *testing.T, text string) (v any) {
	t.Helper()
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	if err := dec.Decode(&v); err != nil {
		t.Fatalf("%v in %.300q", err, text)
	}
	return v
}

// spell writes JSON with sorted keys.
func spell(v any) string {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic(err)
	}
	return strings.TrimSpace(b.String())
}

// at follows a dotted path; * takes the rest of it from every item of an array.
func at(v any, path string) any {
	if path == "" {
		return v
	}
	key, rest, _ := strings.Cut(path, ".")
	switch v := v.(type) {
	case object:
		if inner, ok := v[key]; ok {
			return at(inner, rest)
		}
	case []any:
		all := []any{}
		for i, item := range v {
			if key == strconv.Itoa(i) {
				return at(item, rest)
			}
			all = append(all, at(item, rest))
		}
		if key == "*" {
			return all
		}
	}
	return "absent"
}

func (r reply) ok() reply {
	r.t.Helper()
	if r.StatusCode != http.StatusOK {
		r.t.Fatalf("got %d %.300s, want 200", r.StatusCode, r.text)
	}
	return r
}

// has compares the value at a path with JSON text, numbers digit for digit.
func (r reply) has(path, want string) reply {
	r.t.Helper()
	if got := spell(at(r.value, path)); got != spell(parse(r.t, want)) {
		r.t.Fatalf("%q is %.600s, want %.600s; the answer: %d %.600s", path, got, want, r.StatusCode, r.text)
	}
	return r
}

// is wants a success with exactly this body.
func (r reply) is(want string) {
	r.t.Helper()
	r.ok().has("", want)
}

func (r reply) string(path string) string { return fmt.Sprint(at(r.value, path)) }

func (r reply) number(path string) float64 {
	r.t.Helper()
	f, err := strconv.ParseFloat(r.string(path), 64)
	check.NoError(r.t, err)
	return f
}

// fails wants an error whose message holds each of the parts.
func (r reply) fails(status int, code string, parts ...string) reply {
	r.t.Helper()
	message, _ := r.value.(object)["message"].(string)
	ok := r.StatusCode == status && r.string("error") == code && message != ""
	for _, part := range parts {
		ok = ok && strings.Contains(message, part)
	}
	if !ok {
		r.t.Fatalf("got %d %.400s, want %d %s with %q", r.StatusCode, r.text, status, code, parts)
	}
	return r
}

func (r reply) invalid(parts ...string) {
	r.t.Helper()
	r.fails(400, "invalid", parts...)
}
