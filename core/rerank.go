package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"searchd/core/internal/fault"
	"searchd/core/internal/search"
	"searchd/internal/limits"
)

// A Rerank is how many of a search's first hits the scope's reranker reads and orders anew,
// up to 1,000. Zero is none.
type Rerank int

// RerankUsual, which is true in JSON, stands for 30 hits, or for the Limit if that is more.
const RerankUsual Rerank = -1

// A Reranking is what the reranker made of a Hit.
type Reranking struct {
	Score float64 `json:"score"`
	// FusedRank is the Rank that the hit would have had.
	FusedRank int `json:"fused_rank" doc:"Its rank before reranking."`
}

func (q *Query) checkRerank() error {
	switch {
	case q.Rerank == 0:
	case q.Rerank < RerankUsual || q.Rerank > limits.Results:
		return invalid("rerank", "is %d; it must be true, or 1 to %d", q.Rerank, limits.Results)
	case q.blank():
		return invalid("rerank", "needs a q for the reranker to read: give one, or leave rerank out")
	case q.Sort != nil:
		return invalid("rerank", "orders by relevance, and sort by a value: leave one out")
	}
	return nil
}

// planRerank makes a request read the texts that its reranker needs.
func (e *Engine) planRerank(q *Query, settings *Settings, r *search.Request) {
	if r.Rerank = int(q.Rerank); q.Rerank == RerankUsual {
		r.Rerank = max(limits.UsualRerank, q.Limit)
	}
	r.Read.Stored, r.Read.Text = true, true
	name := cmp.Or(settings.Reranker, DefaultReranker)
	r.Reranker = func(ctx context.Context, scope, query string, texts []string) ([]float32, error) {
		return e.rerank(ctx, name, Candidates{Scope: scope, Query: query, Texts: texts})
	}
}

func (e *Engine) rerank(ctx context.Context, name string, c Candidates) ([]float32, error) {
	plugins, ok := e.options.Plugins.(Rerankers)
	if !ok {
		return nil, fault.Invalid("rerank", "needs the reranker %q, but the engine was opened without rerankers", name)
	}
	var scores []float32
	reranker, err := plugins.Reranker(name)
	if err == nil {
		scores, err = reranker.Rerank(ctx, c)
	}
	switch {
	case err != nil:
		return nil, pluginFailure(ctx, "reranker", name, err)
	case len(scores) != len(c.Texts) || slices.ContainsFunc(scores, func(s float32) bool { return s-s != 0 }):
		return nil, badOutput("reranker", name, fmt.Errorf("it must give one finite score for each of %d texts", len(c.Texts)))
	}
	return scores, nil
}
