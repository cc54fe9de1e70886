package pdf

import (
	"slices"
	"unicode"
)

const (
	lam = 'ل'
	// maxLigature is the most characters of one Arabic glyph, with its vowel signs.
	maxLigature = 6
)

// reorderLigature repairs the glyph that has the lam at i, if it stands for several letters.
// PDFium turns right-to-left text around by characters, not by glyphs, so lam-alef comes as
// alef-lam. A true alef-lam is two glyphs, in two places.
func (p *textPage) reorderLigature(i int) {
	if !unicode.In(p.at(i-1), unicode.Arabic, unicode.Mark) {
		return
	}
	glyph, from, to := p.box(i), i, i+1
	for from > max(0, i-maxLigature) && p.box(from-1) == glyph {
		from--
	}
	if from == i {
		return
	}
	for to < min(len(p.chars), i+maxLigature) && p.box(to) == glyph {
		to++
	}
	// Ligatures start with their lam, but for that of "Allah". One that the font maps to a
	// presentation form is in order already.
	letters := slices.Clone(p.chars[from:to])
	slices.Reverse(letters)
	if letters[0] == lam && p.chars[from] != lam || string(letters) == "الله" {
		p.replace(from, to, string(letters))
	}
}
