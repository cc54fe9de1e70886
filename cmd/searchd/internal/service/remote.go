package service

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// maxAnswer bounds what is read from a server. The largest search, with every
// limit reached and every byte escaped, is smaller.
const maxAnswer = 1 << 30

// Remote returns the Service of the server at an http or https address. It
// connects at its first call, and repeats no write of its own accord.
func Remote(address, token string) (Service, error) { return RemoteTrusting(address, token, nil) }

// RemoteTrusting is Remote with authorities that, unless nil, replace the system's.
func RemoteTrusting(address, token string, authorities *x509.CertPool) (Service, error) {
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
	return &remote{base: strings.TrimRight(u.String(), "/"), token: token, client: newClient(transport)}, nil
}

func newClient(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport: transport,
		// Following one would turn a write into a GET, or carry the token away.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type remote struct {
	base, token string
	client      *http.Client
	// ref is "" for main.
	ref string
	// peer says that the server is a node which takes within, a wire.WithinHeader.
	peer   bool
	within string
}

// A call is one request to a scope, or to /v1 itself if its path is only a query or
// begins with an underscore.
type call struct {
	method, scope, path string
	body                any
	writes              bool
}

func (r *remote) Scopes(ctx context.Context, after string, limit int) (core.ScopesPage, error) {
	return ask[core.ScopesPage](ctx, r, call{"GET", "", "?after=" + url.QueryEscape(after) + limitParam(limit), nil, false})
}

func (r *remote) Upsert(ctx context.Context, scope string, u core.Upsert) (core.UpsertResult, error) {
	return ask[core.UpsertResult](ctx, r, call{"POST", scope, "/upsert", u, true})
}

func (r *remote) Delete(ctx context.Context, scope string, d core.Delete) (core.DeleteResult, error) {
	return ask[core.DeleteResult](ctx, r, call{"POST", scope, "/delete", d, true})
}

func (r *remote) Batch(ctx context.Context, scope string, b core.Batch) (core.BatchResult, error) {
	return ask[core.BatchResult](ctx, r, call{"POST", scope, "/batch", b, true})
}

func (r *remote) Known(ctx context.Context, scope string, hashes []string) ([]string, error) {
	answer, err := ask[wire.Known](ctx, r, call{"POST", scope, "/known", wire.Hashes{Hashes: hashes}, false})
	return answer.Known, err
}

func (r *remote) Sources(ctx context.Context, scope string, q core.SourcesQuery) (core.SourcesPage, error) {
	path := "/sources?after=" + url.QueryEscape(q.After) + limitParam(q.Limit)
	if q.Stale {
		path += "&stale=true"
	}
	return ask[core.SourcesPage](ctx, r, call{"GET", scope, path, nil, false})
}

func (r *remote) Changes(ctx context.Context, scope string, q core.ChangesQuery) (core.ChangesPage, error) {
	path := "/changes?after=" + strconv.FormatUint(q.After, 10) + "&cursor=" + url.QueryEscape(q.Cursor) + limitParam(q.Limit)
	return ask[core.ChangesPage](ctx, r, call{"GET", scope, path, nil, false})
}

func limitParam(limit int) string {
	if limit == 0 {
		return ""
	}
	return "&limit=" + strconv.Itoa(limit)
}

func (r *remote) Source(ctx context.Context, scope, id string) (core.Upsert, error) {
	return ask[core.Upsert](ctx, r, call{"GET", scope, "/source?id=" + url.QueryEscape(id), nil, false})
}

func (r *remote) Timeline(ctx context.Context, scope string) ([]core.Commit, error) {
	answer, err := ask[wire.Timeline](ctx, r, call{"GET", scope, "/timeline", nil, false})
	return answer.Commits, err
}

func (r *remote) Compact(ctx context.Context, scope string) (Status, error) {
	return ask[Status](ctx, r, call{"POST", scope, "/compact", nil, false})
}

func (r *remote) Check(ctx context.Context, scope string, c core.Check) (core.CheckReport, error) {
	return ask[core.CheckReport](ctx, r, call{"POST", scope, "/check", c, false})
}

