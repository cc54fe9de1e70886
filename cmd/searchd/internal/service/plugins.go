package service

import (
	"context"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A Loader is the part of a Service that belongs to no scope: its plugins, and
// the file that declares them.
type Loader interface {
	Plugins(ctx context.Context) (wire.Plugins, error)
	// Cut shows how a chunker cuts a file, and stores nothing.
	Cut(ctx context.Context, c wire.Cut) (wire.CutResult, error)
	// Reload reads the configuration again. If it fails, nothing has changed.
	Reload(ctx context.Context) (wire.Reloaded, error)
}

// noLoader stands in for an engine that no file configures.
type noLoader struct{}

func (noLoader) Plugins(context.Context) (wire.Plugins, error) { return wire.Plugins{}, nil }

func (noLoader) Reload(context.Context) (wire.Reloaded, error) {
	return wire.Reloaded{}, wire.Errorf(core.ErrInvalid, "this engine has no configuration file to reload")
}

func (r *remote) Plugins(ctx context.Context) (wire.Plugins, error) {
	return ask[wire.Plugins](ctx, r, call{"GET", "", "/_plugins", nil, false})
}

func (r *remote) Reload(ctx context.Context) (wire.Reloaded, error) {
	return ask[wire.Reloaded](ctx, r, call{"POST", "", "/_plugins/reload", nil, false})
}
