package sdk

import (
	"unicode"
	"unicode/utf8"
)

// The kinds of place to cut, worst first.
const (
	noBreak = iota
	wordBreak
	lineBreak
	sentenceBreak
	paragraphBreak
)

// cut returns the offset from least to most of the best kind of break, and of
// those the nearest to best. Only a paragraph break is worth going below half
// of best. The first character is never cut off or cut through.
func cut(text string, least, best, most int) int {
	least, most = max(least, 1), min(most, len(text)-1)
	if at := nearestParagraph(text, least, best, most); at > 0 {
		return at
	}
	least = max(least, best/2)
	at, kind := 0, noBreak
	// The places are best, best-1, best+1 and so on.
	for step := range 2*max(best-least, most-best) + 1 {
		i := best + (step>>1 ^ -(step & 1))
		if i < least || i > most {
			continue
		}
		found := noBreak
		switch c, before := text[i], text[i-1]; {
		case c == ' ' && kind != noBreak && before >= 'A' && i < most && text[i+1] > ' ':
			// Only another word break, which is common enough to spare the call.
		case c <= ' ':
			found = breakAtSpace(text, i)
		case before >= 0x80 && i >= 3 && (text[i-3:i] == "。" || text[i-3:i] == "！" || text[i-3:i] == "？"):
			found = sentenceBreak
		}
		if found >= sentenceBreak {
			return i
		}
		if found > kind {
			at, kind = i, found
		}
	}
	if kind == noBreak {
		return characterBreak(text, best)
	}
	return at
}

// nearestParagraph returns the end of a paragraph, or 0 if none is in range.
func nearestParagraph(text string, least, best, most int) int {
	at := 0
	for i := least; i <= most && (at == 0 || i-best < best-at); i++ {
		if i = indexLineEnd(text[:most+1], i); i > most {
			break
		}
		if text[i] == '\n' && i+1 < len(text) && text[i+1] > ' ' {
			continue
		}
		end := i
		for end >= least && isSpace(text[end-1]) {
			end--
		}
		if end >= least && breakAtSpace(text, end) == paragraphBreak && (at == 0 || end-best < best-at) {
			at = end
		}
		for i < most && isSpace(text[i+1]) {
			i++
		}
	}
	return at
}

// breakAtSpace judges the run of white space that starts at text[i].
func breakAtSpace(text string, i int) int {
	if !isSpace(text[i]) || isSpace(text[i-1]) {
		return noBreak
	}
	lines, next := 0, i
	for ; next < len(text) && isSpace(text[next]); next++ {
		switch text[next] {
		case '\n':
			lines++
		case '\f':
			lines += 2
		}
		if lines > 1 {
			return paragraphBreak
		}
	}
	if next == len(text) {
		return paragraphBreak
	}
	last, first := text[i-1], text[next]
	if i > 1 && (last == '"' || last == '\'' || last == ')') {
		last = text[i-2]
	}
	stop := last == '.' || last == '!' || last == '?'
	switch {
	case stop && (first < 'a' || first > 'z'):
		return sentenceBreak
	case lines > 0 && (first == '-' || first == '*' || first == '|'):
		// An item of a list or a row of a table is as whole as a sentence.
		return sentenceBreak
	case stop || lines > 0:
		// A stop before a small letter may only end an abbreviation.
		return lineBreak
	}
	return wordBreak
}

// characterBreak returns a break at or just before at that keeps accents and
// joined emoji with their base, if there is one near.
func characterBreak(text string, at int) int {
	const joiner, reach = '\u200d', 32
	at = len(shorten(text, at))
	for i := at; i > at/2 && i > at-reach; {
		after, _ := utf8.DecodeRuneInString(text[i:])
		before, size := utf8.DecodeLastRuneInString(text[:i])
		if after != joiner && before != joiner && !unicode.IsMark(after) {
			return i
		}
		i -= size
	}
	_, first := utf8.DecodeRuneInString(text)
	return max(at, first)
}

func isSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

// trim narrows a range of text to leave out the white space at its ends.
func trim(text string, from, to int) (int, int) {
	for from < to && isSpace(text[from]) {
		from++
	}
	for from < to && isSpace(text[to-1]) {
		to--
	}
	return from, to
}
