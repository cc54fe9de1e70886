package service

import (
	"context"
	"net/http"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A Peer is another node of a cluster. It serves every call itself, with all rights
// but for a query's Within, so the caller's own must have been checked.
type Peer interface {
	Service
	State(ctx context.Context) (wire.NodeState, error)
}

// NewPeer returns the node at an address, given the secret that nodes share.
func NewPeer(address, secret string, transport http.RoundTripper) Peer {
	return &remote{base: address, token: secret, client: newClient(transport), peer: true}
}

func (r *remote) State(ctx context.Context) (wire.NodeState, error) {
	return ask[wire.NodeState](ctx, r, call{"GET", "", "/_node", nil, false})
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
