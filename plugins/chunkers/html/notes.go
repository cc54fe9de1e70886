package main

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"searchd/plugins/chunkers/internal/notemark"
)

// maxMark is the length beyond which an element's text is words, and not a note's mark.
const maxMark = 64

// A noteSign is how strongly an element looks like a note's mark.
type noteSign int

const (
	noSign noteSign = iota
	// linkedWithin is a link to a place in a page.
	linkedWithin
	raised
	// namedMark is one by its role or class, or by being both raised and linked.
	namedMark
)

// A mark is an open element that is judged by its text when it ends.
type mark struct {
	sign noteSign
	// depth is its place among the open elements, or 0 if there is none.
	depth int
	// at, pieces and gap are as the page was when it started.
	at, pieces int
	gap        gap
}

// readNoteClasses knows the names that Markdown's converters, Sphinx, DocBook, MediaWiki and word processors use.
func (e *element) readNoteClasses(classes string) {
	for class := range strings.FieldsSeq(strings.ToLower(classes)) {
		switch {
		case class == "sup" || class == "super" || class == "superscript":
			e.note = max(e.note, raised)
		case class == "fn" && e.atom == atom.Sup, class == "reference" && e.atom == atom.Sup,
			strings.Contains(class, "footnote"), strings.Contains(class, "endnote"), strings.Contains(class, "sidenote"),
			strings.Contains(class, "noteref"), strings.HasPrefix(class, "fnref"), class == "fn-ref", class == "note-ref", class == "fnanchor":
			e.note = namedMark
		case class == "marginnote" || class == "citation":
			e.apart = true
		}
	}
}

func (r *renderer) startMark(e element) {
	sign := e.note
	if e.atom == atom.Sup {
		sign = max(sign, raised)
	}
	switch m := &r.mark; {
	case m.depth == 0 && sign != noSign:
		*m = mark{sign, len(r.open), len(r.text), len(r.pieces), r.gap}
	case m.depth > 0 && len(r.text) > m.at && sign >= raised && m.sign < raised:
		// The link is around words, of which only the end is raised.
		*m = mark{raised, len(r.open), len(r.text), len(r.pieces), r.gap}
	case m.depth > 0 && (m.sign == raised && e.atom == atom.A || m.sign == linkedWithin && sign == raised):
		m.sign = namedMark
	case m.depth > 0:
		m.sign = max(m.sign, sign)
	}
	if r.mark.sign == namedMark {
		r.gap = max(r.gap, apartGap)
	}
}

// endMark drops what is surely a note's mark, so that the sentence reads on, and
// sets apart what may be one.
func (r *renderer) endMark() {
	m := r.mark
	r.mark = mark{}
	if len(r.text) == m.at || len(r.text)-m.at > maxMark && m.sign != namedMark {
		return
	}
	text := string(r.text[m.at:min(len(r.text), m.at+maxMark+1)])
	// A heading inside the element holds offsets in its text.
	settled := len(r.headings) > 0 && r.headings[len(r.headings)-1].From >= m.at
	switch {
	case settled:
		return
	case m.sign == namedMark && len(text) <= maxMark && notemark.IsMark(text):
		r.text, r.pieces, r.gap = r.text[:m.at], r.pieces[:m.pieces], max(r.gap, m.gap)
	case m.sign == linkedWithin && (r.pres > 0 || !notemark.IsNumber(strings.TrimSpace(text))):
		return
	case m.sign == raised && m.gap == noGap && notemark.Joins(tail(r.text[:m.at]), text):
		return
	case notemark.RunTogether(tail(r.text[:m.at]), text):
		r.text = slices.Insert(r.text, m.at, ' ')
		for i := m.pieces; i < len(r.pieces); i++ {
			r.pieces[i].at++
		}
	}
	r.gap = max(r.gap, apartGap)
}
