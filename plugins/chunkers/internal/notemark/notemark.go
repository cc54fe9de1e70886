// Package notemark tells a raised mark that refers to a note, as in Assam², from
// raised text that is part of its word, as in 1ˢᵗ. The chunkers for HTML and
// Markdown share it, since both meet the element sup.
package notemark

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Reach is how much of the text before a mark Joins needs.
const Reach = 16

// units are those that take a power, besides single letters, each between spaces.
const units = " mm cm dm km nm µm μm ft yd mi mc мм см дм км "

// Joins reports whether raised text continues the word that before ends in.
func Joins(before, raised string) bool {
	before = before[max(0, len(before)-Reach):]
	word := before[len(strings.TrimRightFunc(before, IsWordRune)):]
	letters := utf8.RuneCountInString(word)
	last, _ := utf8.DecodeLastRuneInString(word)
	switch {
	case word == "" || isUnspaced(last):
		return false
	case IsNumber(raised):
		return len(raised) == 1 && (letters == 1 && unicode.IsLetter(last) || strings.Contains(units, " "+word+" "))
	case strings.ContainsFunc(raised, func(r rune) bool { return !unicode.IsLetter(r) }):
		return false
	case unicode.IsDigit(last):
		// An ordinal, unless it is a year with a lettered note.
		return letters < 4 || len(raised) > 1
	case letters <= 2 || strings.Trim(word, "IVXLC") == "":
		return true
	}
	// The end of an abbreviation is a few small letters, unlike "TM" or "beta".
	return !isLettered(raised) && utf8.RuneCountInString(raised) <= 3 && raised == strings.ToLower(raised)
}

// IsMark reports whether text only counts notes, as "2", "[b]", "3, 4" and "†" do.
func IsMark(text string) bool {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return !IsWordRune(r) }) {
		if !isLettered(part) && (!IsNumber(part) || len(part) > 3) {
			return false
		}
	}
	return true
}

// RunTogether reports whether two texts, with nothing between them, would be read as one word or number.
func RunTogether(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	return IsWordRune(first) && (IsWordRune(last) || last == '.' || last == ',')
}

// IsNumber reports whether text is made of digits.
func IsNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// IsWordRune reports whether r can be part of a word.
func IsWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// isLettered reports whether a word is one letter, or a small Roman numeral.
func isLettered(word string) bool {
	first, size := utf8.DecodeRuneInString(word)
	return size == len(word) && !isUnspaced(first) || strings.Trim(word, "ivx") == ""
}

// isUnspaced reports whether r is of the East Asian scripts, where one character may be a word.
func isUnspaced(r rune) bool { return r >= 0x2e80 }
