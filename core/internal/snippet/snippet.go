// Package snippet cuts from a text the part that best shows why it matched.
//
// A snippet has at most 300 bytes. It is one unchanged run of the text, cut
// between characters, with an ellipsis at each end where text was left out.
package snippet

import (
	"math"
	"slices"

	"searchd/core/internal/analysis"
)

const (
	maxBytes = 300
	ellipsis = "…"
	// The bytes of text that fit beside one ellipsis, and between two.
	oneCut  = maxBytes - len(ellipsis)
	twoCuts = maxBytes - 2*len(ellipsis)
)

// Fits reports whether a text is its own snippet, whatever the query.
func Fits(text string) bool { return len(text) <= maxBytes }

// A Cutter cuts the snippets of one search. It is for one goroutine.
type Cutter struct {
	finder  *analysis.Finder
	weights []int64 // by term; whole numbers, so that equal sums compare equal
	counts  []int   // by term, in the window being weighed
	matches []analysis.Match
	phrases *phraseFilter // nil without any
}

// New returns a cutter for the query's terms, each with its weight, and for its phrases.
func New(a *analysis.Analyser, alone map[string]float64, phrases ...Phrase) *Cutter {
	terms := withTermsOf(phrases, alone)
	names := make([]string, 0, len(terms))
	for name := range terms {
		names = append(names, name)
	}
	slices.Sort(names)
	weights := make([]int64, len(names))
	for t, name := range names {
		weights[t] = 1 // any match is better than none
		if weight := terms[name]; weight > 0 {
			weights[t] += int64(math.Min(weight, 1e6) * 1e6)
		}
	}
	c := &Cutter{
		finder:  a.NewFinder(names),
		weights: weights,
		counts:  make([]int, len(names)),
		matches: make([]analysis.Match, 0, 32),
	}
	if len(phrases) > 0 {
		c.phrases = &phraseFilter{analyser: a, terms: names, alone: make([]bool, len(names)), phrases: phrases}
		for t, name := range names {
			_, c.phrases.alone[t] = alone[name]
		}
	}
	return c
}

// Cut returns the snippet of text, and the [from, to) byte ranges of the query's
// words in it, which are in order, never overlap and are never nil. A text that fits is returned
// as it is, and one with no match is shown from its start.
func (c *Cutter) Cut(text string) (snippet string, highlights [][2]int) {
	c.find(text)
	start, end := 0, len(text)
	if !Fits(text) {
		from, to := c.heaviest(len(text))
		start = startFor(text, from, to)
		end = endFor(text, start, to)
	}
	var before, after string
	if start > 0 {
		before = ellipsis
	}
	if end < len(text) {
		after = ellipsis
	}
	return before + text[start:end] + after, c.ranges(start, end, len(before)-start)
}

// Mark returns the ranges of the query's words in all of a text, as Cut does in a snippet.
func (c *Cutter) Mark(text string) [][2]int {
	c.find(text)
	return c.ranges(0, len(text), 0)
}

// find sets c.matches.
func (c *Cutter) find(text string) {
	c.matches = c.finder.Find(c.matches[:0], text)
	if c.phrases != nil {
		c.matches = c.phrases.filter(text, c.matches)
	}
	// A match within another takes its range, so that ends never decrease either.
	for i := 1; i < len(c.matches); i++ {
		if outer, m := c.matches[i-1], &c.matches[i]; m.To <= outer.To {
			m.From, m.To = outer.From, outer.To
		}
	}
}

// ranges returns what the matches cover from start to end, moved by shift.
func (c *Cutter) ranges(start, end, shift int) [][2]int {
	shown := slices.DeleteFunc(c.matches, func(m analysis.Match) bool { return m.To <= start || m.From >= end })
	highlights := make([][2]int, 0, len(shown))
	for _, m := range shown {
		from, to := max(m.From, start)+shift, min(m.To, end)+shift
		if last := len(highlights) - 1; last >= 0 && from < highlights[last][1] {
			highlights[last][1] = to
		} else {
			highlights = append(highlights, [2]int{from, to})
		}
	}
	return highlights
}

// heaviest returns the range of the run of matches that fits a snippet and has
// the most weight of distinct terms. Of equal runs it takes the one whose
// matches lie closest together, and then the first.
func (c *Cutter) heaviest(textBytes int) (from, to int) {
	clear(c.counts)
	var weight, best int64
	var first, bestGap int
	for i, last := range c.matches {
		c.counts[last.Term]++
		if c.counts[last.Term] == 1 {
			weight += c.weights[last.Term]
		}
		for ; first < i; first++ {
			m := c.matches[first]
			if c.counts[m.Term] == 1 && m.From >= earliestStart(textBytes, last.To) {
				break
			}
			c.counts[m.Term]--
			if c.counts[m.Term] == 0 {
				weight -= c.weights[m.Term]
			}
		}
		if gap := last.From - c.matches[first].From; weight > best || weight == best && gap < bestGap {
			best, bestGap = weight, gap
			from, to = c.matches[first].From, last.To
		}
	}
	return from, to
}

// earliestStart returns the first byte at which a snippet that reaches to can start.
func earliestStart(textBytes, to int) int {
	if to <= oneCut {
		return 0
	}
	return min(to-twoCuts, textBytes-oneCut)
}
