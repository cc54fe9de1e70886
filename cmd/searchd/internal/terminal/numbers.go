package terminal

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"searchd/core"
)

// Numbers prints the stats and the ranges that a query asked for.
func Numbers(w io.Writer, style Style, answer core.Answer, q *core.Query) error {
	out := bufio.NewWriter(w)
	for _, name := range q.Stats {
		fmt.Fprintf(out, "\n%s\n", style.paint(bold, name))
		if s := answer.Stats[name]; s.Count == 0 {
			fmt.Fprintln(out, "  no matching source has a number")
		} else {
			fmt.Fprintf(out, "%8d  %s\n", s.Count, style.paint(faint, fmt.Sprintf("from %v to %v", s.Min, s.Max)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(q.Ranges)) {
		fmt.Fprintf(out, "\n%s\n", style.paint(bold, name))
		for i, count := range answer.Ranges[name] {
			fmt.Fprintf(out, "%8d  %s\n", count, style.paint(faint, rangeLabel(q.Ranges[name], i)))
		}
	}
	return out.Flush()
}

func rangeLabel(bounds []any, i int) string {
	switch {
	case i == 0:
		return fmt.Sprintf("under %v", bounds[0])
	case i >= len(bounds):
		return fmt.Sprintf("%v or more", bounds[len(bounds)-1])
	}
	return fmt.Sprintf("%v to under %v", bounds[i-1], bounds[i])
}

// product writes factors as a multiplication.
func product(factors []float64) string {
	texts := make([]string, len(factors))
	for i, factor := range factors {
		texts[i] = strconv.FormatFloat(factor, 'g', 4, 64)
	}
	return strings.Join(texts, " × ")
}
