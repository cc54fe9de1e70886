package server

import (
	"cmp"
	"runtime"
	"runtime/pprof"
	"strconv"
	"time"

	"searchd/cmd/searchd/internal/server/metrics"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/retry"
)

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
	if pprof.StartCPUProfile(r.http) != nil {
		return wire.Errorf(core.ErrBusy, "another CPU profile is being taken; try again when it ends")
	}
	defer pprof.StopCPUProfile()
	retry.Sleep(r.http, time.Duration(seconds)*time.Second) // A shutdown gets what there is so far.
	return nil
}
