package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A script is a way of writing whose words spaces do not mark off. A stretch of
// such text is a run, and is indexed by its characters and their pairs. A
// character here includes its marks, and the vowels that cannot stand without it.
type script uint8

const (
	spaced script = iota
	han           // a character has a meaning
	hangul        // a run is a word and its particles, and the word may be one syllable
	kana          // a character is only a sound
	thai          // the same; also Lao, Khmer and Myanmar, and never in one run with the others
)

// Thai and Lao vowels that are written as letters, after or before their consonant.
const (
	trailingVowels = "ะาำๅະາຳ"
	leadingVowels  = "เแโใไເແໂໃໄ"
)

// describeInRun goes by the folded form, so that all widths are cut alike.
func (c *character) describeInRun(r rune) {
	first, _ := utf8.DecodeRuneInString(c.folded)
	c.leads = strings.ContainsRune(leadingVowels, r)
	c.trails = c.combines || unicode.IsMark(r) || strings.ContainsRune(trailingVowels, r) ||
		c.folded == "" && r != utf8.RuneError && !unicode.IsSpace(r)
	switch {
	case !c.makesWord || unicode.IsDigit(r):
	case unicode.Is(unicode.Han, first):
		c.script = han
	case unicode.Is(unicode.Hangul, first):
		c.script = hangul
	case unicode.In(first, unicode.Hiragana, unicode.Katakana) || first == 'ー':
		c.script = kana
	case unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		c.script = thai
	}
}

func scriptOf(text string) script {
	r, _ := utf8.DecodeRuneInString(text)
	return characterOf(r).script
}

func startsRun(text string) bool { return text[0] >= utf8.RuneSelf && scriptOf(text) != spaced }

// runOrWord is unicodeWord, except that it takes a run whole and ends any other word
// where a run begins: Unicode's rules join "SQL" to a Korean particle after it.
func runOrWord(text string, at int) (from, to, end int) {
	if startsRun(text[at:]) {
		end = at + runLength(text[at:])
		return at, end, end
	}
	// The library sees a window, or text that keeps changing script would take
	// quadratic time. The margin is for the rules that look ahead.
	const margin = 32
	for window := 4 * margin; ; window *= 4 {
		seen := truncate(text, at+window)
		from, to, end = unicodeWord(seen, at)
		for i, r := range text[at:end] {
			if r >= utf8.RuneSelf && characterOf(r).script != spaced {
				return unicodeWord(text[:at+i], at)
			}
		}
		if len(seen) == len(text) || end+margin <= len(seen) {
			return from, to, end
		}
	}
}

func runLength(text string) int {
	isThai := scriptOf(text) == thai
	for i, r := range text {
		if c := characterOf(r); c.script == spaced && !c.trails || c.script != spaced && (c.script == thai) != isThai {
			return i
		}
	}
	return len(text)
}

// characterLength returns the bytes of the first character of a run.
func characterLength(run string) int {
	joined := true
	for i, r := range run {
		c := characterOf(r)
		if !joined && !c.trails {
			return i
		}
		joined = c.leads
	}
	return len(run)
}

// splitRun emits each character, and at the same position the pair that it
// begins. A character that is only a sound is a stop word unless it stands
// alone: a query would otherwise find every word that shares a syllable.
func splitRun(text string, from, to int, emit func(Word)) (positions uint32) {
	for at, last := from, from; at < to; positions++ {
		end := at + characterLength(text[at:to])
		if at > from {
			emit(Word{From: last, To: end, Position: positions - 1, Kind: Gram})
		}
		s := scriptOf(text[at:to])
		means := s == han || at == from && (s == hangul || end == to)
		emit(Word{From: at, To: end, Position: positions, Stop: !means, Kind: Gram})
		last, at = at, end
	}
	return positions
}
