package terminal

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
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
		if hit.Chunk != nil {
			source += fmt.Sprint(", chunk ", *hit.Chunk)
		}
		if len(signals) > 0 {
			source += "  (" + strings.Join(signals, ", ") + ")"
		}
		fmt.Fprintln(out, indent+style.paint(faint, source))
		for _, line := range style.passage(hit, len(indent)) {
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

// passage returns the lines of a hit's snippet or, if it has neighbours, of its chunk between those.
func (s Style) passage(hit core.Hit, indent int) (lines []string) {
	if hit.Before == nil || hit.Text == nil {
		return s.snippet(hit, indent)
	}
	add := func(mark string, texts ...string) {
		for _, text := range texts {
			for _, line := range s.snippet(core.Hit{Snippet: text}, indent+len(mark)) {
				lines = append(lines, mark+line)
			}
		}
	}
	add("  ", hit.Before...)
	add("> ", *hit.Text)
	add("  ", hit.After...)
	return lines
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

// explanation returns a line for a hit's score, each leg and each word, or none
// if the hit has no explanation.
func explanation(hit core.Hit) (lines []string) {
	e := hit.Explain
	if e == nil {
		return nil
	}
	lines = []string{fmt.Sprintf("score %.5f, fused by %s", hit.Score, e.Fusion)}
	if e.Fusion == "" {
		lines[0] = "placed by sorting, not by score"
	}
	add := func(name, measure string, leg *core.LegShare) {
		if leg == nil {
			return
		}
		line := fmt.Sprintf("  %.5f  %s rank %d, %s %.3f", leg.Share, name, leg.Rank, measure, leg.Score)
		if e.Fusion == "" {
			line = fmt.Sprintf("  %s, %s %.3f", name, measure, leg.Score)
		} else if leg.Weight != 1 {
			line += fmt.Sprintf(", weight %g", leg.Weight)
		}
		if leg.Boost != 0 {
			line += fmt.Sprintf(", boost %.4g", leg.Boost)
		}
		if leg.Source != "" {
			line += fmt.Sprintf(", in source %q", leg.Source)
		} else if leg.Section != hit.Section {
			line += fmt.Sprintf(", in section %q", leg.Section)
		}
		lines = append(lines, line)
		for _, word := range leg.Words {
			label := word.Word
			if !strings.EqualFold(word.Word, word.Term) {
				label += " (" + word.Term + ")"
			}
			lines = append(lines, fmt.Sprintf("    %7.3f  %s: %s", word.Score, label, whereFound(word)))
		}
		if leg.WholeSection > 0 {
			lines = append(lines, fmt.Sprintf("    %7.3f  for the whole section", leg.WholeSection))
		}
	}
	add("lexical", "BM25F", e.Lexical)
	add("semantic", "cosine", e.Semantic)
	if e.Boost != nil {
		lines = append(lines, "boosted by "+product(e.Boost))
	}
	if r := e.Rerank; r != nil {
		lines = append(lines, fmt.Sprintf("reranked from %d, with a score of %.3f", r.FusedRank, r.Score))
	}
	return lines
}

func whereFound(word core.WordShare) string {
	var places []string
	names, c := [...]string{"title", "heading", "context", "body"}, word.Counts
	for f, n := range [...]int{c.Title, c.Heading, c.Context, c.Body} {
		if n > 0 {
			places = append(places, fmt.Sprintf("%d in the %s", n, names[f]))
		}
	}
	named := *cmp.Or(c.Fields, new(core.NamedCounts))
	for _, name := range slices.Sorted(maps.Keys(named)) {
		places = append(places, fmt.Sprintf("%d in %s", named[name], strings.Replace(Clean(name), "*", "other fields", 1)))
	}
	if len(places) == 0 {
		return "not found"
	}
	return fmt.Sprintf("%s, idf %.2f", strings.Join(places, ", "), word.IDF)
}

// shownValues is how many values of a facet are printed.
const shownValues = 20

// Counts prints an answer's total, if it has one, and its facets.
func Counts(w io.Writer, style Style, answer core.Answer, q *core.Query) error {
	out := bufio.NewWriter(w)
	if answer.Total != nil {
		unit := "matching section"
		if q.Group == core.GroupChunk {
			unit = "matching chunk"
		}
		fmt.Fprintf(out, "\n%s in all\n", Count(*answer.Total, unit))
	}
	for _, name := range q.Facets {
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
