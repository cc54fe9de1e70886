package terminal

import (
	"fmt"
	"io"

	"searchd/cmd/searchd/internal/tools/eval"
)

// Report writes an evaluation as a table, one row a mode.
func Report(w io.Writer, r eval.Report) error {
	out := newTable(w)
	fmt.Fprintf(out, "%s: %s in %s, queries: %s, embedder: %s\n\n",
		Clean(r.Collection), Count(r.Documents, "document"), Count(r.Chunks, "chunk"), grouped(r.Queries), Clean(r.Embedder))
	fmt.Fprintln(out, "mode\tnDCG@10\trecall@100\tMRR\tp50 ms\tp95 ms")
	for _, m := range r.Results {
		fmt.Fprintf(out, "%s\t%.4f\t%.4f\t%.4f\t%.2f\t%.2f\n", m.Mode, m.NDCG, m.Recall, m.MRR, m.P50, m.P95)
	}
	return out.Flush()
}

// Comparison prints two refs' figures, their difference, and the queries that
// moved most in the last mode.
func Comparison(w io.Writer, c eval.Comparison) error {
	out := newTable(w)
	reports := []eval.Report{c.Ref, c.Against}
	fmt.Fprintf(out, "%s, queries: %s\n", Clean(c.Ref.Collection), grouped(c.Ref.Queries))
	for _, r := range reports {
		fmt.Fprintf(out, "%s: %s in %s, embedder: %s\n", Clean(r.Ref), Count(r.Documents, "document"), Count(r.Chunks, "chunk"), Clean(r.Embedder))
	}
	fmt.Fprintln(out, "\nmode\tref\tnDCG@10\trecall@100\tMRR\tp50 ms\tp95 ms")
	for i, d := range c.Differences {
		for _, r := range reports {
			m := r.Results[i]
			fmt.Fprintf(out, "%s\t%s\t %.4f\t %.4f\t %.4f\t %.2f\t %.2f\n", m.Mode, Clean(r.Ref), m.NDCG, m.Recall, m.MRR, m.P50, m.P95)
		}
		a, b := c.Ref.Results[i], c.Against.Results[i]
		fmt.Fprintf(out, "%s\t(difference)\t%+.4f\t%+.4f\t%+.4f\t%+.2f\t%+.2f\n", d.Mode, d.NDCG, d.Recall, d.MRR, a.P50-b.P50, a.P95-b.P95)
	}
	last := c.Differences[len(c.Differences)-1]
	fmt.Fprintf(out, "\nQueries by %s nDCG@10 at %s: %s better, %s worse, %s the same\n",
		last.Mode, Clean(c.Ref.Ref), grouped(last.Better), grouped(last.Worse), grouped(last.Same))
	if len(last.Moved) > 0 {
		fmt.Fprintf(out, "\nchange\t%s\t%s\tquery\ttext\n", Clean(c.Ref.Ref), Clean(c.Against.Ref))
	}
	for _, m := range last.Moved {
		text := fmt.Sprintf("%.70s", m.Text)
		if text != m.Text {
			text += "…"
		}
		fmt.Fprintf(out, "%+.4f\t%.4f\t%.4f\t%s\t%s\n", m.Ref-m.Against, m.Ref, m.Against, Clean(m.Query), Clean(text))
	}
	return out.Flush()
}
