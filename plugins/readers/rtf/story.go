package main

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

const cellSeparator = " | "

// A block is a heading, or else a paragraph or a table, whose level is 0.
type block struct {
	level int
	text  string
}

// A format is what matters here of a run's formatting.
type format struct {
	level                int
	inTable, superscript bool
}

// A story is one flow of text: the body, a footnote or a text box.
type story struct {
	// emit takes each block. If it is nil, the text only gathers, for String.
	emit func(block)
	// text is the open block, and format that of its last run.
	text []byte
	format
	// gap goes before the next text, if the block has any.
	gap string
	// afterRow is set between a row's end and the next text.
	afterRow bool
	// mark is where the last run starts, if that is a superscript.
	mark int
	// postponed are the footnotes and text boxes that follow the open block.
	postponed []block
}

func (s *story) String() string { return strings.TrimSpace(string(s.text)) }

// write adds a run, and returns by how many bytes the text grew.
func (s *story) write(text string, f format) int {
	if text = strings.Map(visible, text); text == "" || s.gap != "" && strings.TrimSpace(text) == "" {
		return 0
	}
	if s.afterRow && !f.inTable {
		s.end()
	}
	before := len(s.text)
	switch {
	case before == 0:
	case s.gap != "":
		s.text = append(bytes.TrimRight(s.text, " \t"), s.gap...)
		text = strings.TrimLeft(text, " \t")
	case s.partsFromMark(text, f):
		s.text = append(s.text, ' ')
	}
	if f.superscript && !s.superscript || s.gap != "" {
		s.mark = len(s.text)
	}
	s.text, s.format, s.gap, s.afterRow = append(s.text, text...), f, "", false
	return len(s.text) - before
}

// visible drops soft hyphens, which would split a word, and control characters.
func visible(r rune) rune {
	switch {
	case r == '\u2028' || r == '\u2029' || r == '\v' || r == '\f' || r == '\r':
		return '\n'
	case r == '\u00ad' || r == '\ufeff' || r < ' ' && r != '\t' && r != '\n':
		return -1
	}
	return r
}

// partsFromMark reports whether a raised number or a note's mark would join a word. The raised
// letters of "1st" belong to theirs.
func (s *story) partsFromMark(text string, f format) bool {
	if f.superscript == s.superscript {
		return false
	}
	last, _ := utf8.DecodeLastRune(s.text)
	next, _ := utf8.DecodeRuneInString(text)
	if f.superscript {
		return unicode.IsDigit(next) && (unicode.IsLetter(last) || unicode.IsDigit(last))
	}
	return unicode.IsLetter(next) && (unicode.IsDigit(last) || s.mark == 0 && unicode.IsLetter(last))
}

// dropMark removes the superscript before a footnote, which is the author's own mark for it.
func (s *story) dropMark() {
	if s.superscript && s.gap == "" {
		s.text, s.superscript = s.text[:min(s.mark, len(s.text))], false
	}
}

// keepMark says that the footnote's mark is automatic, so any superscript so far is text.
func (s *story) keepMark() { s.mark = len(s.text) }

func (s *story) postpone(b block) { s.postponed = append(s.postponed, block{text: b.text}) }

func (s *story) endParagraph(inTable bool) {
	if !inTable {
		s.end()
	} else if s.gap == "" {
		s.gap = " "
	}
}

func (s *story) endCell() {
	if s.gap != "\n" {
		s.gap, s.level = cellSeparator, 0
	}
}

func (s *story) endRow() { s.gap, s.afterRow, s.level = "\n", true, 0 }

// end emits the open block, and those that waited for it.
func (s *story) end() {
	if s.emit == nil {
		s.gap = " "
		return
	}
	if text := s.String(); text != "" {
		s.emit(block{s.level, text})
	}
	for _, b := range s.postponed {
		s.emit(b)
	}
	*s = story{emit: s.emit, text: s.text[:0]}
}
