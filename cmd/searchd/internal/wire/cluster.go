package wire

import (
	"encoding/base64"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"searchd/core"
)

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

// NodeState is what a node of a cluster tells the others of itself.
type NodeState struct {
	Storage bool     `json:"storage" doc:"Its last question to the storage was answered."`
	Aside   bool     `json:"aside" doc:"It wants no requests, since it is cut off from storage that others reach."`
	Uses    []string `json:"uses" doc:"The nodes to which it may send requests, or has some in flight."`
}

// A Step is one step of a search that spans nodes.
type Step[Query any] struct {
	Query Query  `json:"query" check:"required"`
	Step  []byte `json:"step" check:"required"`
}

// StepReply answers a Step.
type StepReply struct {
	Reply []byte `json:"reply"`
}

// decodeStep reads the query strictly, but skips other keys that it does not know,
// since another node may be newer.
func decodeStep(body []byte, step *Step[core.JointQuery]) error {
	var raw Step[jsontext.Value]
	if json.Unmarshal(body, &raw) != nil {
		return Errorf(core.ErrInvalid, "body: is no step of a search; run the same version on every node")
	}
	if err := DecodeInto(raw.Query, &step.Query); err != nil {
		return err
	}
	step.Step = raw.Step
	return nil
}

// CallerHeader carries the name of a caller's key from one node to another, which shares
// its processor by that.
const CallerHeader = "Searchd-Caller"

// WithinHeader carries a caller's forced filter from one node to another.
const WithinHeader = "Searchd-Within"

// maxWithin is the longest value of WithinHeader: three quarters of the limit on all of a request's headers.
const maxWithin = 12 << 10

// EncodeWithin returns the value of WithinHeader.
func EncodeWithin(f core.Filter) (string, error) {
	text, err := MarshalRequest(f)
	value := base64.StdEncoding.EncodeToString(text)
	if len(value) > maxWithin {
		return "", Errorf(ErrTooLarge, "the token's filter is over the %d KiB that can go to another node; shorten it", maxWithin>>10)
	}
	return value, err
}

// DecodeWithin reads the value of WithinHeader. It never returns a nil filter without an error.
func DecodeWithin(value []byte) (core.Filter, error) {
	if text, err := base64.StdEncoding.AppendDecode(nil, value); err == nil {
		if f, err := Decode[core.Filter](text); err == nil && f != nil {
			return f, nil
		}
	}
	return nil, Errorf(core.ErrInvalid, "%s: must be a filter in base64; run the same version on every node", WithinHeader)
}
