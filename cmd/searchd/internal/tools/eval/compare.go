package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// mostMoved is how many queries a comparison names in each mode.
const mostMoved = 10

// A Comparison holds the figures of two refs, on the same queries.
type Comparison struct {
	Ref     Report `json:"ref"`
	Against Report `json:"against"`
	// Differences has an entry for each of the reports' Results, in their order.
	Differences []Difference `json:"differences"`
}

// A Difference is one mode's means at the ref, minus those at the other ref.
type Difference struct {
	Mode   core.Mode `json:"mode"`
	NDCG   float64   `json:"ndcg_at_10"`
	Recall float64   `json:"recall_at_100"`
	MRR    float64   `json:"mrr"`
	// Better, Worse and Same count queries by their nDCG@10.
	Better int `json:"better"`
	Worse  int `json:"worse"`
	Same   int `json:"same"`
	// Moved holds the queries whose nDCG@10 changed most, either way.
	Moved []Move `json:"moved"`
}

// A Move is one query's nDCG@10 at both refs.
type Move struct {
	Query   string  `json:"query"`
	Text    string  `json:"text"`
	Ref     float64 `json:"ref"`
	Against float64 `json:"against"`
}

// MeasureRef is Measure for a ref that was filled by other means than Index.
func (c *Collection) MeasureRef(ctx context.Context, svc ops.Service, scope, ref string, mode core.Mode) (Report, error) {
	if _, err := c.inspect(ctx, svc, scope, ref); err != nil {
		return Report{}, err
	}
	report, err := c.Measure(ctx, ops.At(svc, ref), scope, mode)
	report.Ref = ref
	return report, err
}

// Compare runs the queries at two refs in one mode or, if that is empty, in each
// that can tell them apart. At a words-only ref, hybrid is lexical.
func (c *Collection) Compare(ctx context.Context, svc ops.Service, scope, ref, against string, mode core.Mode) (Comparison, error) {
	var out Comparison
	reports, embedders := []*Report{&out.Ref, &out.Against}, 0
	for i, name := range []string{ref, against} {
		status, err := c.inspect(ctx, svc, scope, name)
		if err != nil {
			return Comparison{}, err
		}
		if status.Embedder != nil {
			embedders++
		} else if mode == core.Semantic {
			return Comparison{}, fmt.Errorf("ref %q has no embedder, and so no semantic search to measure; leave out --mode", name)
		}
		*reports[i] = c.report(status)
		reports[i].Ref = name
	}
	modes := [][]core.Mode{{core.Lexical}, {core.Lexical, core.Hybrid}, {core.Lexical, core.Semantic, core.Hybrid}}[embedders]
	if mode != "" {
		modes = []core.Mode{mode}
	}
	for _, report := range reports {
		if err := c.run(ctx, ops.At(svc, report.Ref), scope, modes, report); err != nil {
			return Comparison{}, fmt.Errorf("ref %q: %w", report.Ref, err)
		}
	}
	for i := range modes {
		out.Differences = append(out.Differences, difference(out.Ref.Results[i], out.Against.Results[i]))
	}
	return out, nil
}

// inspect refuses a ref that has none of the judged sources, where every figure
// would be zero.
func (c *Collection) inspect(ctx context.Context, svc ops.Service, scope, ref string) (wire.Status, error) {
	svc = ops.At(svc, ref)
	status, err := ops.Status.Call(ctx, svc, scope, ops.None{})
	if err != nil {
		return status, err
	}
	if !status.Exists {
		return status, fmt.Errorf("there is no scope %q with a ref %q; check --scope and --storage", scope, ref)
	}
	judged, example := c.judged(), "it has no sources"
	for id, err := range ops.SourceLister(svc, scope).IDs(ctx, "") {
		if err != nil || judged[id] {
			return status, err
		}
		example = fmt.Sprintf("corpus-id must be a source's id, such as %q", id)
	}
	return status, fmt.Errorf("ref %q of scope %q has none of the judged documents; %s", ref, scope, example)
}

func difference(a, b Result) Difference {
	d := Difference{Mode: a.Mode, NDCG: a.NDCG - b.NDCG, Recall: a.Recall - b.Recall, MRR: a.MRR - b.MRR, Moved: []Move{}}
	for i, ranked := range a.run {
		q := ranked.query
		move := Move{q.id, q.text, q.grades.ndcg(ranked.documents, 10), q.grades.ndcg(b.run[i].documents, 10)}
		switch {
		case move.Ref > move.Against:
			d.Better++
		case move.Ref < move.Against:
			d.Worse++
		default:
			d.Same++
			continue
		}
		d.Moved = append(d.Moved, move)
	}
	slices.SortStableFunc(d.Moved, func(x, y Move) int { return cmp.Compare(math.Abs(y.Ref-y.Against), math.Abs(x.Ref-x.Against)) })
	d.Moved = d.Moved[:min(len(d.Moved), mostMoved)]
	return d
}
