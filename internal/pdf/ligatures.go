package pdf

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// firstStandIn starts the last private plane, whose characters stand in a page's text for
	// glyphs that may be ligatures until the whole document has been seen.
	firstStandIn = 0x100000
	maxStandIns  = 4096
	// maxLigatureCode ends the Latin letters. A letter of another script is taken at its word.
	maxLigatureCode = 0x24f
	// maxLigatureContext is how many letters on each side of a glyph are looked at.
	maxLigatureContext = 8
)

// texLigatures has the codes of TeX's OT1 and T1 fonts.
var texLigatures = map[rune]string{11: "ff", 12: "fi", 13: "fl", 14: "ffi", 15: "ffl", 27: "ff", 28: "fi", 29: "fl", 30: "ffi", 31: "ffl"}

// A glyphKey tells the unmapped glyphs of a document apart.
type glyphKey struct {
	font string
	code rune
	// width is in hundredths of the font's size. It serves where the code is unknown, or the font has no name.
	width int
}

// A suspect is a glyph beside letters that its font maps to no character.
type suspect struct {
	code rune
	uses int
	// inWords counts the uses beside three letters or more, as a symbol in a formula seldom is.
	inWords int
	// votes counts, for each of ligatureSpellings, the uses at which it made a known stem.
	votes [len(ligatureSpellings)]int
}

// ligatures works out what unmapped glyphs stand for. PDFium does not give their names, so the
// words that they are in decide, and what most words say of a glyph holds for all of them.
type ligatures struct {
	standIns map[glyphKey]rune
	suspects []suspect
}

// noteLigature puts a stand-in for the glyph at i, if it is unmapped and part of a word.
func (p *textPage) noteLigature(i int) {
	if _, edited := p.edits[i]; edited || !p.mayBeLigature(i) {
		return
	}
	l, r, ink := &p.ligatures, p.chars[i], p.box(i)
	key := glyphKey{p.fontName(i), r, int(math.Round(100 * (ink.right - ink.left) / p.frame(i).size))}
	if l.standIns[key] == 0 {
		if len(l.suspects) == maxStandIns {
			return
		}
		l.standIns[key] = firstStandIn + rune(len(l.suspects))
		l.suspects = append(l.suspects, suspect{code: r})
	}
	p.edits[i] = string(l.standIns[key])
	spelling := l.suspects[l.standIns[key]-firstStandIn].count(p.lettersAround(i))
	// Without a code, fi and fl look alike, so each word that is known decides for itself.
	if spelling != "" && isCodeless(r) {
		p.edits[i] = spelling
	}
}

func isCodeless(r rune) bool { return r == unknown || r == unicode.ReplacementChar }

func (p *textPage) mayBeLigature(i int) bool {
	r, letter := p.chars[i], i+1
	if !unicode.IsLower(p.at(letter)) {
		letter = i - 1
	}
	// One ligature may follow another.
	if edit, _ := utf8.DecodeRuneInString(p.edits[letter]); edit >= firstStandIn {
		letter--
	}
	switch {
	case !unicode.IsLetter(p.at(letter)) || p.isLineBreak(i) || p.isLineBreak(i-1):
		return false
	case isAlphanumeric(r) && (r > maxLigatureCode || !unicode.IsLower(p.at(letter))):
		return false
	case isCodeless(r) || unicode.Is(unicode.Co, r):
		return true
	}
	// An unmapped glyph comes as its code. Where the letters do so too, the code is the character,
	// or else TeX's.
	return p.isUnmapped(i) && (texLigatures[r] != "" || !p.isUnmapped(letter))
}

func (p *textPage) isUnmapped(i int) bool {
	return p.call("FPDFText_HasUnicodeMapError", p.handle, i) == 1
}

func (p *textPage) fontName(i int) string {
	size := p.call("FPDFText_GetFontInfo", p.handle, i, p.results, resultBytes, 0)
	if size <= 0 || size > resultBytes {
		return ""
	}
	return string(p.memory.Live[p.results : p.results+size])
}

// lettersAround returns the word's letters on each side of i, with a space where the word ends.
func (p *textPage) lettersAround(i int) (before, after string) {
	from, to := i, i+1
	for from > i-maxLigatureContext && unicode.IsLetter(p.at(from-1)) {
		from--
	}
	for to <= i+maxLigatureContext && unicode.IsLetter(p.at(to)) {
		to++
	}
	return " " + strings.ToLower(string(p.chars[from:i])), strings.ToLower(string(p.chars[i+1:to])) + " "
}

// count returns the spelling that this use votes for, if any.
func (s *suspect) count(before, after string) string {
	s.uses++
	if len(before)+len(after) >= len(" abc ") {
		s.inWords++
	}
	spelling := likeliestLigature(before, after)
	if spelling < 0 {
		return ""
	}
	s.votes[spelling]++
	return ligatureSpellings[spelling]
}

// spelling returns the letters that the glyph stands for, or else its code as it came.
func (s *suspect) spelling() string {
	most, tex := slices.Max(s.votes[:]), texLigatures[s.code]
	isKnown := 3*most >= s.uses
	switch {
	case tex != "" && (isKnown && s.votes[slices.Index(ligatureSpellings[:], tex)] == most || !isKnown && 2*s.inWords > s.uses):
		return tex
	case isKnown && (tex == "" || s.inWords > 0):
		return ligatureSpellings[slices.Index(s.votes[:], most)]
	}
	return clean(string(s.code))
}

// spellOut replaces the stand-ins in the pages.
func (l *ligatures) spellOut(pages []Page) {
	if len(l.suspects) == 0 {
		return
	}
	var pairs []string
	for i := range l.suspects {
		pairs = append(pairs, string(firstStandIn+rune(i)), l.suspects[i].spelling())
	}
	replacer := strings.NewReplacer(pairs...)
	for i := range pages {
		pages[i].Text = replacer.Replace(pages[i].Text)
	}
}
