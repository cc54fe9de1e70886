package server

import (
	"context"
	"errors"
	"io"
	"iter"
	"net"
	"reflect"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/access"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// serviceFor returns the service of an identified caller, limited to its grant. Another
// node's calls are not forwarded again, and are held to the filter that they carry.
func (s *Server) serviceFor(r *request) (access.Limited, error) {
	if !r.grant.FromNode() {
		return access.Limit(s.opts.Service, r.grant), nil
	}
	header := r.http.Request.Header.Peek(wire.WithinHeader)
	if len(header) == 0 {
		return access.Limit(s.opts.Node.Local, r.grant), nil
	}
	filter, err := wire.DecodeWithin(header)
	if err != nil {
		return access.Limited{}, err
	}
	return access.Limit(s.opts.Node.Local, r.grant.Within(filter)), nil
}

// dispatch serves any operation: it decodes the request into an empty call, runs
// that, and encodes its answer.
func (s *Server) dispatch(r *request, call ops.Call) error {
	call.Scope = r.scope
	if err := call.Decode(ops.Encoded{Name: r.name, Query: r.params, Body: r.body}); err != nil {
		return err
	}
	call, err := call.At(r.params.Get("ref"))
	if err != nil {
		return err
	}
	if call.Op.Streams {
		return s.stream(r, ops.Stream(s.work, r.service, call))
	}
	if file, ok := call.In.(*wire.File); ok {
		file.Room = func(text int) error { return s.extend(r, text) }
	}
	if cut, ok := call.In.(*wire.Cut); ok {
		cut.Room = func(output int) error { return s.coverCut(r, output) }
	}
	if err := s.do(r.service, call); err != nil {
		return err
	}
	// A status that came from the scope's owner has that node's progress already.
	if _, status, ok := ops.Status.Match(call); ok && status.Indexing == nil && s.opts.Indexing != nil {
		status.Indexing = s.opts.Indexing(r.scope)
	}
	if answer, ok := call.Out.(*core.Answer); ok {
		// It is encoded by hand, into the buffer that the connection keeps.
		response := &r.http.Response
		response.SwapBody(wire.AppendAnswer(response.SwapBody(nil)[:0], answer))
		return nil
	}
	return r.answer(reflect.ValueOf(call.Out).Elem().Interface())
}

// do runs a call, under the search timeout if it is a search.
func (s *Server) do(svc access.Limited, call ops.Call) error {
	if call.Query() == nil {
		return svc.Do(s.work, call)
	}
	ctx, cancel := context.WithTimeout(s.work, s.opts.SearchTimeout)
	defer cancel()
	return s.explainTimeout(ctx, svc.Do(ctx, call))
}

// explainTimeout replaces an error that came of a search's deadline.
func (s *Server) explainTimeout(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && errors.Is(err, context.DeadlineExceeded) {
		return wire.Unavailable("timeout", "the search took longer than server.search_timeout, %v; narrow it, try again, or raise the setting", s.opts.SearchTimeout)
	}
	return err
}

// stream reads the first source before it answers, so that a scope that cannot
// be opened gets its proper status.
func (s *Server) stream(r *request, sources iter.Seq2[core.Upsert, error]) error {
	next, stop := iter.Pull2(sources)
	first, err, more := next()
	if err != nil {
		stop()
		return err
	}
	body := &streamBody{server: s, conn: r.http.Conn(), logged: r.logged(), next: next, stop: stop}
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
		b.unsent, err = wire.Marshal(u)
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
