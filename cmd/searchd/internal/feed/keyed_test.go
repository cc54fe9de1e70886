package feed_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"searchd/cmd/searchd/internal/feed"
	"searchd/cmd/searchd/internal/journal"
	"searchd/core"
	"searchd/core/storage/dir"
)

func TestAFollowedScopeIsRefusedAndThenRebuiltUnderAnotherKey(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, folder := t.Context(), t.TempDir()
	must(os.WriteFile(filepath.Join(folder, "tea.jsonl"), []byte(`{"type": "message", "id": "m1", "text": "Boil the kettle."}
{"type": "message", "id": "m2", "text": "Another kettle."}
{"type": "excise", "id": "m2"}
`), 0o600))
	j, err := journal.Open(folder, nil)
	must(err)
	defer j.Close()
	store, err := dir.Open(t.TempDir())
	must(err)
	defer store.Close()
	var key atomic.Pointer[core.Key]
	engine, err := core.Open(ctx, store, core.Options{Plugins: oneChunk{}, Settings: func(string) core.Settings {
		s := core.DefaultSettings()
		s.Key = key.Load()
		return s
	}})
	must(err)
	defer engine.Close()
	scope, err := engine.Scope("chat-tea")
	must(err)
	f := feed.New(engine, j, feed.Options{Prefix: "chat-"})
	defer f.Stop()
	search := func() (core.Answer, error) {
		return f.Search(ctx, "chat-tea", 0, func() (core.Answer, error) { return scope.Search(ctx, core.Query{Q: "kettle"}) })
	}

	for i, secret := range []string{"", "a", "b", ""} {
		key.Store(nil)
		if secret != "" {
			k, err := core.NewKey([]byte(strings.Repeat(secret, core.MinKeyBytes)))
			must(err)
			key.Store(k)
		}
		if _, err := search(); i > 0 && !core.IsOtherKey(err) {
			t.Fatalf("under key %q, before a pass: got %v", secret, err)
		}
		must(f.CatchUp(ctx, "chat-tea"))
		answer, err := search()
		must(err)
		if hits := answer.Results; len(hits) != 1 || hits[0].Source != "m1" || (hits[0].Snippet == "") != (secret != "") || *answer.IndexedThrough != 3 {
			t.Fatalf("under key %q: got %+v", secret, answer)
		}
		must(engine.Erase(ctx))
		report, err := scope.Check(ctx, core.Check{Find: "kettle"})
		must(err)
		if hasText := slices.ContainsFunc(report.Found, func(s core.Sighting) bool { return slices.Contains(s.Parts, "text") }); hasText != (secret == "") {
			t.Fatalf("under key %q: storage has %+v", secret, report.Found)
		}
	}
}
