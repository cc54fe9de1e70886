package node

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
)

func TestNoWriteFailsWhileReloadsReplaceItsChunker(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	edition := 0
	read := func() (*config.Config, error) {
		edition++
		text := fmt.Sprintf("defaults = { embedder = 'none', chunker = 'c%d' }\nplugins.c%[1]d.module = 'builtin:plain'", edition)
		if err := os.WriteFile(config.DefaultFile, []byte(text), 0o600); err != nil {
			return nil, err
		}
		return config.Load(config.Flags{}, func(string) (string, bool) { return "", false })
	}
	cfg, err := read()
	if err != nil {
		t.Fatal(err)
	}
	b, err := Hold(t.Context(), Options{Config: cfg, Reread: read, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	write := func(id string) error {
		_, err := ops.Upsert.Call(t.Context(), b, "s", core.Upsert{Source: id, Text: new("words")})
		return err
	}
	var done atomic.Bool
	var writers sync.WaitGroup
	err = write("first")
	writers.Go(func() {
		for i := 0; !done.Load(); i++ {
			if err := write(fmt.Sprint(i)); err != nil {
				t.Error(err)
				return
			}
		}
	})
	for range 4 {
		_, failed := ops.Reload.Call(t.Context(), b, "", ops.None{})
		err = errors.Join(err, failed)
	}
	done.Store(true)
	writers.Wait()
	page, failed := ops.Sources.Call(t.Context(), b, "s", core.SourcesQuery{Stale: true})
	if err = errors.Join(err, failed, b.Close()); err != nil || len(page.Sources) == 0 {
		t.Errorf("got %v, with %d stale sources", err, len(page.Sources))
	}
}
