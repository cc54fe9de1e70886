package host

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"searchd/host/internal/runtime"
	"searchd/internal/testkit/check"
	w "searchd/internal/testkit/wasmtest"
)

// tangledPlugins declares a chunker that would take minutes to compile.
func tangledPlugins(t *testing.T) map[string]Plugin {
	m := testGuest("", w.Tangle(2000))
	m.Funcs[1].Locals = 2000
	return map[string]Plugin{"a": {Module: m.Save(t)}}
}

// whileCompiling starts work, and returns once a compiler has made its folder in cache.
func whileCompiling(t *testing.T, cache string, work func() error) <-chan error {
	ended := make(chan error, 1)
	go func() { ended <- work() }()
	check.Eventually(t, func() error {
		if folders, _ := filepath.Glob(filepath.Join(cache, "*", "*")); len(folders) == 0 {
			return errors.New("nothing is being compiled")
		}
		return nil
	})
	return ended
}

func TestNeitherACallerNorCloseWaitsForTheCompiler(t *testing.T) {
	cache := t.TempDir()
	h := openHost(t, Options{Plugins: tangledPlugins(t), CacheDir: cache})
	chunker := findChunker(t, h, "a", "")
	cut := func(ctx context.Context) error {
		_, err := chunker.Chunk(ctx, documentOf(""))
		return err
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := whileCompiling(t, cache, func() error { return cut(ctx) })
	cancel()
	check.Equal(t, <-ended, context.Canceled)
	check.NoError(t, h.Close())
	check.Equal(t, cut(t.Context()), runtime.ErrClosed)
}

func TestACancelledReloadStopsItsCompilerAndMakesWayForTheNext(t *testing.T) {
	cache, tangled := t.TempDir(), tangledPlugins(t)
	h := openHost(t, Options{CacheDir: cache})
	reload := func(ctx context.Context, plugins map[string]Plugin) error {
		_, err := h.Reload(ctx, plugins, Uses{}, nil)
		return err
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := whileCompiling(t, cache, func() error { return reload(ctx, tangled) })

	impatient, giveUp := context.WithCancel(t.Context())
	giveUp()
	check.Equal(t, reload(impatient, nil), context.Canceled)

	cancel()
	check.Equal(t, <-ended, context.Canceled)
	check.NoError(t, reload(t.Context(), map[string]Plugin{"a": {Module: chunkerEmitting("new").Save(t)}}))
	wantWord(t, findChunker(t, h, "a", ""), "new")
}

func TestCloseEndsAReloadThatIsCompiling(t *testing.T) {
	cache, tangled := t.TempDir(), tangledPlugins(t)
	h := openHost(t, Options{CacheDir: cache})
	ended := whileCompiling(t, cache, func() error {
		_, err := h.Reload(t.Context(), tangled, Uses{}, nil)
		return err
	})
	check.NoError(t, h.Close())
	check.Equal(t, <-ended, runtime.ErrClosed)
}

func TestAModuleLoadsWithNoFolderToWriteIn(t *testing.T) {
	chunker := loadGuest(t, chunkerEmitting("word"), Plugin{}, Options{})
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	wantWord(t, chunker, "word")
}

func TestCompilingWithNoCacheLeavesNoFiles(t *testing.T) {
	chunker, temporary := loadGuest(t, chunkerEmitting("word"), Plugin{}, Options{}), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	wantWord(t, chunker, "word")
	check.Equal(t, check.Must(filepath.Glob(filepath.Join(temporary, "*"))), nil)
}
