package server

import (
	"errors"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/budget"
	"searchd/internal/limits"
)

// A body is counted three times: for its buffer, the smaller ones that it
// outgrew, and its decoded form.
const bodyCopies = 3

// bodyMemoryWait is how long a body waits for memory before it is a 429.
const bodyMemoryWait = 10 * time.Second

// smallBody is how much a route that does not write may read from the memory of
// reads, so that no search waits for writers.
const smallBody = 1 << 20

// maxUncounted is the size up to which a read's body or answer is part of what any
// connection costs. No larger buffer is kept for reuse.
const maxUncounted = 64 << 10

// checkSize refuses a body that could never be read.
func (s *Server) checkSize(size int) error {
	switch most := s.bodies.Size() / bodyCopies; {
	case size > limits.Body:
		return wire.TooLarge()
	case int64(size) > most:
		return wire.Errorf(wire.ErrTooLarge, "body: is over the %d KiB that write_memory has room for; split the request, or raise the setting", most>>10)
	}
	return nil
}

// reserve waits until there is room for the size that a body is expected to have.
// None of it is read yet.
func (s *Server) reserve(r *request, size int) error {
	r.lease, r.readLease = s.bodies.Lease(), s.reads.Lease()
	if !r.route.Upload && size <= smallBody {
		return nil
	}
	err := r.lease.Wait(s.work, min(bodyCopies*int64(min(size, limits.Body)), s.bodies.Size()))
	if errors.Is(err, budget.ErrBusy) {
		return errNoRoom()
	}
	return err
}

// extend covers a body that has grown to size. It cannot wait, since it holds memory.
func (s *Server) extend(r *request, size int) error {
	if err := s.checkSize(size); err != nil {
		return err
	}
	switch cost := bodyCopies * int64(size); {
	case r.route.Upload || size > smallBody:
		if !r.lease.Grow(cost) {
			return errNoRoom()
		}
	case size > maxUncounted && !r.readLease.Grow(cost):
		return errNoRoomToRead()
	}
	return nil
}

// coverCut covers what a chunker has made so far for the cut route. That becomes an answer,
// so it takes the memory of reads. It counts as a body does: for itself, its JSON, and
// the buffers that the JSON outgrew.
func (s *Server) coverCut(r *request, output int) error {
	if most := s.reads.Size() / bodyCopies; int64(output) > most {
		return wire.Errorf(core.ErrInvalid, "the chunker's output is over the %d KiB that write_memory has room for; send less, or raise the setting", most>>10)
	}
	if !r.readLease.Grow(bodyCopies * int64(output)) {
		return errNoRoomToRead()
	}
	return nil
}

// holdAnswer counts a read's large answer until its client has taken it. One of any
// size leaves room for others.
func (s *Server) holdAnswer(r *request) error {
	response := &r.http.Response
	c, ok := r.http.Conn().(*conn)
	changesNothing := r.route.reads() || r.route.Path == ops.Cut.Path
	if !ok || r.route.neverShed() || !changesNothing || response.IsBodyStream() {
		return nil
	}
	body := response.Body()
	if len(body) <= maxUncounted {
		return nil
	}
	response.SwapBody(nil) // or an idle connection would keep the buffer
	response.SetBodyRaw(body)
	r.readLease.Release() // What the answer was made from is garbage by now.
	if !c.answer.Grow(min(int64(len(body)), s.reads.Size()/4)) {
		return errNoRoomToRead()
	}
	return nil
}

func errNoRoomToRead() error {
	return wire.Errorf(core.ErrBusy, "other large reads have all their memory, which is a quarter of write_memory; try again shortly, or raise the setting")
}

func errNoRoom() error {
	return wire.Errorf(core.ErrBusy, "other requests have all of write_memory, and nothing was written; try again shortly, or raise the setting")
}
