package pdf

import (
	"cmp"
	"math"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxAccentDistance is how many characters may part a capital from its accent: a long line.
const maxAccentDistance = 200

// combining has the mark for each accent that is a character of its own.
var combining = map[rune]rune{
	'`': 0x300, 'ˋ': 0x300, '´': 0x301, 'ˊ': 0x301, '^': 0x302, 'ˆ': 0x302, '~': 0x303, '˜': 0x303, '¯': 0x304, 'ˉ': 0x304,
	'˘': 0x306, '˙': 0x307, '¨': 0x308, '˚': 0x30a, '°': 0x30a, '˝': 0x30b, 'ˇ': 0x30c, '¸': 0x327, '˛': 0x328,
	// These are the codes of TeX's OT1 fonts, which come as they are from a font without names.
	0x12: 0x300, 0x13: 0x301, 0x14: 0x30c, 0x15: 0x306, 0x16: 0x304, 0x17: 0x30a, 0x18: 0x327, 0x7f: 0x308,
}

// unnamedAccents has those of OT1's codes that are usual characters in other fonts.
var unnamedAccents = map[rune]rune{'_': 0x307, '}': 0x30b}

// dotted has the letters for the forms without a dot that go under an accent, and for their
// codes in OT1.
var dotted = map[rune]rune{'ı': 'i', 'ȷ': 'j', 0x10: 'i', 0x11: 'j'}

// attachAccent joins an accent to the letter that it is drawn over or under, and reports whether
// there is one. TeX draws the two as separate glyphs, in either order.
func (p *textPage) attachAccent(i int) bool {
	mark := combining[p.chars[i]]
	if r := p.chars[i]; r >= 0x300 && r <= 0x36f {
		mark = r
	}
	if mark == 0 && unnamedAccents[p.chars[i]] != 0 && p.isUnmapped(i) {
		mark = unnamedAccents[p.chars[i]]
	}
	if mark == 0 {
		return false
	}
	letter := p.letterWith(i)
	if letter < 0 {
		return false
	}
	base := cmp.Or(p.edits[letter], string(cmp.Or(dotted[p.chars[letter]], p.chars[letter])))
	p.edits[letter], p.edits[i] = norm.NFC.String(base+string(mark)), ""
	if letter < i && p.at(i-1) == ' ' && unicode.IsSpace(p.at(i+1)) {
		p.edits[i-1] = ""
	}
	p.closeGap(p.neighbour(i, -1), p.neighbour(i, 1))
	return true
}

// attachStroke makes ł of an l whose stroke is a glyph of its own, which in OT1 has a space's code.
func (p *textPage) attachStroke(i int) {
	stroked := map[rune]string{'l': "ł", 'L': "Ł"}
	if letter := p.at(i + 1); letter|0x20 == 'l' && p.isUnmapped(i) && math.Abs(p.frame(i).measure(p.origin(i+1)).x) < 0.1 {
		p.replace(i, i+2, stroked[letter])
	}
}

// neighbour returns the character on one side of i, past a space or a line break.
func (p *textPage) neighbour(i, step int) int {
	next := i + step
	for n := 0; n < len("\r\n") && unicode.IsSpace(p.at(next)); n++ {
		next += step
	}
	return next
}

// letterWith returns the letter that has the accent at i, or -1.
func (p *textPage) letterWith(i int) int {
	f := p.frame(i)
	accent := f.measure(p.box(i).centre())
	// An accent is centred on its letter, but for a slant, and for an ogonek's place at the side.
	best, least := -1, 0.2
	try := func(letter int) {
		r := p.at(letter)
		if dotted[r] == 0 && (!unicode.IsLetter(r) || combining[r] != 0) {
			return
		}
		at := f.measure(p.box(letter).centre())
		if off := math.Abs(at.x - accent.x); off < least && math.Abs(at.y-accent.y) < 0.8 {
			best, least = letter, off
		}
	}
	try(p.neighbour(i, -1))
	try(p.neighbour(i, 1))
	// The accent of a capital is raised, and PDFium puts it after all the text that the capital starts.
	for letter := i - 1; best < 0 && letter >= max(0, i-maxAccentDistance); letter-- {
		if unicode.IsUpper(p.chars[letter]) {
			try(letter)
		}
	}
	return best
}

// closeGap takes out the spaces and line breaks that PDFium made up around an accent, where the
// characters on its two sides are on one line. It leaves a space if they are apart.
func (p *textPage) closeGap(before, after int) {
	if before < 0 || after >= len(p.chars) || after == before+2 {
		return
	}
	f := p.frame(before)
	if !isLevel(f, p.origin(after)) {
		return
	}
	p.replace(before+1, after, "")
	// The ink of a glyph is about centred in its width.
	width := 2 * f.measure(p.box(before).centre()).x
	if f.measure(p.origin(after)).x-width > 0.15 {
		p.edits[before+1] = " "
	}
}
