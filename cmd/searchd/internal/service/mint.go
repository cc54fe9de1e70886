package service

import (
	"context"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A Minter is a Service that has a key, and so can sign tokens. Remote returns one.
type Minter interface {
	Mint(ctx context.Context, t wire.NewToken) (wire.Token, error)
}

func (r *remote) Mint(ctx context.Context, t wire.NewToken) (wire.Token, error) {
	return ask[wire.Token](ctx, r, call{"POST", "", "/_tokens", t, false})
}

// errWithin refuses a query whose Within would be lost on its way.
func errWithin() error {
	return wire.Errorf(core.ErrInvalid, "a server takes a forced filter only from a token; mint one with the filter")
}
