package endtoend

import (
	"context"
	"iter"

	"searchd/cmd/searchd/internal/client"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A Service calls a running server, and has a method for each operation that these
// tests use often. It is an ops.Service, on which any other can be called.
type Service struct{ ops.Service }

func connect(url, token string) (Service, error) {
	svc, err := client.New(url, token, nil)
	return Service{svc}, err
}

// At returns the service at a ref.
func (s Service) At(ref string) Service { return Service{ops.At(s.Service, ref)} }

// Upsert calls ops.Upsert.
func (s Service) Upsert(ctx context.Context, scope string, in core.Upsert) (core.UpsertResult, error) {
	return ops.Upsert.Call(ctx, s, scope, in)
}

// Delete calls ops.Delete.
func (s Service) Delete(ctx context.Context, scope string, in core.Delete) (core.DeleteResult, error) {
	return ops.Delete.Call(ctx, s, scope, in)
}

// Batch calls ops.Batch.
func (s Service) Batch(ctx context.Context, scope string, in core.Batch) (core.BatchResult, error) {
	return ops.Batch.Call(ctx, s, scope, in)
}

// PutFile calls ops.PutFile.
func (s Service) PutFile(ctx context.Context, scope string, in wire.File) (wire.FileResult, error) {
	return ops.PutFile.Call(ctx, s, scope, in)
}

// Search calls ops.Search.
func (s Service) Search(ctx context.Context, scope string, in core.Query) (core.Answer, error) {
	return ops.Search.Call(ctx, s, scope, in)
}

// Sources calls ops.Sources.
func (s Service) Sources(ctx context.Context, scope string, in core.SourcesQuery) (core.SourcesPage, error) {
	return ops.Sources.Call(ctx, s, scope, in)
}

// Check calls ops.Check.
func (s Service) Check(ctx context.Context, scope string, in core.Check) (core.CheckReport, error) {
	return ops.Check.Call(ctx, s, scope, in)
}

// Reindex calls ops.Reindex.
func (s Service) Reindex(ctx context.Context, scope string, in core.Reindex) (core.ReindexStatus, error) {
	return ops.Reindex.Call(ctx, s, scope, in)
}

// ReindexStatus calls ops.ReindexStatus.
func (s Service) ReindexStatus(ctx context.Context, scope string) (core.ReindexStatus, error) {
	return ops.ReindexStatus.Call(ctx, s, scope, ops.None{})
}

// Status calls ops.Status.
func (s Service) Status(ctx context.Context, scope string) (wire.Status, error) {
	return ops.Status.Call(ctx, s, scope, ops.None{})
}

// Compact calls ops.Compact.
func (s Service) Compact(ctx context.Context, scope string) (wire.Status, error) {
	return ops.Compact.Call(ctx, s, scope, ops.None{})
}

// SearchScopes calls ops.SearchScopes.
func (s Service) SearchScopes(ctx context.Context, q core.JointQuery) (core.JointAnswer, error) {
	return ops.SearchScopes.Call(ctx, s, "", q)
}

// Reload calls ops.Reload.
func (s Service) Reload(ctx context.Context) (wire.Reloaded, error) {
	return ops.Reload.Call(ctx, s, "", ops.None{})
}

// Export calls ops.Export.
func (s Service) Export(ctx context.Context, scope string) iter.Seq2[core.Upsert, error] {
	return ops.Exported(ctx, s, scope)
}

// CreateRef calls ops.CreateRef.
func (s Service) CreateRef(ctx context.Context, scope, name string, in core.NewRef) (core.Ref, error) {
	return ops.CreateRef.Call(ctx, s, scope, ops.NewRef{Name: name, Ref: in})
}

// Drop calls ops.Drop.
func (s Service) Drop(ctx context.Context, scope string) (bool, error) {
	answer, err := ops.Drop.Call(ctx, s, scope, ops.None{})
	return answer.Dropped, err
}
