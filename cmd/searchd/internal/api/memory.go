package api

import (
	"errors"
	"time"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/budget"
)

// A body is counted three times: for its buffer, the smaller ones that it
// outgrew, and its decoded form.
const bodyCopies = 3

// DefaultBodyMemory has room for the largest body and some small ones.
const DefaultBodyMemory = 256 << 20

// bodyPatience is how long a body waits for memory before it is a 429.
const bodyPatience = 10 * time.Second

// smallBody is how much a route that does not write may read uncounted, so that
// no search waits for writers.
const smallBody = 1 << 20

// checkSize refuses a body that could never be read.
func (s *Server) checkSize(size int) error {
	switch most := s.bodies.Size() / bodyCopies; {
	case size > wire.MaxBody:
		return wire.TooLarge()
	case int64(size) > most:
		return wire.Errorf(wire.ErrTooLarge, "body: is over the %d KiB that write_memory has room for; split the request, or raise the setting", most>>10)
	}
	return nil
}

func (r *request) cost(size int) int64 {
	if !r.route.writes && size <= smallBody {
		return 0
	}
	return bodyCopies * int64(size)
}

// reserve waits until there is room for the body, none of which is read yet.
// One of unknown length starts with room for a small one.
func (s *Server) reserve(r *request, declared int) error {
	if declared == chunked {
		declared = int(min(smallBody, s.bodies.Size()/bodyCopies))
	}
	r.lease = s.bodies.Lease()
	err := r.lease.Wait(s.work, r.cost(declared))
	if errors.Is(err, budget.ErrBusy) {
		return errNoRoom()
	}
	return err
}

// extend covers what has arrived. It cannot wait, since it holds memory.
func (s *Server) extend(r *request) error {
	if err := s.checkSize(len(r.body)); err != nil {
		return err
	}
	if !r.lease.Grow(r.cost(len(r.body))) {
		return errNoRoom()
	}
	return nil
}

func errNoRoom() error {
	return wire.Errorf(core.ErrBusy, "other requests have all of write_memory, and nothing was written; try again shortly, or raise the setting")
}
