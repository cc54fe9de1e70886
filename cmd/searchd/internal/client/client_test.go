package client_test

import (
	"context"
	"errors"
	"math"
	"net"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/client"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/core/storage/dir"
	"searchd/internal/testkit/check"
)

var (
	token = strings.Repeat("t", wire.MinToken)
	space = &core.Space{Model: "m", Dimensions: 2}
	hash  = strings.Repeat("a", 64)
)

func failure[T any](_ T, err error) *core.Error {
	if e, ok := errors.AsType[*core.Error](err); ok {
		return e
	}
	return &core.Error{Code: "not a *core.Error", Cause: err}
}

func local(t *testing.T) ops.Service {
	store := check.Must(dir.Open(t.TempDir()))
	engine := check.Must(core.Open(context.Background(), store, core.Options{}))
	t.Cleanup(func() { check.Equal(t, errors.Join(engine.Close(), store.Close()), nil) })
	return &ops.Local{Engine: engine}
}

// serve returns the address of a new server.
func serve(t *testing.T) string {
	srv := server.New(server.Options{Service: local(t), Token: token})
	ln := check.Must(net.Listen("tcp", "127.0.0.1:0"))
	served := make(chan error)
	go func() { served <- srv.Serve(ln) }()
	t.Cleanup(func() { check.Equal(t, errors.Join(srv.Shutdown(context.Background()), <-served), nil) })
	return "http://" + ln.Addr().String()
}

func onBoth(t *testing.T, test func(*testing.T, context.Context, ops.Service)) {
	t.Parallel()
	t.Run("local", func(t *testing.T) { test(t, t.Context(), local(t)) })
	t.Run("remote", func(t *testing.T) { test(t, t.Context(), check.Must(client.New(serve(t)+"/", token, nil))) })
}

func upsert(source string) core.Upsert {
	return core.Upsert{
		Source: source, Revision: "r1", Title: "Fruit", At: "2026", Space: space,
		Fields: core.Fields{"int": int64(math.MaxInt64), "float": 2.0, "list": []any{"a", true}},
		Sections: []core.Section{{
			ID: "s", Heading: "Red", Context: []string{"Trees"}, Location: []byte(`{"z":1.0,"a":2}`),
			Chunks: []core.Chunk{{Text: "an apple", Hash: hash, Vector: core.Vector{0, 3}}},
		}},
	}
}

func TestWhatIsWrittenIsFoundWhole(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s ops.Service) {
		u := upsert("a")
		check.Equal(t, check.Must(ops.Upsert.Call(ctx, s, "s", u)), core.UpsertResult{Source: "a", Revision: "r1", Written: true, Chunks: 1, Version: 1})
		answer := check.Must(ops.Search.Call(ctx, s, "s", core.Query{
			Q: "apple", Vector: core.Vector{0, 1}, Space: space, Fields: core.Fields{"float": 2.0},
			Include: []core.Include{core.IncludeText, core.IncludeFields, core.IncludeHighlights},
		}))
		check.Equal(t, answer.Results, []core.Hit{{
			Rank: 1, Source: "a", Section: "s", Revision: "r1", Title: "Fruit", Heading: new("Red"), Context: []string{"Trees"},
			At: new("2026"), Location: u.Sections[0].Location, Snippet: "an apple", Score: 2.0 / 61, Signals: []core.Mode{core.Lexical, core.Semantic},
			Text: new("an apple"), Fields: u.Fields, Highlights: [][2]int{{3, 8}},
		}})
		check.Equal(t, check.Must(ops.Known.Call(ctx, s, "s", wire.Hashes{Hashes: []string{strings.Repeat("b", 64), hash}})).Known, []string{hash})
		status := check.Must(ops.Status.Call(ctx, s, "s", ops.None{}))
		check.Equal(t, []any{status.Exists, status.Sources, status.Space, status.Version}, []any{true, 1, space, answer.Version})
	})
}

func TestScopesComeInPages(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s ops.Service) {
		check.Must(ops.Upsert.Call(ctx, s, "b", upsert("a")))
		check.Must(ops.Upsert.Call(ctx, s, "a", upsert("a")))
		check.Equal(t, check.Must(ops.Scopes.Call(ctx, s, "", ops.ScopesQuery{Limit: 1})), core.ScopesPage{Scopes: []string{"a"}, Next: new("a")})
		check.Equal(t, check.Must(ops.Scopes.Call(ctx, s, "", ops.ScopesQuery{After: "a"})), core.ScopesPage{Scopes: []string{"b"}})
	})
}

