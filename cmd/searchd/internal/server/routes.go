package server

import (
	"context"
	"errors"
	"strconv"

	"searchd/cmd/searchd/internal/server/access"
	"searchd/cmd/searchd/internal/service"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A route is one method on one path.
type route struct {
	method string
	// pattern is matched segment by segment; {scope} takes a scope's name, and a
	// last {name} the rest of the path, as a ref's.
	pattern string
	// need is what the caller's grant must meet, on the {scope} if there is one.
	// Public routes ignore the query string.
	need access.Need
	// body routes are given the request's body. The others never read it.
	body bool
	// writes routes wait for memory before they read even a small body.
	writes bool
	// vital routes show the server's state, so overload never sheds them.
	vital bool
	// params are the keys that the query string may have, besides the "ref" of
	// every route to a scope.
	params []string
	serve  func(*Server, *request) error
}

// spared reports whether overload leaves a route alone. The public ones do no work.
func (r *route) spared() bool { return r.vital || r.need == access.Public }

// reads reports whether a route changes nothing, so that it may be refused even
// after its work is done.
func (r *route) reads() bool {
	return r.method == "GET" || r.need == access.ToSearch || r.need == access.ToRead || r.need == access.AsNode
}

var routes = []route{
	{method: "POST", pattern: "/v1/{scope}/search", need: access.ToSearch, body: true, serve: (*Server).search},
	{method: "POST", pattern: "/v1/{scope}/upsert", need: access.ToWrite, body: true, writes: true, serve: relay(wire.DecodeUpsert, service.Service.Upsert)},
	{method: "POST", pattern: "/v1/{scope}/delete", need: access.ToWrite, body: true, writes: true, serve: relay(wire.DecodeDelete, service.Service.Delete)},
	{method: "POST", pattern: "/v1/{scope}/batch", need: access.ToWrite, body: true, writes: true, serve: relay(wire.DecodeBatch, service.Service.Batch)},
	{method: "PUT", pattern: "/v1/{scope}/file", need: access.ToWrite, body: true, writes: true, params: []string{"source", "id_column", "title_column", "text_column"}, serve: (*Server).putFile},
	{method: "POST", pattern: "/v1/{scope}/known", need: access.ToRead, body: true, serve: relay(wire.DecodeHashes, known)},
	{method: "GET", pattern: "/v1/{scope}/sources", need: access.ToRead, params: []string{"after", "limit", "stale"}, serve: (*Server).sources},
	{method: "GET", pattern: "/v1/{scope}/source", need: access.ToRead, params: []string{"id"}, serve: (*Server).source},
	{method: "GET", pattern: "/v1/{scope}/export", need: access.ToRead, serve: (*Server).export},
	{method: "GET", pattern: "/v1/{scope}/changes", need: access.ToRead, params: []string{"after", "cursor", "limit"}, serve: (*Server).changes},
	{method: "GET", pattern: "/v1/{scope}/timeline", need: access.ToRead, serve: (*Server).timeline},
	{method: "POST", pattern: "/v1/{scope}/compact", need: access.ToManage, serve: (*Server).compact},
	{method: "GET", pattern: "/v1/{scope}/status", need: access.ToRead, serve: (*Server).status},
	{method: "POST", pattern: "/v1/{scope}/check", need: access.ToManage, body: true, serve: relay(wire.DecodeCheck, service.Service.Check)},
	{method: "GET", pattern: "/v1/{scope}/refs", need: access.ToRead, serve: (*Server).refs},
	{method: "GET", pattern: "/v1/{scope}/refs/{name}", need: access.ToRead, serve: (*Server).ref},
	{method: "PUT", pattern: "/v1/{scope}/refs/{name}", need: access.ToWrite, body: true, serve: (*Server).createRef},
	{method: "DELETE", pattern: "/v1/{scope}/refs/{name}", need: access.ToWrite, serve: (*Server).deleteRef},
	{method: "POST", pattern: "/v1/{scope}/promote", need: access.ToWrite, body: true, serve: relay(wire.DecodePromote, service.Service.Promote)},
	{method: "POST", pattern: "/v1/{scope}/reindex", need: access.ToManage, body: true, serve: relay(wire.DecodeReindex, service.Service.Reindex)},
	{method: "GET", pattern: "/v1/{scope}/reindex", need: access.ToRead, serve: (*Server).reindexStatus},
	{method: "DELETE", pattern: "/v1/{scope}/reindex", need: access.ToManage, serve: (*Server).cancelReindex},
	{method: "POST", pattern: "/v1/{scope}/backup", need: access.ToOperate, body: true, serve: (*Server).backup},
	{method: "POST", pattern: "/v1/_search", need: access.ToSearch, body: true, serve: (*Server).searchScopes},
	{method: "POST", pattern: "/v1/_tokens", need: access.ToMint, body: true, serve: (*Server).mintToken},
	{method: "POST", pattern: "/v1/_backup", need: access.ToOperate, body: true, serve: (*Server).backupScopes},
	{method: "POST", pattern: "/v1/{scope}/end", need: access.ToManage, serve: (*Server).end},
	{method: "GET", pattern: "/v1/_plugins", need: access.ToWrite, serve: (*Server).plugins},
	{method: "POST", pattern: "/v1/_plugins/reload", need: access.ToOperate, serve: (*Server).reload},
	{method: "POST", pattern: "/v1/_plugins/cut", need: access.ToOperate, body: true, writes: true, params: []string{"source", "chunker", "embedder", "max_tokens"}, serve: (*Server).cut},
	{method: "GET", pattern: "/v1/_cluster", need: access.ToObserve, params: []string{"scopes"}, vital: true, serve: (*Server).cluster},
	{method: "GET", pattern: "/v1/_node", need: access.AsNode, vital: true, serve: (*Server).nodeState},
	{method: "POST", pattern: "/v1/_node/step", need: access.AsNode, body: true, serve: (*Server).searchStep},
	{method: "DELETE", pattern: "/v1/{scope}", need: access.ToManage, serve: (*Server).drop},
	{method: "GET", pattern: "/v1", need: access.ToSearch, params: []string{"after", "limit"}, serve: (*Server).scopes},
	{method: "GET", pattern: "/openapi.json", need: access.ToSearch, serve: (*Server).describe},
	{method: "GET", pattern: "/ui", need: access.Public, serve: (*Server).toPage},
	{method: "GET", pattern: "/ui/", need: access.Public, serve: (*Server).page},
	{method: "GET", pattern: "/ui/{name}", need: access.Public, serve: (*Server).page},
	{method: "GET", pattern: "/metrics", need: access.ToObserve, vital: true, serve: (*Server).metrics},
	{method: "GET", pattern: "/debug/pprof/{name}", need: access.ToOperate, params: []string{"seconds"}, vital: true, serve: (*Server).profile},
	{method: "POST", pattern: "/mcp", need: access.ToSearch, body: true, serve: (*Server).mcp},
	{method: "GET", pattern: "/mcp", need: access.ToSearch, serve: (*Server).mcpStream},
	{method: "GET", pattern: "/healthz", need: access.Public, serve: (*Server).health},
}

// relay serves a route that decodes its body and passes it to the service.
func relay[In, Out any](decode func([]byte) (In, error), call func(service.Service, context.Context, string, In) (Out, error)) func(*Server, *request) error {
	return func(s *Server, r *request) error {
		in, err := decode(r.body)
		if err != nil {
			return err
		}
		return r.answer(call(r.service, s.work, r.scope, in))
	}
}

func known(s service.Service, ctx context.Context, scope string, hashes []string) (wire.Known, error) {
	found, err := s.Known(ctx, scope, hashes)
	return wire.Known{Known: found}, err
}

func (s *Server) search(r *request) error {
	q, err := wire.DecodeQuery(r.body)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.work, s.opts.SearchTimeout)
	defer cancel()
	answer, err := r.service.Search(ctx, r.scope, q)
	if err != nil {
		return s.searchFailure(ctx, err)
	}
	// The answer is written into the buffer that the connection keeps.
	response := &r.http.Response
	response.SwapBody(wire.AppendAnswer(response.SwapBody(nil)[:0], &answer))
	return nil
}

