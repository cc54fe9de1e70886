package server

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strconv"

	"github.com/valyala/fasthttp"

	"searchd/cmd/searchd/internal/server/access"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/budget"
)

const contentType = "application/json"

var statuses = map[core.Code]int{
	core.ErrInvalid:             400,
	wire.ErrUnauthorized:        401,
	wire.ErrForbidden:           403,
	core.ErrNotFound:            404,
	core.ErrConflict:            409,
	core.ErrSpaceChanged:        409,
	core.ErrMissingVectors:      409,
	core.ErrHashConflict:        409,
	core.ErrRefExists:           409,
	core.ErrRefInUse:            409,
	core.ErrReadOnly:            409,
	core.ErrEnded:               410,
	wire.ErrTooLarge:            413,
	core.ErrPluginFailed:        422,
	core.ErrBusy:                429,
	wire.ErrEngine:              500,
	core.ErrCorrupt:             500,
	core.ErrStorage:             503,
	core.ErrFenced:              503,
	core.ErrAmbiguous:           503,
	core.ErrEmbedderUnavailable: 503,
	core.ErrUnavailable:         503,
	core.ErrFull:                507,
}

// report returns what the client is told of err, and logs it if the fault is the
// server's.
func (s *Server) report(err error, logged []any) *core.Error {
	e, ok := errors.AsType[*core.Error](err)
	switch {
	case ok && statuses[e.Code] != 0:
	case ok:
		e = internalError(fmt.Errorf("the error code %q has no status", e.Code))
	case errors.Is(err, budget.ErrBusy):
		e = errNoRoomToRead()
	case errors.Is(err, budget.ErrTooLarge):
		e = s.errReadTooLarge()
	case s.work.Err() != nil && errors.Is(err, s.work.Err()):
		e = wire.Errorf(core.ErrAmbiguous, "the server stopped before the request finished; send it again")
	default:
		e = internalError(err)
	}

	if statuses[e.Code] >= 500 {
		s.opts.Logger.Error("request failed", append(logged, "error", string(e.Code), "cause", e.Cause)...)
	}
	return e
}

// refuse answers with err.
func (s *Server) refuse(r *request, err error) {
	e := s.report(err, r.logged())
	status := statuses[e.Code]
	body, _ := wire.Marshal(e) // an error holds only strings and integers
	response := &r.http.Response
	response.SetStatusCode(status)
	response.SetBodyRaw(body)
	switch status {
	case fasthttp.StatusUnauthorized:
		response.Header.Set(fasthttp.HeaderWWWAuthenticate, "Bearer")
	case fasthttp.StatusTooManyRequests, fasthttp.StatusServiceUnavailable:
		response.Header.Set(fasthttp.HeaderRetryAfter, strconv.Itoa(retryAfter(e)))
	}
}

// retryAfter is the seconds to wait. Only a key's rate says how long that is.
func retryAfter(err error) int {
	if over, ok := errors.AsType[access.OverRateError](err); ok {
		return over.Seconds
	}
	return 1
}

func internalError(cause error) *core.Error {
	return &core.Error{Code: wire.ErrEngine, Message: "the server failed; its log has the detail", Cause: cause}
}

// panicked keeps only the type of a panic's value, which may quote a request,
// unless it is the runtime's own.
func panicked(v any) *core.Error {
	what := fmt.Sprintf("a value of type %T", v)
	if e, ok := v.(runtime.Error); ok {
		what = e.Error()
	}
	return internalError(fmt.Errorf("panic: %s\n%s", what, debug.Stack()))
}

// malformed answers what fasthttp could not read as a request.
func (s *Server) malformed(ctx *fasthttp.RequestCtx, err error) {
	setUnread(ctx.Conn(), true)
	ctx.SetContentType(contentType)
	s.refuse(&request{http: ctx}, unreadable(err))
	s.counters[nil](ctx.Response.StatusCode(), 0)
}
