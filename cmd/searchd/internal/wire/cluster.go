package wire

import "time"

// MaxPlacements is the most scopes that one request for a Cluster may name.
const MaxPlacements = 100

// The states of a ClusterNode.
const (
	// NodeUp owns its share of the scopes.
	NodeUp = "up"
	// NodeAside owns none: it is cut off from the storage, has other storage, or is leaving.
	NodeAside = "aside"
	// NodeUnreachable is a member that does not answer, so the next owners serve its scopes.
	NodeUnreachable = "unreachable"
)

// Cluster is what one node knows of its cluster. Outside a cluster it has no nodes.
type Cluster struct {
	Nodes   []ClusterNode `json:"nodes"`
	Scopes  []Placement   `json:"scopes"`
	AsOf    time.Time     `json:"as_of,omitzero" doc:"When etcd last gave the membership."`
	Trouble string        `json:"trouble,omitzero" doc:"Why this node is not registered."`
}

// A ClusterNode is one node, as the one that answers sees it.
type ClusterNode struct {
	Name    string   `json:"name"`
	URL     string   `json:"url"`
	Self    bool     `json:"self"`
	State   string   `json:"state" schema:"enum=up|aside|unreachable"`
	Differs []string `json:"differs" doc:"The settings in which it is unlike the node that answers."`
}

// A Placement names the nodes that hold a scope, whether or not it exists.
type Placement struct {
	Scope    string   `json:"scope"`
	Owner    string   `json:"owner"`
	Replicas []string `json:"replicas"`
}
