package main

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"searchd/plugins/internal/zipped"
)

// maxSpaces bounds the run that one element stands for.
const maxSpaces = 100

// A paragraph is one that is being read.
type paragraph struct {
	*document
	text *zipped.Text
	// asides has the text of the notes, comments and frames in it, which would otherwise part its sentences.
	asides []string
	// spaced is set where white space in the XML adds nothing: at the start, and after other such space.
	spaced bool
	// parted is set after a note's mark or a picture, which may be all that stands between two words.
	parted bool
	hidden bool
}

func (d *document) paragraph(n zipped.Node, emit func(block)) {
	s := d.styleOf(n, "paragraph")
	level := s.headingLevel()
	if n.Name == "h" {
		level = max(n.Int("outline-level", level), 1)
	}
	p := paragraph{document: d, text: d.archive.NewText(), spaced: true}
	if p.inline(n, style{display: s.display}); p.hidden {
		return
	}
	text := p.text.String()
	if p.spaced && !d.keepsSpaces {
		text = strings.TrimSuffix(text, " ")
	}
	emit(block{text, level, s.title})
	for _, aside := range p.asides {
		emit(block{text: aside})
	}
}

func (p *paragraph) inline(parent zipped.Node, s style) {
	for n := range parent.Content() {
		switch {
		case n.Name == "span":
			inner := p.styleOf(n, "text")
			p.inline(n, style{display: cmp.Or(inner.display, s.display), position: cmp.Or(inner.position, s.position)})
		case s.hidden(), isHidden(n):
		case n.Name == "":
			p.write(n.Data, s)
		default:
			p.element(n, s)
		}
	}
}

func (p *paragraph) element(n zipped.Node, s style) {
	switch n.Name {
	case "s":
		p.writeSpace(strings.Repeat(" ", min(n.Int("c", 1), maxSpaces)))
	case "tab":
		p.writeSpace("\t")
	case "line-break":
		p.writeSpace("\n")
	case "number":
		p.write(n.Text()+" ", s)
	case "ruby-text", "page-number", "page-count", "script":
	case "hidden-paragraph":
		p.hidden = p.hidden || n.Flag("is-hidden")
	case "hidden-text":
		if !n.Flag("is-hidden") {
			p.inline(n, s)
		}
	case "note-ref":
		p.write(" "+n.Text()+" ", s)
	case "note", "annotation", "frame", "g", "custom-shape", "rect", "ellipse", "circle", "line", "polyline", "polygon",
		"regular-polygon", "path", "connector", "caption", "measure":
		// Only paragraphs are taken from these, which leaves out a note's mark and a comment's author and date.
		if n.Name == "note" || n.Attr("anchor-type") == "as-char" {
			p.parted = true
		}
		p.block(n, collect(&p.asides))
	default:
		p.inline(n, s)
	}
}

// write adds text with its white space collapsed, as the format demands.
func (p *paragraph) write(data string, s style) {
	if r, _ := utf8.DecodeRuneInString(data); p.parted && !p.spaced && unicode.In(r, unicode.Letter, unicode.Digit) &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) {
		data = " " + data
	}
	p.parted = false
	text := make([]byte, 0, len(data))
	for _, c := range []byte(data) {
		if c > ' ' || c == ' ' && p.keepsSpaces {
			text = append(text, c)
		} else if !p.spaced {
			text = append(text, ' ')
		}
		p.spaced = c <= ' '
	}
	if s.raised() {
		p.text.WriteRaised(string(text))
	} else {
		p.text.Write(string(text))
	}
}

func (p *paragraph) writeSpace(space string) {
	p.text.Write(space)
	p.spaced, p.parted = false, false
}
