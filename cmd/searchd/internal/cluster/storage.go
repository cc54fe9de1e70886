package cluster

import (
	"context"
	"slices"
	"time"

	"searchd/cmd/searchd/internal/wire"
	"searchd/internal/retry"
)

// maxStorageFailures is how many tests in a row the storage must fail for a node to be cut off.
const maxStorageFailures = 3

// State returns what this node tells the others.
func (r *Router) State() wire.NodeState {
	r.mu.Lock()
	defer r.mu.Unlock()
	state := wire.NodeState{Storage: r.reachesStorage.Load(), Aside: r.self.up.Err() != nil}
	state.Uses = r.opts.Members.View().Names()
	for node, p := range r.peers {
		if p.calls > 0 {
			state.Uses = append(state.Uses, node.Name)
		}
	}
	slices.Sort(state.Uses)
	state.Uses = slices.Compact(state.Uses)
	return state
}

// watchStorage stands this node aside while it is cut off from storage that another
// reaches. When the storage itself is down, moving scopes would only empty the caches.
func (r *Router) watchStorage() {
	// One wait and three failures fit in a lease, or in four seconds.
	period := max(r.opts.Lease/(maxStorageFailures+1), time.Second)
	for failures, wait := 0, period; retry.Sleep(r.open, wait); {
		start := time.Now()
		ctx, cancel := context.WithTimeout(r.open, period)
		err := r.opts.TestStorage(ctx)
		cancel()
		r.reachesStorage.Store(err == nil)
		failures++
		if err == nil {
			failures = 0
			r.setAside(false, nil)
		} else if failures >= maxStorageFailures && r.anyPeerState(r.open, func(s wire.NodeState) bool { return s.Storage }) {
			r.setAside(true, err)
		}
		wait = period - time.Since(start)
	}
}

func (r *Router) setAside(aside bool, why error) {
	if aside == r.State().Aside {
		return
	}
	r.opts.Members.Withdraw(aside)
	r.mu.Lock()
	defer r.mu.Unlock()
	if aside {
		r.self.abandon()
		r.opts.Logger.Warn("this node is cut off from the storage, and forwards its scopes' requests to the others", "cause", why)
	} else {
		r.self.restore()
		r.opts.Logger.Info("this node reaches the storage again, and takes its scopes back")
	}
}

// HandOver gives this node's scopes to the others, and waits until they send it nothing
// and have the answers to what they sent. The node must still be serving.
func (r *Router) HandOver(ctx context.Context) {
	leaving, cancel := context.WithTimeout(ctx, min(r.opts.Lease, 5*time.Second))
	defer cancel()
	if err := r.opts.Members.Leave(leaving); err != nil {
		// They may never hear of it, and will pass this node over once it refuses connections.
		r.opts.Logger.Warn("the other nodes may not know that this one is leaving", "error", err)
		return
	}
	self := r.opts.Members.View().Self.Name
	for r.anyPeerState(ctx, func(s wire.NodeState) bool { return slices.Contains(s.Uses, self) }) && retry.Sleep(ctx, checkPeriod/10) {
	}
}
