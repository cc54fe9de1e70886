package server

import (
	"cmp"
	"runtime"
	"runtime/pprof"
	"strconv"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/metrics"
	"searchd/cmd/searchd/internal/server/openapi"
	"searchd/cmd/searchd/internal/server/ui"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/retry"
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

// changesNothing is reads, and also holds for two of an operator's routes that store nothing.
func (r *route) changesNothing() bool {
	return r.reads() || r.Path == ops.Cut.Path || r.Path == ops.Check.Path
}

func (s *Server) describe(r *request) error {
	document, err := openapi.JSON()
	r.http.Response.SetBodyRaw(document)
	return err
}

func (s *Server) health(r *request) error {
	return r.answer(wire.Health{OK: true, Busy: s.opts.Busy != nil && s.opts.Busy()})
}

// page serves the web page and its files.
func (s *Server) page(r *request) error {
	content, mediaType, ok := ui.File(r.name)
	if !ok {
		return wire.Errorf(core.ErrNotFound, "the web page has no file %s; open /ui/", wire.Quote(r.name))
	}
	header := &r.http.Response.Header
	header.SetContentType(mediaType)
	header.Set(fasthttp.HeaderContentSecurityPolicy, ui.Policy)
	header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	header.Set(fasthttp.HeaderReferrerPolicy, "no-referrer")
	// After an upgrade, old scripts must not meet new ones.
	header.Set(fasthttp.HeaderCacheControl, "no-cache")
	r.http.Response.SetBodyRaw(content)
	return nil
}

// redirectToPage redirects by a relative address, which also holds behind a proxy's prefix.
func (s *Server) redirectToPage(r *request) error {
	r.http.Response.Header.Set(fasthttp.HeaderLocation, "ui/")
	r.http.SetStatusCode(fasthttp.StatusFound)
	return r.answer(struct{}{})
}

// maxProfile is the longest CPU profile, in seconds.
const maxProfile = 120

// routeCounters gives each route its counter. Under nil is that of the requests
// that match none, whose paths must not become labels.
func routeCounters(m *metrics.Metrics) map[*route]func(status int, took time.Duration) {
	counters := map[*route]func(int, time.Duration){nil: m.Route("none")}
	for i := range routes {
		counters[&routes[i]] = m.Route(routes[i].name())
	}
	return counters
}

func searchCounters(m *metrics.Metrics) map[*ops.Operation]func(status int, took time.Duration) {
	counters := map[*ops.Operation]func(int, time.Duration){}
	for _, op := range []*ops.Operation{ops.Search.Operation, ops.SearchScopes.Operation} {
		counters[op] = m.Route((&route{Spec: op.Spec}).name())
	}
	return counters
}

func (s *Server) metrics(r *request) error { return s.delegate(r, s.opts.Metrics.Handler()) }

// profile does without net/http/pprof, which also shows the command line, takes
// any duration, and fails in plain text.
func (s *Server) profile(r *request) (err error) {
	switch named := pprof.Lookup(r.name); {
	case r.name == "profile":
		err = profileCPU(r)
	case named == nil || r.name == "block" || r.name == "mutex": // These two are not sampled.
		return wire.Errorf(core.ErrNotFound, "no profile is named %s; use profile, heap, allocs, goroutine or threadcreate", wire.Quote(r.name))
	case r.params.Has("seconds"):
		return wire.Errorf(core.ErrInvalid, "seconds: is only for /debug/pprof/profile; leave it out")
	default:
		if r.name == "heap" || r.name == "allocs" {
			runtime.GC() // They describe the last collection.
		}
		err = named.WriteTo(r.http, 0)
	}
	if err == nil {
		r.http.SetContentType("application/octet-stream")
	}
	return err
}

func profileCPU(r *request) error {
	seconds, err := strconv.Atoi(cmp.Or(r.params.Get("seconds"), "30"))
	if err != nil || seconds < 1 || seconds > maxProfile {
		return wire.Errorf(core.ErrInvalid, "seconds: must be a whole number from 1 to %d", maxProfile)
	}
	if r.http.IsHead() {
		return nil // Nobody would see the profile.
	}
	if pprof.StartCPUProfile(r.http) != nil {
		return wire.Errorf(core.ErrBusy, "another CPU profile is being taken; try again when it ends")
	}
	defer pprof.StopCPUProfile()
	retry.Sleep(r.http, time.Duration(seconds)*time.Second) // A shutdown gets what there is so far.
	return nil
}
