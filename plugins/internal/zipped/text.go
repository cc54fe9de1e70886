package zipped

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxText is the most that the host takes for one document.
	maxText = 32 << 20
	// minMarkedWord is the length from which a raised number after a word is a note's mark.
	// After a shorter one it is a power, as in km2.
	minMarkedWord = 3
)

// A Text gathers a paragraph or a cell. All those of an Archive share one limit.
type Text struct {
	archive *Archive
	builder strings.Builder
}

// NewText returns an empty Text.
func (a *Archive) NewText() *Text { return &Text{archive: a} }

// ResetTextLimit is for a reader of tables, whose every cell has the limit to itself.
func (a *Archive) ResetTextLimit() { a.text = 0 }

// Write appends s.
func (t *Text) Write(s string) {
	if t.archive.text += len(s); t.archive.text <= maxText {
		t.builder.WriteString(s)
	} else if t.archive.err == nil {
		t.archive.OverLimit("it has over %d MiB of text", maxText>>20)
	}
}

// WriteRaised appends a superscript, and keeps a note's mark from joining the word before it.
func (t *Text) WriteRaised(s string) {
	if s != "" && '0' <= s[0] && s[0] <= '9' && endsInWord(t.String()) {
		t.Write(" ")
	}
	t.Write(s)
}

func (t *Text) String() string { return t.builder.String() }

func endsInWord(text string) bool {
	for range minMarkedWord {
		r, size := utf8.DecodeLastRuneInString(text)
		if !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) {
			return false
		}
		text = text[:len(text)-size]
	}
	return true
}

// TableRow puts the cells of a row on one line, without the empty ones.
func TableRow(cells []string) string {
	var filled []string
	for _, cell := range cells {
		if cell = OneLine(cell); cell != "" {
			filled = append(filled, cell)
		}
	}
	return strings.Join(filled, " | ")
}

// OneLine trims text, and makes each run of white space in it one space.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Labels gathers those of a chart, a line each. Every series repeats them, so each is kept once.
type Labels struct {
	text *Text
	seen map[string]bool
}

// NewLabels returns empty Labels.
func (a *Archive) NewLabels() *Labels { return &Labels{a.NewText(), map[string]bool{"": true}} }

// Add appends those that are new.
func (l *Labels) Add(labels ...string) {
	for _, label := range labels {
		if label = OneLine(label); !l.seen[label] {
			l.seen[label] = true
			l.text.Write(label + "\n")
		}
	}
}

func (l *Labels) String() string { return l.text.String() }
