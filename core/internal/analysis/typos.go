package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A typo can change where the stemmer cuts a word, so that the two stems are far
// apart. The functions here undo one typo in a folded word, and then stem it.

const shortestStem = 3

// StemsWithEndingFixed appends the stems of the words that differ from a folded word by one
// typo in their ending: "run" for "runnimg".
func (a *Analyser) StemsWithEndingFixed(stems []string, word string) []string {
	for _, ending := range a.endings {
		// An ending of one letter is a typo away from anything.
		for cut := len(word) - len(ending) - 2; len(ending) > 1 && cut <= min(len(word)-len(ending)+2, len(word)-1); cut++ {
			if cut >= shortestStem && utf8.RuneStart(word[cut]) && oneApart(word[cut:], ending) {
				stems = a.appendStem(stems, word[:cut], ending, "")
			}
		}
	}
	return stems
}

// StemsOfDeletesAndSwaps appends the stems of a word without each letter, and with each two
// neighbours swapped.
func (a *Analyser) StemsOfDeletesAndSwaps(stems []string, word string) []string {
	before := 0
	for at, r := range word {
		end := at + utf8.RuneLen(r)
		stems = a.appendStem(stems, word[:at], word[end:], "")
		if at > 0 {
			stems = a.appendStem(stems, word[:before], word[at:end]+word[before:at]+word[end:], "")
		}
		before = at
	}
	return stems
}

// StemsWithOtherFirstLetter appends the stems of a word with another first letter, or one more.
func (a *Analyser) StemsWithOtherFirstLetter(stems []string, word string) []string {
	_, size := utf8.DecodeRuneInString(word)
	from, to := 'a', 'z'
	if second, _ := utf8.DecodeRuneInString(word[size:]); second >= 0x370 { // past the Latin blocks
		const alphabet = 56
		from, to = second-alphabet, second+alphabet
	}
	for r := from; r <= to; r++ {
		if unicode.IsLetter(r) && !unicode.IsUpper(r) {
			stems = a.appendStem(a.appendStem(stems, string(r), word, ""), string(r), word[size:], "")
		}
	}
	return stems
}

// Misspells reports whether a word has a term once a typo in its stem is undone:
// "rnning" and "run". The term's last letter may be the stemmer's own.
func (a *Analyser) Misspells(word, term string) bool {
	if a.language == nil {
		return false
	}
	_, size := utf8.DecodeLastRuneInString(term)
	for _, start := range [...]string{term, term[:len(term)-size]} {
		for cut := max(len(start)-size, 1); cut <= len(start)+size && cut < len(word); cut++ {
			if utf8.RuneStart(word[cut]) && oneApart(word[:cut], start) && a.stemJoined(start, word[cut:]) == term {
				return true
			}
		}
	}
	return false
}

// oneApart reports whether adding, dropping, changing or swapping one letter
// makes a into b.
func oneApart(a, b string) bool {
	for a != "" && b != "" {
		x, n := utf8.DecodeRuneInString(a)
		y, m := utf8.DecodeRuneInString(b)
		if x != y {
			return a[n:] == b[m:] || a[n:] == b || a == b[m:] ||
				len(a) == len(b) && strings.HasPrefix(a[n:], b[:m]) && strings.HasPrefix(b[m:], a[:n]) && a[n+m:] == b[n+m:]
		}
		a, b = a[n:], b[m:]
	}
	return utf8.RuneCountInString(a)+utf8.RuneCountInString(b) == 1
}
