package sdk

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// usualTokenBytes is the guess at a token's length, until one text is counted.
const usualTokenBytes = 4

// Pack adds Text[from:to] to the current section as chunks of similar size,
// dropping only the white space around them. It cuts between paragraphs where
// it can, else between sentences, lines, words or characters.
//
// A chunk fits MaxTokens together with the title, context and heading, unless
// those take more than half, which the text always keeps. In a document that
// would pass the limit of 100,000 chunks, the last ones are larger instead.
//
// Pack guesses each cut from the bytes a token has had so far, and counts only
// to confirm it: about once a chunk. It carries nothing from one call to the
// next, so an edit to one section leaves the chunks of the others as they were.
func (d *Document) Pack(from, to int) {
	from, to = trim(d.Text, from, to)
	room := d.room(to - from)
	// capacity is the estimate of the bytes that fill the room.
	capacity := min(room*usualTokenBytes, maxChunk)
	for from < to {
		var end int
		if d.isCrowded(from) {
			end = from + nextChunk(d.Text[from:to], maxChunk)
		} else {
			var size int
			size, capacity = d.fit(d.Text[from:to], room, capacity)
			end = from + size
		}
		_, end = trim(d.Text, from, end)
		d.Chunk(d.Text[from:end], from, end)
		from, _ = trim(d.Text, end, to)
	}
}

// room returns the tokens left for the text of a chunk. If size bytes fit
// whatever the headings count, it returns a lower bound and counts nothing.
func (d *Document) room(size int) int {
	half := max(1, (d.MaxTokens+1)/2)
	if size <= half {
		return half
	}
	parts := make([]string, 0, 8)
	if d.title != "" {
		parts = append(parts, d.title)
	}
	parts = append(parts, d.section.Context...)
	if d.section.Heading != "" {
		parts = append(parts, d.section.Heading)
	}
	// Whatever joins each part to the next may be a token too.
	left := d.MaxTokens - len(parts)
	header := strings.Join(parts, "\n")
	if header == "" || size <= left-len(header) {
		return max(half, left-len(header))
	}
	return max(half, left-d.CountTokens(header))
}

// fit returns the length of the next chunk of text, and a new capacity.
func (d *Document) fit(text string, room, capacity int) (size, next int) {
	// A rest that may well fit is worth a count, as that saves a chunk.
	size = len(text)
	if size > min(capacity+capacity/2, maxChunk) {
		size = nextChunk(text, capacity)
	}
	for {
		_, size = trim(text, 0, size)
		if _, first := utf8.DecodeRuneInString(text); size <= max(room, first) {
			// Nothing was learnt, so drift back to the usual.
			return size, min(max(capacity, (capacity+room*usualTokenBytes)/2), maxChunk)
		}
		tokens := max(1, d.CountTokens(text[:size]))
		// The margin makes a second count rare.
		measured := min(max(room, size*room/tokens*15/16), maxChunk)
		if tokens <= room {
			return size, (capacity + min(measured, 3*capacity)) / 2
		}
		capacity = min(measured, size-1)
		size = nextChunk(text, capacity)
	}
}

// isCrowded reports whether the rest of the document needs the largest chunks
// to stay within maxChunks. Only a section's last is under a quarter of maxChunk.
func (d *Document) isCrowded(from int) bool {
	if !d.crowded && d.chunks+d.promised+(len(d.Text)-from)/(maxChunk/5)+2 >= maxChunks {
		d.crowded = true
		d.Log(Warning, "too many chunks for one document: the rest are longer than max_tokens")
	}
	return d.crowded
}

// nextChunk returns where to end a chunk of at most capacity bytes, leaving a
// quarter of that on either side. Only the last few chunks are evened out, so
// that text added at the end does not move the earlier cuts.
func nextChunk(text string, capacity int) int {
	if len(text) <= capacity {
		return len(text)
	}
	best := capacity
	if pieces := (len(text) + capacity - 1) / capacity; pieces <= 4 {
		best = len(text) / pieces
	}
	return cut(text, capacity/4, best, min(capacity, len(text)-capacity/4))
}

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
	at, kind := 0, noBreak
	window := text[:min(most+1, len(text))]
	for i := max(least, 1); i < len(window); i++ {
		var found int
		switch c := window[i]; {
		case c > ' ' && c < 0xe3:
			continue
		case c == ' ' && kind == paragraphBreak && i+1 < len(window) && window[i+1] > ' ':
			continue
		case c <= ' ':
			found = breakAtSpace(text, i)
		case i >= 3 && (window[i-3:i] == "。" || window[i-3:i] == "！" || window[i-3:i] == "？"):
			found = sentenceBreak
		}
		if found == noBreak || (found < paragraphBreak && i < best/2) {
			continue
		}
		if found > kind || (found == kind && i-best < best-at) {
			at, kind = i, found
		}
		if kind == paragraphBreak && i >= best {
			break
		}
	}
	if kind == noBreak {
		return characterBreak(text, best)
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
