package host

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"searchd/core"
	w "searchd/internal/testkit/wasmtest"
)

func TestAModuleThatBreaksTheABIIsRefusedByName(t *testing.T) {
	for want, change := range map[string]func(*w.Module){
		"needs ABI version 2":             func(m *w.Module) { m.Funcs[0].Name = "searchd_abi_v2" },
		"does not export searchd_abi_v1":  func(m *w.Module) { m.Funcs[0].Name = "" },
		"does not export searchd_chunk":   func(m *w.Module) { m.Funcs[1].Name = "chunk" },
		"searchd_chunk is (i32) -> (i32)": func(m *w.Module) { m.Funcs[1].Params = 1 },
		`imports "searchd_v1.teleport"`:   func(m *w.Module) { m.Imports[fnLog].Name = "teleport" },
		`imports "env.log"`:               func(m *w.Module) { m.Imports[fnLog].Module = "env" },
		"searchd_v1.log as (i32) -> ()":   func(m *w.Module) { m.Imports[fnLog].Params = 1 },
		"not a valid WebAssembly module":  func(m *w.Module) { m.Funcs[0].Body = w.Drop },
		"starts with 513 MiB of memory":   func(m *w.Module) { m.Pages = 513 * 16 },
		"invalid global index":            func(m *w.Module) { m.Funcs[0].Body = w.Do(w.Const(0), w.Code{0x24, 0}) },
		"searchd_init returned status 3":  func(m *w.Module) { m.Funcs = append(m.Funcs, w.Func{Name: initExport, Results: 1, Body: w.Const(3)}) },
		"import outside searchd_chunk": func(m *w.Module) {
			m.Funcs = append(m.Funcs, w.Func{Name: initializeExport, Body: w.Call(fnSection, 0, 0)})
		},
	} {
		t.Run(want, func(t *testing.T) {
			m := testGuest("")
			change(&m)
			_, err := runGuest(t, m, "")
			wantFailure(t, err, `chunker "guest"`, want)
		})
	}
}

func TestAModuleThatCannotBeHadSaysWhy(t *testing.T) {
	h := openHost(t, Options{Plugins: map[string]Plugin{
		"absent": {Module: filepath.Join(t.TempDir(), "absent.wasm")},
		"folder": {Module: t.TempDir()},
		"typo":   {Module: "builtin:markdwn"},
		"script": {Module: w.Save(t, []byte("#!/bin/sh\n"))},
	}})
	for name, want := range map[string]string{"absent": "absent.wasm", "folder": "not a file", "typo": "markdown, "} {
		_, err := h.Chunker(name, "")
		wantFailure(t, err, name, want)
	}
	_, err := findChunker(t, h, "script", "").Chunk(t.Context(), documentOf(""))
	wantFailure(t, err, "not a core WebAssembly module")

	if _, err := h.Chunker("clauses", ""); !errors.Is(err, core.ErrInvalid) || !strings.Contains(err.Error(), "markdown, minilm, multilingual, notebook") {
		t.Errorf("an unknown name gave %v", err)
	}
}

func TestABadDeclarationIsRefusedAtOnce(t *testing.T) {
	for name, decl := range map[string]Plugin{
		"auto":  {Module: "a.wasm"},
		"empty": {},
		"tiny":  {Module: "a.wasm", Memory: pageSize - 1},
		"huge":  {Module: "a.wasm", Memory: maxMemory + 1},
		"past":  {Module: "a.wasm", Timeout: -time.Second},
	} {
		if _, err := New(Options{Plugins: map[string]Plugin{name: decl}}); !errors.Is(err, core.ErrInvalid) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestIdentityFollowsCodeAndOptionsAlone(t *testing.T) {
	identity := func(data string, decl Plugin) string {
		return loadGuest(t, testGuest(data), decl, Options{}).Identity()
	}
	base := identity("", Plugin{Options: map[string]string{"a": "bc"}})
	if got := identity("", Plugin{Options: map[string]string{"a": "bc"}, Memory: 1 << 20, Timeout: time.Hour}); got != base {
		t.Errorf("the path and limits changed %s to %s", base, got)
	}
	if identity("x", Plugin{Options: map[string]string{"a": "bc"}}) == base || identity("", Plugin{Options: map[string]string{"ab": "c"}}) == base {
		t.Error("other code or options kept the identity")
	}
}

func cacheEntries(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*", "*"))
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return filepath.Ext(path) != "" })
}

func TestCodeIsCompiledLateCachedAndCompiledAgainWhenDamaged(t *testing.T) {
	dir, guest := t.TempDir(), testGuest("hello", w.Call(fnChunk, 0, 5, 0, 0))
	loadGuest(t, guest, Plugin{}, Options{CacheDir: dir}).Identity()
	if entries := cacheEntries(t, dir); len(entries) != 0 {
		t.Fatalf("compiled before the first call: %v", entries)
	}
	run := func() (entry string, info os.FileInfo) {
		t.Helper()
		out, err := loadGuest(t, guest, Plugin{}, Options{CacheDir: dir}).Chunk(t.Context(), documentOf(""))
		entries := cacheEntries(t, dir)
		if err != nil || out.Sections[0].Chunks[0].Text != "hello" || len(entries) != 1 {
			t.Fatalf("got %+v, %v, with entries %v", out, err, entries)
		}
		if info, err = os.Stat(entries[0]); err != nil {
			t.Fatal(err)
		}
		return entries[0], info
	}
	entry, first := run()
	if _, second := run(); !os.SameFile(first, second) || !first.ModTime().Equal(second.ModTime()) {
		t.Error("a sound entry was written again")
	}
	sound, err := os.ReadFile(entry)
	if err != nil {
		t.Fatal(err)
	}
	damages := [][]byte{nil, sound[:len(sound)/2]}
	for at := 0; at < len(sound); at += 1 + at/2 {
		damaged := slices.Clone(sound)
		damaged[at] ^= 0x55
		damages = append(damages, damaged)
	}
	for _, damaged := range damages {
		if err := os.WriteFile(entry, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		run()
		if now, _ := os.ReadFile(entry); bytes.Equal(now, damaged) {
			t.Fatal("the damaged entry is still there")
		}
	}
}

func TestLongUnusedCodeLeavesTheCache(t *testing.T) {
	dir := t.TempDir()
	for name, days := range map[string]int{"wasm-" + strings.Repeat("0", 32): 31, "wasm-" + strings.Repeat("1", 32): 29, "wasm-notes": 99} {
		path, then := filepath.Join(dir, name), time.Now().AddDate(0, 0, -days)
		if err := errors.Join(os.Mkdir(path, 0o700), os.Chtimes(path, then, then)); err != nil {
			t.Fatal(err)
		}
		defer func() {
			if _, err := os.Stat(path); (err != nil) != (days == 31) {
				t.Errorf("%s, unused for %d days: %v", name, days, err)
			}
		}()
	}
	if _, err := loadGuest(t, testGuest(""), Plugin{}, Options{CacheDir: dir}).Chunk(t.Context(), documentOf("")); err != nil {
		t.Fatal(err)
	}
}

func TestAnUnusableCacheCostsOnlyAWarning(t *testing.T) {
	var log bytes.Buffer
	opts := Options{CacheDir: w.Save(t, nil), Logger: slog.New(slog.NewTextHandler(&log, nil))}
	if _, err := loadGuest(t, testGuest(""), Plugin{}, opts).Chunk(t.Context(), documentOf("")); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(log.String(), "cannot cache") {
		t.Errorf("the log is %q", &log)
	}
}
