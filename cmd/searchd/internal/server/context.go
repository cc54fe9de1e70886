package server

import (
	"context"
	"errors"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/budget"
	"searchd/internal/fair"
)

// callContext returns the context of a request's work. That of a read ends when its client
// hangs up, and carries its meter and its caller's name. A search's also has a deadline.
// A write runs to its end, whether or not its client waits for the answer.
func (s *Server) callContext(r *request, isSearch bool) (_ context.Context, done func()) {
	if !r.route.changesNothing() {
		return budget.WithPatience(s.work, memoryWait-r.waited), func() {}
	}
	r.meter = s.newMeter()
	ctx := budget.WithMeter(fair.WithCaller(s.work, r.caller()), r.meter)
	var cancel func()
	if isSearch {
		ctx, cancel = context.WithTimeout(ctx, s.opts.SearchTimeout-r.waited)
	} else {
		ctx, cancel = context.WithCancel(ctx)
	}
	stopWatching := watchHangUp(r.http.Conn(), cancel)
	return ctx, func() {
		stopWatching()
		cancel()
	}
}

// caller returns the name of the key that sent a request, here or to another node.
func (r *request) caller() string {
	if r.grant.FromNode() {
		return string(r.http.Request.Header.Peek(wire.CallerHeader))
	}
	return r.grant.Key
}

// explainEnd replaces an error that came of a search's deadline, or of a client's hang-up.
func (s *Server) explainEnd(ctx context.Context, err error) error {
	switch ended := ctx.Err(); {
	case ended == nil || !errors.Is(err, ended) || s.work.Err() != nil:
		return err
	case errors.Is(ended, context.DeadlineExceeded):
		return wire.Unavailable("timeout", "the search took longer than server.search_timeout, %v; narrow it, try again, or raise the setting", s.opts.SearchTimeout)
	}
	return wire.Errorf(core.ErrInvalid, "the request was stopped, as its client closed the connection; keep it open both ways until the answer comes")
}
