package cluster

import (
	"context"
	"errors"
	"time"

	"searchd/cmd/searchd/internal/client"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/internal/retry"
)

const (
	// peerTimeout is the time that a node has to accept a connection or to tell its state.
	peerTimeout = 2 * time.Second
	// checkPeriod is how often a node is asked for its state, while it has calls or is down.
	checkPeriod = 500 * time.Millisecond
)

// A health has the context of the calls to one node. Abandoning the node ends them.
type health struct {
	up      context.Context
	abandon context.CancelFunc
}

func newHealth() (h health) {
	h.up, h.abandon = context.WithCancel(context.Background())
	return h
}

func (h *health) restore() {
	if h.up.Err() != nil {
		*h = newHealth()
	}
}

// A peer is another node. The Router's mutex guards all but client and node.
type peer struct {
	client ops.Service
	node   Node
	health
	calls int
	// A peer that is down gets no new call until it answers again.
	down bool
	// checking says that a request for its state is under way.
	checking bool
	// silent is the time for which it has not answered while asked.
	silent time.Duration
}

func (r *Router) dial(node Node) ops.Service {
	return client.NewPeer(node.URL, r.token, r.transport)
}

// beginCall counts a call to a node, or returns nil if the node is down.
func (r *Router) beginCall(node Node) (_ *peer, up context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.peers[node]
	if p == nil {
		p = &peer{client: r.dial(node), node: node, health: newHealth()}
		r.peers[node] = p
	}
	if p.down {
		return nil, nil
	}
	p.calls++
	return p, p.up
}

// Serves reports whether a node is given calls, as far as this one knows.
func (r *Router) Serves(node Node) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if node == r.opts.Members.View().Self {
		return r.self.up.Err() == nil
	}
	return r.peers[node] == nil || !r.peers[node].down
}

func (r *Router) endCall(p *peer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p.calls--
}

func (r *Router) markDown(p *peer, why error) {
	r.mu.Lock()
	was := p.down
	p.down = true
	r.mu.Unlock()
	if errors.Is(why, wire.ErrUnauthorized) {
		why = errors.New("it refuses this node's secret; give every node the same cluster.secret, or the same SEARCH_TOKEN")
	}
	if !was {
		r.opts.Logger.Warn("other nodes serve the scopes of a node that cannot", "node", p.node.Name, "cause", why)
	}
}

func (r *Router) watchPeers() {
	for retry.Sleep(r.open, checkPeriod) {
		view := r.opts.Members.View()
		r.mu.Lock()
		for node, p := range r.peers {
			switch {
			case p.checking:
			case p.calls == 0 && !view.Has(node):
				delete(r.peers, node)
			case p.calls > 0 || p.down:
				p.checking = true
				r.running.Go(func() { r.check(p) })
			default:
				p.silent = 0
			}
		}
		r.mu.Unlock()
	}
}

// check asks a peer for its state. It abandons one that stands aside, has been silent
// for a whole lease, or is silent and no longer a member.
// Leaving the view is not enough, since a node that hands over still finishes its calls.
func (r *Router) check(p *peer) {
	start := time.Now()
	state, err := askState(r.open, p.client)
	if state.Aside {
		err = errors.New("it is cut off from the storage")
	}
	r.mu.Lock()
	p.checking = false
	back := err == nil && p.down
	if err == nil {
		p.down, p.silent = false, 0
		p.restore()
	} else {
		// The bound keeps a pause of this process from counting against the peer.
		p.silent += min(time.Since(start), peerTimeout) + checkPeriod
	}
	lost := state.Aside || p.silent >= r.opts.Lease || p.silent >= peerTimeout && !r.opts.Members.View().Has(p.node)
	abandon := p.abandon
	r.mu.Unlock()
	switch {
	case back:
		r.opts.Logger.Info("a node serves its scopes again", "node", p.node.Name)
	case lost && r.open.Err() == nil:
		r.markDown(p, err)
		abandon()
	}
}

func askState(ctx context.Context, p ops.Service) (wire.NodeState, error) {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	return ops.NodeState.Call(ctx, p, "", ops.None{})
}

// anyPeerState reports whether some other member answers with a state that passes a test.
func (r *Router) anyPeerState(ctx context.Context, test func(wire.NodeState) bool) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	view := r.opts.Members.View()
	passed := make(chan bool, len(view.Nodes))
	for _, node := range view.Nodes {
		go func() {
			if node == view.Self {
				passed <- false
				return
			}
			state, err := askState(ctx, r.dial(node))
			passed <- err == nil && test(state)
		}()
	}
	for range view.Nodes {
		if <-passed {
			return true
		}
	}
	return false
}
