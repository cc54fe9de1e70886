package ops

import (
	"context"
	"iter"
	"strings"

	"searchd/core"
)

// SourceIDs yields the ids in a scope that are longer than prefix and begin with
// it, in order.
func SourceIDs(ctx context.Context, svc Service, scope, prefix string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for after := &prefix; after != nil; {
			page, err := Sources.Call(ctx, svc, scope, core.SourcesQuery{After: *after})
			if err != nil {
				yield("", err)
				return
			}
			for _, source := range page.Sources {
				if !strings.HasPrefix(source.Source, prefix) || !yield(source.Source, nil) {
					return
				}
			}
			after = page.Next
		}
	}
}
