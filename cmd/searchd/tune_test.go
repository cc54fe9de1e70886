package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/tools/tune"
	"searchd/internal/testkit/tinybert"
)

func TestTunePrintsTOMLThatLoadsDirectlyAndThroughAServer(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the embedder")
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	settings := fmt.Sprintf("[plugins.tiny]\nmodule = 'builtin:bert'\noptions = { model = %q }\n[[scopes]]\nmatch = 'd*'\nembedder = 'tiny'\neffort = 3",
		tinybert.Write(t, tinybert.New(1).Files()))
	var records strings.Builder
	for i := range 25 {
		fmt.Fprintf(&records, `{"text": "note %d"}`+"\n", i)
	}
	t.Chdir(tinybert.Write(t, map[string]string{"searchd.toml": settings, "notes.jsonl": records.String(), "queries.txt": "tea\nnote 7\n"}))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	output(t, "searchd", "index", "notes.jsonl")

	printed := output(t, "searchd", "tune")
	check(os.WriteFile("searchd.toml", append([]byte(settings), printed...), 0o666))
	loaded, err := config.Load(config.Flags{}, os.LookupEnv)
	check(err)
	if got := loaded.Settings("default"); got.Effort != 1 || got.Embedder != "tiny" {
		t.Errorf("got %+v from\n%s", got, printed)
	}

	server := exec.CommandContext(t.Context(), "searchd", "serve", "--listen", "127.0.0.1:0")
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	greeting, err := server.StdoutPipe()
	check(err)
	check(server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	var url string
	_, err = fmt.Fscanf(greeting, "Listening on %s", &url)
	check(err)
	for queries, flags := range map[int][]string{25: {}, 2: {"--url", url, "--queries", "queries.txt"}} {
		var report tune.Report
		out := output(t, "searchd", append([]string{"tune", "--json"}, flags...)...)
		check(json.Unmarshal(out, &report))
		if report.Curve.Queries != queries || report.Curve.Embedded != (queries == 2) || report.Choice.Verdict != tune.Flat ||
			report.Machine.Dimensions != tinybert.Width || !strings.Contains(report.TOML, "effort = 1") {
			t.Errorf("got %s", out)
		}
	}
}
