package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"searchd/core"
	"searchd/host"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/tinybert"
)

// codeCache lets the tests compile the module once.
var codeCache string

func TestMain(m *testing.M) {
	var err error
	if codeCache, err = os.MkdirTemp("", "searchd-bert-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(codeCache)
	m.Run()
}

// open runs the module that is embedded in the host, not this package's code.
func open(t testing.TB, options map[string]string) core.Embedder {
	h, err := host.New(host.Options{CacheDir: codeCache, Plugins: map[string]host.Plugin{"e": {Module: "builtin:bert", Options: options}}})
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, h.Close()) })
	e, err := h.Embedder("e")
	check.NoError(t, err)
	return e
}

func embed(t testing.TB, e core.Embedder, queries bool, texts ...string) []core.Vector {
	t.Helper()
	return embedIn(t, e, core.Float32, queries, texts...)
}

func embedIn(t testing.TB, e core.Embedder, precision string, queries bool, texts ...string) []core.Vector {
	t.Helper()
	vectors, err := e.Embed(t.Context(), core.Texts{Queries: queries, Items: texts, Precision: precision})
	if err != nil || len(vectors) != len(texts) {
		t.Fatalf("%d vectors for %d texts: %v", len(vectors), len(texts), err)
	}
	return vectors
}

func cosine(a core.Vector, b []float64) float64 {
	var ab, aa, bb float64
	for i, y := range b {
		x := float64(a[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return ab / math.Sqrt(aa*bb)
}

func wantClose(t *testing.T, text string, got core.Vector, want []float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(x float32, y float64) bool { return math.Abs(float64(x)-y) < 2e-5 }) {
		t.Errorf("%q\n got %v\nwant %v", text, got, want)
	}
}

func wantError(t *testing.T, err error, code core.Code, words string) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v; want one line of %s with %q", err, code, words)
	}
}

// randomTexts go from empty to longer than the window.
func randomTexts(count int) []string {
	random, texts := rand.New(rand.NewPCG(3, 4)), []string{""}
	for len(texts) < count {
		text := make([]byte, random.IntN(2*tinybert.Window))
		for i := range text {
			text[i] = "abcxyz019  "[random.IntN(11)]
		}
		texts = append(texts, string(text))
	}
	return texts
}

var tiny = tinybert.New(1)

// changed returns the model's files, with a file of "" left out.
func changed(changes map[string]string) map[string]string {
	files := tiny.Files()
	for name, content := range changes {
		files[name] = content
		if content == "" {
			delete(files, name)
		}
	}
	return files
}

func TestEveryLayoutOfAModelGivesThePlainReferencesVectors(t *testing.T) {
	renamed, files := map[string]tinybert.Tensor{}, tiny.Files()
	for name, tensor := range tiny.Tensors {
		renamed["bert."+strings.NewReplacer("Norm.weight", "Norm.gamma", "Norm.bias", "Norm.beta").Replace(name)] = tensor
	}
	for name, changes := range map[string]map[string]string{
		"F32":              nil,
		"F16":              {"model.safetensors": tinybert.Safetensors(tiny.Tensors, "F16")},
		"BF16":             {"model.safetensors": tinybert.Safetensors(tiny.Tensors, "BF16")},
		"old tensor names": {"model.safetensors": tinybert.Safetensors(renamed, "F32")},
		"saved on Windows": {"config.json": "\ufeff" + files["config.json"], "vocab.txt": strings.ReplaceAll(files["vocab.txt"], "\n", "\r\n")},
		"CLS":              {"1_Pooling/config.json": `{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}`},
		"bare transformer": {
			"modules.json": "", "1_Pooling/config.json": "", "sentence_bert_config.json": "",
			"tokenizer_config.json": fmt.Sprintf(`{"model_max_length": %d}`, tinybert.Window),
		},
	} {
		t.Run(name, func(t *testing.T) {
			e, texts := open(t, map[string]string{"model": tinybert.Write(t, changed(changes))}), randomTexts(12)
			for i, vector := range embed(t, e, false, texts...) {
				wantClose(t, texts[i], vector, tiny.Embed(texts[i], name != "CLS"))
			}
		})
	}
}