func (r *remote) Status(ctx context.Context, scope string) (Status, error) {
	return ask[Status](ctx, r, call{"GET", scope, "/status", nil, false})
}

func (r *remote) Search(ctx context.Context, scope string, q core.Query) (core.Answer, error) {
	r, err := r.confined(q.Within)
	if err != nil {
		return core.Answer{}, err
	}
	return ask[core.Answer](ctx, r, call{"POST", scope, "/search", q, false})
}

func (r *remote) Drop(ctx context.Context, scope string) (bool, error) {
	answer, err := ask[wire.Dropped](ctx, r, call{"DELETE", scope, "", nil, true})
	return answer.Dropped, err
}

func (r *remote) End(ctx context.Context, scope string) (bool, error) {
	answer, err := ask[wire.Dropped](ctx, r, call{"POST", scope, "/end", nil, true})
	return answer.Dropped, err
}

func ask[T any](ctx context.Context, r *remote, c call) (answer T, err error) {
	resp, err := r.send(ctx, c)
	if err != nil {
		return answer, err
	}
	defer resp.Body.Close()
	err = r.receive(ctx, c, resp, &answer)
	return answer, err
}

// receive reads a success into answer, or returns the refusal. With a nil answer
// no response is a success.
func (r *remote) receive(ctx context.Context, c call, resp *http.Response, answer any) error {
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	status := resp.StatusCode
	switch {
	case err != nil:
		return r.lost(ctx, c, err)
	case status == http.StatusOK && answer != nil && wire.Unmarshal(body, answer) == nil:
		return nil
	}
	if e := wire.DecodeError(body); e != nil {
		return e
	}
	// A gateway that failed may still have passed the request on.
	refused := status >= 300 && status < 500
	return r.unanswered(c.writes && !refused, errors.New("status "+strconv.Itoa(status)+" with a body that is not searchd's"))
}

// lost explains a failure of the connection.
func (r *remote) lost(ctx context.Context, c call, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		e := wire.Errorf(core.ErrUnavailable, "cannot reach the server at %s: %v; check the address and that it is running", r.base, op.Err)
		e.Reason, e.Cause = "unreachable", op
		return e
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return wire.Errorf(core.ErrInvalid, "the server at %s is not trusted: %v; use a name that its certificate has, and set SEARCH_CA_FILE if no public authority signed it", r.base, untrusted.Err)
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err // the URL may hold a source's id
	}
	return r.unanswered(c.writes, err)
}

func (r *remote) request(ctx context.Context, c call) (*http.Request, error) {
	target := r.base + "/v1"
	if !strings.HasPrefix(c.path, "?") && !strings.HasPrefix(c.path, "/_") {
		if err := core.CheckScopeName(c.scope); err != nil {
			return nil, err
		}
		target, c.path = target+"/"+c.scope, r.withRef(c.path)
	}
	body, raw := c.body.([]byte)
	if c.body != nil && !raw {
		var err error
		if body, err = wire.MarshalRequest(c.body); err != nil {
			return nil, err
		}
	}
	if len(body) > wire.MaxBody {
		return nil, wire.TooLarge()
	}
	req, err := http.NewRequestWithContext(ctx, c.method, target+c.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+r.token)
	if r.within != "" {
		req.Header.Set(wire.WithinHeader, r.within)
	}
	if !raw {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, nil
}

func (r *remote) send(ctx context.Context, c call) (*http.Response, error) {
	req, err := r.request(ctx, c)
	if err != nil {
		return nil, err
	}
	resp, err := r.client.Do(req)
	if err != nil {
		return nil, r.lost(ctx, c, err)
	}
	return resp, nil
}

func (r *remote) unanswered(mayHaveWritten bool, cause error) *core.Error {
	e := wire.Errorf(core.ErrUnavailable, "no answer from searchd at %s: %v; check the address, or try again", r.base, cause)
	e.Reason = "unreachable"
	if mayHaveWritten {
		e = wire.Errorf(core.ErrAmbiguous, "no answer from searchd at %s: %v; the write may have been committed, so send it again", r.base, cause)
	}
	e.Cause = cause
	return e
}
