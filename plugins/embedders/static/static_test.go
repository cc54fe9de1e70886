package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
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
	if codeCache, err = os.MkdirTemp("", "searchd-static-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(codeCache)
	m.Run()
}

// open runs the module that is embedded in the host, not this package's code.
func open(t testing.TB, module string, options map[string]string) core.Embedder {
	h, err := host.New(host.Options{CacheDir: codeCache, Plugins: map[string]host.Plugin{"e": {Module: module, Options: options}}})
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, h.Close()) })
	e, err := h.Embedder("e")
	check.NoError(t, err)
	return e
}

const width, window = 19, 12

var vocabulary = []string{"[PAD]", "[UNK]", "a", "b", "c", "##a", "##b", "##c"}

// tensor has values that 16 bits hold exactly.
func tensor(shape ...int) tinybert.Tensor {
	random, size := rand.New(rand.NewPCG(1, uint64(len(shape)))), 1
	for _, n := range shape {
		size *= n
	}
	t := tinybert.Tensor{Shape: shape}
	for range size {
		t.Values = append(t.Values, float32(2*random.IntN(64)-63)/32)
	}
	return t
}

var table, weights = tensor(len(vocabulary), width), tensor(len(vocabulary))

type (
	files   = map[string]string
	tensors = map[string]tinybert.Tensor
)

func tokenizerJSON(t testing.TB, vocabulary []string) string {
	ids := map[string]int{}
	for id, token := range vocabulary {
		ids[token] = id
	}
	encoded, err := json.Marshal(ids)
	check.NoError(t, err)
	return fmt.Sprintf(`{"added_tokens": [{"id": 0, "content": "[PAD]", "special": true, "normalized": true, "single_word": true}],
		"normalizer": {"type": "BertNormalizer"}, "pre_tokenizer": {"type": "BertPreTokenizer"}, "post_processor": null,
		"model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "vocab": %s}}`, encoded)
}

// folder writes a model, leaving out a file that is changed to "".
func folder(t testing.TB, changes files) string {
	all := files{
		"config.json": fmt.Sprintf(`{"max_length": %d}`, window), "tokenizer.json": tokenizerJSON(t, vocabulary),
		"modules.json":      `[{"path": ".", "type": "sentence_transformers.models.StaticEmbedding"}]`,
		"model.safetensors": tinybert.Safetensors(tensors{"embeddings": table}, "F32"),
	}
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_, content string) bool { return content == "" })
	return tinybert.Write(t, all)
}

// plainTokens takes words of small letters.
func plainTokens(text string) (ids []int) {
	for _, word := range strings.Fields(text) {
		if strings.Trim(word, "abc") != "" {
			ids = append(ids, 1)
			continue
		}
		ids = append(ids, slices.Index(vocabulary, word[:1]))
		for _, c := range word[1:] {
			ids = append(ids, slices.Index(vocabulary, "##"+string(c)))
		}
	}
	return ids
}

func plainVector(text string, window int, weighted bool) []float64 {
	ids := plainTokens(text)
	ids = slices.DeleteFunc(ids[:min(len(ids), window)], func(id int) bool { return id == 1 })
	vector := make([]float64, width)
	for _, id := range ids {
		for j := range vector {
			x := float64(table.Values[id*width+j])
			if weighted {
				x *= float64(weights.Values[id])
			}
			vector[j] += x / float64(len(ids))
		}
	}
	return vector
}

func TestEveryLayoutOfAModelGivesThePlainReferencesVectors(t *testing.T) {
	random, texts := rand.New(rand.NewPCG(3, 4)), []string{"", "z zz", strings.Repeat("a ", 511) + "b c c"}
	for range 300 {
		text := make([]byte, random.IntN(4*window))
		for i := range text {
			text[i] = "aabbccz    "[random.IntN(11)]
		}
		texts = append(texts, string(text))
	}
	for name, c := range map[string]struct {
		window  int
		changes files
	}{
		"plain":    {window, nil},
		"F16":      {window, files{"model.safetensors": tinybert.Safetensors(tensors{"embeddings": table}, "F16")}},
		"weighted": {window, files{"model.safetensors": tinybert.Safetensors(tensors{"embeddings": table, "weights": weights}, "F64")}},
		"uncut":    {maxWindow, files{"config.json": `{"max_length": null}`, "modules.json": ""}},
		"sentence-transformers": {512, files{
			"config.json": "", "tokenizer.json": "", "model.safetensors": "", "0/tokenizer.json": tokenizerJSON(t, vocabulary),
			"modules.json":        `[{"path": "0", "type": "models.StaticEmbedding"}, {"type": "models.Normalize"}]`,
			"0/model.safetensors": tinybert.Safetensors(tensors{"embedding.weight": table}, "F32"),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			e := open(t, "builtin:static", map[string]string{"model": folder(t, c.changes), "query_prefix": "ab "})
			model, err := e.Describe(t.Context())
			if err != nil || model.Window != c.window || model.Space.Dimensions != width || model.Pooling != "mean" || model.QueryPrefix != "ab " || model.Digest == "" {
				t.Fatalf("got %+v, %v", model, err)
			}
			for _, prefix := range []string{"", "ab "} {
				vectors, err := e.Embed(t.Context(), core.Texts{Items: texts, Queries: prefix != ""})
				check.NoError(t, err)
				for i, text := range texts {
					want := plainVector(prefix+text, c.window, name == "weighted")
					if !slices.EqualFunc(vectors[i], want, func(x float32, y float64) bool { return math.Abs(float64(x)-y) < 5e-5 }) {
						t.Fatalf("%q\n got %v\nwant %v", prefix+text, vectors[i], want)
					}
				}
			}
			if count, err := e.CountTokens(t.Context(), "", texts[2]); err != nil || count != 514 {
				t.Errorf("got %d tokens, %v", count, err)
			}
		})
	}
}

