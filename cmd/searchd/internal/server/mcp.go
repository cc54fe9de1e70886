package server

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/mcp"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// mcp answers one message of the Model Context Protocol, with the caller's rights.
func (s *Server) mcp(r *request) error {
	if len(r.body) > mcp.MaxMessage {
		return wire.Errorf(wire.ErrTooLarge, "the message is over the limit of %d MiB; shorten it", mcp.MaxMessage>>20)
	}
	// A tool runs on a goroutine of its own, which must not touch r.
	svc, logged := r.service, r.logged()
	request, done := s.callContext(r, true)
	defer done()
	tools := mcp.Handler(mcp.Options{WithService: func(call context.Context, work func(context.Context, ops.Service) error) (err error) {
		ctx, cancel := context.WithCancel(request)
		defer cancel()
		defer context.AfterFunc(call, cancel)()
		defer func() {
			if v := recover(); v != nil {
				err = panicked(v)
			}
			if err != nil {
				err = wire.Errorf(wire.ErrEngine, "%s", s.report(s.explainEnd(ctx, err), logged).Message)
			}
		}()
		return work(ctx, svc)
	}})
	err := s.delegate(r, http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		// A request for notifications would otherwise never end.
		ctx, cancel := context.WithTimeout(in.Context(), s.opts.SearchTimeout+time.Second)
		defer cancel()
		tools.ServeHTTP(w, in.WithContext(ctx))
	}))
	// The SDK refuses in plain text what is no message at all.
	if answer := &r.http.Response; err == nil && answer.StatusCode() >= http.StatusBadRequest && bytes.HasPrefix(answer.Header.ContentType(), []byte("text/plain")) {
		answer.Header.SetContentType(contentType)
		return wire.Errorf(core.ErrInvalid, "not a message of the Model Context Protocol: %.300s", bytes.TrimSpace(answer.Body()))
	}
	return err
}

// mcpStream tells a client, in the protocol's own way, that there are no events to wait for.
func (s *Server) mcpStream(r *request) error {
	r.http.Response.Header.Set("Allow", http.MethodPost)
	r.http.SetStatusCode(http.StatusMethodNotAllowed)
	return r.answer(wire.Errorf(core.ErrInvalid, "/mcp has no stream of events; send each message by POST"))
}
