package server

import (
	"errors"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/valyala/fasthttp"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/access"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/budget"
)

// A request is what a route is given. It and its body are reused once the
// route returns.
type request struct {
	target
	http   *fasthttp.RequestCtx
	params url.Values
	// service is zero on a public route.
	service access.Limited
	body    []byte
	// lease is the memory for the body and what is decoded from it.
	lease budget.Lease
	// readLease stands in for it while a body that writes nothing is small.
	readLease budget.Lease
	// meter is the memory of what a read builds, or nil. The connection takes it over with
	// a large answer.
	meter *budget.Meter
	// waited is how long the body waited for its memory.
	waited time.Duration
	// drained says that the body was read to its end.
	drained bool
}

var requests = sync.Pool{New: func() any { return new(request) }}

func (s *Server) handle(ctx *fasthttp.RequestCtx) {
	start := time.Now()
	r := requests.Get().(*request)
	*r = request{http: ctx, body: r.body[:0]}

	ctx.SetContentType(contentType)
	if err := s.serve(r); err != nil {
		s.refuse(r, err)
	}
	if length := ctx.Request.Header.ContentLength(); !r.drained && (length > 0 || length == chunked) {
		setUnread(ctx.Conn(), true)
		// fasthttp skips a short body and announces the close for a long one,
		// but cannot tell which a chunked one is.
		if length == chunked {
			ctx.SetConnectionClose()
		}
	}
	markActive(ctx.Conn())
	took := time.Since(start)
	s.counters[r.route](ctx.Response.StatusCode(), took)
	if log := s.opts.Logger; log.Enabled(s.work, slog.LevelDebug) {
		log.Debug("request", append(r.logged(), "status", ctx.Response.StatusCode(), "took", took)...)
	}
	if ctx.Response.IsBodyStream() && !ctx.Request.Header.IsHTTP11() {
		s.sendUnchunked(r)
	}
	if cap(r.body) <= maxUncounted {
		requests.Put(r)
	}
}

func (s *Server) serve(r *request) (err error) {
	defer r.lease.Release()
	defer r.readLease.Release()
	defer func() {
		r.meter.Release()
		if v := recover(); v != nil {
			err = panicked(v)
		}
	}()
	if preflight, err := s.crossOrigin(r.http); preflight {
		return err
	}
	if r.target, err = s.admit(&r.http.Request.Header); err != nil {
		return err
	}
	if r.grant != nil {
		if err := r.grant.Spend(); err != nil {
			return err
		}
		r.service, err = s.serviceFor(r)
		if err != nil {
			return err
		}
	}
	if r.route.takesBody {
		if err := s.readBody(r); err != nil {
			return err
		}
	}
	if r.query != "" && r.route.Need != ops.Public {
		if err := r.readParams(); err != nil {
			return err
		}
	}
	return s.run(r)
}

// unreadable explains a request that could not be received.
func unreadable(err error) *core.Error {
	if _, ok := errors.AsType[*fasthttp.ErrSmallBuffer](err); ok {
		return wire.Errorf(core.ErrInvalid, "the request line and headers are over the limit of %d KiB; shorten them", maxHeader>>10)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, fasthttp.ErrTimeout) {
		return wire.Errorf(core.ErrInvalid, "the request did not arrive within server.read_timeout, or paused for %v; send it faster or in parts, or raise the setting", defaultStallTimeout)
	}
	return wire.Errorf(core.ErrInvalid, "the request is cut short or is not valid HTTP/1.1; send it again whole")
}

func (r *request) readParams() (err error) {
	if r.params, err = url.ParseQuery(r.query); err != nil {
		return wire.Errorf(core.ErrInvalid, "the query string is malformed; percent-encode each value")
	}
	known := r.route.params
	for _, key := range slices.Sorted(maps.Keys(r.params)) {
		switch values := r.params[key]; {
		case len(known) == 0:
			return wire.Errorf(core.ErrInvalid, "unknown query parameter %s; this route takes none", wire.Quote(key))
		case !slices.Contains(known, key):
			return wire.Errorf(core.ErrInvalid, "unknown query parameter %s; this route takes %s", wire.Quote(key), strings.Join(known, " and "))
		case len(values) > 1:
			return wire.Errorf(core.ErrInvalid, "%s: appears twice in the query string; send it once", key)
		case !utf8.ValidString(values[0]):
			return wire.Errorf(core.ErrInvalid, "%s: is not valid UTF-8; percent-encode the UTF-8 bytes", key)
		}
	}
	if !r.params.Has("ref") {
		return nil
	}
	// An empty name is refused, or a client's unset variable would write to main.
	return core.CheckRefName(r.params.Get("ref"))
}

// answer makes a value's JSON the response.
func (r *request) answer(v any) error {
	body, err := wire.Append(withRoomFor(r.meter, nil), v)
	r.http.Response.SetBodyRaw(body)
	return err
}

// logged returns all that the log may say about a request.
func (r *request) logged() []any {
	if r.route == nil {
		return []any{"route", "none"}
	}
	return []any{"route", r.route.name(), "scope", r.scope}
}

// run serves a request that has arrived whole, unless too many are in hand. So a
// slow client takes no place, and a refusal comes at once.
func (s *Server) run(r *request) error {
	if !r.route.neverShed() {
		// Writes have a count of their own, so that a slow store keeps out no search.
		count := &s.writing
		if r.route.reads() {
			count = &s.reading
		}
		defer count.Add(-1)
		if count.Add(1) > int64(s.opts.Requests) {
			return wire.Errorf(core.ErrBusy, "the server has the %d requests in hand that limits.requests allows, and did nothing; try again shortly, or raise the setting", s.opts.Requests)
		}
	}
	if c, ok := r.http.Conn().(*conn); ok {
		c.lastActive.Store(busy)
	}
	if err := r.route.serve(s, r); err != nil {
		return err
	}
	return s.holdAnswer(r)
}