func TestBatchPagesDeleteDropAndEnd(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s ops.Service) {
		const odd = "a b&c+%/é"
		result := check.Must(ops.Batch.Call(ctx, s, "s", core.Batch{Ops: []core.Op{
			{Upsert: new(upsert(odd))}, {Delete: &core.Delete{Source: "x"}}, {Upsert: new(upsert("b"))},
		}}))
		check.Equal(t, result.Results[:2], []core.OpResult{
			{Upsert: &core.UpsertResult{Source: odd, Revision: "r1", Written: true, Chunks: 1, Version: result.Version}},
			{Delete: &core.DeleteResult{Source: "x"}},
		})
		check.Equal(t, check.Must(ops.Sources.Call(ctx, s, "s", core.SourcesQuery{Limit: 1})).Next, new(odd))
		check.Equal(t, check.Must(ops.Sources.Call(ctx, s, "s", core.SourcesQuery{After: odd})),
			core.SourcesPage{Sources: []core.SourceInfo{{Source: "b", Revision: "r1", At: new("2026"), Chunks: 1}}})
		check.Equal(t, check.Must(ops.Delete.Call(ctx, s, "s", core.Delete{Source: "b"})), core.DeleteResult{Source: "b", Deleted: true})

		check.Equal(t, []bool{check.Must(ops.Drop.Call(ctx, s, "s", ops.None{})).Dropped, check.Must(ops.Drop.Call(ctx, s, "s", ops.None{})).Dropped}, []bool{true, false})
		check.Equal(t, check.Must(ops.Status.Call(ctx, s, "s", ops.None{})), wire.Status{})
		check.Must(ops.Upsert.Call(ctx, s, "s", core.Upsert{Source: "a", WordsOnly: true, Sections: []core.Section{}}))
		check.Equal(t, []bool{check.Must(ops.End.Call(ctx, s, "s", ops.None{})).Dropped, check.Must(ops.End.Call(ctx, s, "s", ops.None{})).Dropped}, []bool{true, false})
		check.Equal(t, failure(ops.Upsert.Call(ctx, s, "s", upsert("a"))).Code, core.ErrEnded)
	})
}

func TestErrorsKeepTheirCodeAndDetail(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, s ops.Service) {
		check.Must(ops.Upsert.Call(ctx, s, "s", upsert("a")))
		changed := func(change func(*core.Upsert)) *core.Error {
			u := upsert("a")
			u.Revision = "r2"
			change(&u)
			return failure(ops.Upsert.Call(ctx, s, "s", u))
		}
		e := changed(func(u *core.Upsert) { u.Replaces = new("") })
		check.Equal(t, []any{e.Code, e.Revision}, []any{core.ErrConflict, new("r1")})
		e = changed(func(u *core.Upsert) { u.Space, u.WordsOnly, u.Sections = nil, true, []core.Section{} })
		check.Equal(t, []any{e.Code, e.Space}, []any{core.ErrSpaceChanged, space})
		e = changed(func(u *core.Upsert) { u.Sections[0].Chunks[0] = core.Chunk{Hash: strings.Repeat("b", 64)} })
		check.Equal(t, []any{e.Code, e.Hashes}, []any{core.ErrMissingVectors, []string{strings.Repeat("b", 64)}})

		for path, change := range map[string]func(*core.Upsert){
			"title":    func(u *core.Upsert) { u.Title = "\xff" },
			"fields":   func(u *core.Upsert) { u.Fields["n"] = math.Inf(1) },
			"space":    func(u *core.Upsert) { u.WordsOnly = true },
			"location": func(u *core.Upsert) { u.Sections[0].Location = []byte("{") },
			"vector":   func(u *core.Upsert) { u.Sections[0].Chunks[0].Vector[0] = float32(math.NaN()) },
		} {
			if e := changed(change); e.Code != core.ErrInvalid || !strings.Contains(e.Message, path) {
				t.Errorf("%s: got %#v", path, e)
			}
		}
		for _, name := range []string{"", "S", "_s", "s/end", "s?", "..", strings.Repeat("s", 129)} {
			check.Equal(t, failure(ops.Drop.Call(ctx, s, name, ops.None{})).Code, core.ErrInvalid)
		}
		check.Equal(t, check.Must(ops.Drop.Call(ctx, s, "0-_"+strings.Repeat("s", 125), ops.None{})).Dropped, false)
		check.Equal(t, failure(ops.Sources.Call(ctx, s, "s", core.SourcesQuery{Limit: -1})).Code, core.ErrInvalid)
	})
}