func (s *Server) searchScopes(r *request) error {
	q, err := wire.DecodeJointQuery(r.body)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.work, s.opts.SearchTimeout)
	defer cancel()
	answer, err := r.service.SearchScopes(ctx, q)
	return r.answer(answer, s.searchFailure(ctx, err))
}

// searchFailure explains an error that came of the search's deadline.
func (s *Server) searchFailure(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && errors.Is(err, context.DeadlineExceeded) {
		e := wire.Errorf(core.ErrUnavailable, "the search took longer than server.search_timeout, %v; narrow it, try again, or raise the setting", s.opts.SearchTimeout)
		e.Reason = "timeout"
		return e
	}
	return err
}

// limit returns the size of the page asked for, or zero for the default.
func (r *request) limit() (int, error) {
	if !r.params.Has("limit") {
		return 0, nil
	}
	limit, err := strconv.ParseUint(r.params.Get("limit"), 10, 16)
	if err != nil || limit < 1 || limit > wire.MaxLimit {
		return 0, wire.Errorf(core.ErrInvalid, "limit: must be a whole number from 1 to %d", wire.MaxLimit)
	}
	return int(limit), nil
}

func (s *Server) scopes(r *request) error {
	limit, err := r.limit()
	if err != nil {
		return err
	}
	return r.answer(r.service.Scopes(s.work, r.params.Get("after"), limit))
}

