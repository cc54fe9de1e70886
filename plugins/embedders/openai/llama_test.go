package main

import (
	"errors"
	"math"
	"strings"
	"testing"

	"searchd/core"
	"searchd/host"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/modeltest"
)

const miniLM = "sentence-transformers/all-MiniLM-L6-v2"

func TestLlamaServerAgreesWithBERT(t *testing.T) {
	if testing.Short() {
		t.Skip("converts a model and starts a server")
	}
	address := modeltest.StartLlama(t, miniLM, "--embeddings", testKey)
	stranger := declare(address, map[string]string{"model": miniLM})
	stranger.Secrets["api_key"] = "wrong"
	find := embedders(t, host.Options{CacheDir: compiled, Plugins: map[string]host.Plugin{
		// The window is set too wide, so that the server is left to refuse a long text.
		"llama":    declare(address, map[string]string{"model": miniLM, "window": "2000", "batch_size": "4"}),
		"stranger": stranger,
	}})

	texts := core.Texts{Items: []string{
		"The cat sat on the mat.", "Interest rates rose by 0.25% in March.", "", "Crème brûlée in 北京", "a \"quoted\"\nline",
		strings.Repeat("Segments are merged in the background. ", 20),
	}}
	want, err := find("minilm").Embed(t.Context(), texts)
	check.NoError(t, err)
	texts.Items = append(texts.Items, strings.Repeat("word ", 600))
	got, err := find("llama").Embed(t.Context(), texts)
	check.NoError(t, err)
	for i := range want {
		if c := cosine(got[i], want[i]); !(c > 0.999) {
			t.Errorf("the cosine for %q is %v", texts.Items[i], c)
		}
	}

	if _, err := find("stranger").Describe(t.Context()); !errors.Is(err, core.ErrEmbedderUnavailable) || !strings.Contains(err.Error(), "api_key") {
		t.Errorf("a wrong key gave %v", err)
	}
}

func cosine(a, b core.Vector) float64 {
	var ab, aa, bb float64
	for i := range b {
		ab, aa, bb = ab+float64(a[i]*b[i]), aa+float64(a[i]*a[i]), bb+float64(b[i]*b[i])
	}
	return ab / math.Sqrt(aa*bb)
}
