package pdf

import (
	"math"
	"strings"
	"unicode"

	"searchd/internal/superscript"
)

// maxMark is the most characters of a note mark, such as "12,14,15".
const maxMark = 16

// separateMarks keeps the raised marks of notes from joining the words that bear them.
func (p *textPage) separateMarks() {
	for from := 0; from < len(p.chars); from++ {
		if !isAlphanumeric(p.chars[from]) {
			continue
		}
		to := p.wordEnd(from)
		// PDFium takes a rise for a new line after a lone character, and in turned text.
		mayRise := to == from+1 && isAlphanumeric(p.at(to+2)) || unicode.IsDigit(p.at(to+2))
		if mayRise && p.isLineBreak(to) && isRaised(p.frame(to+2), p.frame(to-1)) {
			p.replace(to, to+2, "")
			to = p.wordEnd(to + 2)
		}
		if to > from+1 && p.origin(from).y != p.origin(to-1).y || p.mayHaveTwoMarks(from, to) {
			p.separateLeadingMark(from, to)
			p.separateTrailingMark(from, to)
		}
		from = to
	}
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// wordEnd goes on through the stops and commas inside a word, as in "1990.3" and "tea4,5".
func (p *textPage) wordEnd(i int) int {
	for isAlphanumeric(p.at(i)) || (p.at(i) == '.' || p.at(i) == ',') && isAlphanumeric(p.at(i+1)) {
		i++
	}
	return i
}

// mayHaveTwoMarks reports whether a word has digits at both ends, which could be level with
// each other and still be raised, and a letter between them.
func (p *textPage) mayHaveTwoMarks(from, to int) bool {
	return unicode.IsDigit(p.chars[from]) && unicode.IsDigit(p.chars[to-1]) && unicode.IsLetter(p.chars[(from+to)/2])
}

// isRaised reports whether mark is a superscript beside base.
func isRaised(mark, base frame) bool {
	const leastRise, mostRise, mostSize, mostDistance = 0.15, 0.75, 0.92, 0.6 * maxMark
	at := base.measure(mark.origin)
	return at.y > leastRise && at.y < mostRise && mark.size < mostSize*base.size && math.Abs(at.x) < mostDistance
}

// isLevel reports whether a point is on a frame's baseline.
func isLevel(f frame, p point) bool { return math.Abs(f.measure(p).y) < 0.05 }

func (p *textPage) separateLeadingMark(from, to int) {
	mark, end := p.frame(from), from+1
	for end < min(to, from+maxMark) && isLevel(mark, p.origin(end)) {
		end++
	}
	if end < to && isRaised(mark, p.frame(end)) {
		p.replace(from, end, superscript.Spell("", string(p.chars[from:end]))+" ")
	}
}

func (p *textPage) separateTrailingMark(from, to int) {
	mark, start := p.frame(to-1), to-1
	for start > max(from, to-maxMark) && !p.isLineBreak(start-2) && isLevel(mark, p.origin(start-1)) {
		start--
	}
	end := start
	if p.isLineBreak(start - 2) {
		end -= 2
	}
	if end <= from {
		return
	}
	base := p.frame(end - 1)
	if !isRaised(mark, base) {
		return
	}
	before := string(p.chars[max(0, end-superscript.Context):end])
	p.replace(start, to, superscript.Spell(before, string(p.chars[start:to])))
	// PDFium takes the way back down for a new line too.
	if next := to + 2; p.isLineBreak(to) && next < len(p.chars) && isLevel(base, p.origin(next)) {
		p.replace(to, next, " ")
		if strings.ContainsRune(" .,;:!?)", p.chars[next]) {
			p.replace(to, next, "")
		}
	}
}
