// Package eval measures search quality on a judged collection in BEIR layout.
// It searches through the same service as any user, ranks a document by its
// best section, and defines its measures as trec_eval does. Every judged query
// counts, including one that finds nothing.
package eval

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"searchd/cmd/searchd/internal/ingest"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
)

// depth is how many documents are ranked for each query.
const depth = 100

// A Report is the outcome of one evaluation.
type Report struct {
	Collection string `json:"collection"`
	Ref        string `json:"ref,omitzero"`
	Documents  int    `json:"documents"`
	Chunks     int    `json:"chunks"`
	Queries    int    `json:"queries"`
	// Embedder is core.NoEmbedder for a words-only scope.
	Embedder string   `json:"embedder"`
	Results  []Result `json:"results"`
	Tuning   *Tuning  `json:"tuning,omitzero"`
}

// A Result holds one mode's means over the queries.
type Result struct {
	Mode core.Mode `json:"mode"`
	// Reranked is how many hits were, if any.
	Reranked int     `json:"reranked,omitzero"`
	NDCG     float64 `json:"ndcg_at_10"`
	Recall   float64 `json:"recall_at_100"`
	MRR      float64 `json:"mrr"`
	// P50 and P95 time a search for 100 sections, as the caller sees it.
	P50 float64 `json:"latency_p50_ms"`
	P95 float64 `json:"latency_p95_ms"`

	run []ranking
}

type ranking struct {
	query     query
	documents []string
}

// Index makes the scope hold the corpus. It refuses a scope that holds anything
// else, which would change the figures.
func (c *Collection) Index(ctx context.Context, opts ingest.Options) (ingest.Summary, error) {
	for id, err := range ops.SourceLister(opts.Service, opts.Scope).IDs(ctx, "") {
		if err != nil {
			return ingest.Summary{}, err
		}
		if !c.documents[id] {
			return ingest.Summary{}, fmt.Errorf("scope %q holds %q, which is not in %s; give the collection a --scope of its own", opts.Scope, id, c.corpus)
		}
	}
	summary, err := ingest.Records(ctx, opts, c.corpus)
	if err == nil && summary.Skipped > 0 {
		err = fmt.Errorf("%d of the documents could not be indexed, so the figures would be wrong", summary.Skipped)
	}
	return summary, err
}

// Measure runs the queries on the indexed scope in one mode or, if that is
// empty, in each that the scope allows, ending with the default one.
func (c *Collection) Measure(ctx context.Context, svc ops.Service, scope string, mode core.Mode) (Report, error) {
	status, err := ops.Status.Call(ctx, svc, scope, ops.None{})
	if err != nil {
		return Report{}, err
	}
	report := c.report(status)
	modes := []core.Mode{core.Lexical}
	if status.Embedder != nil {
		modes = append(modes, core.Semantic, core.Hybrid)
	}
	if mode != "" {
		if !slices.Contains(modes, mode) {
			return Report{}, fmt.Errorf("a words-only scope has no %s search to measure; use --mode lexical, or an embedder", mode)
		}
		modes = []core.Mode{mode}
	}
	err = c.run(ctx, svc, scope, modes, &report)
	return report, err
}

// report returns a Report with no Results yet.
func (c *Collection) report(status wire.Status) Report {
	report := Report{Collection: c.name, Documents: status.Sources, Chunks: status.Chunks, Queries: len(c.queries), Embedder: core.NoEmbedder}
	if status.Embedder != nil {
		report.Embedder = status.Embedder.Name
	}
	return report
}

// run adds a Result for each mode to the report.
func (c *Collection) run(ctx context.Context, svc ops.Service, scope string, modes []core.Mode, report *Report) error {
	for _, mode := range modes {
		if err := c.add(ctx, svc, scope, core.Query{Mode: mode}, report); err != nil {
			return err
		}
	}
	return nil
}

// AddReranked adds to a report the Result of its last mode with so many hits reranked.
func (c *Collection) AddReranked(ctx context.Context, svc ops.Service, scope string, hits int, report *Report) error {
	return c.add(ctx, svc, scope, core.Query{Mode: report.Results[len(report.Results)-1].Mode, Rerank: core.Rerank(hits)}, report)
}

func (c *Collection) add(ctx context.Context, svc ops.Service, scope string, like core.Query, report *Report) error {
	result, err := c.measureLike(ctx, svc, scope, like)
	report.Results = append(report.Results, result)
	return err
}

