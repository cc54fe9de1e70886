package cluster

import (
	"context"
	"errors"
	"net/http/httptrace"
	"sync/atomic"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// How far a forwarded call has got. Before connected, no byte of it has left.
const (
	unsent int32 = iota
	connecting
	connected
)

// forward is attempt for another node.
func (r *Router) forward(ctx context.Context, node Node, t task) (final bool, err error) {
	p, up := r.beginCall(node)
	if p == nil {
		return false, nil
	}
	defer r.endCall(p)
	r.forwarded.Add(1)
	limited, release := whileUp(ctx, up)
	defer release()
	var stage atomic.Int32
	err = t.run(httptrace.WithClientTrace(limited, &httptrace.ClientTrace{
		// net/http asks for a second connection only if the call may be repeated or was not written.
		GetConn: func(string) { stage.Store(connecting) },
		GotConn: func(httptrace.GotConnInfo) { stage.Store(connected) },
	}), p.client)

	e, known := errors.AsType[*core.Error](err)
	switch {
	case err == nil || ctx.Err() != nil:
		return true, err
	case stage.Load() == unsent:
		// It cannot be put into HTTP, so this node serves it or says what is wrong with it.
		return false, nil
	case stage.Load() == connecting || errors.Is(err, wire.ErrUnauthorized):
		r.markDown(p, err)
		return false, nil
	case known && e.Cause == nil: // The peer's own answer. A read is ambiguous when a server stops.
		return t.writes || e.Code != core.ErrAmbiguous, err
	case t.writes:
		return true, errAmbiguous("did not answer", errors.Join(errors.New("node "+node.Name), err))
	}
	return false, nil
}
