package pdf

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

const (
	// unknown stands for a glyph that its font maps to no character.
	unknown = 0
	// lineEndHyphen stands for a hyphen and the line break after it.
	lineEndHyphen = 0xfffe
	softHyphen    = 0xad
)

// A textPage is the text of a page while it is repaired. Each repair asks PDFium about those
// glyphs alone that the characters around them put in doubt.
type textPage struct {
	*extraction
	handle int
	// chars are numbered as PDFium numbers them, so a surrogate pair is two.
	chars []rune
	// edits has what to write in place of a character.
	edits map[int]string
}

// pageText returns a page's repaired text, and charges it to the room.
func (x *extraction) pageText(page int) string {
	p := textPage{extraction: x, handle: x.call("FPDFText_LoadPage", page), edits: map[int]string{}}
	defer x.call("FPDFText_ClosePage", p.handle)
	p.readChars()
	p.separateMarks()
	for i, r := range p.chars {
		switch {
		case r == lineEndHyphen:
			p.edits[i] = "-\n"
		case r == softHyphen:
			p.repairSoftHyphen(i)
		case r == lam:
			p.reorderLigature(i)
		case r == ' ':
			p.attachStroke(i)
		case 'a' <= r && r <= 'z':
		case !p.attachAccent(i):
			p.noteLigature(i)
		}
	}
	text := p.edited()
	x.room -= len(text)
	return clean(text)
}

func (p *textPage) readChars() {
	count := p.call("FPDFText_CountChars", p.handle)
	if count <= 0 {
		return
	}
	units := p.takeUnits(count+1, func(buffer int) int { return p.call("FPDFText_GetText", p.handle, 0, count, buffer) })
	if p.room < 0 {
		return
	}
	p.chars = make([]rune, count)
	for i := range p.chars {
		var r rune
		if len(units) == count {
			r = rune(units[i])
		} else {
			// The text lacks some glyphs, such as those with the codes 2 and 3, so its numbering is off.
			r = rune(p.call("FPDFText_GetUnicode", p.handle, i))
		}
		switch {
		case (r == 2 || r == lineEndHyphen) && p.call("FPDFText_IsHyphen", p.handle, i) == 1:
			r = lineEndHyphen
		case r == lineEndHyphen || r >= firstStandIn:
			r = unknown
		}
		p.chars[i] = r
	}
}

// at returns a space for what is outside the page.
func (p *textPage) at(i int) rune {
	if i < 0 || i >= len(p.chars) {
		return ' '
	}
	return p.chars[i]
}

func (p *textPage) isLineBreak(i int) bool { return p.at(i) == '\r' && p.at(i+1) == '\n' }

// replace writes text in place of chars[from:to].
func (p *textPage) replace(from, to int, text string) {
	for i := from; i < to; i++ {
		p.edits[i], text = text, ""
	}
}

func (p *textPage) edited() string {
	isEdited := make([]bool, len(p.chars))
	for i := range p.edits {
		isEdited[i] = true
	}
	var text strings.Builder
	text.Grow(len(p.chars))
	for i := 0; i < len(p.chars); i++ {
		r := p.chars[i]
		if isEdited[i] {
			text.WriteString(p.edits[i])
			continue
		}
		if pair := utf16.DecodeRune(r, p.at(i+1)); pair != unicode.ReplacementChar {
			r = pair
			i++
		}
		if r < firstStandIn {
			text.WriteRune(r)
		}
	}
	return text.String()
}

// repairSoftHyphen makes a plain hyphen of one that takes room on the page. Many fonts have one
// glyph for both kinds, and map it to the soft one.
func (p *textPage) repairSoftHyphen(i int) {
	p.edits[i] = "-"
	if unicode.IsLetter(p.at(i+1)) && p.origin(i) == p.origin(i+1) {
		p.edits[i] = ""
	}
}
