package cluster

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http/httptrace"
	"slices"
	"sync/atomic"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/retry"
)

// Do takes a call to the node that its operation's Kind asks for.
func (r *Router) Do(ctx context.Context, c ops.Call) error {
	switch {
	case c.Op.Kind == ops.NodeLocal:
		return r.opts.Local.Do(ctx, c)
	case c.JointQuery() != nil:
		return r.searchJointly(ctx, c)
	case c.Op.Streams:
		return r.stream(ctx, c)
	case c.Op.Kind == ops.ReplicaRead:
		return r.onAnyHolder(ctx, c.Scope, taskOf(c))
	}
	return r.onOwner(ctx, c.Scope, taskOf(c))
}

// A task is work that can be tried on one node after another.
type task struct {
	run func(context.Context, ops.Service) error
	// writes says that it must not go on to another node once it may have arrived at one.
	writes bool
}

func taskOf(c ops.Call) task {
	return task{run: func(ctx context.Context, node ops.Service) error { return node.Do(ctx, c) }, writes: c.Op.Kind == ops.Write}
}

// stream goes on to another node only until a source has been shown, since no other
// node has the same snapshot.
func (r *Router) stream(ctx context.Context, c ops.Call) error {
	begun, sink := false, *c.In.(*ops.Sink)
	c.In = new(ops.Sink(func(source core.Upsert) bool {
		begun = true
		return sink(source)
	}))
	var broken error
	err := r.onOwner(ctx, c.Scope, task{run: func(attempt context.Context, node ops.Service) error {
		err := node.Do(attempt, c)
		if err == nil || !begun {
			return err
		}
		broken = err
		if attempt.Err() != nil && ctx.Err() == nil {
			broken = wire.Unavailable("unreachable", "the scope's node stopped answering during the export; start it again")
		}
		return nil
	}})
	if err != nil {
		return err
	}
	return broken
}

// handover paces a write that was fenced. While a scope changes hands, its former owner still
// commits what it has in hand, and can get in first several times in a row.
var handover = retry.Backoff{First: 100 * time.Millisecond, Attempts: 3, Jitter: true}

// onOwner runs a task on a scope's owner, or on the next node in rank that answers.
func (r *Router) onOwner(ctx context.Context, scope string, t task) error {
	for failures := 1; ; failures++ {
		err := r.onFirst(ctx, r.opts.Members.View().Rank(scope), t)
		if !errors.Is(err, core.ErrFenced) || !handover.Wait(ctx, failures) {
			return err
		}
	}
}

// onAnyHolder runs a read on the owner or a replica, chosen at random. If a replica
// cannot serve it, it goes the way of onOwner, with that replica last.
func (r *Router) onAnyHolder(ctx context.Context, scope string, t task) error {
	view := r.opts.Members.View()
	holders := view.Holders(scope, r.opts.Replicas(scope))
	chosen := holders[rand.IntN(len(holders))]
	if chosen == holders[0] {
		return r.onFirst(ctx, view.Rank(scope), t)
	}
	final, err := r.attempt(ctx, chosen, t)
	if final && !ownerMayServe(err) {
		return err
	}
	others := slices.DeleteFunc(view.Rank(scope), func(n Node) bool { return n == chosen })
	return r.onFirst(ctx, append(others, chosen), t)
}

// ownerMayServe reports whether a replica's refusal says nothing of the owner.
func ownerMayServe(err error) bool {
	e, ok := errors.AsType[*core.Error](err)
	return ok && (e.Code == core.ErrStorage || e.Code == core.ErrBusy || e.Code == core.ErrUnavailable && e.Reason != "timeout")
}

// onFirst runs a task on the first of some nodes that answers, or else on this one.
func (r *Router) onFirst(ctx context.Context, nodes []Node, t task) error {
	for _, node := range nodes {
		final, err := r.attempt(ctx, node, t)
		if final {
			return err
		}
	}
	return t.run(ctx, r.opts.Local)
}

// attempt runs a task on one node. Unless the outcome is final, another node may have it.
func (r *Router) attempt(ctx context.Context, node Node, t task) (final bool, err error) {
	if node != r.opts.Members.View().Self {
		return r.forward(ctx, node, t)
	}
	r.mu.Lock()
	up := r.self.up
	r.mu.Unlock()
	if up.Err() != nil {
		return false, nil
	}
	limited, release := whileUp(ctx, up)
	defer release()
	err = t.run(limited, r.opts.Local)
	cutOff := limited.Err() != nil && ctx.Err() == nil && (errors.Is(err, context.Canceled) || errors.Is(err, core.ErrStorage))
	switch {
	case !cutOff:
		return true, err
	case t.writes:
		return true, errAmbiguous("was cut off from the storage", err)
	}
	return false, nil
}

// whileUp returns a ctx that also ends when up does.
func whileUp(ctx, up context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(up, cancel)
	return ctx, func() { stop(); cancel() }
}

func errAmbiguous(what string, cause error) error {
	e := wire.Errorf(core.ErrAmbiguous, "the scope's node %s; the write may have been committed, so send it again", what)
	e.Cause = cause
	return e
}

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
