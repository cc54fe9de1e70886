package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// splitIdentifier emits the subwords of the word text[from:to], and returns how many
// positions it takes. What separators mark off has a position of its own, so the
// phrase "max retry" is in max_retry_count. The camel-case humps of maxRetry share one, as
// they must for it to stand wherever "maxretry" does.
func splitIdentifier(text string, from, to int, emit func(Word)) (positions uint32) {
	if to-from > maxTermBytes || isSimple(text[from:to]) {
		return 1
	}
	subword := func(start, end int) {
		if end-start < to-from && hasTwoCharacters(text[start:end]) {
			emit(Word{From: start, To: end, Position: positions, Kind: Subword})
		}
	}
	for at := from; at < to; {
		end, next := nextSeparator(text[:to], at)
		if at < end {
			if firstHump(text[at:end]) < end-at {
				subword(at, end)
			}
			for at < end {
				hump := text[at : at+firstHump(text[at:end])]
				subword(at, at+len(hump))
				if release := releaseOf(hump); release != "" {
					subword(at, at+len(release))
				}
				at += len(hump)
			}
			positions++
		}
		at = next
	}
	return max(positions, 1)
}

// isSimple passes most words at a glance: small ASCII letters after the first.
func isSimple(word string) bool {
	for i := 1; i < len(word); i++ {
		if word[i]-'a' >= 26 {
			return false
		}
	}
	return word[0] != '_'
}

// hasTwoCharacters keeps the letters of "U.S.A" and the m of "mRNA" from being subwords.
func hasTwoCharacters(s string) bool {
	n := 0
	for _, r := range s {
		if characterOf(r).makesWord {
			n++
		}
	}
	return n >= 2
}

// nextSeparator returns the range of the first underscore, colon or full stop
// from at on. One between digits is part of a number.
func nextSeparator(text string, at int) (from, to int) {
	var last rune
	for i, r := range text[at:] {
		if s := characterOf(r).folded; s == "_" || (s == "." || s == ":") && !unicode.IsDigit(last) {
			return at + i, at + i + utf8.RuneLen(r)
		}
		last = r
	}
	return len(text), len(text)
}

// firstHump returns the length of "max" in maxRetry, "HTTP" in HTTPServer,
// "sha256" in sha256Sum and "python" in python3.11, but all of "URLs".
func firstHump(s string) int {
	var last rune
	for i, r := range s {
		switch {
		case unicode.IsMark(r):
			continue
		case unicode.IsUpper(r) && unicode.IsLower(last),
			unicode.IsUpper(r) && (unicode.IsUpper(last) || unicode.IsDigit(last)) && startsSmall(s[i+utf8.RuneLen(r):]),
			unicode.IsLetter(last) && startsVersion(s[i:]):
			return i
		}
		last = r
	}
	return len(s)
}

// startsSmall reports whether s begins with two small letters.
func startsSmall(s string) bool {
	n := 0
	for _, r := range s {
		if unicode.IsLower(r) {
			n++
		} else if !unicode.IsMark(r) {
			break
		}
	}
	return n >= 2
}

// startsVersion reports whether s begins with digits and a full stop.
func startsVersion(s string) bool {
	return classes[s[0]]&digit != 0 && strings.HasPrefix(strings.TrimLeft(s, "0123456789"), ".")
}

// releaseOf returns "3.10" for "3.10.2", and "" for what has no third number.
func releaseOf(s string) string {
	if startsVersion(s) {
		minor := strings.IndexByte(s, '.') + 1
		if i := strings.IndexByte(s[minor:], '.'); i >= 0 {
			return s[:minor+i]
		}
	}
	return ""
}
