package server

import (
	"errors"
	"io"
	"iter"
	"net"
	"time"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/budget"
)

// stream reads the first source before it answers, so that a scope that cannot
// be opened gets its proper status.
func (s *Server) stream(r *request, sources iter.Seq2[core.Upsert, error]) error {
	next, stop := iter.Pull2(sources)
	first, err, more := next()
	if err != nil {
		stop()
		return err
	}
	body := &streamBody{server: s, conn: r.http.Conn(), meter: r.meter, logged: r.logged(), next: next, stop: stop}
	body.add(first, nil, more)
	r.http.SetContentType(wire.LinesType)
	r.http.SetBodyStream(body, chunked)
	return nil
}

// errCutShort has fasthttp close the connection without ending the body.
var errCutShort = errors.New("the export failed")

// A streamBody makes lines as the client takes them. It outlives its request.
type streamBody struct {
	server *Server
	conn   net.Conn
	meter  *budget.Meter
	logged []any
	next   func() (core.Upsert, error, bool)
	stop   func()

	unsent []byte
	// end is what Read returns after the last line.
	end error
}

func (b *streamBody) add(u core.Upsert, err error, more bool) {
	if !more {
		b.end = io.EOF
		return
	}
	if err == nil {
		b.unsent, err = wire.Append(withRoomFor(b.meter, nil), u)
	}
	if err != nil {
		// The line is for a reader that overlooks the broken body.
		b.unsent, _ = wire.Marshal(b.server.report(err, b.logged))
		b.end = errCutShort
	}
	b.unsent = append(b.unsent, '\n')
}

func (b *streamBody) Read(p []byte) (n int, _ error) {
	for n < len(p) && (len(b.unsent) > 0 || b.end == nil) {
		if len(b.unsent) == 0 {
			b.add(b.next())
		}
		copied := copy(p[n:], b.unsent)
		n, b.unsent = n+copied, b.unsent[copied:]
	}
	if n == 0 {
		return 0, b.end
	}
	markActive(b.conn)
	// An export may take any time, as long as the client keeps reading.
	return n, b.conn.SetWriteDeadline(time.Now().Add(b.server.http.WriteTimeout))
}

// Close lets go of the snapshot.
func (b *streamBody) Close() error {
	b.stop()
	return nil
}
