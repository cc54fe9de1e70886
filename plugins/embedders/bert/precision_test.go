package main

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"searchd/core"
	"searchd/core/storage/dir"
	"searchd/host"
	"searchd/internal/kernel"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/tinybert"
)

// A site is one store, which engines with other embedders open in turn.
type site struct {
	t      *testing.T
	path   string
	engine *core.Engine
	host   *host.Host
	close  func()
}

// restart takes each embedder's options.
func (s *site) restart(embedders map[string]map[string]string) {
	if s.close == nil {
		s.path = s.t.TempDir()
		s.t.Cleanup(func() { s.close() })
	} else {
		s.close()
	}
	plugins := map[string]host.Plugin{}
	for name, options := range embedders {
		plugins[name] = host.Plugin{Module: "builtin:bert", Options: options}
	}
	store := check.Must(dir.Open(s.path))
	s.host = check.Must(host.New(host.Options{CacheDir: codeCache, Plugins: plugins}))
	s.engine = check.Must(core.Open(s.t.Context(), store, core.Options{Plugins: s.host}))
	s.close = func() { check.NoError(s.t, errors.Join(s.engine.Close(), s.host.Close(), store.Close())) }
}

func (s *site) scope(name string) *core.Scope { return check.Must(s.engine.Scope(name)) }

func (s *site) put(scope, embedder, text string) {
	s.t.Helper()
	_, err := s.scope(scope).Upsert(s.t.Context(), core.Upsert{Source: text, Embedder: embedder, Sections: []core.Section{{ID: "1", Chunks: []core.Chunk{{Text: text}}}}})
	check.NoError(s.t, err)
}

func (s *site) recipe(scope string) core.Recipe {
	return check.Must(s.scope(scope).Status(s.t.Context())).Embedder.Recipe
}

// cosines returns the score of each hit of a semantic search.
func (s *site) cosines(q string, scopes ...string) (all []float64) {
	s.t.Helper()
	answer, err := s.engine.Search(s.t.Context(), core.JointQuery{Scopes: scopes, Query: core.Query{Q: q, Mode: core.Semantic, Include: []core.Include{core.IncludeScores}}})
	check.NoError(s.t, err)
	for _, hit := range answer.Results {
		all = append(all, *hit.Scores.Semantic)
	}
	return all
}

// wantExact passes if a text's stored vector is that which it gets as a query.
func (s *site) wantExact(text, scope string) {
	s.t.Helper()
	if got := s.cosines(text, scope)[0]; math.Abs(got-1) > 1e-6 {
		s.t.Errorf("%q has a cosine of %v with itself", text, got)
	}
}

func TestAScopeKeepsItsPrecisionAndIsSearchedWithThoseOfTheOther(t *testing.T) {
	model := tinybert.Write(t, tiny.Files())
	float := map[string]string{"model": model, "precision": "float32"}
	s := site{t: t}
	s.restart(map[string]map[string]string{"e": float, "exact": float})
	s.put("old", "e", "abc")
	s.put("named", "exact", "abc")

	s.restart(map[string]map[string]string{"e": {"model": model}, "exact": float})
	s.put("new", "e", "abc")
	check.Equal(t, s.recipe("new").Precision, core.Int8)
	check.Equal(t, s.recipe("old").Precision, core.Float32)
	s.wantExact("abc", "old")
	s.wantExact("abc", "new")
	got := s.cosines("abc", "new", "old", "named")
	check.Equal(t, len(got), 3)
	if got[1] > 1-1e-6 || got[2] < 0.99 {
		t.Errorf("the cosines are %v: int8 must be near float32, and not the same", got)
	}

	s.restart(map[string]map[string]string{"e": float})
	s.put("new", "e", "x y z")
	s.wantExact("abc", "new")
	s.wantExact("x y z", "new")
	for _, c := range [][2]string{{"", core.Int8}, {"e", core.Float32}} {
		check.Must(s.scope("new").Reindex(t.Context(), core.Reindex{Embedder: c[0]}))
		check.Eventually(t, func() error {
			if state := check.Must(s.scope("new").ReindexStatus(t.Context())).State; state != core.ReindexPromoted {
				return errors.New(string(state))
			}
			return nil
		})
		check.Equal(t, s.recipe("new").Precision, c[1])
		s.wantExact("abc", "new")
	}
}

func TestAScopeThatWasMadeWithoutAModelsPromptsGoesOnWithout(t *testing.T) {
	prompted := tinybert.Write(t, changed(map[string]string{"config_sentence_transformers.json": `{"prompts": {"query": "q ", "passage": "d "}}`}))
	s := site{t: t}
	s.restart(map[string]map[string]string{"e": {"model": prompted, "precision": "float32", "query_prefix": "", "document_prefix": ""}})
	s.put("old", "e", "abc")

	s.restart(map[string]map[string]string{"e": {"model": prompted}})
	s.put("old", "e", "x y")
	s.wantExact("abc", "old")
	s.wantExact("x y", "old")
	s.put("new", "e", "abc")
	check.Equal(t, s.recipe("new").QueryPrefix+s.recipe("new").DocumentPrefix, "q d ")
}

func TestAnInt8ScopeOfARealModelServesWithOtherKernels(t *testing.T) {
	models := []string{miniLM, granite, multilingual, mpnet, roberta}
	testenv.Models(t, models...)
	embedders := map[string]map[string]string{}
	for i, model := range models {
		embedders[fmt.Sprint("model", i)] = map[string]string{"model": model}
	}
	s := site{t: t}
	s.restart(embedders)
	for name := range embedders {
		s.put(name, name, "The kettle boils.")
	}
	defer kernel.Use(kernel.Active())
	kernel.Use(kernel.Portable)
	s.restart(embedders)
	for name, options := range embedders {
		if got := s.cosines("The kettle boils.", name)[0]; got < 0.99 {
			t.Errorf("%s: a cosine of %.5f", options["model"], got)
		}
	}
}
