package terminal

import (
	"bufio"
	"fmt"
	"io"

	"searchd/core"
)

// Repair writes a line for each lost source that has a name, a summary, and what to do next.
func Repair(w io.Writer, scope string, request core.Repair, report core.RepairReport) error {
	out := bufio.NewWriter(w)
	for _, source := range report.Sources {
		fmt.Fprintln(out, "lost ", Clean(source))
	}
	segments, sources := Count(report.DroppedSegments, "damaged segment"), Count(report.LostSources, "source")
	if unnamed := report.LostSources - len(report.Sources); unnamed > 0 {
		sources += fmt.Sprintf(" (%s not named)", grouped(unnamed))
	}
	if request.Confirm {
		fmt.Fprintf(out, "Scope %s is repaired: dropped %s, and lost %s\n", scope, segments, sources)
	} else {
		fmt.Fprintf(out, "Scope %s: a repair would drop %s, and lose %s\n", scope, segments, sources)
	}
	switch {
	case !request.Confirm:
		fmt.Fprintln(out, "Nothing was changed. Add --confirm to repair it.")
	case report.LostSources > 0:
		fmt.Fprintln(out, "A served folder or a feed writes them again by itself. Otherwise run searchd index again, or send them again.")
	}
	return out.Flush()
}
