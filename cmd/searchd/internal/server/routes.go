package server

import (
	"sync"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/openapi"
	"searchd/cmd/searchd/internal/wire"
)

// A route is one method on one path: an operation, or one of ownRoutes.
type route struct {
	// Of the Spec, the server reads the Method, Path, Need, Upload and Monitoring.
	ops.Spec
	// takesBody says that the route is given the request's body. The others never read it.
	takesBody bool
	// params are the keys that the query string may have. Public routes ignore it.
	params []string
	serve  func(*Server, *request) error
}

// routes are tried in order.
var routes = append(operationRoutes(), ownRoutes...)

// ownRoutes belong to HTTP alone: no command or other node calls them.
var ownRoutes = []route{
	{Spec: ops.Spec{Method: "GET", Path: "/openapi.json", Need: ops.ToSearch}, serve: (*Server).describe},
	{Spec: ops.Spec{Method: "GET", Path: "/ui", Need: ops.Public}, serve: (*Server).redirectToPage},
	{Spec: ops.Spec{Method: "GET", Path: "/ui/", Need: ops.Public}, serve: (*Server).page},
	{Spec: ops.Spec{Method: "GET", Path: "/ui/{name}", Need: ops.Public}, serve: (*Server).page},
	{Spec: ops.Spec{Method: "GET", Path: "/metrics", Need: ops.ToObserve, Monitoring: true}, serve: (*Server).metrics},
	{Spec: ops.Spec{Method: "GET", Path: "/debug/pprof/{name}", Need: ops.ToOperate, Monitoring: true}, params: []string{"seconds"}, serve: (*Server).profile},
	{Spec: ops.Spec{Method: "POST", Path: "/mcp", Need: ops.ToSearch}, takesBody: true, serve: (*Server).mcp},
	{Spec: ops.Spec{Method: "GET", Path: "/mcp", Need: ops.ToSearch}, serve: (*Server).mcpStream},
	{Spec: ops.Spec{Method: "GET", Path: "/healthz", Need: ops.Public}, serve: (*Server).health},
}

func operationRoutes() (all []route) {
	for _, op := range ops.All() {
		var params []string
		for _, p := range op.Params {
			params = append(params, p.Name)
		}
		if op.Scoped() {
			params = append(params, "ref")
		}
		// Calls are reused, so that a request and its answer cost no allocation.
		calls := &sync.Pool{New: func() any { return new(op.NewCall()) }}
		serve := func(s *Server, r *request) error {
			call := calls.Get().(*ops.Call)
			err := s.dispatch(r, *call)
			call.Clear()
			calls.Put(call)
			return err
		}
		all = append(all, route{Spec: op.Spec, takesBody: op.Body != nil, params: params, serve: serve})
	}
	return all
}

// name is how the log and the metrics call a route.
func (r *route) name() string { return r.Method + " " + r.Path }

// neverShed reports whether overload leaves a route alone. The public ones do no work.
func (r *route) neverShed() bool { return r.Monitoring || r.Need == ops.Public }

// reads reports whether a route changes nothing, so that it may be refused even
// after its work is done.
func (r *route) reads() bool {
	return r.Method == "GET" || r.Need == ops.ToSearch || r.Need == ops.ToRead || r.Need == ops.AsNode
}

func (s *Server) describe(r *request) error {
	document, err := openapi.JSON()
	r.http.Response.SetBodyRaw(document)
	return err
}

func (s *Server) health(r *request) error {
	return r.answer(wire.Health{OK: true, Busy: s.opts.Busy != nil && s.opts.Busy()})
}
