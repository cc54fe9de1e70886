package terminal

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"searchd/core"
)

// Check writes a line for each finding, and then a summary.
func Check(w io.Writer, scope string, check core.Check, report core.CheckReport) error {
	out := bufio.NewWriter(w)
	line := func(format string, args ...any) { fmt.Fprintln(out, Clean(fmt.Sprintf(format, args...))) }
	for _, d := range report.Damage {
		line("%-10s %s: %s", "damaged", d.Object, d.Problem)
	}
	for _, o := range report.Orphans {
		line("%-10s %s: %s", o.State, o.Object, size(o.Bytes))
	}
	for _, f := range report.Found {
		line("%-10s %s (%s): in %s", "found", f.Object, f.State, strings.Join(f.Parts, ", "))
		if len(f.Sources) == 0 {
			continue
		}
		counts, names := "", strings.Join(f.Sources, ", ")
		if f.Live+f.Removed > 0 {
			counts = fmt.Sprintf("%s removed, %s live: ", grouped(f.Removed), grouped(f.Live))
		}
		if f.Live+f.Removed > len(f.Sources) {
			names += ", …"
		}
		line("%-10s %s%s", "", counts, names)
	}
	line("Scope %s: %s read (%s), %s damaged, %s", scope, Count(report.Objects, "object"), size(report.Bytes),
		grouped(len(report.Damage)), Count(len(report.Orphans), "orphan"))
	switch {
	case len(report.Found) > 0:
		line("%q is in %s", check.Find, Count(len(report.Found), "object"))
	case check.Find != "" && report.OK:
		line("%q is in no object", check.Find)
	case check.Find != "":
		line("%q is in nothing that could be decoded", check.Find)
	}
	return out.Flush()
}
