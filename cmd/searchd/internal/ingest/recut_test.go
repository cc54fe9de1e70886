package ingest

import (
	"testing"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
)

func TestASyncCutsStaleSourcesAgainAndEmbedsOnlyWhatChanged(t *testing.T) {
	f := newFixture(t, "a.txt", "lower", "b.txt", "UPPER")
	f.Embedder, f.plugins.quota = "m", 100
	stale := func() int {
		page, err := ops.Sources.Call(t.Context(), f.Service, f.Scope, core.SourcesQuery{Stale: true})
		f.must(err)
		return len(page.Sources)
	}
	_, err := f.try("")
	f.must(err)
	f.must(AwaitVectors(t.Context(), f.Options))
	f.plugins.embedded, f.plugins.lowers = 0, true
	before := stale()
	summary, err := f.try("")
	f.must(err)
	f.must(AwaitVectors(t.Context(), f.Options))
	if before != 2 || summary.Written != 2 || f.plugins.embedded != 1 || stale() != 0 {
		t.Errorf("%d were stale and %d are, after %+v with %d embedded", before, stale(), summary, f.plugins.embedded)
	}
}
