package server

import (
	"slices"

	"github.com/valyala/fasthttp"

	"searchd/cmd/searchd/internal/wire"
)

// crossOrigin lets a page of an allowed origin read the answer, whatever it will be.
// It answers a preflight itself, since one carries no token.
func (s *Server) crossOrigin(ctx *fasthttp.RequestCtx) (preflight bool, err error) {
	var origins []string
	if s.opts.Origins != nil {
		origins = s.opts.Origins()
	}
	in, out := &ctx.Request.Header, &ctx.Response.Header
	preflight = ctx.IsOptions() && len(in.Peek(fasthttp.HeaderAccessControlRequestMethod)) > 0
	if len(origins) == 0 && !preflight {
		return false, nil
	}
	out.Add(fasthttp.HeaderVary, fasthttp.HeaderOrigin)
	origin := string(in.Peek(fasthttp.HeaderOrigin))
	switch {
	case slices.Contains(origins, origin):
		out.Set(fasthttp.HeaderAccessControlAllowOrigin, origin)
	case slices.Contains(origins, "*"):
		out.Set(fasthttp.HeaderAccessControlAllowOrigin, "*")
	case preflight:
		return true, wire.Errorf(wire.ErrForbidden, "pages at %s may not call this server; add the origin to server.allow_origins", wire.Quote(origin))
	default:
		return false, nil
	}
	if !preflight {
		out.Set(fasthttp.HeaderAccessControlExposeHeaders, fasthttp.HeaderRetryAfter)
		return false, nil
	}
	out.Set(fasthttp.HeaderAccessControlAllowMethods, "GET, POST, PUT, DELETE")
	out.Set(fasthttp.HeaderAccessControlAllowHeaders, "Authorization, Content-Type, Content-Encoding, Mcp-Protocol-Version")
	out.Set(fasthttp.HeaderAccessControlMaxAge, "600")
	ctx.SetStatusCode(fasthttp.StatusNoContent)
	return true, nil
}