// measureLike runs every query with the options of one.
func (c *Collection) measureLike(ctx context.Context, svc ops.Service, scope string, like core.Query) (Result, error) {
	result, err := c.measure(like.Mode, func(text string, limit int) (core.Answer, error) {
		if err := context.Cause(ctx); err != nil {
			return core.Answer{}, err
		}
		q := like
		if q.Q, q.Limit = text, limit; limit > depth { // It is not timed, and only adds to the end.
			q.Bare, q.Rerank = true, 0
		}
		return ops.Search.Call(ctx, svc, scope, q)
	})
	result.Reranked = int(like.Rerank)
	return result, err
}

type searchFunc func(q string, limit int) (core.Answer, error)

func (c *Collection) measure(mode core.Mode, search searchFunc) (Result, error) {
	result := Result{Mode: mode}
	var times []time.Duration
	for _, q := range c.queries {
		if strings.TrimSpace(q.text) == "" {
			continue
		}
		if times == nil {
			// The first search loads the model, so it is not timed. If it fails, so does
			// the next.
			_, _ = search(q.text, depth)
		}
		documents, took, err := rank(q.text, search)
		if err != nil {
			return Result{}, fmt.Errorf("query %q: %w", q.id, err)
		}
		times = append(times, took)
		result.run = append(result.run, ranking{q, documents})
		result.NDCG += q.grades.ndcg(documents, 10)
		result.Recall += q.grades.recall(documents)
		result.MRR += q.grades.reciprocalRank(documents)
	}
	n := float64(len(c.queries))
	result.NDCG, result.Recall, result.MRR = result.NDCG/n, result.Recall/n, result.MRR/n
	result.P50, result.P95 = percentile(times, 50), percentile(times, 95)
	return result, nil
}

// rank searches deeper while several sections of one document leave the ranking
// short. Deeper searches only add to its end, and only the first is timed.
func rank(q string, search searchFunc) (documents []string, took time.Duration, err error) {
	start := time.Now()
	for limit := depth; ; limit = min(3*limit, limits.Results) {
		answer, err := search(q, limit)
		if err != nil {
			return nil, 0, err
		}
		if limit == depth {
			took = time.Since(start)
		}
		for _, hit := range answer.Results {
			if len(documents) < depth && !slices.Contains(documents, hit.Source) {
				documents = append(documents, hit.Source)
			}
		}
		if len(documents) == depth || len(answer.Results) < limit || limit == limits.Results {
			return documents, took, nil
		}
	}
}

// WriteRun writes the rankings as a TREC run. Its scores only count down, since
// trec_eval sorts by score and would reorder ties.
func (r Result) WriteRun(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, ranked := range r.run {
		for i, id := range ranked.documents {
			if strings.ContainsFunc(ranked.query.id+id, unicode.IsSpace) {
				return fmt.Errorf("a TREC run cannot hold an id with a space, as in query %q, document %q", ranked.query.id, id)
			}
			fmt.Fprintf(out, "%s Q0 %s %d %d searchd-%s\n", ranked.query.id, id, i+1, depth-i, r.Mode)
		}
	}
	return out.Flush()
}

// ndcg uses the grade itself as the gain, as trec_eval does.
func (g grades) ndcg(ranking []string, depth int) float64 {
	gains := make([]int, len(ranking))
	for i, id := range ranking {
		gains[i] = g[id]
	}
	ideal := slices.Sorted(maps.Values(g))
	slices.Reverse(ideal)
	best := dcg(ideal, depth)
	if best == 0 {
		return 0
	}
	return dcg(gains, depth) / best
}

func dcg(gains []int, depth int) (sum float64) {
	for i, gain := range gains[:min(depth, len(gains))] {
		sum += float64(max(gain, 0)) / math.Log2(float64(i+2))
	}
	return sum
}

func (g grades) recall(ranking []string) float64 {
	var found, relevant float64
	for id, grade := range g {
		if grade > 0 {
			relevant++
			if slices.Contains(ranking, id) {
				found++
			}
		}
	}
	return found / max(relevant, 1)
}

func (g grades) reciprocalRank(ranking []string) float64 {
	if i := slices.IndexFunc(ranking, func(id string) bool { return g[id] > 0 }); i >= 0 {
		return 1 / float64(i+1)
	}
	return 0
}

// percentile returns the nearest-rank percentile of times, in milliseconds.
func percentile(times []time.Duration, p int) float64 {
	if len(times) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(times))
	return float64(sorted[(len(sorted)*p+99)/100-1].Microseconds()) / 1000
}
