package host

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"searchd/core"
	"searchd/core/storage"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/tinybert"
	w "searchd/internal/testkit/wasmtest"
)

const frozenFolder = "../testdata/abi1/"

func readFrozen(path string) []byte {
	wasm := check.Must(os.ReadFile(path))
	if strings.HasSuffix(path, ".gz") {
		return check.Must(io.ReadAll(check.Must(gzip.NewReader(bytes.NewReader(wasm)))))
	}
	return wasm
}

func TestEveryImportOfTheABIIsInAFrozenModule(t *testing.T) {
	var modules []byte
	for _, path := range check.Must(filepath.Glob(frozenFolder + "*.wasm*")) {
		modules = append(modules, readFrozen(path)...)
	}
	// An import is a call that starts a cell of the page's tables, or follows another there.
	imports := regexp.MustCompile("(?m)(?:^\\| |i64`, )`(\\w+)\\(").FindAllSubmatch(check.Must(os.ReadFile("../docs/abi.md")), -1)
	if len(imports) == 0 {
		t.Fatal("the page lists no import")
	}
	for _, match := range imports {
		name := string(match[1])
		isExport := strings.HasPrefix(name, "searchd_") || name == initializeExport
		// In a module, each name follows its length.
		if !isExport && !bytes.Contains(modules, fmt.Appendf(nil, "searchd_v1%c%s", len(name), name)) {
			t.Errorf("no frozen module imports %s", name)
		}
	}
}

func TestChunkersCompiledForVersion1StillLoadAndAnswer(t *testing.T) {
	for _, c := range []struct{ module, text, want string }{
		{"lines.wasm", "one\ntwo", `||map[] 1|[]|||{"from":0,"to":3}|one 2|[]|||{"from":4,"to":7}|two`},
		{"clauses.wasm", "Lease\n1. Rent\n1.1 Due", `Lease||map[] preamble|[]|||{"from":0,"to":5}|Lease ` +
			`1|[]|1. Rent||{"from":6,"to":13}|1. Rent 1.1|[1. Rent]|1.1 Due||{"from":14,"to":21}|1.1 Due`},
		{"transcript.wasm", "[2026-03-01] A: hi", `|2026-03-01|map[speakers:[A]] 1|[]|A|2026-03-01|{"from":0,"to":18}|[2026-03-01] A: hi`},
		{"go.wasm.gz", "Q: Why?", `||map[] 1|[]|Why?||{"from":0,"to":7}|Q: Why?`},
	} {
		t.Run(c.module, func(t *testing.T) {
			module := w.Save(t, readFrozen(frozenFolder+"chunker-"+c.module))
			h := openHost(t, Options{Plugins: map[string]Plugin{"frozen": {Module: module}}})
			out, err := findChunker(t, h, "frozen", "").Chunk(t.Context(), documentOf(c.text))
			if err != nil {
				t.Fatal(err)
			}
			got := fmt.Sprintf("%s|%s|%v", out.Title, out.At, out.Fields)
			for _, s := range out.Sections {
				got += fmt.Sprintf(" %s|%v|%s|%s|%s", s.ID, s.Context, s.Heading, s.At, s.Location)
				for _, chunk := range s.Chunks {
					got += "|" + chunk.Text
				}
			}
			if got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestTheFrozenChunkerThatDeclinesPassesATextOn(t *testing.T) {
	h := openHost(t, Options{Plugins: map[string]Plugin{
		"frozen": {Module: frozenFolder + "chunker-declining.wasm", MediaTypes: []string{"text/plain"}},
		"plain":  {Module: frozenFolder + "chunker-lines.wasm"},
	}})
	c := findChunker(t, h, core.AutoChunker, "text/plain")
	check.Equal(t, len(check.Must(c.Chunk(t.Context(), documentOf("Q: one\ntwo"))).Sections), 1)
	check.Equal(t, len(check.Must(c.Chunk(t.Context(), documentOf("A: one\ntwo"))).Sections), 2)
}

func TestTheFrozenReaderStillReads(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		content := string(check.Must(io.ReadAll(r.Body)))
		if content == "bomb" {
			panic(http.ErrAbortHandler)
		}
		reply.Header().Set("X-Title", r.Method+" "+r.Header.Get("X-Box"))
		fmt.Fprint(reply, "it held ", content)
	}))
	defer server.Close()
	reader := openReader(t, Plugin{
		Module: frozenFolder + "reader.wasm", Options: map[string]string{"url": server.URL}, AllowHosts: []string{server.Listener.Addr().String()},
	})
	file, out := fileOf("BOXtea"), new(found)
	file.MediaType = "application/x-box"
	check.NoError(t, reader.Read(t.Context(), file, out))
	check.Equal(t, out.lines, []string{
		"note it is a box",
		"document |a.bin||text/plain|map[type:application/x-box]|tea",
		"attachment lid|2026-03-01|label.txt|tea",
		"document lid||2026-03-01|text/vnd.searchd.outline|map[sizes:[1 2.5]]|# Lid",
		"document reply|POST frozen||text/plain|map[]|it held tea",
	})
	check.Equal(t, errors.Is(reader.Read(t.Context(), fileOf("BAG"), out), ErrDeclined), true)
	wantFailure(t, reader.Read(t.Context(), fileOf("BOXbomb"), out), "EOF")
}

func TestTheFrozenRerankerStillScores(t *testing.T) {
	open := func(files map[string]string) core.Reranker {
		decl := Plugin{
			Module: frozenFolder + "reranker.wasm", Options: map[string]string{"model": tinybert.Write(t, files)},
			AllowHosts: []string{"localhost:1"}, // It asks nothing there, but a limit on batches needs the grant.
		}
		return check.Must(openHost(t, Options{Plugins: map[string]Plugin{"frozen": decl}}).Reranker("frozen"))
	}
	r, candidates := open(frozenModel()), core.Candidates{Query: "which tea", Texts: []string{"green", ""}}
	check.Equal(t, check.Must(r.Rerank(t.Context(), candidates)), []float32{2.75, 7.75})
	check.Equal(t, check.Must(r.Rerank(t.Context(), candidates)), []float32{7202.75, 7207.75})

	_, err := open(map[string]string{"version": "7"}).Rerank(t.Context(), candidates)
	check.Equal(t, errors.Is(err, core.ErrEmbedderUnavailable), true)
}

func TestTheFrozenStoreOfSizesStillMeasuresAndClosesFiles(t *testing.T) {
	folder := t.TempDir()
	check.NoError(t, os.WriteFile(filepath.Join(folder, "a"), []byte("tea"), 0o600))
	s := storesOf(t, Plugin{Module: frozenFolder + "store-sizes.wasm", Folder: folder})("")
	check.Equal(t, check.Must(getObject(t.Context(), s, "a", 0, storage.ToEnd)), []byte{3, 0, 0, 0, 0, 0, 0, 0})
}
