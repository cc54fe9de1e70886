package terminal

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"searchd/cmd/searchd/internal/tools/eval"
	"searchd/cmd/searchd/internal/tools/tune"
)

// Report writes an evaluation as a table, one row a mode.
func Report(w io.Writer, r eval.Report) error {
	out := newTable(w)
	fmt.Fprintf(out, "%s: %s in %s, queries: %s, embedder: %s\n\n",
		Clean(r.Collection), Count(r.Documents, "document"), Count(r.Chunks, "chunk"), grouped(r.Queries), Clean(r.Embedder))
	fmt.Fprintln(out, "mode\tnDCG@10\trecall@100\tMRR\tp50 ms\tp95 ms")
	for _, m := range r.Results {
		fmt.Fprintf(out, "%s\t%.4f\t%.4f\t%.4f\t%.2f\t%.2f\n", modeOf(m), m.NDCG, m.Recall, m.MRR, m.P50, m.P95)
	}
	if r.Tuning != nil {
		trials(out, r.Tuning)
	}
	return out.Flush()
}

func modeOf(r eval.Result) string {
	if r.Reranked > 0 {
		return fmt.Sprintf("%s, %d reranked", r.Mode, r.Reranked)
	}
	return string(r.Mode)
}

func trials(out io.Writer, t *eval.Tuning) {
	fmt.Fprintf(out, "\n%s trial\tnDCG@10\tgain\tp50 ms\n", t.Trials[0].Mode)
	for i, trial := range t.Trials {
		var parts []string
		if trial.Fusion != "" {
			parts = append(parts, string(trial.Fusion))
		}
		for _, name := range slices.Sorted(maps.Keys(trial.Weights)) {
			parts = append(parts, fmt.Sprintf("%s=%g", name, trial.Weights[name]))
		}
		label, mark := cmp.Or(strings.Join(parts, " "), "as it is set"), ""
		if trial.Reranked > 0 {
			label = fmt.Sprintf("the best, %d reranked", trial.Reranked)
		} else if i == t.Best {
			mark = "  (best)"
		}
		fmt.Fprintf(out, "%s\t%.4f\t%+.4f ±%.4f\t%.2f%s\n", label, trial.NDCG, trial.Gain, trial.Error, trial.P50, mark)
	}
	fmt.Fprint(out, "\n", t.TOML)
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

// Machine writes a row for each kernel level.
func Machine(w io.Writer, m tune.Machine) error {
	out := newTable(w)
	fmt.Fprintf(out, "One thread of this machine reads memory at %.1f GB/s, and scores vectors of %s at:\n\n", m.Bandwidth, Count(m.Dimensions, "dimension"))
	fmt.Fprintln(out, "kernels\tin cache\tfrom memory\tof bandwidth")
	for _, k := range m.Kernels {
		mark := ""
		if k.Active {
			mark = "  (in use)"
		}
		fmt.Fprintf(out, "%s\t%.1f GB/s\t%.1f GB/s\t%.0f%%%s\n", k.Level, k.Cache, k.Memory, 100*k.Memory/m.Bandwidth, mark)
	}
	fmt.Fprintln(out)
	return out.Flush()
}

// Curve writes a report's recall against latency, as a plot and as a table.
func Curve(w io.Writer, r tune.Report) error {
	out := newTable(w)
	what := "its own vectors"
	if r.Curve.Embedded {
		what = "texts, whose embedding is timed too"
	}
	fmt.Fprintf(out, "Scope %s has %s. Queries: %s, %s.\n\n", r.Scope, Count(r.Chunks, "chunk"), grouped(r.Curve.Queries), what)
	points := append(slices.Clone(r.Curve.Points), r.Curve.Exact)
	if r.Choice.Verdict != tune.Flat {
		plot(out, points, r.Target, r.Choice.Point)
	}
	fmt.Fprintf(out, "\teffort\trecall@%d\tp50 ms\tp95 ms\n", tune.Depth)
	for i, p := range points {
		effort, mark := fmt.Sprint(p.Effort), ""
		if p.Effort == 0 {
			effort = "exact"
		}
		if p == r.Choice.Point {
			mark = "  (chosen)"
		}
		fmt.Fprintf(out, "%c\t%s\t%.3f ±%.3f\t%.3f\t%.3f%s\n", letter(i), effort, p.Recall, p.Error, p.P50, p.P95, mark)
	}
	fmt.Fprintln(out)
	return out.Flush()
}

func letter(point int) rune { return 'a' + rune(point) }

const plotRows, plotColumns = 11, 60

// plot draws each point as its letter, and the target as a dotted line. Where
// points coincide, the chosen one shows, or else the first.
func plot(w io.Writer, points []tune.Point, target float64, chosen tune.Point) {
	latency := func(p tune.Point) float64 { return max(p.P50, 0.001) }
	lowest, fastest, slowest := min(target, 0.99), math.Inf(1), 0.0
	for _, p := range points {
		lowest, fastest, slowest = min(lowest, p.Recall), min(fastest, latency(p)), max(slowest, latency(p))
	}
	lowest, slowest = math.Floor(lowest*20)/20, max(slowest, 2*fastest)
	row := func(recall float64) int { return int(math.Round((1 - recall) / (1 - lowest) * (plotRows - 1))) }

	var grid [plotRows][]rune
	for i := range grid {
		grid[i] = []rune(strings.Repeat(" ", plotColumns))
	}
	grid[row(target)] = []rune(strings.Repeat("·", plotColumns))
	draw := func(i int) {
		column := math.Log(latency(points[i])/fastest) / math.Log(slowest/fastest) * (plotColumns - 1)
		grid[row(points[i].Recall)][int(math.Round(column))] = letter(i)
	}
	for i := range slices.Backward(points) {
		draw(i)
	}
	draw(slices.Index(points, chosen))

	fmt.Fprintf(w, "recall@%d\n", tune.Depth)
	for i, cells := range grid {
		fmt.Fprintln(w, strings.TrimRight(fmt.Sprintf("%.3f │%s", 1-(1-lowest)*float64(i)/(plotRows-1), string(cells)), " "))
	}
	fmt.Fprintf(w, "      └%s\n       %-20.3f%-20s%20.3f\n\n", strings.Repeat("─", plotColumns), fastest, "p50 ms, log scale", slowest)
}
