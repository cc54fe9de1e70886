package service

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A Member is a node of a cluster, as the node that has a caller's request sees it.
type Member interface {
	Service
	// SearchStep is that of core.Engine.
	SearchStep(ctx context.Context, q core.JointQuery, step []byte) (reply []byte, err error)
}

// A Node is the Member in this process.
type Node interface {
	Member
	// SearchParts is that of core.Engine.
	SearchParts(ctx context.Context, q core.JointQuery, parts []core.Part) (core.JointAnswer, error)
}

// A Peer is another node of a cluster. It serves every call itself, with all rights
// but for a query's Within, so the caller's own must have been checked.
type Peer interface {
	Member
	State(ctx context.Context) (wire.NodeState, error)
}

// NewPeer returns the node at an address, given the secret that nodes share.
func NewPeer(address, secret string, transport http.RoundTripper) Peer {
	return &remote{base: address, token: secret, client: newClient(transport), peer: true}
}

func (r *remote) State(ctx context.Context) (wire.NodeState, error) {
	return ask[wire.NodeState](ctx, r, call{"GET", "", "/_node", nil, false})
}

func (l local) SearchParts(ctx context.Context, q core.JointQuery, parts []core.Part) (core.JointAnswer, error) {
	return l.engine.SearchParts(ctx, q, parts)
}

func (l local) SearchStep(ctx context.Context, q core.JointQuery, step []byte) ([]byte, error) {
	var result core.StepResult
	err := l.searchCovered(ctx, q, func() (_ []core.Searched, err error) {
		result, err = l.engine.SearchStep(ctx, q, step)
		return result.Scopes, err
	})
	if err != nil {
		return nil, err
	}
	return result.Reply, nil
}

func (r *remote) SearchStep(ctx context.Context, q core.JointQuery, step []byte) ([]byte, error) {
	r, err := r.confined(q.Within)
	if err != nil {
		return nil, err
	}
	answer, err := ask[wire.StepReply](ctx, r, call{"POST", "", "/_node/step", wire.Step[core.JointQuery]{Query: q, Step: step}, false})
	return answer.Reply, err
}

// A Surveyor is a Service that can describe its cluster. Remote returns one.
type Surveyor interface {
	Cluster(ctx context.Context, scopes []string) (wire.Cluster, error)
}

func (r *remote) Cluster(ctx context.Context, scopes []string) (wire.Cluster, error) {
	return ask[wire.Cluster](ctx, r, call{"GET", "", "/_cluster?scopes=" + url.QueryEscape(strings.Join(scopes, ",")), nil, false})
}

// confined returns the remote that carries a query's Within, which JSON leaves out.
func (r *remote) confined(within core.Filter) (_ *remote, err error) {
	switch {
	case within == nil:
		return r, nil
	case !r.peer:
		return nil, errWithin()
	}
	confined := *r
	confined.within, err = wire.EncodeWithin(within)
	return &confined, err
}
