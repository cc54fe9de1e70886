package terminal

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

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
		fmt.Fprintln(out, rank+style.paint(bold, cmp.Or(breadcrumb(hit), hit.Source)))
		source := hit.Source
		if hit.Scope != "" {
			source = hit.Scope + ": " + source
		}
		if len(signals) > 0 {
			source += "  (" + strings.Join(signals, ", ") + ")"
		}
		fmt.Fprintln(out, indent+style.paint(faint, source))
		for _, line := range style.snippet(hit, len(indent)) {
			fmt.Fprintln(out, indent+line)
		}
		for _, line := range explanation(hit) {
			fmt.Fprintln(out, indent+style.paint(faint, line))
		}
	}
	return out.Flush()
}

// breadcrumb joins the title, the context and the section's heading.
func breadcrumb(hit core.Hit) string {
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