func (s *Server) sources(r *request) (err error) {
	q := core.SourcesQuery{After: r.params.Get("after")}
	if q.Limit, err = r.limit(); err != nil {
		return err
	}
	stale := r.params.Get("stale")
	if q.Stale = stale == "true"; r.params.Has("stale") && !q.Stale && stale != "false" {
		return wire.Errorf(core.ErrInvalid, "stale: must be true or false")
	}
	return r.answer(r.service.Sources(s.work, r.scope, q))
}

func (s *Server) source(r *request) error {
	return r.answer(r.service.Source(s.work, r.scope, r.params.Get("id")))
}

func (s *Server) changes(r *request) (err error) {
	q := core.ChangesQuery{Cursor: r.params.Get("cursor")}
	if q.Limit, err = r.limit(); err != nil {
		return err
	}
	if after := r.params.Get("after"); after != "" {
		if q.After, err = strconv.ParseUint(after, 10, 64); err != nil {
			return wire.Errorf(core.ErrInvalid, "after: must be a version, which is a whole number from 0")
		}
	}
	return r.answer(r.service.Changes(s.work, r.scope, q))
}

func (s *Server) timeline(r *request) error {
	commits, err := r.service.Timeline(s.work, r.scope)
	return r.answer(wire.Timeline{Commits: commits}, err)
}

func (s *Server) compact(r *request) error {
	return r.answer(r.service.Compact(s.work, r.scope))
}

func (s *Server) status(r *request) error {
	status, err := r.service.Status(s.work, r.scope)
	if s.opts.Indexing != nil && status.Indexing == nil { // Its owner may be indexing.
		status.Indexing = s.opts.Indexing(r.scope)
	}
	return r.answer(status, err)
}

func (s *Server) drop(r *request) error {
	dropped, err := r.service.Drop(s.work, r.scope)
	return r.answer(wire.Dropped{Dropped: dropped}, err)
}

func (s *Server) end(r *request) error {
	dropped, err := r.service.End(s.work, r.scope)
	return r.answer(wire.Dropped{Ended: true, Dropped: dropped}, err)
}

func (s *Server) plugins(r *request) error { return r.answer(r.service.Plugins(s.work)) }

func (s *Server) reload(r *request) error { return r.answer(r.service.Reload(s.work)) }

func (s *Server) health(r *request) error {
	return r.answer(wire.Health{OK: true, Busy: s.opts.Busy != nil && s.opts.Busy()}, nil)
}
