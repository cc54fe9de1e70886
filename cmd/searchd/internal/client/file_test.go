package client_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/client"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/core/storage/dir"
	"searchd/host"
	"searchd/internal/testkit/check"
)

// onBothWithChunkers gives each service a scope of its own in one engine.
func onBothWithChunkers(t *testing.T, test func(t *testing.T, svc ops.Service, scope string)) {
	plugins, store := check.Must(host.New(host.Options{})), check.Must(dir.Open(t.TempDir()))
	engine := check.Must(core.Open(context.Background(), store, core.Options{Plugins: plugins}))
	srv := server.New(server.Options{Service: &ops.Local{Engine: engine}, Token: token})
	ln := check.Must(net.Listen("tcp", "127.0.0.1:0"))
	served := make(chan error)
	go func() { served <- srv.Serve(ln) }()
	t.Cleanup(func() {
		check.Equal(t, errors.Join(srv.Shutdown(context.Background()), <-served, engine.Close(), store.Close(), plugins.Close()), nil)
	})
	t.Run("local", func(t *testing.T) { test(t, &ops.Local{Engine: engine}, "local") })
	t.Run("remote", func(t *testing.T) {
		test(t, check.Must(client.New("http://"+ln.Addr().String(), token, nil)), "remote")
	})
}

func TestAFileIsWrittenWholeInOneCommitOrNotAtAll(t *testing.T) {
	onBothWithChunkers(t, func(t *testing.T, svc ops.Service, scope string) {
		put := func(source, body string) (wire.FileResult, error) {
			return ops.PutFile.Call(t.Context(), svc, scope, wire.File{Source: source, Body: []byte(body)})
		}
		text := check.Must(put("a b&c.txt", "caf\xe9\r\n"))
		check.Equal(t, []any{text.Source, text.Written, text.Chunks}, []any{"a b&c.txt", true, 1})
		check.Equal(t, check.Must(ops.Source.Call(t.Context(), svc, scope, core.SourceQuery{ID: text.Source})).Sections[0].Chunks[0].Text, "café")

		first := check.Must(put("t.csv", "id,text\n007,green\n2,black\n"))
		check.Equal(t, []any{first.Records, first.Chunks, first.Version}, []any{2, 2, text.Version + 1})
		again := check.Must(put("t.csv", "id,text\n007,green\n2,black\n"))
		check.Equal(t, []any{again.Written, again.Revision}, []any{false, first.Revision})
		next := check.Must(put("t.csv", "id,text\n007,green\n3,white\n"))
		check.Equal(t, []any{next.Written, next.Chunks, next.Deleted, next.Version}, []any{true, 1, 1, first.Version + 1})

		for _, c := range []struct{ source, body, want string }{
			{"t.csv", "id,text\n4,red\n4,blue\n", "line 3"},
			{"t.csv", "", "nothing of"},
			{"t.jsonl", "{\"text\":\"a\"}\n{\n", "line 2"},
			{"t.jsonl", strings.Repeat("{\"text\":\"a\"}\n", 10_001), "one commit takes"},
			{"a.png", "\x89PNG\x00\x00\x00\rIHDR", "binary"},
			{"", "words", "source: is required"},
		} {
			if e := failure(put(c.source, c.body)); !strings.Contains(e.Message, c.want) {
				t.Errorf("%s: got %v, want %q", c.source, e, c.want)
			}
		}
		check.Equal(t, check.Must(ops.Status.Call(t.Context(), svc, scope, ops.None{})).Version, next.Version)

		check.Must(ops.PutFile.Call(t.Context(), svc, scope, wire.File{Source: "t.csv", Body: []byte("k,v\n9,red\n"), IDColumn: "k", TextColumn: "v"}))
		var ids []string
		for id, err := range ops.SourceLister(svc, scope).IDs(t.Context(), "") {
			ids = append(ids, check.Must(id, err))
		}
		check.Equal(t, ids, []string{"a b&c.txt", "t.csv#9"})
	})
}
