package terminal

import (
	"fmt"
	"strings"

	"searchd/core"
)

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
		if leg.Section != hit.Section {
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
	}
	add("lexical", "BM25F", e.Lexical)
	add("semantic", "cosine", e.Semantic)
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
	if len(places) == 0 {
		return "not found"
	}
	return fmt.Sprintf("%s, idf %.2f", strings.Join(places, ", "), word.IDF)
}
