package host

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core"
	"searchd/host/internal/runtime"
	w "searchd/internal/testkit/wasmtest"
)

// chunkerEmitting returns a chunker whose one chunk is word.
func chunkerEmitting(word string) w.Module {
	return testGuest(word, w.Call(fnChunk, 0, int32(len(word)), 0, 0))
}

func wantWord(t *testing.T, ch core.Chunker, word string) {
	t.Helper()
	if out, err := ch.Chunk(t.Context(), documentOf("")); err != nil || out.Sections[0].Chunks[0].Text != word {
		t.Fatalf("got %+v, %v, want %q", out, err, word)
	}
}

func TestABadModuleIsRefusedAtLoadAndLeavesTheOldOneServing(t *testing.T) {
	good := map[string]Plugin{"a": {Module: chunkerEmitting("old").Save(t)}}
	for want, damage := range map[string]func(*w.Module, *Plugin, *Uses){
		"needs ABI version 2":              func(m *w.Module, _ *Plugin, _ *Uses) { m.Funcs[0].Name = "searchd_abi_v2" },
		"no kind of plugin: searchd_chunk": func(m *w.Module, _ *Plugin, _ *Uses) { m.Funcs[1].Name = "chunk" },
		`imports "searchd_v1.teleport"`:    func(m *w.Module, _ *Plugin, _ *Uses) { m.Imports[fnLog].Name = "teleport" },
		"plugins.a.sha256 pins":            func(_ *w.Module, p *Plugin, _ *Uses) { p.SHA256 = strings.Repeat("0", 64) },
		"does not export searchd_describe": func(_ *w.Module, _ *Plugin, u *Uses) { u.Embedders = []string{"a"} },
		"searchd_init returned status 3": func(m *w.Module, _ *Plugin, _ *Uses) {
			m.Funcs = append(m.Funcs, w.Func{Name: initExport, Results: 1, Body: w.Const(3)})
		},
	} {
		m, decl, uses := chunkerEmitting("new"), Plugin{}, Uses{}
		damage(&m, &decl, &uses)
		decl.Module = m.Save(t)
		bad := map[string]Plugin{"a": decl}
		wantFailure(t, openHost(t, Options{Plugins: bad}).Check(t.Context(), uses), `"a"`, want)

		h := openHost(t, Options{Plugins: good})
		_, err := h.Reload(t.Context(), bad, uses, func() { t.Error("it swapped") })
		wantFailure(t, err, `"a"`, want)
		wantWord(t, findChunker(t, h, "a", ""), "old")
	}
}

func TestAReloadReplacesOnlyWhatChangedAndFreesItOnceUnused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		decls := map[string]Plugin{"a": {Module: chunkerEmitting("old").Save(t)}, "b": {Module: chunkerEmitting("b").Save(t)}}
		h := openHost(t, Options{Plugins: decls})
		a, b := findChunker(t, h, "a", ""), findChunker(t, h, "b", "")
		if err := os.WriteFile(decls["a"].Module, chunkerEmitting("new").Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
		if changed, err := h.Reload(t.Context(), decls, Uses{}, nil); err != nil || !slices.Equal(changed, []string{"a"}) {
			t.Fatalf("got %v, %v", changed, err)
		}
		if findChunker(t, h, "b", "") != b {
			t.Error("an unchanged plugin was replaced")
		}
		wantWord(t, findChunker(t, h, "a", ""), "new")
		for range 3 {
			time.Sleep(retireAfter - time.Second)
			wantWord(t, a, "old")
		}
		time.Sleep(2 * retireAfter)
		if _, err := a.Chunk(t.Context(), documentOf("")); !errors.Is(err, runtime.ErrClosed) {
			t.Errorf("the replaced plugin gave %v", err)
		}
	})
}

func TestACheckCompilesNoBuiltInModule(t *testing.T) {
	h := openHost(t, Options{Plugins: map[string]Plugin{"mine": {Module: "builtin:plain"}}})
	if err := h.Check(t.Context(), Uses{Chunkers: []string{"mine"}, Embedders: []string{"minilm"}}); err != nil {
		t.Fatal(err)
	}
	for name, d := range h.declared {
		if len(d.plugins) > 0 {
			t.Errorf("%s was loaded", name)
		}
	}
}

func TestAReloadCannotChangeTheStorageInUse(t *testing.T) {
	module := chunkerEmitting("a").Save(t)
	h := openHost(t, Options{Plugins: map[string]Plugin{"a": {Module: module}}})
	_, err := h.Reload(t.Context(), map[string]Plugin{"a": {Module: module, Secrets: map[string]string{"key": "k"}}}, Uses{Storage: "a"}, nil)
	if !errors.Is(err, core.ErrInvalid) || !strings.Contains(err.Error(), "restart") {
		t.Errorf("got %v", err)
	}
}
