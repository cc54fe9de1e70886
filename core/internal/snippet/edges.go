package snippet

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// reach is how many bytes an edge may move to find a better place.
const reach = 40

// startFor returns where the snippet that shows text[from:to] starts.
func startFor(text string, from, to int) int {
	earliest := earliestStart(len(text), to)
	if earliest > from {
		return graphemeStart(text, from) // one word, longer than a snippet
	}
	// Starting any later than this would leave room unused.
	latest := min(from, len(text)-oneCut)
	for at := latest; at >= earliest; at-- {
		if startsSentence(text, at) {
			return at
		}
	}
	for at := latest + 1; at <= from; at++ {
		if startsSentence(text, at) {
			return at
		}
	}
	// A third of the spare room goes before the matches, and the rest after.
	ideal := min(latest, from-(from-earliest)/3)
	limit := min(from, ideal+reach)
	for at := ideal; at <= limit; at++ {
		if startsAfterSpace(text, at) {
			return at
		}
	}
	if at, ok := edgeBetween(text, ideal, limit); ok {
		return at
	}
	return graphemeStart(text, from)
}

// graphemeStart returns the start of the grapheme in which a word starts. A
// few, such as the Thai vowel am, start inside one.
func graphemeStart(text string, from int) int {
	for at := from; at >= max(from-reach, 0); at-- {
		if _, ok := edgeBetween(text, at, at); ok {
			return at
		}
	}
	return from
}

// endFor returns where the snippet ends that starts at start and should reach to.
func endFor(text string, start, to int) int {
	if len(text)-start <= oneCut {
		return len(text)
	}
	ideal := start + twoCuts
	if start == 0 {
		ideal = oneCut
	}
	limit := ideal - reach
	if to <= ideal {
		limit = max(limit, to)
	}
	for at := ideal; at >= limit; at-- {
		if isSpace(text[at]) && !isSpace(text[at-1]) {
			return at
		}
	}
	if at, ok := edgeBetween(text, ideal, limit); ok {
		return at
	}
	if at, ok := edgeBetween(text, limit, start+1); ok {
		return at
	}
	for ideal > limit && !utf8.RuneStart(text[ideal]) {
		ideal-- // one grapheme, longer than a snippet
	}
	return ideal
}

func isSpace(b byte) bool {
	return b <= ' ' && (b == ' ' || '\t' <= b && b <= '\r')
}

// startsAfterSpace reports whether at follows a space and begins something else.
func startsAfterSpace(text string, at int) bool {
	return isSpace(text[at-1]) && standsAlone(text, at)
}

// standsAlone reports whether a character starts at at that is neither a space
// nor part of the grapheme before it, which must end in a space or a stop.
func standsAlone(text string, at int) bool {
	if text[at] < utf8.RuneSelf {
		return !isSpace(text[at])
	}
	_, size := utf8.DecodeLastRuneInString(text[:at])
	return len(graphemes.FromString(text[at-size:]).First()) == size
}

// startsSentence reports whether at begins the text, a paragraph, or what
// follows the end of a sentence. A lone line break is none of them, because
// plain text is often wrapped.
func startsSentence(text string, at int) bool {
	if at == 0 {
		return true
	}
	if b := text[at-1]; !isSpace(b) {
		return b >= utf8.RuneSelf && endsInWideStop(text[:at]) && standsAlone(text, at)
	}
	if !standsAlone(text, at) {
		return false
	}
	lines, end := 0, at
	for ; end > 0 && isSpace(text[end-1]); end-- {
		if text[end-1] == '\n' {
			lines++
		}
	}
	if lines > 1 {
		return true
	}
	if end > 1 && (text[end-1] == '"' || text[end-1] == ')') {
		end--
	}
	// Before a small letter, a full stop most likely ends an abbreviation.
	small := 'a' <= text[at] && text[at] <= 'z'
	return end > 0 && (text[end-1] == '.' && !small || text[end-1] == '!' || text[end-1] == '?')
}

func endsInWideStop(s string) bool {
	return strings.HasSuffix(s, "。") || strings.HasSuffix(s, "！") || strings.HasSuffix(s, "？")
}

// edgeBetween returns the grapheme boundary from ideal to limit, in either
// direction, that is nearest to ideal. One that splits no word is preferred.
func edgeBetween(text string, ideal, limit int) (at int, ok bool) {
	low, high := min(ideal, limit), max(ideal, limit)
	// Graphemes can only be told from a character that is sure to begin one.
	anchor := low - 1
	for anchor > 0 && !anchors(text[anchor:]) {
		anchor--
	}
	anchor = max(anchor, 0)
	var best int
	var afterWord bool
	for g := graphemes.FromString(text[anchor:]); g.Next() && anchor+g.Start() <= high; {
		r, _ := utf8.DecodeRuneInString(g.Value())
		inWord := unicode.IsLetter(r) || unicode.IsNumber(r) || r == '_' || r == '\'' || r == '’'
		if edge := anchor + g.Start(); edge >= low {
			cost := max(edge-ideal, ideal-edge)
			if inWord && afterWord {
				cost += maxBytes
			}
			if !ok || cost < best {
				at, best, ok = edge, cost, true
			}
		}
		afterWord = inWord
	}
	return at, ok
}

// anchors reports whether s starts with ASCII or a common ideograph.
func anchors(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return r < utf8.RuneSelf || 0x4e00 <= r && r <= 0x9fff
}
