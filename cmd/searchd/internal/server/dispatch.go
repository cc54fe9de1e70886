package server

import (
	"cmp"
	"reflect"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/access"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/budget"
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
	ctx, done := s.callContext(r, call.Query() != nil || call.Op == ops.Searches.Operation)
	defer done()
	encoded := ops.Encoded{Name: r.name, Query: r.params, Body: r.body}
	if len(r.body) > maxUnmetered {
		encoded.Room = func(decoded int) error { return cmp.Or(ctx.Err(), s.coverDecoded(r, decoded)) }
	}
	if err := call.Decode(encoded); err != nil {
		return s.explainEnd(ctx, err)
	}
	if call.Op.HasJSONBody() && cap(r.body) > maxUncounted {
		r.body = nil // What was decoded holds none of it.
	}
	call, err := call.At(r.params.Get("ref"))
	if err != nil {
		return err
	}
	if call.Op.Streams {
		// It outlives this call, and learns of a hang-up as it writes.
		return s.stream(r, ops.Stream(budget.WithMeter(s.work, r.meter), r.service, call))
	}
	if batch, _, ok := ops.Searches.Match(call); ok {
		s.serveSearches(ctx, r, batch.Searches)
		return nil
	}
	if file, ok := call.In.(*wire.File); ok {
		file.Room = func(text int) error { return s.extend(r, text) }
		file.OnHangUp = func(hungUp func()) func() { return watchHangUp(r.http.Conn(), hungUp) }
	}
	if cut, ok := call.In.(*wire.Cut); ok {
		cut.Room = func(output int) error { return s.coverCut(r, output) }
	}
	if err := s.explainEnd(ctx, r.service.Do(ctx, call)); err != nil {
		return err
	}
	if _, status, ok := ops.Status.Match(call); ok {
		s.addFolders(status, r.scope, cmp.Or(call.Ref(), core.MainRef))
	}
	if answer, ok := call.Out.(*core.Answer); ok {
		// It is encoded by hand, into the buffer that the connection keeps.
		response := &r.http.Response
		response.SwapBody(wire.AppendAnswer(withRoomFor(r.meter, response.SwapBody(nil)[:0]), answer))
		return nil
	}
	return r.answer(reflect.ValueOf(call.Out).Elem().Interface())
}

// addFolders adds what this process knows of the folders that it serves. A status that came from the
// scope's owner may have that node's already.
func (s *Server) addFolders(status *wire.Status, scope, ref string) {
	if status.Indexing == nil && s.opts.Indexing != nil {
		status.Indexing = s.opts.Indexing(scope)
	}
	if status.Skipped == nil && s.opts.Skipped != nil {
		status.Skipped = s.opts.Skipped(scope)
	}
	if status.Served == nil && s.opts.Served != nil {
		status.Served = s.opts.Served(scope, ref)
	}
}
