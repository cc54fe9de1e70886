package server

import (
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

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
