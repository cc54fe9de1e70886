package analysis

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// groupSpaces divide the groups of a number. A plain space as often divides two numbers.
const groupSpaces = "\u00a0\u2007\u2009\u202f"

func isGroupSpace(r rune) bool { return r >= 0xa0 && strings.ContainsRune(groupSpaces, r) }

// groupMarkOf returns the mark that a language takes to divide thousands where it could be a
// decimal one, as in 1,250 and 1.250. Those that divide them with spaces have none.
func groupMarkOf(language string) byte {
	switch language {
	case "danish", "dutch", "german", "italian", "portuguese", "romanian", "spanish", "turkish":
		return '.'
	case "finnish", "french", "hungarian", "norwegian", "russian", "swedish":
		return 0
	}
	return ','
}

// cutDigits returns how many digits of any script a text begins with, and what follows them.
func cutDigits(text string) (n int, rest string) {
	rest = strings.TrimLeftFunc(text, unicode.IsDigit)
	return utf8.RuneCountInString(text[:len(text)-len(rest)]), rest
}

// endOfSpacedGroups takes in the groups of three digits that follow a number's first.
func endOfSpacedGroups(text string, from, to int) int {
	if n, rest := cutDigits(text[from:to]); n > 3 || rest != "" {
		return to
	}
	for {
		space, size := utf8.DecodeRuneInString(text[to:])
		if !isGroupSpace(space) {
			return to
		}
		n, rest := cutDigits(text[to+size:])
		if n != 3 {
			return to
		}
		if _, to, _ = runOrWord(text, to+size); to != len(text)-len(rest) {
			return to // Decimals or a unit have ended it.
		}
	}
}

// withoutGroups returns "1250.5" for the folded "1,250.5", and "" for what is not a number
// in groups.
func withoutGroups(number string, groupMark byte) string {
	n, rest := cutDigits(number)
	if n == 0 || n > 3 || number[0] == '0' || rest == "" || !strings.Contains(",.'", rest[:1]) {
		return ""
	}
	mark, groups := rest[:1], 0
	for ; strings.HasPrefix(rest, mark); groups++ {
		n, rest = cutDigits(rest[1:])
		// In India all but the last group have two digits.
		if n != 3 && (n != 2 || mark != "," || !strings.HasPrefix(rest, mark)) {
			return ""
		}
	}
	if rest != "" {
		if _, after := cutDigits(rest[1:]); after != "" || rest[0] != '.' && rest[0] != ',' {
			return ""
		}
	} else if groups == 1 && mark != "'" && mark[0] != groupMark {
		return ""
	}
	return strings.ReplaceAll(number, mark, "")
}

// longestUnit is in letters, and has room for "inches" and "gallons".
const longestUnit = 8

// ordinalEndings make no unit: 3rd is not 3 of anything.
var ordinalEndings = []string{"st", "nd", "rd", "th"}

// isUnit reports whether what follows a number is a short word, or one such as m² or cm3.
func isUnit(word string) bool {
	folded := string(foldCharacters(nil, word))
	if last := len(folded) - 1; last > 0 && (folded[last] == '2' || folded[last] == '3') && strings.Contains("mtn", folded[last-1:last]) {
		folded = folded[:last]
	}
	notLetter := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) }
	return startsSpacedWord(word) && !strings.ContainsFunc(folded, notLetter) &&
		utf8.RuneCountInString(folded) <= longestUnit && !slices.Contains(ordinalEndings, folded)
}

// splitNumber emits a word that begins with a digit. A number and its unit are two words, as
// they are with a space between, so that 12mm and 12 mm meet in phrases too.
func splitNumber(text string, from, to int, emit func(Word)) uint32 {
	word := text[from:to]
	unit := strings.IndexFunc(word, unicode.IsLetter)
	if unit < 0 || len(word) > maxTermBytes || strings.ContainsAny(word[:unit], "_:") {
		return splitGroups(text, from, to, emit)
	}
	times := isTimes(word, unit)
	if !times && !isUnit(word[unit:]) {
		return splitGroups(text, from, to, emit)
	}
	positions := splitGroups(text, from, from+len(strings.TrimRightFunc(word[:unit], isGroupSpace)), func(w Word) {
		w.Half = true
		emit(w)
		if w.Kind == Whole {
			emit(Word{From: from, To: to, Kind: Subword, Half: true})
		}
	})
	if !times {
		emit(Word{From: from + unit, To: to, Position: positions, Half: true})
		return positions + 1
	}
	emit(Word{From: from + unit, To: from + unit + 1, Position: positions, Half: true})
	return positions + 1 + splitNumber(text, from+unit+1, to, func(w Word) {
		w.Position, w.Half = w.Position+positions+1, true
		emit(w)
	})
}

// isTimes reports whether word[at] is the x between two measures, as in 10x20cm. That of 0x20 is not.
func isTimes(word string, at int) bool {
	digits, _ := cutDigits(word[at+1:])
	return word[at]|0x20 == 'x' && digits > 0 && word[:at] != "0"
}

// plainerForm returns 1250 for the folded 1,250.00, 2.5 for 2,5, and otherwise "". Other zeros stay,
// since version 3.10 is not 3.1, and three digits after a comma may be a group.
func plainerForm(number string) string {
	number = cmp.Or(withoutGroups(number, 0), number)
	_, rest := cutDigits(number)
	if len(rest) < 2 || len(rest) > 3 || rest[0] != '.' && rest[0] != ',' {
		return ""
	}
	whole, fraction := number[:len(number)-len(rest)], rest[1:]
	if fraction == "00" {
		return whole
	}
	if _, after := cutDigits(fraction); after == "" && rest[0] == ',' {
		return whole + "." + fraction
	}
	return ""
}

// splitGroups also gives a number's plainer form, and the groups that spaces divide, which is how
// they are typed.
func splitGroups(text string, from, to int, emit func(Word)) uint32 {
	var plainer string
	if to-from <= maxTermBytes && strings.ContainsAny(text[from:to], ".,٫") {
		var buf [maxTermBytes]byte
		plainer = plainerForm(string(inCommonForms(foldCharacters(buf[:0], text[from:to]))))
	}
	emit(Word{From: from, To: to, Half: plainer != ""})
	if plainer != "" {
		emit(Word{Term: plainer, From: from, To: to, Kind: Subword, Half: true})
	}
	if to-from > maxTermBytes || !strings.ContainsFunc(text[from:to], isGroupSpace) {
		return splitIdentifier(text, from, to, emit)
	}
	at := from
	for group := range strings.FieldsFuncSeq(text[from:to], isGroupSpace) {
		at += strings.Index(text[at:to], group)
		if startsSpacedWord(group) {
			emit(Word{From: at, To: at + len(group), Kind: Subword})
		}
		at += len(group)
	}
	return 1
}
