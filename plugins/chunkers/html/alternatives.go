package main

import (
	"bytes"
	"slices"

	"golang.org/x/net/html/atom"
)

// writeWordsOf takes the words that an element holds in an attribute.
func (r *renderer) writeWordsOf(e element) {
	switch {
	case e.words == "":
	case e.atom == atom.Meta:
		if r.description == "" {
			r.description, r.describedFrom, r.describedTo = oneLine(e.words), r.from, r.to
		}
	case !r.isShown() || e.unwanted && r.filter != allText:
	case r.headingDepth > 0:
		// A logo or an icon is no part of a section's name.
		r.later, r.laterGoesOn = append(append(r.later, ' '), e.words...), false
	default:
		r.write([]byte(e.words), r.from, r.to)
		r.gap = max(r.gap, wordGap)
	}
}

// addReading keeps the text of a ruby annotation out of the word that it explains.
func (r *renderer) addReading(text []byte) {
	if !r.laterGoesOn {
		r.later = append(r.later, ' ')
	}
	r.later, r.laterGoesOn = append(r.later, bytes.TrimSpace(text)...), true
}

// writeLater puts the words that were held back on a line of their own.
func (r *renderer) writeLater() {
	if len(r.later) == 0 {
		return
	}
	at := r.from
	if n := len(r.pieces); n > 0 {
		at = int(r.pieces[n-1].to)
	}
	owed, anchor := r.gap, r.anchor
	r.gap = lineGap
	r.write(bytes.TrimSpace(r.later), at, at)
	r.later, r.gap, r.anchor = r.later[:0], max(owed, lineGap), anchor
}

// describe puts the page's description before its text, unless that repeats it.
func (p *page) describe() {
	if p.description == "" || bytes.Contains(p.text, []byte(p.description)) {
		return
	}
	lead := p.description + gapText[paragraphGap]
	first := piece{0, int32(p.describedFrom), int32(p.describedTo)}
	if len(p.pieces) > 0 {
		// Origins must never decrease, even where the element follows some text.
		first.from, first.to = min(first.from, p.pieces[0].from), min(first.to, p.pieces[0].from)
	}
	for i := range p.pieces {
		p.pieces[i].at += int32(len(lead))
	}
	for i := range p.headings {
		p.headings[i].From += len(lead)
		p.headings[i].To += len(lead)
	}
	p.text, p.pieces = append([]byte(lead), p.text...), slices.Insert(p.pieces, 0, first)
}
