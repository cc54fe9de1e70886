package host

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"searchd/core"
	w "searchd/internal/testkit/wasmtest"
)

// sharedCache spares the tests compiling each built-in module more than once.
var sharedCache string

func TestMain(m *testing.M) {
	var err error
	if sharedCache, err = os.MkdirTemp("", "searchd-host-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(sharedCache)
	m.Run()
}

func openHost(t testing.TB, opts Options) *Host {
	t.Helper()
	h, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := h.Close(); err != nil {
			t.Error(err)
		}
	})
	return h
}

func findChunker(t testing.TB, h *Host, name, mediaType string) core.Chunker {
	t.Helper()
	c, err := h.Chunker(name, mediaType)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func documentOf(text string) core.Document {
	return core.Document{Source: "doc", MediaType: "text/plain", Text: text, MaxTokens: 254,
		CountTokens: func(text string) (int, error) { return (len(text) + 3) / 4, nil }}
}

func TestBuiltInChunkersRunAsWebAssembly(t *testing.T) {
	h := openHost(t, Options{CacheDir: sharedCache})
	const page = "---\r\ndate: 2026-03-01\r\n---\r\n# Guide\r\n## *Set* up\r\nRun\r\nit.\r\n"
	for mediaType, want := range map[string]core.Chunked{
		"Text/Markdown; charset=utf-8": {Title: "Guide", At: "2026-03-01", Sections: []core.Section{{
			ID: "set-up", Heading: "Set up", Context: []string{"Guide"},
			Location: []byte(`{"from":37,"to":58,"line":5}`), Chunks: []core.Chunk{{Text: "Run\nit."}},
		}}},
		"": {Sections: []core.Section{{
			ID: "1", Location: []byte(`{"from":0,"to":58}`),
			Chunks: []core.Chunk{{Text: "---\ndate: 2026-03-01\n---\n# Guide\n## *Set* up\nRun\nit."}},
		}}},
	} {
		got, err := findChunker(t, h, core.AutoChunker, mediaType).Chunk(t.Context(), documentOf(page))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("as %q:\n got %+v, %v\nwant %+v", mediaType, got, err, want)
		}
	}
}

func TestConcurrentCallsAgreeAndStayWithinThePool(t *testing.T) {
	h := openHost(t, Options{CacheDir: sharedCache})
	c, doc := findChunker(t, h, "markdown", ""), documentOf(w.Markdown(200<<10))
	want, err := c.Chunk(t.Context(), doc)
	if err != nil || len(want.Sections) < 50 {
		t.Fatalf("%d sections, %v", len(want.Sections), err)
	}
	size := poolSize(chunkerKind)
	var wg sync.WaitGroup
	for range 3 * size {
		wg.Go(func() {
			for range 3 {
				if got, err := c.Chunk(t.Context(), doc); err != nil || !reflect.DeepEqual(got, want) {
					t.Errorf("the output differs; error %v", err)
				}
			}
		})
	}
	wg.Wait()
	if instances(c) > size {
		t.Errorf("%d instances, over the bound of %d", instances(c), size)
	}
}

func TestAGoGuestOutOfMemoryFailsOnlyThatCall(t *testing.T) {
	h := openHost(t, Options{CacheDir: sharedCache, Plugins: map[string]Plugin{"plain": {Module: "builtin:plain", Memory: 12 << 20}}})
	c := findChunker(t, h, "plain", "")
	_, err := c.Chunk(t.Context(), documentOf(strings.Repeat("word ", 4<<20)))
	wantFailure(t, err, "limit of 12 MiB", "plugins.plain.memory")
	// Together these are far more than the limit, so garbage must be collected.
	doc := documentOf(strings.Repeat("word ", 20<<10))
	for range 300 {
		if _, err := c.Chunk(t.Context(), doc); err != nil {
			t.Fatal(err)
		}
	}
}

func BenchmarkChunk(b *testing.B) {
	h := openHost(b, Options{CacheDir: sharedCache})
	for _, bench := range []struct {
		chunker string
		size    int
	}{{"markdown", 100_000}, {"plain", 100_000}, {"plain", 200}} {
		b.Run(fmt.Sprintf("%s/%d", bench.chunker, bench.size), func(b *testing.B) {
			c, doc := findChunker(b, h, bench.chunker, ""), documentOf(w.Markdown(bench.size)[:bench.size])
			run := func() {
				if _, err := c.Chunk(b.Context(), doc); err != nil {
					b.Fatal(err)
				}
			}
			run()
			b.SetBytes(int64(bench.size))
			b.ReportAllocs()
			for b.Loop() {
				run()
			}
		})
	}
}
