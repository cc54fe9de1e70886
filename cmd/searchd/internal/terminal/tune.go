package terminal

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"searchd/cmd/searchd/internal/tools/tune"
)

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
