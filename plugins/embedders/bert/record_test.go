package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"searchd/core"
	"searchd/core/storage/dir"
	"searchd/host"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/modeltest"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/tinybert"
)

const clsPooling = `{"pooling_mode_cls_token": true}`

func TestE5WithItsPrefixesAndCLSPoolingAgreeWithThePlainReference(t *testing.T) {
	const e5 = "intfloat/e5-small-v2"
	testenv.Models(t, e5)
	compare := func(e core.Embedder, pooling, prefix string, texts []string) reference {
		prefixed := make([]string, len(texts))
		for i, text := range texts {
			prefixed[i] = prefix + text
		}
		want, least := askScript(t, "plain_bert.py", pooling, e5, prefixed), 1.0
		for i, vector := range embed(t, e, prefix == "query: ", texts...) {
			c := cosine(vector, want.Vectors[i])
			least = min(least, c)
			if !(c >= 0.99999) {
				t.Errorf("%s: cosine %f for %+q", pooling, c, prefixed[i])
			}
		}
		t.Logf("%s pooling, prefix %q: least cosine of %d: 1 - %.1e", pooling, prefix, len(texts), 1-least)
		return want
	}
	texts := modeltest.OddTexts[:14]
	e := open(t, map[string]string{"model": e5, "query_prefix": "query: ", "document_prefix": "passage: "})
	compare(e, "mean", "query: ", texts)
	want := compare(e, "mean", "passage: ", slices.Concat(texts, modeltest.OddTexts[len(modeltest.OddTexts)-1:]))

	files := map[string]string{"1_Pooling/config.json": clsPooling}
	for _, name := range []string{"config.json", "tokenizer.json", "model.safetensors"} {
		content, err := os.ReadFile(filepath.Join(filepath.Dir(want.Tokeniser), name))
		check.NoError(t, err)
		files[name] = string(content)
	}
	compare(open(t, map[string]string{"model": tinybert.Write(t, files)}), "cls", "", texts)
}

func TestAScopeNoticesAnotherModelInAFolderOfTheSameName(t *testing.T) {
	store, err := dir.Open(t.TempDir())
	check.NoError(t, err)
	defer store.Close()
	use := func(options map[string]string) error {
		h, err := host.New(host.Options{CacheDir: codeCache, Plugins: map[string]host.Plugin{"e": {Module: "builtin:bert", Options: options}}})
		check.NoError(t, err)
		defer h.Close()
		engine, err := core.Open(t.Context(), store, core.Options{Plugins: h})
		check.NoError(t, err)
		defer engine.Close()
		scope, err := engine.Scope("notes")
		check.NoError(t, err)
		_, err = scope.Upsert(t.Context(), core.Upsert{Source: "a", Embedder: "e", Sections: []core.Section{{ID: "1", Chunks: []core.Chunk{{Text: "abc"}}}}})
		check.NoError(t, err)
		_, err = scope.Search(t.Context(), core.Query{Q: "abc"})
		return err
	}
	first := tinybert.Write(t, tiny.Files())
	check.NoError(t, use(map[string]string{"model": first}))
	check.NoError(t, os.Rename(first, first+"-moved"))
	check.NoError(t, use(map[string]string{"model": first + "-moved"}))
	check.NoError(t, use(map[string]string{"model": tinybert.Write(t, changed(map[string]string{"model.safetensors": tinybert.Safetensors(tiny.Tensors, "F16")}))}))

	for words, options := range map[string]map[string]string{
		"digest of its weights":           {"model": tinybert.Write(t, tinybert.New(2).Files())},
		`pooling was "mean" and is "cls"`: {"model": tinybert.Write(t, changed(map[string]string{"1_Pooling/config.json": clsPooling}))},
		`query_prefix was "" and is "q "`: {"model": first + "-moved", "query_prefix": "q "},
	} {
		if err := use(options); !errors.Is(err, core.ErrSpaceChanged) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v; want space_changed with %q", err, words)
		}
	}
}
