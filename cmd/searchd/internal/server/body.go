package server

import (
	"errors"
	"io"
	"time"

	"searchd/core"
	"searchd/internal/limits"
)

// chunked is fasthttp's length for a body that declares none.
const chunked = -1

// expectedExpansion is a guess at how far a compressed body expands.
const expectedExpansion = 4

// readBody leaves the whole body, expanded, in r.body.
func (s *Server) readBody(r *request) error {
	header := &r.http.Request.Header
	decompress, err := decompressorOf(header)
	if err != nil {
		return err
	}
	declared := header.ContentLength()
	expected := declared
	if declared == chunked {
		expected = smallBody
	} else if decompress != nil {
		expected *= expectedExpansion
	}
	if err := s.reserve(r, expected); err != nil {
		return err
	}
	if err := s.receive(r, declared); err != nil || decompress == nil {
		return err
	}
	return s.expand(r, decompress)
}

func (s *Server) receive(r *request, declared int) error {
	stream := r.http.RequestBodyStream()
	if stream == nil {
		return nil
	}
	most := declared
	if declared < 0 {
		most = limits.Body
	}
	if c, ok := r.http.Conn().(*conn); ok && most > prefetched {
		// A client that stops sending must not keep its memory from the others.
		stall := time.AfterFunc(s.opts.StallTimeout, func() { _ = c.SetReadDeadline(time.Now()) })
		defer stall.Stop()
		stream = &watchedBody{stream, c, stall, s.opts.StallTimeout}
	}
	err := s.fill(r, stream, most)
	r.drained = err == nil && len(r.body) >= declared
	if r.drained {
		return nil
	}
	if _, refused := errors.AsType[*core.Error](err); refused {
		return err
	}
	r.http.SetConnectionClose()
	return unreadable(err)
}

// fill reads to the end of a stream that should hold no more than most bytes. It
// takes memory as they arrive, never on a header's word.
func (s *Server) fill(r *request, stream io.Reader, most int) error {
	for {
		if have := len(r.body); have == cap(r.body) {
			r.body = append(make([]byte, 0, min(max(4*have, prefetched), most+1)), r.body...)
		}
		n, err := stream.Read(r.body[len(r.body):cap(r.body)])
		r.body = r.body[:len(r.body)+n]
		if err := s.extend(r, len(r.body)); err != nil {
			return err
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// A watchedBody notes each sign that its client is still sending.
type watchedBody struct {
	io.Reader
	conn    *conn
	stall   *time.Timer
	timeout time.Duration
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.stall.Reset(b.timeout)
	markActive(b.conn)
	return b.Reader.Read(p)
}