func TestAVectorDoesNotDependOnItsBatch(t *testing.T) {
	e, texts := open(t, map[string]string{"model": tinybert.Write(t, tiny.Files())}), randomTexts(300)
	for _, precision := range []string{core.Float32, core.Int8} {
		for i, together := range embedIn(t, e, precision, false, texts...) {
			if alone := embedIn(t, e, precision, true, texts[i])[0]; !slices.Equal(alone, together) {
				t.Fatalf("%q in %s\n   alone %v\ntogether %v", texts[i], precision, alone, together)
			}
		}
	}
	embed(t, e, false)
}

func TestPrefixesAreEmbeddedButNotCounted(t *testing.T) {
	e := open(t, map[string]string{"model": tinybert.Write(t, tiny.Files()), "query_prefix": "q ", "document_prefix": "doc "})
	model, err := e.Describe(t.Context())
	want := core.Model{Space: core.Space{Model: "tiny", Dimensions: tinybert.Width}, Window: tinybert.Window - 5, Identity: model.Identity}
	want.Pooling, want.QueryPrefix, want.DocumentPrefix, want.Precision = "mean", "q ", "doc ", core.Int8
	want.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(tiny.Files()["model.safetensors"])))
	if err != nil || model != want {
		t.Fatalf("got %v, %v; want %v", model, err, want)
	}
	wantClose(t, "query", embed(t, e, true, "ÁB")[0], tiny.Embed("q ab", true))
	wantClose(t, "document", embed(t, e, false, "a\xffb")[0], tiny.Embed("doc ab", true))

	full := strings.Repeat("a ", model.Window-1)
	if v := embed(t, e, false, full+"b", full+"c", full+"b c"); slices.Equal(v[0], v[1]) || !slices.Equal(v[0], v[2]) {
		t.Error("a document is not cut exactly at the window")
	}
	if count, err := e.CountTokens(t.Context(), "", full+"b c"); err != nil || count != model.Window+1 {
		t.Errorf("got %d tokens, %v; want %d", count, err, model.Window+1)
	}
}

func TestABadOptionIsRefusedWithItsRange(t *testing.T) {
	dir := tinybert.Write(t, tiny.Files())
	for _, c := range [][3]string{
		{"precision", "float16", `"int8" or "float32"`},
		{"dimensions", fmt.Sprint(tinybert.Width + 1), fmt.Sprint("1 to ", tinybert.Width)},
		{"window", fmt.Sprint(tinybert.Window + 1), fmt.Sprint("1 to ", tinybert.Window)},
		{"window", "2", "no room"},
	} {
		_, err := open(t, map[string]string{"model": dir, c[0]: c[1]}).Describe(t.Context())
		wantError(t, err, core.ErrPluginFailed, c[2])
	}
}

func TestTheOptionNameNamesTheSpace(t *testing.T) {
	model, err := open(t, map[string]string{"model": tinybert.Write(t, tiny.Files()), "name": "ours/v2"}).Describe(t.Context())
	if err != nil || model.Space.Model != "ours/v2" {
		t.Fatalf("got %v, %v", model, err)
	}
}

func TestAModelThatCannotRunIsRefusedByName(t *testing.T) {
	files := tiny.Files()
	edit := func(file, from, to string) map[string]string {
		return map[string]string{file: strings.Replace(files[file], from, to, 1)}
	}
	for words, changes := range map[string]map[string]string{
		`"deberta"`:              edit("config.json", `"bert"`, `"deberta"`),
		"cross-encoder":          {"modules.json": "", "config.json": strings.Replace(files["config.json"], "{", `{"architectures": ["BertForSequenceClassification"], `, 1)},
		`"relu"`:                 edit("config.json", `"gelu"`, `"relu"`),
		"not valid JSON":         edit("config.json", "}", ""),
		"intermediate.dense":     edit("config.json", `"intermediate_size": 70`, `"intermediate_size": 71`),
		"encoder.layer.2":        edit("config.json", `"num_hidden_layers": 2`, `"num_hidden_layers": 2000000000`),
		"models.Router":          edit("modules.json", "models.Pooling", "models.Router"),
		"max_tokens":             edit("1_Pooling/config.json", "mean_tokens", "max_tokens"),
		"word_embeddings.weight": edit("vocab.txt", "\n", "\nextra\n"),
		`"WordLevel"`:            {"tokenizer.json": `{"model": {"type": "WordLevel", "vocab": []}}`},
	} {
		t.Run(words, func(t *testing.T) {
			_, err := open(t, map[string]string{"model": tinybert.Write(t, changed(changes))}).Describe(t.Context())
			wantError(t, err, core.ErrPluginFailed, words)
		})
	}
}

