package routing

import (
	"context"
	"errors"
	"time"

	"searchd/cmd/searchd/internal/cluster"
	"searchd/cmd/searchd/internal/service"
	"searchd/cmd/searchd/internal/wire"
	"searchd/internal/retry"
)

const (
	// patience is the time that a node has to accept a connection or to tell its state.
	patience = 2 * time.Second
	// beat is how often a node is asked for its state, while it has calls or is shunned.
	beat = 500 * time.Millisecond
)

// health ends the calls that wait for a node once it is given up.
type health struct {
	up     context.Context
	giveUp context.CancelFunc
}

func newHealth() (h health) {
	h.up, h.giveUp = context.WithCancel(context.Background())
	return h
}

func (h *health) restore() {
	if h.up.Err() != nil {
		*h = newHealth()
	}
}

// A peer is another node. The Router's mutex guards all but Peer and node.
type peer struct {
	service.Peer
	node cluster.Node
	health
	calls int
	// A shunned peer gets no new call until it answers again.
	shunned, asking bool
	// silent is the time for which it has not answered while asked.
	silent time.Duration
}

func (r *Router) dial(node cluster.Node) service.Peer {
	return service.NewPeer(node.URL, r.token, r.transport)
}

// enter counts a call to a node, or returns nil if the node is shunned.
func (r *Router) enter(node cluster.Node) (_ *peer, up context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.peers[node]
	if p == nil {
		p = &peer{Peer: r.dial(node), node: node, health: newHealth()}
		r.peers[node] = p
	}
	if p.shunned {
		return nil, nil
	}
	p.calls++
	return p, p.up
}

// Serves reports whether a node is given calls, as far as this one knows.
func (r *Router) Serves(node cluster.Node) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if node == r.opts.Members.View().Self {
		return r.here.up.Err() == nil
	}
	return r.peers[node] == nil || !r.peers[node].shunned
}

func (r *Router) exit(p *peer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p.calls--
}

func (r *Router) shun(p *peer, why error) {
	r.mu.Lock()
	was := p.shunned
	p.shunned = true
	r.mu.Unlock()
	if errors.Is(why, wire.ErrUnauthorized) {
		why = errors.New("it refuses this node's secret; give every node the same cluster.secret, or the same SEARCH_TOKEN")
	}
	if !was {
		r.opts.Logger.Warn("other nodes serve the scopes of a node that cannot", "node", p.node.Name, "cause", why)
	}
}

func (r *Router) watchPeers() {
	for retry.Sleep(r.open, beat) {
		view := r.opts.Members.View()
		r.mu.Lock()
		for node, p := range r.peers {
			switch {
			case p.asking:
			case p.calls == 0 && !view.Has(node):
				delete(r.peers, node)
			case p.calls > 0 || p.shunned:
				p.asking = true
				r.running.Go(func() { r.check(p) })
			default:
				p.silent = 0
			}
		}
		r.mu.Unlock()
	}
}

// check gives up a peer that stands aside, or is silent for the lease or without one.
// Leaving the view is not enough, since a node that hands over still finishes its calls.
func (r *Router) check(p *peer) {
	start := time.Now()
	state, err := r.ask(r.open, p.Peer)
	if state.Aside {
		err = errors.New("it is cut off from the storage")
	}
	r.mu.Lock()
	p.asking = false
	back := err == nil && p.shunned
	if err == nil {
		p.shunned, p.silent = false, 0
		p.restore()
	} else {
		// The bound keeps a pause of this process from counting against the peer.
		p.silent += min(time.Since(start), patience) + beat
	}
	lost := state.Aside || p.silent >= r.opts.Lease || p.silent >= patience && !r.opts.Members.View().Has(p.node)
	giveUp := p.giveUp
	r.mu.Unlock()
	switch {
	case back:
		r.opts.Logger.Info("a node serves its scopes again", "node", p.node.Name)
	case lost && r.open.Err() == nil:
		r.shun(p, err)
		giveUp()
	}
}

func (r *Router) ask(ctx context.Context, p service.Peer) (wire.NodeState, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return p.State(ctx)
}

// anyOther reports whether some other member answers with a state that passes a test.
func (r *Router) anyOther(ctx context.Context, test func(wire.NodeState) bool) bool {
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
			state, err := r.ask(ctx, r.dial(node))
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
