// Package cluster owns membership (which nodes serve one bucket), placement (which of
// them hold a scope) and forwarding (taking a call there).
//
// Ownership only saves work. The commit protocol keeps writes safe when two nodes
// both believe that they own a scope, so a View may be old, or wrong.
package cluster

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// A Node is one server of a cluster.
type Node struct {
	// Name alone decides which scopes the node owns.
	Name string
	// URL is where other nodes reach it, with no slash at the end.
	URL string
}

// A View is the membership at one moment. It never changes.
type View struct {
	// Self is this node. It is not among Nodes once it has left or withdrawn,
	// unless no other node remains.
	Self Node
	// Nodes are in the order of their names. There is at least one.
	Nodes []Node

	seeds    []uint64
	replaced chan struct{}
}

// NewView returns a view that nothing replaces.
func NewView(self Node, nodes []Node) *View {
	if len(nodes) == 0 {
		nodes = []Node{self}
	}
	v := &View{Self: self, replaced: make(chan struct{})}
	v.Nodes = slices.SortedFunc(slices.Values(nodes), func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	for _, n := range v.Nodes {
		v.seeds = append(v.seeds, xxhash.Sum64String(n.Name))
	}
	return v
}

// Replaced is closed when the membership has a newer View.
func (v *View) Replaced() <-chan struct{} { return v.replaced }

// Has reports whether a node is a member.
func (v *View) Has(n Node) bool { return slices.Contains(v.Nodes, n) }

// Names returns those of Nodes.
func (v *View) Names() []string {
	names := make([]string, len(v.Nodes))
	for i, n := range v.Nodes {
		names[i] = n.Name
	}
	return names
}

// Owner returns the first node of Rank, without allocating.
func (v *View) Owner(scope string) Node {
	key := xxhash.Sum64String(scope)
	best, most := 0, uint64(0)
	for i, seed := range v.seeds {
		if w := weight(seed, key); w > most {
			best, most = i, w
		}
	}
	return v.Nodes[best]
}

// Rank returns every node in the order in which they would own a scope: the
// owner, then its read replicas and successors.
func (v *View) Rank(scope string) []Node {
	key := xxhash.Sum64String(scope)
	order := make([]int, len(v.Nodes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weight(v.seeds[b], key), weight(v.seeds[a], key)) })
	ranked := make([]Node, len(order))
	for i, n := range order {
		ranked[i] = v.Nodes[n]
	}
	return ranked
}

// Holders returns a scope's owner, and then at most so many read replicas.
func (v *View) Holders(scope string, replicas int) []Node {
	return v.Rank(scope)[:min(1+replicas, len(v.Nodes))]
}

// weight is a node's claim to a scope, by rendezvous hashing: SplitMix64's
// finaliser over both hashes. Nodes of every version must agree on it.
func weight(node, scope uint64) uint64 {
	x := node ^ scope
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
