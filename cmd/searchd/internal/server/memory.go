package server

import (
	"errors"
	"slices"
	"time"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/budget"
	"searchd/internal/limits"
)

// A body is counted three times: for its buffer, the smaller ones that it
// outgrew, and its decoded form.
const bodyCopies = 3

// memoryWait is how long a request waits for memory in all, before it is a 429.
const memoryWait = 10 * time.Second

// smallBody is how much a route that does not write may read from the memory of
// reads, so that no search waits for writers.
const smallBody = 1 << 20

// maxUncounted is the size up to which a read's body or answer is part of what any
// connection costs. No larger buffer is kept for reuse.
const maxUncounted = 64 << 10

// maxUnmetered is the size up to which a body is too small to swell past readAllowance as
// it is decoded.
const maxUnmetered = 4 << 10

// readAllowance is what a read may build without being counted. No ordinary search needs
// more, so none is refused because of large ones.
const readAllowance = bodyCopies * maxUncounted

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
	began, ctx := time.Now(), s.work
	defer func() { r.waited = time.Since(began) }()
	if r.route.reads() {
		ctx = budget.WithPatience(ctx, s.opts.SearchTimeout/2)
	}
	err := r.lease.Wait(ctx, min(bodyCopies*int64(min(size, limits.Body)), s.bodies.Size()))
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
	return s.cover(r, size, bodyCopies*int64(size))
}

// cover charges the cost of a body to the memory that its route and its size call for.
func (s *Server) cover(r *request, size int, cost int64) error {
	switch {
	case r.route.Upload || size > smallBody:
		if !r.lease.Grow(cost) {
			return errNoRoom()
		}
	case cost > readAllowance && !r.readLease.Grow(cost):
		return errNoRoomToRead()
	}
	return nil
}

// coverDecoded covers what has been decoded of a body so far. Many tiny values take far
// more than the one copy that the body was counted for.
func (s *Server) coverDecoded(r *request, decoded int) error {
	if most := s.bodies.Size(); int64(decoded) > most {
		return wire.Errorf(wire.ErrTooLarge, "body: has so many values that they take over the %d KiB that write_memory has room for; split the request, or raise the setting", most>>10)
	}
	if decoded <= len(r.body) {
		return nil
	}
	return s.cover(r, len(r.body), min(int64((bodyCopies-1)*len(r.body)+decoded), s.bodies.Size()))
}

func (s *Server) newMeter() *budget.Meter {
	return s.reads.Meter(readAllowance, max(s.reads.Size(), limits.ReadMemory))
}

// coverCut covers what a chunker has made so far for the cut route. That becomes an answer,
// so it takes the memory of reads. It counts as a body does: for itself, its JSON, and
// the buffers that the JSON outgrew.
func (s *Server) coverCut(r *request, output int) error {
	if most := s.reads.Size() / bodyCopies; int64(output) > most {
		return wire.Errorf(core.ErrInvalid, "the chunker's output is over the %d KiB that write_memory has room for; send less, or raise the setting", most>>10)
	}
	if !r.meter.Set(bodyCopies * int64(output)) {
		return errNoRoomToRead()
	}
	return nil
}

// withRoomFor grows a buffer to about the size of the answer that a meter covers. One that
// grew by steps would take twice as much meanwhile.
func withRoomFor(m *budget.Meter, buffer []byte) []byte {
	if total := m.Total(); total > readAllowance {
		return slices.Grow(buffer, int(total/bodyCopies))
	}
	return buffer
}

// holdAnswer counts a read's large answer until its client has taken it. One of any
// size leaves room for others.
func (s *Server) holdAnswer(r *request) error {
	response := &r.http.Response
	c, ok := r.http.Conn().(*conn)
	if !ok || r.route.neverShed() || !r.route.changesNothing() {
		return nil
	}
	if response.IsBodyStream() {
		c.answer, r.meter = r.meter, nil
		return nil
	}
	body := response.Body()
	if len(body) <= maxUncounted {
		return nil
	}
	response.SwapBody(nil) // or an idle connection would keep the buffer
	response.SetBodyRaw(body)
	if r.meter == nil {
		r.meter = s.newMeter()
	}
	// What the answer was made from is garbage by now, and so is the request.
	r.readLease.Release()
	if !r.meter.Set(min(int64(len(body)), s.reads.Size()/4)) {
		return errNoRoomToRead()
	}
	c.answer, r.meter = r.meter, nil
	return nil
}

func errNoRoomToRead() *core.Error {
	return wire.Errorf(core.ErrBusy, "other large reads have all their memory, which is a quarter of write_memory; try again shortly, or raise the setting")
}

func (s *Server) errReadTooLarge() *core.Error {
	return wire.Errorf(core.ErrInvalid, "the search takes over the %d MiB that one read may have of write_memory; narrow it, ask for fewer facets or scopes, or raise the setting", max(s.reads.Size(), limits.ReadMemory)>>20)
}

func errNoRoom() error {
	return wire.Errorf(core.ErrBusy, "other requests have all of write_memory, and nothing was written; try again shortly, or raise the setting")
}