func TestAModelThatCannotRunIsRefusedByName(t *testing.T) {
	weightsFile := func(all tensors) files { return files{"model.safetensors": tinybert.Safetensors(all, "F32")} }
	for words, c := range map[string]struct {
		code    core.Code
		changes files
	}{
		"builtin:bert":           {core.ErrPluginFailed, files{"modules.json": `[{"type": "models.Transformer"}]`}},
		`"WordLevel"`:            {core.ErrPluginFailed, files{"tokenizer.json": `{"model": {"type": "WordLevel", "vocab": []}}`}},
		"positive max_length":    {core.ErrPluginFailed, files{"config.json": `{"max_length": 0}`}},
		"3 vectors for 8 tokens": {core.ErrPluginFailed, weightsFile(tensors{"embeddings": tensor(3, width)})},
		"maps tokens":            {core.ErrPluginFailed, weightsFile(tensors{"embeddings": table, "mapping": weights})},
		`"weights" is 1 by 3`:    {core.ErrPluginFailed, weightsFile(tensors{"embeddings": table, "weights": tensor(3)})},
		"no tokenizer.json":      {core.ErrEmbedderUnavailable, files{"tokenizer.json": ""}},
		"no model.safetensors":   {core.ErrEmbedderUnavailable, files{"model.safetensors": ""}},
	} {
		_, err := open(t, "builtin:static", map[string]string{"model": folder(t, c.changes)}).Describe(t.Context())
		if !errors.Is(err, c.code) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v; want %s with %q", err, c.code, words)
		}
	}
}

// BenchmarkAgainstMiniLM downloads MiniLM. The static model has random values,
// in the shape of a small model2vec model.
func BenchmarkAgainstMiniLM(b *testing.B) {
	random, words := rand.New(rand.NewPCG(5, 6)), []string{"[PAD]", "[UNK]"}
	manual, err := os.ReadFile("../../../docs/architecture.md")
	check.NoError(b, err)
	prose := strings.FieldsFunc(strings.ToLower(string(manual)), func(r rune) bool { return r < 'a' || r > 'z' })
	words = append(words, slices.Compact(slices.Sorted(slices.Values(prose)))...)
	for len(words) < 30_000 {
		words = append(words, fmt.Sprint("w", len(words)))
	}
	chunks := make([]string, 32)
	for i := range chunks {
		chunks[i] = strings.Join(prose[random.IntN(len(prose)-200):][:200], " ")
	}
	dir := folder(b, files{
		"config.json": "", "tokenizer.json": tokenizerJSON(b, words),
		"model.safetensors": tinybert.Safetensors(tensors{"embeddings": tensor(len(words), 256)}, "F32"),
	})
	var baseline float64
	for _, c := range [][2]string{{"bert", "sentence-transformers/all-MiniLM-L6-v2"}, {"static", dir}} {
		e := open(b, "builtin:"+c[0], map[string]string{"model": c[1]})
		embed := func(b *testing.B) {
			_, err := e.Embed(b.Context(), core.Texts{Items: chunks})
			check.NoError(b, err)
		}
		embed(b)
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				embed(b)
			}
			rate := float64(b.N*len(chunks)) / b.Elapsed().Seconds()
			b.ReportMetric(rate, "chunks/s")
			if c[0] == "bert" {
				baseline = rate
			} else if baseline > 0 {
				b.ReportMetric(rate/baseline, "x-MiniLM")
			}
		})
	}
}
