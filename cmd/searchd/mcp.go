package main

import (
	"context"
	"time"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/mcp"
)

// An assistant keeps this command running all day, so it holds the storage only for
// short turns. Another command can always get in: it waits for the lock for longer
// than turnLength, and tries it more often than once in betweenTurns.
const (
	turnLength   = 3 * time.Second
	betweenTurns = 100 * time.Millisecond
)

type mcpCommand struct{}

// A toolCall is work that waits for the storage. It gets one result.
type toolCall struct {
	work   func(ops.Service) error
	result chan error
}

func (*mcpCommand) Run(s *session) error {
	if err := s.configure(""); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(s.ctx)
	calls, released := make(chan toolCall), make(chan struct{})
	signalled := s.ctx
	s.ctx = ctx
	go func() {
		defer close(released)
		s.takeTurns(calls)
	}()
	err := mcp.ServeStdio(ctx, mcp.Options{Scope: s.Scope, WithService: func(ctx context.Context, work func(context.Context, ops.Service) error) error {
		call := toolCall{func(svc ops.Service) error { return work(ctx, svc) }, make(chan error, 1)}
		select {
		case calls <- call:
			return <-call.result
		case <-ctx.Done():
			return ctx.Err()
		case <-released:
			return context.Canceled
		}
	}})
	stop()
	<-released
	if signalled.Err() != nil {
		return nil
	}
	return err
}

// takeTurns runs calls, one at a time, until the session ends.
func (s *session) takeTurns(calls <-chan toolCall) {
	for {
		select {
		case <-s.ctx.Done():
			return
		case first := <-calls:
			if s.takeTurn(first, calls) {
				time.Sleep(betweenTurns)
			}
		}
	}
}

// takeTurn opens the storage for a call. If it has to hold the storage, it also
// runs the calls that follow soon, which saves loading the model for each.
func (s *session) takeTurn(first toolCall, calls <-chan toolCall) (held bool) {
	opened := false
	err := s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		opened, held = true, b.HoldsStorage() && !b.Temporary()
		ctx, cancel := context.WithTimeout(s.ctx, turnLength)
		defer cancel()
		first.result <- first.work(b)
		for held && ctx.Err() == nil {
			select {
			case call := <-calls:
				call.result <- call.work(b)
			case <-ctx.Done():
			}
		}
		return nil
	})
	if !opened {
		first.result <- err
	} else if err != nil {
		s.log.Error("cannot close the storage", "error", err)
	}
	return held
}
