package ops

import (
	"context"

	"searchd/cmd/searchd/internal/ingest/files"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

func putFile(ctx context.Context, t target, f wire.File) (wire.FileResult, error) {
	scope, err := t.open()
	if err != nil {
		return wire.FileResult{}, err
	}
	return t.local.uploads.Put(ctx, scope, t.scope, t.ref, f)
}

// SourceLister lists a scope's sources through a service.
func SourceLister(svc Service, scope string) files.Lister {
	return func(ctx context.Context, q core.SourcesQuery) (core.SourcesPage, error) {
		return Sources.Call(ctx, svc, scope, q)
	}
}