func TestAnIncompleteFolderIsUnavailableUntilItIsMended(t *testing.T) {
	whole := tiny.Files()
	for words, changes := range map[string]map[string]string{
		"no config.json":           {"config.json": ""},
		"no 1_Pooling/config.json": {"1_Pooling/config.json": ""},
		"vocab.txt":                {"vocab.txt": ""},
		"no model.safetensors":     {"model.safetensors": ""},
		"cut short":                {"model.safetensors": whole["model.safetensors"][:50_000]},
		"git lfs pull":             {"model.safetensors": "version https://git-lfs.github.com/spec/v1\n"},
	} {
		t.Run(words, func(t *testing.T) {
			dir := tinybert.Write(t, changed(changes))
			e := open(t, map[string]string{"model": dir})
			_, err := e.CountTokens(t.Context(), "", "a")
			wantError(t, err, core.ErrEmbedderUnavailable, words)

			check.NoError(t, os.RemoveAll(dir))
			check.NoError(t, os.Rename(tinybert.Write(t, whole), dir))
			wantClose(t, "a", embed(t, e, false, "a")[0], tiny.Embed("a", true))
		})
	}
}

func TestAMissingFolderIsUnavailable(t *testing.T) {
	_, err := open(t, map[string]string{"model": filepath.Join(t.TempDir(), "typo")}).Describe(t.Context())
	wantError(t, err, core.ErrEmbedderUnavailable, "no such file or directory")
}

func TestWeightsCutShortInUseFailOnlyTheCall(t *testing.T) {
	dir := tinybert.Write(t, tiny.Files())
	e := open(t, map[string]string{"model": dir})
	embed(t, e, false, "a")
	check.NoError(t, os.Truncate(filepath.Join(dir, "model.safetensors"), 0))
	_, err := e.Embed(t.Context(), core.Texts{Items: []string{"a"}})
	wantError(t, err, core.ErrEmbedderUnavailable, "restart")
}

func TestAModelIsFetchedOnceTheHubAnswersAndThenNeverAgain(t *testing.T) {
	files := tiny.Files()
	var up atomic.Bool
	var requests atomic.Int64
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		content, ok := files[strings.SplitN(r.URL.Path, "/", 6)[5]]
		switch {
		case !up.Load():
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		case !ok:
			w.WriteHeader(http.StatusNotFound)
		default:
			w.Header().Set("X-Repo-Commit", strings.Repeat("c", 40))
			w.Header().Set("Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content))))
			_, _ = w.Write([]byte(content))
		}
	}))
	defer hub.Close()
	for key, value := range map[string]string{"HF_ENDPOINT": hub.URL, "HF_HUB_CACHE": t.TempDir(), "HF_TOKEN": "none", "HF_HUB_OFFLINE": ""} {
		t.Setenv(key, value)
	}
	options := map[string]string{"model": "owner/tiny"}
	e := open(t, options)
	_, err := e.Describe(t.Context())
	wantError(t, err, core.ErrEmbedderUnavailable, "503")

	up.Store(true)
	if model, err := e.Describe(t.Context()); err != nil || model.Space.Model != "owner/tiny" {
		t.Fatalf("got %v, %v", model, err)
	}
	requests.Store(0)
	wantClose(t, "abc", embed(t, open(t, options), false, "abc")[0], tiny.Embed("abc", true))
	if n := requests.Load(); n != 0 {
		t.Errorf("a cached model cost %d requests", n)
	}
}
