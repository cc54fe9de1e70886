package client_test

import (
	"context"
	"testing"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
)

func TestSeveralScopesAreSearchedTogether(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, svc ops.Service) {
		for _, scope := range []string{"joint-a", "joint-b"} {
			must(ops.Upsert.Call(ctx, svc, scope, core.Upsert{Source: "x", Fields: core.Fields{"n": int64(1)},
				Sections: []core.Section{{ID: "s", Chunks: []core.Chunk{{Text: "green tea"}}}}}))
		}
		q := core.JointQuery{Scopes: []string{"joint-b", "joint-a"}, Query: core.Query{Q: "gren", Typos: true, Offset: 1, Count: true, Facets: []string{"n"}}}
		answer := must(ops.SearchScopes.Call(ctx, svc, "", q))
		equal(t, len(answer.Results), 1)
		equal(t, answer.Results[0].Scope, "joint-b")
		equal(t, *answer.Total, 2)
		equal(t, answer.Facets["n"][0], core.Facet{Value: int64(1), Count: 2})
		equal(t, answer.Scopes[1].Scope, "joint-a")
		equal(t, failure(ops.SearchScopes.Call(ctx, ops.At(svc, "draft"), "", q)).Code, core.ErrInvalid)
		q.Scopes = nil
		equal(t, failure(ops.SearchScopes.Call(ctx, svc, "", q)).Code, core.ErrInvalid)
	})
}
