package server

import (
	"net/url"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/access"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// prefetched is how much of a body fasthttp waits for before it calls a
// handler.
const prefetched = 8 << 10

// A target is what a request's header asks for.
type target struct {
	route *route
	// grant is nil on a public route.
	grant *access.Grant
	// scope is set only if it is a valid name, so it may be logged.
	scope string
	// name is the decoded {name}, which is the user's text.
	name  string
	query string
}

// admit makes the checks that need no body, in their order.
func (s *Server) admit(h *fasthttp.RequestHeader) (t target, err error) {
	path, query := splitURI(string(h.RequestURI()))
	var scope, name string
	var methods []string
	var onPath *route
	method := string(h.Method())
	if h.IsHead() { // fasthttp leaves the body out.
		method = fasthttp.MethodGet
	}
	for i := range routes {
		if inScope, named, ok := match(routes[i].Path, path); ok {
			onPath, scope, name = &routes[i], inScope, named
			if onPath.Method == method {
				t.route, t.query = onPath, query
				break
			}
			methods = append(methods, onPath.Method)
		}
	}

	if onPath == nil || onPath.Need != ops.Public {
		if t.grant, err = s.authenticator.Identify(h.Peek(fasthttp.HeaderAuthorization)); err != nil {
			return t, err
		}
	}
	switch {
	case onPath == nil:
		return t, wire.Errorf(core.ErrNotFound, "no route has the path %s; routes look like /v1/{scope}/search", wire.Quote(path))
	case t.route == nil:
		return t, wire.Errorf(core.ErrNotFound, "%s does not take %s; use %s", onPath.Path, wire.Quote(string(h.Method())), strings.Join(methods, " or "))
	}
	if scope != "" {
		if decoded, err := url.PathUnescape(scope); err == nil {
			scope = decoded
		}
		if err := core.CheckScopeName(scope); err != nil {
			return t, err
		}
		t.scope = scope
	}
	if t.grant != nil {
		if err := t.grant.Allow(t.route.Need, t.scope); err != nil {
			return t, err
		}
	}
	if t.name, err = url.PathUnescape(name); err != nil {
		return t, wire.Errorf(core.ErrInvalid, "ref: the name in the path is malformed; percent-encode it")
	}
	if t.route.takesBody {
		return t, s.checkSize(h.ContentLength())
	}
	return t, nil
}

// splitURI leaves the path as it was sent. Cleaning it would let a name such
// as "a/../b" reach another scope.
func splitURI(uri string) (path, query string) {
	path, query, _ = strings.Cut(uri, "?")
	if !strings.HasPrefix(path, "/") { // the form that is sent to proxies
		_, rest, _ := strings.Cut(path, "://")
		_, rest, _ = strings.Cut(rest, "/")
		path = "/" + rest
	}
	return path, query
}

// match reports whether path fits pattern, and gives its {scope} and {name},
// which are never empty.
func match(pattern, path string) (scope, name string, ok bool) {
	before, after, scoped := strings.Cut(pattern, "{scope}")
	if !scoped {
		if folder, named := strings.CutSuffix(pattern, "{name}"); named {
			name, ok = strings.CutPrefix(path, folder)
			return "", name, ok && name != ""
		}
		return "", "", path == pattern
	}
	rest, hasBefore := strings.CutPrefix(path, before)
	scope, _, _ = strings.Cut(rest, "/")
	after, named := strings.CutSuffix(after, "{name}")
	name, hasAfter := strings.CutPrefix(rest[len(scope):], after)
	return scope, name, hasBefore && hasAfter && scope != "" && named == (name != "")
}

// headerReceived sends a large request that will be refused the way of
// "Expect: 100-continue", where fasthttp waits for none of the body.
func (s *Server) headerReceived(h *fasthttp.RequestHeader) fasthttp.RequestConfig {
	if h.ContentLength() > prefetched {
		if _, err := s.admit(h); err != nil {
			h.Set(fasthttp.HeaderExpect, "100-continue")
		}
	}
	return fasthttp.RequestConfig{}
}

// expect asks for a body only if it will be read, and otherwise answers now.
func (s *Server) expect(ctx *fasthttp.RequestCtx) int {
	if t, err := s.admit(&ctx.Request.Header); err == nil && t.route.takesBody {
		return fasthttp.StatusContinue
	}
	s.handle(ctx)
	return ctx.Response.StatusCode()
}

// allowedHeaders are those that a page may send: the API's, and those of every version of MCP.
// No tool asks for an argument in an Mcp-Param- header.
const allowedHeaders = "Authorization, Content-Type, Content-Encoding, Mcp-Protocol-Version, Mcp-Method, Mcp-Name, Mcp-Session-Id, Last-Event-ID"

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
		out.Set(fasthttp.HeaderAccessControlExposeHeaders, "Retry-After, WWW-Authenticate")
		return false, nil
	}
	out.Set(fasthttp.HeaderAccessControlAllowMethods, "GET, HEAD, POST, PUT, DELETE")
	out.Set(fasthttp.HeaderAccessControlAllowHeaders, allowedHeaders)
	out.Set(fasthttp.HeaderAccessControlMaxAge, "600")
	ctx.SetStatusCode(fasthttp.StatusNoContent)
	return true, nil
}
