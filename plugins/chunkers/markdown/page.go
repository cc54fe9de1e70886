package main

import (
	"sort"
	"strings"
	"unicode/utf8"

	"searchd/plugins/chunkers/internal/notemark"
	"searchd/plugins/sdk"
)

// Beyond maxExactPieces, a piece is kept only if it corrects an offset by more
// than maxDrift, so that a document dense with marks needs little memory.
const (
	maxExactPieces = 1 << 20
	maxDrift       = 256
)

// A gap is the white space between two pieces of text. The widest one wins.
type gap uint8

const (
	noGap gap = iota
	// apartGap is a space only where two words would otherwise run together.
	apartGap
	wordGap
	lineGap
	paragraphGap
)

var gapText = [...]string{"", " ", " ", "\n", "\n\n"}

// A page is the text that a reader sees, and where in the source it came from.
type page struct {
	text     strings.Builder
	headings []sdk.Heading
	pieces   []piece
	// skimming is set for a pass that only looks for definitions, and so writes nothing.
	skimming bool
	// gap is owed before the next text.
	gap gap
	// opening is set until a block has text. That text stands for the source from
	// start on, so that a location includes the marks before it.
	opening bool
	start   int
	// end is where the source of the text so far ends, with the marks after it.
	end int
}

// A piece says that the text at an offset came from the source at another.
type piece struct{ at, from int32 }

// origin translates an offset in the text into one in the source.
func (p *page) origin(offset int) int {
	if offset == p.text.Len() {
		return p.end
	}
	next := sort.Search(len(p.pieces), func(i int) bool { return int(p.pieces[i].at) > offset })
	if next > 0 {
		offset += int(p.pieces[next-1].from - p.pieces[next-1].at)
	}
	if next < len(p.pieces) {
		offset = min(offset, int(p.pieces[next].from))
	}
	return min(offset, p.end)
}

// anchor records that the next text comes from the source at from.
func (p *page) anchor(from int) {
	var last piece
	if n := len(p.pieces); n > 0 {
		last = p.pieces[n-1]
	}
	next := piece{int32(p.text.Len()), max(int32(from), last.from)}
	drift := next.from - next.at - (last.from - last.at)
	if drift != 0 && (len(p.pieces) < maxExactPieces || drift > maxDrift) {
		p.pieces = append(p.pieces, next)
	}
}

func (p *page) openBlock(from int) { p.opening, p.start = true, from }

func (p *page) closeBlock(to int) {
	p.opening, p.end, p.gap = false, max(p.end, to), max(p.gap, lineGap)
}

// payGap writes the gap that is owed before next.
func (p *page) payGap(next string) {
	if p.text.Len() > 0 && (p.gap != apartGap || notemark.RunTogether(p.text.String(), next)) {
		if p.gap >= lineGap {
			p.anchor(p.end)
		}
		p.text.WriteString(gapText[p.gap])
	}
	p.gap = noGap
}

// write adds text as it is, which stands for source[from:to].
func (p *page) write(text string, from, to int) {
	if p.skimming {
		return
	}
	if p.gap != noGap {
		p.payGap(text)
	}
	if p.opening {
		from, p.opening = p.start, false
	}
	p.anchor(from)
	p.text.WriteString(text)
	p.end = max(p.end, to)
}

// writeWords is write, except that the white space at either end becomes a gap,
// so that none is doubled where a mark between them is gone.
func (p *page) writeWords(text string, from, to int) {
	first, last, after := 0, len(text), noGap
	for ; first < last && spaceGap[text[first]] != noGap; first++ {
		p.gap = max(p.gap, spaceGap[text[first]])
	}
	for ; first < last && spaceGap[text[last-1]] != noGap; last-- {
		after = max(after, spaceGap[text[last-1]])
	}
	if first < last {
		p.write(text[first:last], min(from+first, to), to-(len(text)-last))
		p.gap = after
	}
}

var spaceGap = [256]gap{' ': wordGap, '\t': wordGap, '\r': wordGap, '\n': lineGap}

// openHeading starts one whose marks start at from, and returns its offset in the text.
func (p *page) openHeading(from int) int {
	p.gap = paragraphGap
	p.payGap("")
	p.anchor(from)
	p.openBlock(from)
	return p.text.Len()
}

// addHeading makes a heading of the text since at.
func (p *page) addHeading(level, at int) {
	if len(p.headings) < sdk.MaxHeadings {
		p.headings = append(p.headings, sdk.Heading{Level: level, Text: oneLine(p.text.String()[at:]), From: at, To: p.text.Len()})
	}
}

// oneLine makes each run of white space one space, and drops those at the ends.
func oneLine(s string) string {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c >= utf8.RuneSelf || c == ' ' && (i == 0 || i == len(s)-1 || s[i-1] == ' ') {
			return strings.Join(strings.Fields(s), " ")
		}
	}
	return s
}
