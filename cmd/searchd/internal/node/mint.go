package node

import (
	"cmp"
	"context"

	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/access"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// Mint has the server at opts.URL sign a token. Without a URL it signs here, with the
// named key, or with the server's own token if the name is "".
func Mint(ctx context.Context, opts Options, name string, t wire.NewToken) (wire.Token, error) {
	cfg := opts.Config
	if opts.URL != "" {
		b, err := connectToURL(opts)
		if err != nil {
			return wire.Token{}, err
		}
		return ops.Mint.Call(ctx, b, "", t)
	}
	owner := access.OwnerOf(cmp.Or(cfg.Token, readToken(cfg.Home())))
	for _, k := range append([]access.Key{owner}, accessKeys(cfg)...) {
		if k.Name == cmp.Or(name, owner.Name) && k.Secret != "" {
			return k.Grant().Mint(t)
		}
	}
	return wire.Token{}, wire.Errorf(core.ErrInvalid, "there is no key %s to sign with; give --key the name of a [[keys]] entry, or set SEARCH_TOKEN", wire.Quote(cmp.Or(name, owner.Name)))
}

// accessKeys returns the [[keys]] entries as the server uses them.
func accessKeys(cfg *config.Config) []access.Key {
	keys := make([]access.Key, len(cfg.Keys))
	for i, k := range cfg.Keys {
		keys[i] = access.Key{Name: k.Name, Secret: k.Secret, Right: access.Right(k.Access), Scopes: k.Scopes, Rate: k.Rate, Burst: int(k.Burst)}
	}
	return keys
}
