package terminal

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/rivo/uniseg"

	"searchd/cmd/searchd/internal/service"
	"searchd/cmd/searchd/internal/tools/eval"
	"searchd/core"
)

// maxLine keeps a snippet readable in a wide window.
const maxLine = 100

// Hits writes each hit as its headings, its source and its snippet.
func Hits(w io.Writer, style Style, hits []core.Hit) error {
	out := bufio.NewWriter(w)
	for i, hit := range hits {
		if i > 0 {
			fmt.Fprintln(out)
		}
		rank := fmt.Sprintf("%d. ", hit.Rank)
		indent := strings.Repeat(" ", len(rank))
		signals := make([]string, len(hit.Signals))
		for i, signal := range hit.Signals {
			signals[i] = string(signal)
		}
		fmt.Fprintln(out, rank+style.paint(bold, cmp.Or(trail(hit), hit.Source)))
		origin := hit.Source
		if hit.Scope != "" {
			origin = hit.Scope + ": " + origin
		}
		if len(signals) > 0 {
			origin += "  (" + strings.Join(signals, ", ") + ")"
		}
		fmt.Fprintln(out, indent+style.paint(faint, origin))
		for _, line := range style.snippet(hit, len(indent)) {
			fmt.Fprintln(out, indent+line)
		}
		for _, line := range explanation(hit) {
			fmt.Fprintln(out, indent+style.paint(faint, line))
		}
	}
	return out.Flush()
}

// trail leads from the title down to the section's heading.
func trail(hit core.Hit) string {
	steps := append([]string{hit.Title}, hit.Context...)
	if hit.Heading != nil {
		steps = append(steps, *hit.Heading)
	}
	steps = slices.DeleteFunc(steps, func(step string) bool { return strings.TrimSpace(step) == "" })
	return strings.Join(slices.Compact(steps), " › ")
}

// snippet colours the matches and, on a terminal, wraps the words into lines.
func (s Style) snippet(hit core.Hit, indent int) (lines []string) {
	line, used, at := "", 0, 0
	for word := range strings.FieldsFuncSeq(hit.Snippet, unicode.IsSpace) {
		from := at + strings.Index(hit.Snippet[at:], word)
		at = from + len(word)
		width := uniseg.StringWidth(Clean(word))
		if used > 0 && s.Width > 0 && indent+used+1+width > min(s.Width, maxLine) {
			lines, line, used = append(lines, line), "", 0
		}
		if line != "" {
			line, used = line+" ", used+1
		}
		for _, h := range hit.Highlights {
			if start, end := max(h[0], from), min(h[1], at); start < end {
				line += Clean(hit.Snippet[from:start]) + s.paint(match, hit.Snippet[start:end])
				from = end
			}
		}
		line, used = line+Clean(hit.Snippet[from:at]), used+width
	}
	if line != "" {
		lines = append(lines, line)
	}
	return lines
}

// Status writes a scope's status as a table.
func Status(w io.Writer, scope, ref string, status service.Status) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(name, format string, args ...any) {
		fmt.Fprintf(out, "%s\t%s\n", name, Clean(fmt.Sprintf(format, args...)))
	}
	row("scope", "%s", scope)
	if ref != "" {
		row("ref", "%s", ref)
	}
	if status.Exists {
		row("sources", "%s", grouped(status.Sources))
		row("chunks", "%s", grouped(status.Chunks))
		row("size", "%s in %s", size(status.Bytes), Count(status.Segments, "segment"))
		row("version", "%d", status.Version)
		if status.Space == nil {
			row("semantic", "off (words only)")
		} else {
			row("semantic", "on (%s, %d dimensions)", status.Space.Model, status.Space.Dimensions)
		}
		if status.KeyID != "" {
			row("terms", "keyed, under the key with id %s", status.KeyID)
		}
		if status.OtherKey {
			row("refusing", "terms or key_file is not as it was when the scope was made")
		}
		if e := status.Embedder; e != nil {
			row("embedder", "%s", e.Name)
			if e.Digest != "" {
				row("weights", "%s", e.Digest)
			}
			if e.Pooling != "" {
				row("pooling", "%s", e.Pooling)
			}
			if e.QueryPrefix+e.DocumentPrefix != "" {
				row("prefixes", "%q for queries, %q for documents", e.QueryPrefix, e.DocumentPrefix)
			}
		}
		if r := status.Reindex; r != nil {
			row("reindex", "%s: %s", r.State, Reindex(*r))
			if r.Error != "" {
				row("held up by", "%s", r.Error)
			}
		} else if status.StaleAnalysis {
			row("analysis", "of an earlier release: run searchd reindex")
		}
		if status.Erasure.Pending {
			row("erasure", "pending")
		}
		for _, holder := range status.Erasure.HeldBy {
			row("erasure", "removed text is held by %s", holder)
		}
	}
	if c := status.Coverage; c != nil {
		row("coverage", "%s: indexed through %d, with %s after that", c.State, c.IndexedThrough, Count(int(c.Lag), "event"))
		if c.Reason != nil {
			row("reason", "%s", *c.Reason)
		}
	}
	if p := status.Indexing; p != nil {
		row("indexing", "%s of %s, %s of %s", grouped(p.FilesDone), Count(p.Files, "file"), size(p.BytesDone), size(p.Bytes))
	}
	return out.Flush()
}

// Report writes an evaluation as a table, one row a mode.
func Report(w io.Writer, r eval.Report) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "%s: %s in %s, queries: %s, embedder: %s\n\n",
		Clean(r.Collection), Count(r.Documents, "document"), Count(r.Chunks, "chunk"), grouped(r.Queries), Clean(r.Embedder))
	fmt.Fprintln(out, "mode\tnDCG@10\trecall@100\tMRR\tp50 ms\tp95 ms")
	for _, m := range r.Results {
		fmt.Fprintf(out, "%s\t%.4f\t%.4f\t%.4f\t%.2f\t%.2f\n", m.Mode, m.NDCG, m.Recall, m.MRR, m.P50, m.P95)
	}
	return out.Flush()
}
