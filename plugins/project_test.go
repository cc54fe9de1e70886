package plugins_test

import (
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"searchd/core"
	"searchd/core/storage"
	"searchd/host"
	"searchd/plugins"
)

var languages = []string{"go", "rust", "c", "assemblyscript"}

// A project is a new one on disk.
type project struct {
	plugins.Project
	dir, kind, language string
}

// inEachLanguage runs test on a new project in each, all at once.
func inEachLanguage(t *testing.T, kind string, languages []string, test func(*testing.T, project)) {
	t.Parallel()
	for _, language := range languages {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			needs(t, language)
			made, err := plugins.NewProjectOfKind("my-"+kind, kind, language)
			if err != nil {
				t.Fatal(err)
			}
			dir := t.TempDir()
			for name, text := range made.Files {
				write(t, filepath.Join(dir, name), text)
			}
			test(t, project{made, dir, kind, language})
		})
	}
}

// build returns the module, which must have kept the names of its functions.
func (p project) build(t *testing.T) string {
	t.Helper()
	// Without -trimpath, Go would compile the SDK again for each new folder.
	shell(t, p.dir, p.Build, "GOFLAGS=-trimpath")
	wasm := read(t, p.dir, p.Module)
	if names := strings.LastIndex(wasm, "\x04name"); names < 0 || !strings.Contains(wasm[names:], "searchd_") {
		t.Error("the module does not name its functions")
	}
	return filepath.Join(p.dir, p.Module)
}

// buildProbe builds the project with a probe in the place of its own source.
func (p project) buildProbe(t *testing.T) string {
	t.Helper()
	source := map[string]string{"rust": "src/lib.rs", "c": p.kind + ".c", "assemblyscript": p.kind + ".ts"}[p.language]
	write(t, filepath.Join(p.dir, source), []byte(read(t, "testdata/probes", p.kind+filepath.Ext(source))))
	return p.build(t)
}

// passesItsOwnTests is for Go and Rust, which must run some; a status of 0 does not show that.
func (p project) passesItsOwnTests(t *testing.T) {
	t.Helper()
	tests, ok := map[string]struct{ command, passed string }{
		"go":   {"go test -v .", `--- PASS: Test`},
		"rust": {"cargo test --lib", `test result: ok\. [1-9]\d* passed`},
	}[p.language]
	if !ok {
		return
	}
	if out := shell(t, p.dir, tests.command); !regexp.MustCompile(tests.passed).MatchString(out) {
		t.Errorf("%s ran no test:\n%s", tests.command, out)
	}
}

func TestEveryProjectIsFilledInAndHasItsSample(t *testing.T) {
	for kind, languages := range map[string][]string{
		"chunker": languages, "reader": languages, "embedder": {"go"}, "reranker": {"go"}, "storage": {"go"},
	} {
		for _, language := range languages {
			p, err := plugins.NewProjectOfKind("mine", kind, language)
			if err != nil {
				t.Fatal(err)
			}
			for _, name := range []string{"README.md", "searchd.toml", regexp.MustCompile(`sample\.\w+`).FindString(p.Run)} {
				if len(p.Files[name]) == 0 {
					t.Errorf("the %s in %s lacks %q", kind, language, name)
				}
			}
			for name, text := range p.Files {
				if left := regexp.MustCompile(`\{\{[a-z]+\}\}`).Find(text); left != nil {
					t.Errorf("%s of the %s in %s has %s", name, kind, language, left)
				}
			}
		}
	}
}

func TestAProjectOfNoKindIsAChunker(t *testing.T) {
	p, err := plugins.NewProject("mine", "c")
	if err != nil || p.Files["chunker.c"] == nil {
		t.Errorf("it is built by %q, with the error %v", p.Build, err)
	}
}

func TestANewProjectBuildsOfflineAndCutsItsSample(t *testing.T) {
	inEachLanguage(t, "chunker", languages, func(t *testing.T, p project) {
		module := p.build(t)
		p.passesItsOwnTests(t)
		if strings.Contains(read(t, module), "searchd_v1\x07decline") {
			t.Error("it imports decline, which the first release lacks")
		}
		cut, sample := load(t, module, nil), read(t, p.dir, "sample.txt")
		cut.wantOutline(t, sample, "||map[]", "1||", "2|How long does delivery take?|", "3|Can I return an item?|")
		cut.wantEveryWordInChunksThatFit(t, sample)
	})
}

