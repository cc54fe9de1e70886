package analysis

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// firstVariant is the lowest character that commonForm changes.
const firstVariant = 'ة'

// commonForm returns the ASCII digit for one of any script, and one letter for those that
// Arabic, Persian and Urdu keyboards put in each other's place.
func commonForm(r rune) rune {
	switch {
	case r < firstVariant:
		return r
	case unicode.IsDigit(r):
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero-- // Unicode has them in tens, from zero up.
		}
		return '0' + (r-zero)%10
	}
	switch r {
	case 'ک', 'ڪ':
		return 'ك'
	case 'ی', 'ى', 'ے', 'ې':
		return 'ي'
	case 'ة', 'ۃ', 'ۀ', 'ە', 'ہ', 'ھ':
		return 'ه'
	case 'ٱ':
		return 'ا'
	case '٫':
		return '.'
	case '٬':
		return ','
	case '♯':
		return '#'
	}
	return r
}

// isVariant reports whether a character's folded form has another that is common.
func isVariant(r rune) bool { return r >= firstVariant && characterOf(r).varies }

// inCommonForms is fold's second half from version 2 on. No common form is longer than its variant.
func inCommonForms(folded []byte) []byte {
	if !bytes.ContainsFunc(folded, isVariant) {
		return folded
	}
	return append(folded[:0], strings.Map(commonForm, string(folded))...)
}

// stemInCommonForms is lookUp for a stemmer that reads the spelling, which needs the feminine
// ending as it is.
func (l *language) stemInCommonForms(spelling string) stem {
	common := strings.Map(func(r rune) rune {
		if r == 'ة' {
			return r
		}
		return commonForm(r)
	}, norm.NFKC.String(spelling))
	s := *l.lookUp([]byte(common))
	s.term, s.bare = strings.Map(commonForm, s.term), strings.Map(commonForm, s.bare)
	if s.bare == s.term {
		s.bare = ""
	}
	s.stop = s.stop || l.stop[spelling]
	return s
}

// splitSign emits the words that a sign such as ½ or ℃ stands for, which all have its range and
// their own spelling as their Term. It returns how many they are, or 0 for any other word.
func splitSign(text string, from, to int, emit func(Word)) (positions uint32) {
	r, size := utf8.DecodeRuneInString(text[from:to])
	if r < utf8.RuneSelf || size < to-from || unicode.IsLetter(r) {
		return 0
	}
	between := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }
	if folded := characterOf(r).folded; strings.ContainsFunc(folded, between) {
		for word := range strings.FieldsFuncSeq(folded, between) {
			emit(Word{Term: word, From: from, To: to, Position: positions})
			positions++
		}
	}
	return positions
}
