package bench

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"searchd/benchmarks/internal/work"
	"searchd/simd"
)

var columns = []string{"work", "searchd (p99)", "peer or limit (p99)", "ratio", "spread", "of means", "target", "note"}

func machine(threads int) string {
	cpu := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if found := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); found != nil {
		cpu = string(found[1])
	}
	return fmt.Sprintf("%s, %d cores, %d threads a side, kernel level %v, %s", cpu, runtime.NumCPU(), threads, simd.Level(), runtime.Version())
}

func commit(repo string) string {
	name, _ := work.Run(repo, "git", "describe", "--always", "--dirty") // a copy without git has none
	return cmp.Or(strings.TrimSpace(string(name)), "unknown")
}

// figure keeps three significant digits and all of a whole part, but no decimal below the
// first digit that the spread moves.
func figure(value, spread float64) string {
	if value == 0 {
		return "0"
	}
	magnitude := func(x float64) int { return int(math.Floor(math.Log10(math.Abs(x)))) }
	decimals := 2 - magnitude(value)
	if spread > 0 {
		decimals = min(decimals, -magnitude(value*min(spread, 0.5)))
	}
	return strconv.FormatFloat(value, 'f', max(0, decimals), 64)
}

func (r Row) cells() []string {
	unless := func(zero float64, text string) string {
		if zero == 0 {
			return ""
		}
		return strings.TrimSpace(text)
	}
	side := func(median, p99 float64) string {
		return strings.TrimSpace(figure(median, r.Spread) + " " + r.Unit + " " + unless(p99, "("+figure(p99, r.Spread)+")"))
	}
	verdict := "met"
	if r.Ratio < r.Target {
		verdict = "MISSED"
	}
	return []string{
		r.Name,
		side(r.Ours, r.OursP99),
		unless(r.Peer, side(r.Peer, r.PeerP99)),
		unless(r.Ratio, figure(r.Ratio, r.Spread)+"×"),
		unless(r.Spread, fmt.Sprintf("±%.0f%%", 100*r.Spread)),
		unless(r.RatioOfMeans, figure(r.RatioOfMeans, r.Spread)+"×"),
		unless(r.Target, fmt.Sprintf("%g× %s", r.Target, verdict)),
		r.Note,
	}
}

// split returns the rows with a target, the others, and a line for each distinct setting.
func split(results []result) (targets, detail []Row, settings []string) {
	for _, r := range results {
		setting := r.Machine + ", commit " + r.Commit
		if r.Quick {
			setting += ", --quick"
		}
		if !slices.Contains(settings, setting) {
			settings = append(settings, setting)
		}
		for _, row := range r.Rows {
			if row.Target > 0 {
				targets = append(targets, row)
			} else {
				detail = append(detail, row)
			}
		}
	}
	return targets, detail, settings
}

// writeJSON prints the rows that have a target, so that each ratio can be held against one.
func writeJSON(out io.Writer, results []result) error {
	targets, _, _ := split(results)
	data, err := json.Marshal(targets, jsontext.Multiline(true))
	if err == nil {
		_, err = fmt.Fprintf(out, "%s\n", data)
	}
	return err
}

func writeTable(out io.Writer, results []result) error {
	targets, detail, settings := split(results)
	lines := append(settings, "", strings.Join(columns, "\t"))
	for _, row := range append(targets, detail...) {
		lines = append(lines, strings.Join(row.cells(), "\t"))
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintln(table, strings.Join(lines, "\n")); err != nil {
		return err
	}
	return table.Flush()
}

func writeMarkdown(out io.Writer, results []result) error {
	targets, detail, settings := split(results)
	var text strings.Builder
	for _, setting := range settings {
		fmt.Fprintf(&text, "Measured on %s.\n", setting)
	}
	line := func(cells []string) {
		for _, cell := range cells {
			fmt.Fprintf(&text, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		text.WriteString("|\n")
	}
	table := func(title string, rows []Row, shown func([]string) []string) {
		if len(rows) == 0 {
			return
		}
		fmt.Fprintf(&text, "\n## %s\n\n", title)
		line(shown(slices.Clone(columns)))
		line(shown([]string{"---", "---:", "---:", "---:", "---:", "---:", "---", "---"}))
		for _, row := range rows {
			line(shown(row.cells()))
		}
	}
	table("Targets", targets, slices.Clone)
	at := slices.Index(columns, "target")
	table("Detail", detail, func(cells []string) []string { return slices.Delete(cells, at, at+1) })
	_, err := io.WriteString(out, text.String())
	return err
}