func TestEachSDKPacksAMadeTextAndDeclines(t *testing.T) {
	inEachLanguage(t, "chunker", languages[1:], func(t *testing.T, p project) {
		made := "é語🙂" + strings.Repeat(" One more 🙂 sentence.", 100)
		cut := load(t, p.buildProbe(t), map[string]string{"made": made})
		out, err := cut("\ufeff"+made, 40)
		if err != nil {
			t.Fatal(err)
		}
		sent, packed := out.Sections[0], out.Sections[1]
		if len(packed.Chunks) < 2 || !slices.EqualFunc(packed.Chunks, sent.Chunks, func(a, b core.Chunk) bool { return a.Text == b.Text }) {
			t.Errorf("the made text was cut as %v, and the same document as %v", packed.Chunks, sent.Chunks)
		}
		if got := string(sent.Location); got != `{"from":3,"to":2412}` {
			t.Errorf("the document's own text is at %s", got)
		}
		if got := string(packed.Location); got != `{"from":12,"to":2412}` {
			t.Errorf("the made text is at %s", got)
		}
		if _, err := cut("decline", 40); !errors.Is(err, host.ErrDeclined) {
			t.Errorf("declining gave %v", err)
		}
		if p.language != "c" {
			_, err := cut("crash", 40)
			wantError(t, err, "there is no space")
		}
	})
}

func TestANewEmbedderPutsTextsThatShareWordsNear(t *testing.T) {
	inEachLanguage(t, "embedder", []string{"go"}, func(t *testing.T, p project) {
		p.passesItsOwnTests(t)
		embedder, err := hostOf(t, host.Plugin{Module: p.build(t)}).Embedder("it")
		if err != nil {
			t.Fatal(err)
		}
		vectors, err := embedder.Embed(t.Context(), core.Texts{Items: []string{"green tea", "Tea leaves", "plum jam", ""}})
		if err != nil {
			t.Fatal(err)
		}
		var near, far float32
		for i, x := range vectors[0] {
			near, far = near+x*vectors[1][i], far+x*vectors[2][i]
		}
		if near <= far {
			t.Errorf("a shared word gives %v, and none %v", near, far)
		}
	})
}

func TestANewRerankerScoresItsSample(t *testing.T) {
	inEachLanguage(t, "reranker", []string{"go"}, func(t *testing.T, p project) {
		p.passesItsOwnTests(t)
		reranker, err := hostOf(t, host.Plugin{Module: p.build(t)}).Reranker("it")
		if err != nil {
			t.Fatal(err)
		}
		candidates := slices.Collect(strings.Lines(read(t, p.dir, "sample.txt")))
		scores, err := reranker.Rerank(t.Context(), core.Candidates{Query: "return item", Texts: candidates})
		if err != nil || !slices.Equal(scores, []float32{0, 1, 0.5}) {
			t.Errorf("got %v, %v", scores, err)
		}
	})
}

func TestANewStoragePluginKeepsAnObjectOnce(t *testing.T) {
	inEachLanguage(t, "storage", []string{"go"}, func(t *testing.T, p project) {
		store, err := hostOf(t, host.Plugin{Module: p.build(t), Folder: filepath.Join(p.dir, "store")}).Store("it", "")
		if err != nil {
			t.Fatal(err)
		}
		create := func() error {
			return store.Create(t.Context(), "a/b", func(w io.Writer) error {
				_, err := io.WriteString(w, "0123456789")
				return err
			})
		}
		if err := create(); err != nil {
			t.Fatal(err)
		}
		if err := create(); !errors.Is(err, storage.ErrExists) {
			t.Errorf("a second create gave %v", err)
		}
		body, err := store.Get(t.Context(), "a/b", 7, storage.ToEnd)
		if err != nil {
			t.Fatal(err)
		}
		defer body.Close()
		if got, err := io.ReadAll(body); err != nil || string(got) != "789" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
