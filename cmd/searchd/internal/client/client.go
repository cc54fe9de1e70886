// Package client runs operations on a server, over HTTP, for commands and for the
// other nodes of a cluster.
//
// It knows no operation by name: a row of ops says how its request travels. It never
// repeats a write, and reports one that may have arrived as core.ErrAmbiguous.
package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/budget"
	"searchd/internal/fair"
	"searchd/internal/limits"
)

// maxAnswer bounds what is read from a server. The largest search, with every
// limit reached and every byte escaped, is smaller.
const maxAnswer = 1 << 30

// answerCopies is how often a node holds an answer that it passes on: as it arrived,
// decoded, and as JSON again in a buffer that grew.
const answerCopies = 4

type client struct {
	base, token string
	http        *http.Client
	// peer says that the server is a node which takes a forced filter in wire.WithinHeader.
	peer bool
}

// New returns the Service of the server at an http or https address. It connects at
// its first call. Authorities, unless nil, replace the system's.
func New(address, token string, authorities *x509.CertPool) (ops.Service, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		// The address is not quoted: it may hold a password.
		return nil, wire.Errorf(core.ErrInvalid, "the server's address must be an http or https URL with no user or query, such as http://127.0.0.1:8080")
	}
	if strings.ContainsFunc(token, unicode.IsControl) {
		return nil, wire.Errorf(core.ErrInvalid, "the token holds a line break or another control character; remove it")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16
	transport.TLSClientConfig = &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12}
	return &client{base: strings.TrimRight(u.String(), "/"), token: token, http: newHTTPClient(transport)}, nil
}

// NewPeer returns the Service of another node, given the secret that nodes share. That
// node serves every call itself, with all rights but for a query's Within, so the
// caller's own rights must have been checked.
func NewPeer(address, secret string, transport http.RoundTripper) ops.Service {
	return &client{base: address, token: secret, http: newHTTPClient(transport), peer: true}
}

func newHTTPClient(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport: transport,
		// Following a redirect would turn a write into a GET, or carry the token away.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (c *client) Do(ctx context.Context, call ops.Call) error {
	req, err := c.newRequest(ctx, call)
	if err != nil {
		return err
	}
	writes := call.Op.Kind == ops.Write
	resp, err := c.http.Do(req)
	if err != nil {
		return c.connectionFailure(ctx, writes, err)
	}
	defer resp.Body.Close()
	succeeded := resp.StatusCode == http.StatusOK
	if call.Op.Streams && succeeded && resp.Header.Get("Content-Type") == wire.LinesType {
		return c.readStream(ctx, resp.Body, *call.In.(*ops.Sink))
	}
	if err := budget.Await(ctx, answerCopies*max(resp.ContentLength, 0)); err != nil {
		return err
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if err != nil {
		return c.connectionFailure(ctx, writes, err)
	}
	call.ClearAnswer() // An attempt on another node may have left some.
	if succeeded && !call.Op.Streams && wire.Unmarshal(body, call.Out) == nil {
		return nil
	}
	if e := wire.DecodeError(body); e != nil {
		return e
	}
	// A gateway that failed may still have passed the request on.
	refused := resp.StatusCode >= 300 && resp.StatusCode < 500
	return c.noAnswer(writes && !refused, fmt.Errorf("status %d with a body that is not searchd's", resp.StatusCode))
}

func (c *client) newRequest(ctx context.Context, call ops.Call) (*http.Request, error) {
	within, err := c.withinHeader(call.Query())
	if err != nil {
		return nil, err
	}
	if call.Op.Scoped() {
		if err := core.CheckScopeName(call.Scope); err != nil {
			return nil, err
		}
	}
	encoded, err := call.Encode()
	if err != nil {
		return nil, err
	}
	if len(encoded.Body) > limits.Body {
		return nil, wire.TooLarge()
	}
	if call.Op.Scoped() && call.Ref() != "" {
		encoded.Query.Set("ref", call.Ref())
	}
	path := strings.Replace(call.Op.Path, "{scope}", call.Scope, 1)
	path = strings.Replace(path, "{name}", url.PathEscape(encoded.Name), 1)
	req, err := http.NewRequestWithContext(ctx, call.Op.Method, c.base+path, bytes.NewReader(encoded.Body))
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = encoded.Query.Encode()
	req.Header.Set("Authorization", "Bearer "+c.token)
	if within != "" {
		req.Header.Set(wire.WithinHeader, within)
	}
	if c.peer {
		req.Header.Set(wire.CallerHeader, url.QueryEscape(fair.Caller(ctx)))
	}
	if call.Op.HasJSONBody() {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, nil
}

// withinHeader encodes a query's forced filter, which JSON leaves out. Only a peer takes
// one, so for any other server the query is refused, rather than sent without it.
func (c *client) withinHeader(q *core.Query) (string, error) {
	switch {
	case q == nil || q.Within == nil:
		return "", nil
	case !c.peer:
		return "", wire.Errorf(core.ErrInvalid, "a server takes a forced filter only from a token; mint one with the filter")
	}
	return wire.EncodeWithin(q.Within)
}

// connectionFailure explains a failure to send a request or to read its answer.
func (c *client) connectionFailure(ctx context.Context, writes bool, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		e := wire.Unavailable("unreachable", "cannot reach the server at %s: %v; check the address and that it is running", c.base, op.Err)
		e.Cause = op
		return e
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return wire.Errorf(core.ErrInvalid, "the server at %s is not trusted: %v; use a name that its certificate has, and set SEARCH_CA_FILE if no public authority signed it", c.base, untrusted.Err)
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err // The URL may hold a source's id.
	}
	return c.noAnswer(writes, err)
}

func (c *client) noAnswer(mayHaveWritten bool, cause error) *core.Error {
	e := wire.Unavailable("unreachable", "no answer from searchd at %s: %v; check the address, or try again", c.base, cause)
	if mayHaveWritten {
		e = wire.Errorf(core.ErrAmbiguous, "no answer from searchd at %s: %v; the write may have been committed, so send it again", c.base, cause)
	}
	e.Cause = cause
	return e
}

// readStream gives sink each line of an answer as it arrives. A server that fails
// midway sends its error as the last line.
func (c *client) readStream(ctx context.Context, body io.Reader, sink ops.Sink) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(make([]byte, 64<<10), maxAnswer)
	for lines.Scan() {
		memory := answerCopies * int64(len(lines.Bytes()))
		if err := budget.Await(ctx, memory); err != nil {
			return err
		}
		source, err := wire.Decode[core.Upsert](lines.Bytes())
		if err != nil {
			if e := wire.DecodeError(lines.Bytes()); e != nil {
				return e
			}
			return c.connectionFailure(ctx, false, cmp.Or(lines.Err(), errors.New("a line of the export is not a source")))
		}
		if !sink(source) {
			return nil
		}
		budget.Refund(ctx, memory)
	}
	if err := lines.Err(); err != nil {
		return c.connectionFailure(ctx, false, err)
	}
	return nil
}
