package sdk

import (
	"strings"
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
	if from < to && to-from <= min(room, maxChunk) {
		d.Chunk(d.Text[from:to], from, to)
		return
	}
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

// PackText is Pack for a text that the chunker has made, and that stands for Text[from:to].
func (d *Document) PackText(text string, from, to int) {
	made := *d
	made.Text, made.origin, made.dropped = text, nil, nil
	made.out = placed{d.out, d.InputOffset(from), d.InputOffset(to)}
	made.Pack(0, len(text))
	d.chunks, d.crowded = made.chunks, made.crowded
}

// placed is an output that gives every chunk one range of the input.
type placed struct {
	output
	from, to int
}

func (p placed) chunk(text string, _, _ int) { p.output.chunk(text, p.from, p.to) }

// room returns the tokens left for the text of a chunk. If size bytes fit
// whatever the headings count, it returns a lower bound and counts nothing.
func (d *Document) room(size int) int {
	half := max(1, (d.MaxTokens+1)/2)
	if d.title == "" && d.section.Heading == "" && len(d.section.Context) == 0 {
		return max(half, d.MaxTokens)
	}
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
	if size <= left-len(header) {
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
