package routing

import (
	"context"
	"iter"

	"searchd/cmd/searchd/internal/service"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// Service returns the service of the whole cluster. What belongs to no one scope is local's.
func (r *Router) Service(local service.Node) service.Service {
	return routed{Loader: local, router: r, node: local, local: local}
}

// routed does not embed its service, so that a new method cannot go unrouted.
type routed struct {
	service.Loader
	router *Router
	node   service.Node
	// local is node at ref, which is "" for main.
	local service.Service
	ref   string
}

func (s routed) At(ref string) service.Service {
	s.local, s.ref = s.local.At(ref), ref
	return s
}

// try runs work on the service of the scope's first node that answers.
func (s routed) try(ctx context.Context, scope string, k kind, work func(context.Context, service.Service) error) error {
	return s.router.route(ctx, scope, k, func(ctx context.Context, p service.Peer) error {
		if p == nil {
			return work(ctx, s.local)
		}
		return work(ctx, p.At(s.ref))
	})
}

func on[Out any](ctx context.Context, s routed, k kind, scope string, method func(service.Service, context.Context, string) (Out, error)) (out Out, err error) {
	err = s.try(ctx, scope, k, func(ctx context.Context, svc service.Service) (err error) {
		out, err = method(svc, ctx, scope)
		return err
	})
	return out, err
}

// with is on, for a method that takes a request.
func with[In, Out any](ctx context.Context, s routed, k kind, scope string, method func(service.Service, context.Context, string, In) (Out, error), in In) (Out, error) {
	return on(ctx, s, k, scope, func(svc service.Service, ctx context.Context, scope string) (Out, error) {
		return method(svc, ctx, scope, in)
	})
}

func (s routed) Scopes(ctx context.Context, after string, limit int) (core.ScopesPage, error) {
	return s.local.Scopes(ctx, after, limit)
}

// Backup stays here, since its destination may be a folder of this machine.
func (s routed) Backup(ctx context.Context, b wire.Backup) (core.BackupReport, error) {
	return s.local.Backup(ctx, b)
}

func (s routed) Export(ctx context.Context, scope string) iter.Seq2[core.Upsert, error] {
	return func(yield func(core.Upsert, error) bool) {
		// Once a source is shown, no other node can go on from the same snapshot.
		var begun bool
		var broken error
		err := s.try(ctx, scope, read, func(call context.Context, svc service.Service) error {
			for source, err := range svc.Export(call, scope) {
				switch {
				case err != nil && !begun:
					return err
				case err != nil && call.Err() != nil && ctx.Err() == nil:
					broken = errLost("stopped answering during the export; start it again")
					return nil
				case err != nil:
					broken = err
					return nil
				}
				if begun = true; !yield(source, nil) {
					break
				}
			}
			return nil
		})
		if err == nil {
			err = broken
		}
		if err != nil {
			yield(core.Upsert{}, err)
		}
	}
}

func (s routed) CreateRef(ctx context.Context, scope, name string, r core.NewRef) (core.Ref, error) {
	return on(ctx, s, write, scope, func(svc service.Service, ctx context.Context, scope string) (core.Ref, error) {
		return svc.CreateRef(ctx, scope, name, r)
	})
}

func (s routed) Search(ctx context.Context, scope string, q core.Query) (core.Answer, error) {
	return with(ctx, s, search, scope, service.Service.Search, q)
}

func (s routed) Upsert(ctx context.Context, scope string, u core.Upsert) (core.UpsertResult, error) {
	return with(ctx, s, write, scope, service.Service.Upsert, u)
}

func (s routed) Delete(ctx context.Context, scope string, d core.Delete) (core.DeleteResult, error) {
	return with(ctx, s, write, scope, service.Service.Delete, d)
}

func (s routed) Batch(ctx context.Context, scope string, b core.Batch) (core.BatchResult, error) {
	return with(ctx, s, write, scope, service.Service.Batch, b)
}

func (s routed) PutFile(ctx context.Context, scope string, f wire.File) (wire.FileResult, error) {
	return with(ctx, s, write, scope, service.Service.PutFile, f)
}

func (s routed) Known(ctx context.Context, scope string, hashes []string) ([]string, error) {
	return with(ctx, s, read, scope, service.Service.Known, hashes)
}

func (s routed) Sources(ctx context.Context, scope string, q core.SourcesQuery) (core.SourcesPage, error) {
	return with(ctx, s, read, scope, service.Service.Sources, q)
}

func (s routed) Source(ctx context.Context, scope, id string) (core.Upsert, error) {
	return with(ctx, s, read, scope, service.Service.Source, id)
}

func (s routed) Changes(ctx context.Context, scope string, q core.ChangesQuery) (core.ChangesPage, error) {
	return with(ctx, s, read, scope, service.Service.Changes, q)
}

func (s routed) Timeline(ctx context.Context, scope string) ([]core.Commit, error) {
	return on(ctx, s, read, scope, service.Service.Timeline)
}

func (s routed) Status(ctx context.Context, scope string) (service.Status, error) {
	return on(ctx, s, read, scope, service.Service.Status)
}

func (s routed) Compact(ctx context.Context, scope string) (service.Status, error) {
	return on(ctx, s, read, scope, service.Service.Compact)
}

func (s routed) Check(ctx context.Context, scope string, c core.Check) (core.CheckReport, error) {
	return with(ctx, s, read, scope, service.Service.Check, c)
}

func (s routed) Refs(ctx context.Context, scope string) ([]core.Ref, error) {
	return on(ctx, s, read, scope, service.Service.Refs)
}

func (s routed) Ref(ctx context.Context, scope, name string) (core.Ref, error) {
	return with(ctx, s, read, scope, service.Service.Ref, name)
}

func (s routed) DeleteRef(ctx context.Context, scope, name string) (bool, error) {
	return with(ctx, s, write, scope, service.Service.DeleteRef, name)
}

func (s routed) Promote(ctx context.Context, scope string, p core.Promote) (core.PromoteResult, error) {
	return with(ctx, s, write, scope, service.Service.Promote, p)
}

func (s routed) Reindex(ctx context.Context, scope string, r core.Reindex) (core.ReindexStatus, error) {
	return with(ctx, s, write, scope, service.Service.Reindex, r)
}

func (s routed) ReindexStatus(ctx context.Context, scope string) (core.ReindexStatus, error) {
	return on(ctx, s, read, scope, service.Service.ReindexStatus)
}

func (s routed) CancelReindex(ctx context.Context, scope string) (bool, error) {
	return on(ctx, s, write, scope, service.Service.CancelReindex)
}

func (s routed) Drop(ctx context.Context, scope string) (bool, error) {
	return on(ctx, s, write, scope, service.Service.Drop)
}

func (s routed) End(ctx context.Context, scope string) (bool, error) {
	return on(ctx, s, write, scope, service.Service.End)
}
