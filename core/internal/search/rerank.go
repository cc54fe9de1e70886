package search

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"searchd/core/internal/query"
)

// A Reranker gives a score to each of some texts of one scope. Higher is better.
type Reranker func(ctx context.Context, scope, query string, texts []string) ([]float32, error)

// A Reranking is what the reranker made of a hit.
type Reranking struct {
	Score float32
	// FusedRank is the hit's place before, from 1. It is 0 if the hit was not reranked.
	FusedRank int
}

// rerank orders the first hits by the reranker's scores, and leaves the rest behind them.
// It fetches the page too, so that it can let go of every scope while the model runs.
func (d *driver) rerank(ctx context.Context, scopes executor, hits []*Hit) error {
	first := hits[:min(len(hits), d.Rerank)]
	wanted := slices.Concat(first, hits[min(len(hits), max(d.Offset, len(first))):])
	if err := scopes.fetch(ctx, d.bestOf(wanted)); err != nil {
		return err
	}
	d.local.letGo()
	text := d.textToEmbed()
	if text == "" { // Every word is excluded.
		return nil
	}
	// A plugin's instance sees the text of one scope only.
	byScope := map[int32][]*Hit{}
	for i, hit := range first {
		hit.Reranking.FusedRank = i + 1
		byScope[hit.Best.Scope] = append(byScope[hit.Best.Scope], hit)
	}
	err := inParallel(ctx, Workers, slices.Collect(maps.Values(byScope)), func(ctx context.Context, hits []*Hit) error {
		texts := mapItems(hits, func(hit *Hit) string { return passage(hit.Best.Content) })
		scores, err := d.Reranker(ctx, d.Scopes[hits[0].Best.Scope], text, texts)
		for i, score := range scores {
			hits[i].Reranking.Score = score
		}
		return err
	})
	slices.SortStableFunc(first, func(a, b *Hit) int { return cmp.Compare(b.Reranking.Score, a.Reranking.Score) })
	return err
}

// passage is a hit's title, context, heading and chunk, a line each.
func passage(c *query.Content) string {
	lines := slices.Concat([]string{c.Title}, c.Context, []string{c.Heading, c.Text})
	return strings.Join(slices.Compact(slices.DeleteFunc(lines, func(line string) bool { return line == "" })), "\n")
}
