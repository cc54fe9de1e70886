// Package superscript decides how raised text is written in plain text, so that a note's mark
// does not become part of the word that bears it.
package superscript

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Context is how many characters before raised text decide its spelling.
const Context = 8

var (
	// A power of a variable or of a unit is typed as "m2".
	power = regexp.MustCompile(`(?:^|\PL)(?:\pL|[cdkmnµμ]m|ft|yd|mi|mc)\^[234]$`)
	// These are ordinals and short forms: 1st, 2ème, XIXe, Mme, No.
	ending = regexp.MustCompile(`\d\.?\^(?:(?i:st|nd|rd|th)|[eè](?:[mr]e?)?s?|res?|nde|d|[oa]s?|[ºª])$|` +
		`(?:^|\PL)(?:[IVXL]+\^(?:[eè](?:[mr]e?)?|re|th)|\pL\^\p{Ll}{1,4})$`)
)

var raisedForms = strings.NewReplacer("0", "⁰", "1", "¹", "2", "²", "3", "³", "4", "⁴", "5", "⁵", "6", "⁶", "7", "⁷", "8", "⁸", "9", "⁹")

// Spell returns what to write for raised text that comes after before. Text that is part of its
// word is left alone. A mark gets raised digits, at which a word ends, or else a space before it.
func Spell(before, raised string) string {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(raised)
	whole := before + "^" + strings.TrimRight(raised, " ,.")
	switch {
	case power.MatchString(whole) || ending.MatchString(whole):
		return raised
	case !strings.ContainsFunc(raised, unicode.IsLetter):
		return raisedForms.Replace(raised)
	case joins(last) && joins(first):
		return " " + raised
	}
	return raised
}

// joins reports whether a word may go on through r, as it does through the stop of "a.b".
func joins(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '.' || r == ':'
}
