package terminal

import (
	"bufio"
	"fmt"
	"io"

	"searchd/core"
)

// shownValues is how many values of a facet are printed.
const shownValues = 20

// Counts prints an answer's total, if it has one, and these of its facets.
func Counts(w io.Writer, style Style, answer core.Answer, facets []string) error {
	out := bufio.NewWriter(w)
	if answer.Total != nil {
		fmt.Fprintf(out, "\n%s in all\n", Count(*answer.Total, "matching section"))
	}
	for _, name := range facets {
		values := answer.Facets[name]
		fmt.Fprintf(out, "\n%s\n", style.paint(bold, name))
		for _, f := range values[:min(len(values), shownValues)] {
			fmt.Fprintf(out, "%8d  %s\n", f.Count, style.paint(faint, fmt.Sprint(f.Value)))
		}
		if len(values) == 0 {
			fmt.Fprintln(out, "  no matching source has a value")
		} else if len(values) > shownValues {
			fmt.Fprintln(out, "  --json shows more values")
		}
	}
	return out.Flush()
}
