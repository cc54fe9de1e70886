package client_test

import (
	"context"
	"fmt"
	"testing"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
	"searchd/internal/testkit/check"
)

func TestFiltersKeepEveryDigitLocallyAndRemotely(t *testing.T) {
	const big = int64(1 << 53)
	onBoth(t, func(t *testing.T, ctx context.Context, s ops.Service) {
		for _, n := range []int64{big, big + 1} {
			check.Must(ops.Upsert.Call(ctx, s, "s", core.Upsert{
				Source: fmt.Sprint(n), WordsOnly: true, Fields: core.Fields{"n": n},
				Sections: []core.Section{{ID: "s", Chunks: []core.Chunk{{Text: "word"}}}},
			}))
		}
		above := core.Filter{"n": map[string]any{"$gt": big, "$lt": 1e19}}
		q := core.Query{Filter: above, Count: true, Facets: []string{"n"}}
		answer := check.Must(ops.Search.Call(ctx, s, "s", q))
		check.Equal(t, []any{answer.Results[0].Source, *answer.Total}, []any{"9007199254740993", 1})
		check.Equal(t, answer.Facets, map[string][]core.Facet{"n": {{Value: big + 1, Count: 1}}})
		answer = check.Must(ops.Search.Call(ctx, s, "missing", q))
		check.Equal(t, []any{*answer.Total, answer.Facets}, []any{0, map[string][]core.Facet{"n": {}}})

		check.Equal(t, check.Must(ops.Delete.Call(ctx, s, "s", core.Delete{Filter: above})), core.DeleteResult{Deleted: true, Count: new(1)})
		again := check.Must(ops.Batch.Call(ctx, s, "s", core.Batch{Ops: []core.Op{{Delete: &core.Delete{Filter: above}}}}))
		check.Equal(t, *again.Results[0].Delete, core.DeleteResult{Count: new(0)})
		check.Equal(t, check.Must(ops.Status.Call(ctx, s, "s", ops.None{})).Sources, 1)
	})
}
