package client_test

import (
	"context"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/client"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/testkit/check"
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
	onBoth(t, func(t *testing.T, ctx context.Context, s ops.Service) {
		check.Equal(t, check.Must(drain(ops.Exported(ctx, s, "s"))), nil)
		check.Equal(t, failure(drain(ops.Exported(ctx, s, "S"))).Code, core.ErrInvalid)
		check.Equal(t, failure(ops.Source.Call(ctx, s, "s", core.SourceQuery{ID: "a"})).Code, core.ErrNotFound)

		a, b := upsert("a b&c+%/é"), upsert("b")
		a.Sections[0].Chunks[0].Vector = core.Vector{0, 1}
		b.Sections[0].Chunks = []core.Chunk{}
		for range 4 { // The line is longer than any buffer on its way.
			b.Sections[0].Chunks = append(b.Sections[0].Chunks, core.Chunk{Text: strings.Repeat("line\n", 6000), Hash: hash, Vector: core.Vector{1, 0}})
		}
		check.Must(ops.Upsert.Call(ctx, s, "s", a))
		check.Must(ops.Upsert.Call(ctx, s, "s", b))
		check.Equal(t, check.Must(ops.Source.Call(ctx, s, "s", core.SourceQuery{ID: a.Source})), a)
		origin := &core.Origin{Language: "english", Sources: 2}
		a.Origin, b.Origin = origin, origin
		check.Equal(t, check.Must(drain(ops.Exported(ctx, s, "s"))), []core.Upsert{a, b})

		first := check.Must(ops.Changes.Call(ctx, s, "s", core.ChangesQuery{Limit: 1}))
		rest := core.ChangesPage{Version: 2, Sources: []core.Change{{SourceInfo: core.SourceInfo{Source: "b", Revision: "r1", At: new("2026"), Chunks: 4}, Version: 2}}}
		check.Equal(t, check.Must(ops.Changes.Call(ctx, s, "s", core.ChangesQuery{Cursor: *first.Next})), rest)
		check.Equal(t, check.Must(ops.Changes.Call(ctx, s, "s", core.ChangesQuery{After: 1})), rest)
		commits := check.Must(ops.Timeline.Call(ctx, s, "s", ops.None{})).Commits
		check.Equal(t, []any{len(commits), commits[0].Version, commits[0].Upserts, commits[0].Time.IsZero()}, []any{2, uint64(2), 1, false})
		check.Equal(t, []int{check.Must(ops.Status.Call(ctx, s, "s", ops.None{})).Segments, check.Must(ops.Compact.Call(ctx, s, "s", ops.None{})).Segments}, []int{2, 1})
	})
}

func TestExportThatIsNotWholeEndsInAnError(t *testing.T) {
	for rest, want := range map[string]core.Code{
		"": core.ErrUnavailable, `{"source":"b","sec`: core.ErrUnavailable, `{"error":"corrupt","message":"m"}` + "\n": core.ErrCorrupt,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", wire.LinesType)
			check.Must(io.WriteString(w, `{"source":"a","sections":[]}`+"\n"+rest))
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}))
		all, err := drain(ops.Exported(t.Context(), check.Must(client.New(server.URL, token, nil)), "s"))
		check.Equal(t, []any{len(all), failure(all, err).Code}, []any{1, want})
		server.Close()
	}
}
