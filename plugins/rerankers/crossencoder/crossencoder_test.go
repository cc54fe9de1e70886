package main

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"searchd/core"
	"searchd/host"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/modeltest"
	"searchd/internal/testkit/tinybert"
)

// open runs the module that is embedded in the host, not this package's code.
func open(t *testing.T, codeCache string, options map[string]string) core.Reranker {
	h, err := host.New(host.Options{CacheDir: codeCache, Plugins: map[string]host.Plugin{"r": {Module: "builtin:crossencoder", Options: options}}})
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, h.Close()) })
	return check.Must(h.Reranker("r"))
}

func TestScoresAgreeWithSentenceTransformers(t *testing.T) {
	const granite = "ibm-granite/granite-embedding-small-english-r2"
	texts := slices.Concat(modeltest.OddTexts[3:9], modeltest.Sample(t, "xquad-en", 2), modeltest.Sample(t, "xquad-zh", 1), []string{strings.Repeat("tea ", 31)})
	// In a window of 64 tokens the last query is cut too, by turns with the text.
	queries := []string{"How many points did the Panthers defense surrender?", strings.Repeat("who won ", 20)}
	jobs := []modeltest.Job{
		{Model: "cross-encoder/ms-marco-MiniLM-L6-v2"},
		{Model: "cross-encoder/ms-marco-MiniLM-L6-v2", Window: 64},
		{Model: granite, Variant: "classifier"},
		{Model: granite, Variant: "scoring modules"},
		{Model: "sentence-transformers/all-distilroberta-v1", Variant: "classifier", Window: 64},
	}
	for i := range jobs {
		jobs[i].Texts, jobs[i].Queries = texts, queries
	}
	codeCache := t.TempDir()
	for i, want := range modeltest.Ask(t, jobs) {
		t.Run(jobs[i].Model+" "+jobs[i].Variant, func(t *testing.T) {
			spread := slices.Max(want.Scores) - slices.Min(want.Scores)
			shares := map[string]float64{core.Float32: 1e-4}
			if jobs[i].Variant == "" { // A random head's scores differ by little more than rounding.
				shares[core.Int8] = 0.02
			}
			for precision, share := range shares {
				options := jobs[i].Options(want)
				options["precision"] = precision
				r, worst := open(t, codeCache, options), 0.0
				for q, query := range queries {
					scores, err := r.Rerank(t.Context(), core.Candidates{Query: query, Texts: texts})
					check.NoError(t, err)
					for j, got := range scores {
						score := want.Scores[q*len(texts)+j]
						off := math.Abs(float64(got)-score) / spread
						if worst = max(worst, off); !(off <= share) {
							t.Errorf("%s: got %f, want %f, for %.20q with %+.40q", precision, got, score, query, texts[j])
						}
					}
				}
				t.Logf("%s: off by at most %.1e of the scores' spread", precision, worst)
			}
		})
	}
}

func TestAnEmbedderIsRefusedAsAReranker(t *testing.T) {
	r := open(t, t.TempDir(), map[string]string{"model": tinybert.Write(t, tinybert.New(1).Files())})
	_, err := r.Rerank(t.Context(), core.Candidates{Query: "a", Texts: []string{"b"}})
	if !errors.Is(err, core.ErrPluginFailed) || !strings.Contains(err.Error(), "set the option model to a cross-encoder") {
		t.Fatalf("got %v", err)
	}
}
