package client_test

import (
	"context"
	"testing"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
	"searchd/internal/testkit/check"
)

func TestSeveralScopesAreSearchedTogether(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, svc ops.Service) {
		for _, scope := range []string{"joint-a", "joint-b"} {
			check.Must(ops.Upsert.Call(ctx, svc, scope, core.Upsert{Source: "x", Fields: core.Fields{"n": int64(1)},
				Sections: []core.Section{{ID: "s", Chunks: []core.Chunk{{Text: "green tea"}}}}}))
		}
		q := core.JointQuery{Scopes: []string{"joint-b", "joint-a"}, Query: core.Query{Q: "gren", Typos: true, Offset: 1, Count: true, Facets: []string{"n"}}}
		answer := check.Must(ops.SearchScopes.Call(ctx, svc, "", q))
		check.Equal(t, len(answer.Results), 1)
		check.Equal(t, answer.Results[0].Scope, "joint-b")
		check.Equal(t, *answer.Total, 2)
		check.Equal(t, answer.Facets["n"][0], core.Facet{Value: int64(1), Count: 2})
		check.Equal(t, answer.Scopes[1].Scope, "joint-a")
		check.Equal(t, failure(ops.SearchScopes.Call(ctx, ops.At(svc, "draft"), "", q)).Code, core.ErrInvalid)
		q.Scopes = nil
		check.Equal(t, failure(ops.SearchScopes.Call(ctx, svc, "", q)).Code, core.ErrInvalid)
	})
}
