package service_test

import (
	"context"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/service"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

func drain(export iter.Seq2[core.Upsert, error]) (all []core.Upsert, _ error) {
	for u, err := range export {
		if err != nil {
			return all, err
		}
		all = append(all, u)
	}
	return all, nil
}

func TestWhatIsWrittenIsReadBackWhole(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s service.Service) {
		equal(t, must(drain(s.Export(ctx, "s"))), nil)
		equal(t, failure(drain(s.Export(ctx, "S"))).Code, core.ErrInvalid)
		equal(t, failure(s.Source(ctx, "s", "a")).Code, core.ErrNotFound)

		a, b := upsert("a b&c+%/é"), upsert("b")
		a.Sections[0].Chunks[0].Vector = core.Vector{0, 1}
		b.Sections[0].Chunks = []core.Chunk{}
		for range 4 { // The line is longer than any buffer on its way.
			b.Sections[0].Chunks = append(b.Sections[0].Chunks, core.Chunk{Text: strings.Repeat("line\n", 6000), Hash: hash, Vector: core.Vector{1, 0}})
		}
		must(s.Upsert(ctx, "s", a))
		must(s.Upsert(ctx, "s", b))
		equal(t, must(s.Source(ctx, "s", a.Source)), a)
		origin := &core.Origin{Language: "english", Sources: 2}
		a.Origin, b.Origin = origin, origin
		equal(t, must(drain(s.Export(ctx, "s"))), []core.Upsert{a, b})

		first := must(s.Changes(ctx, "s", core.ChangesQuery{Limit: 1}))
		rest := core.ChangesPage{Version: 2, Sources: []core.Change{{SourceInfo: core.SourceInfo{Source: "b", Revision: "r1", At: new("2026"), Chunks: 4}, Version: 2}}}
		equal(t, must(s.Changes(ctx, "s", core.ChangesQuery{Cursor: *first.Next})), rest)
		equal(t, must(s.Changes(ctx, "s", core.ChangesQuery{After: 1})), rest)
		commits := must(s.Timeline(ctx, "s"))
		equal(t, []any{len(commits), commits[0].Version, commits[0].Upserts, commits[0].Time.IsZero()}, []any{2, uint64(2), 1, false})
		equal(t, []int{must(s.Status(ctx, "s")).Segments, must(s.Compact(ctx, "s")).Segments}, []int{2, 1})
	})
}

func TestExportThatIsNotWholeEndsInAnError(t *testing.T) {
	for rest, want := range map[string]core.Code{
		"": core.ErrUnavailable, `{"source":"b","sec`: core.ErrUnavailable, `{"error":"corrupt","message":"m"}` + "\n": core.ErrCorrupt,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", wire.LinesType)
			must(io.WriteString(w, `{"source":"a","sections":[]}`+"\n"+rest))
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}))
		all, err := drain(must(service.Remote(server.URL, token)).Export(t.Context(), "s"))
		equal(t, []any{len(all), failure(all, err).Code}, []any{1, want})
		server.Close()
	}
}
