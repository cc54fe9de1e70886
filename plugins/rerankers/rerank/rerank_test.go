package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"searchd/core"
	"searchd/host"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/modeltest"
)

const testKey = "sk-test-4f9a1c77"

func declare(address, key string, options map[string]string) host.Plugin {
	options["url"] = address + "/v1"
	return host.Plugin{Module: "builtin:rerank", Options: options, AllowHosts: []string{strings.TrimPrefix(address, "http://")}, Secrets: map[string]string{"api_key": key}}
}

type rerankFunc func(plugin, query string, texts ...string) ([]float32, error)

func open(t *testing.T, plugins map[string]host.Plugin) rerankFunc {
	h := check.Must(host.New(host.Options{CacheDir: t.TempDir(), Plugins: plugins}))
	t.Cleanup(func() { check.NoError(t, h.Close()) })
	return func(plugin, query string, texts ...string) ([]float32, error) {
		return check.Must(h.Reranker(plugin)).Rerank(t.Context(), core.Candidates{Query: query, Texts: texts})
	}
}

func order(scores []float32) (places []int) {
	for _, score := range scores {
		places = append(places, slices.Index(slices.Sorted(slices.Values(scores)), score))
	}
	return places
}

func TestLlamaServerOrdersAsTheBuiltInCrossEncoder(t *testing.T) {
	if testing.Short() {
		t.Skip("converts a model and starts a server")
	}
	address := modeltest.StartLlama(t, "cross-encoder/ms-marco-MiniLM-L6-v2", "--reranking", testKey)
	rerank := open(t, map[string]host.Plugin{
		"llama":    declare(address, testKey, map[string]string{"batch_size": "2"}),
		"tei":      declare(address, testKey, map[string]string{"format": "tei"}),
		"stranger": declare(address, "wrong", map[string]string{}),
	})
	const query = "how many people live in berlin"
	texts := []string{"Berlin is known for its \"museums\".\nIt is in Germany.", "Crème brûlée in 北京", "Berlin has a population of 3.5 million people who live in the city."}
	want := check.Must(rerank(core.DefaultReranker, query, texts...))
	for _, plugin := range []string{"llama", "tei"} {
		// The server is left to refuse the long text.
		got, err := rerank(plugin, query, append(texts, "", strings.Repeat("word ", 900))...)
		if err != nil || len(got) != 5 || !slices.Equal(order(got[:3]), order(want)) {
			t.Errorf("%s gave %v, %v; want the order of %v", plugin, got, err, want)
		}
	}
	if _, err := rerank("stranger", query, "a"); !errors.Is(err, core.ErrEmbedderUnavailable) || !strings.Contains(err.Error(), "api_key") {
		t.Errorf("a wrong key gave %v", err)
	}
}

func TestEachServicesReplyIsReadAndABadOneIsNamed(t *testing.T) {
	var reply string
	var asked map[string]any
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked = nil
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil || r.URL.Path != "/v1/rerank" || r.Header.Get("Authorization") != "Bearer "+testKey {
			t.Errorf("a bad request: %v, %v", r, err)
		}
		fmt.Fprint(w, reply)
	}))
	defer server.Close()
	rerank := open(t, map[string]host.Plugin{"r": declare(server.URL, testKey, map[string]string{"model": "m"})})
	for _, reply = range []string{
		`{"results": [{"index": 1, "relevance_score": 0.5}, {"index": 0, "relevance_score": -2}]}`,
		`{"data": [{"index": 1, "relevance_score": 0.5}, {"relevance_score": -2}]}`,
		`[{"index": 1, "score": 0.5}, {"index": 0, "score": -2}]`,
	} {
		if got, err := rerank("r", "q", "a", "b"); err != nil || !slices.Equal(got, []float32{-2, 0.5}) {
			t.Errorf("%s gave %v, %v", reply, got, err)
		}
		check.Equal(t, fmt.Sprint(asked), "map[documents:[a b] model:m query:q]")
	}
	for words, bad := range map[string]string{
		"url and format":       `<html>`,
		"1 scores for 2 texts": `[{"index": 0, "score": 1}]`,
		"repeated":             `[{"index": 0, "score": 1}, {"index": 0, "score": 1}]`,
		"not a finite number":  `[{"index": 0, "score": 1}, {"index": 1, "score": 1e39}]`,
	} {
		reply = bad
		if _, err := rerank("r", "q", "a", "b"); !errors.Is(err, core.ErrPluginFailed) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func FuzzParsedScoresAreWholeAndFinite(f *testing.F) {
	f.Add(`{"results": [{"index": 1, "relevance_score": 2}, {"index": 0, "score": 4e2}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		scores, err := parseScores(body, 2)
		if err == nil && (len(scores) != 2 || math.IsNaN(float64(scores[0]*0+scores[1]*0))) {
			t.Fatalf("it accepted %v", scores)
		}
	})
}

func TestARefusedBatchIsSplitAndWhatFittedIsRemembered(t *testing.T) {
	var batches []int
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Texts []string }
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
			t.Error(err)
		}
		batches = append(batches, len(asked.Texts))
		if len(asked.Texts) > 2 {
			http.Error(w, `{"error": "batch size 4 > maximum allowed batch size 2", "error_type": "Validation"}`, http.StatusUnprocessableEntity)
			return
		}
		var scores []string
		for i, text := range asked.Texts {
			scores = append(scores, fmt.Sprintf(`{"index": %d, "score": %s}`, i, text))
		}
		fmt.Fprintf(w, "[%s]", strings.Join(scores, ","))
	}))
	defer server.Close()
	tei := declare(server.URL, testKey, map[string]string{"format": "tei"})
	tei.Concurrency = 1
	rerank := open(t, map[string]host.Plugin{"tei": tei})
	for range 2 {
		scores, err := rerank("tei", "q", "4", "1", "3", "2")
		check.NoError(t, err)
		check.Equal(t, scores, []float32{4, 1, 3, 2})
	}
	check.Equal(t, batches, []int{4, 2, 2, 2, 2})
}
