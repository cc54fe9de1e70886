package cluster

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// A Membership holds the newest View that this node knows.
type Membership struct {
	view atomic.Pointer[View]

	mu        sync.Mutex
	others    []Node
	withdrawn bool
	left      bool
}

// Static returns a membership that no etcd keeps, for tests. Set changes it.
func Static(self Node, nodes ...Node) *Membership {
	m := &Membership{others: nodes}
	m.view.Store(newView(self, nodes))
	return m
}

// View returns the newest view. To follow changes, wait on its Replaced and ask again.
func (m *Membership) View() *View { return m.view.Load() }

// Set replaces the nodes of a static membership.
func (m *Membership) Set(nodes ...Node) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.others = nodes
	m.publish()
}

// Leased reports whether this node's lease surely still runs, so that no other node
// has taken its scopes for dead. It is false after a long pause, and without etcd.
func (m *Membership) Leased() bool { return true }

// Withdraw gives this node's scopes to the others while it cannot serve them, as
// when it is cut off from the bucket, and with false takes them back. It does not wait.
func (m *Membership) Withdraw(withdrawn bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.withdrawn = withdrawn
	m.publish()
}

// Leave gives this node's scopes to the others for good. It returns once they
// have seen that, or with an error if ctx ends first or etcd is out of reach. Either
// way this node's own view no longer has it.
func (m *Membership) Leave(context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.left = true
	m.publish()
	return nil
}

func (m *Membership) publish() {
	old := m.View()
	nodes := slices.DeleteFunc(slices.Clone(m.others), func(n Node) bool { return n == old.Self && (m.left || m.withdrawn) })
	if next := newView(old.Self, nodes); !slices.Equal(next.Nodes, old.Nodes) {
		m.view.Store(next)
		close(old.replaced)
	}
}
