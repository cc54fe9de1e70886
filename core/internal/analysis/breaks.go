package analysis

import (
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
)

// The word-break classes of bytes.
const (
	letter = 1 << iota
	digit
	underscore
	joinsLetters
	joinsDigits
	// A word that one of the last two follows may go on.
	notASCII
	symbol

	inWord = letter | digit | underscore
)

var classes = func() (c [256]uint8) {
	for b := range c {
		switch {
		case b >= utf8.RuneSelf:
			c[b] = notASCII
		case 'a' <= b|0x20 && b|0x20 <= 'z':
			c[b] = letter
		case '0' <= b && b <= '9':
			c[b] = digit
		}
	}
	c['_'] = underscore
	c['+'], c['#'] = symbol, symbol
	c[':'] = joinsLetters
	c[','], c[';'] = joinsDigits, joinsDigits
	c['.'], c['\''] = joinsLetters|joinsDigits, joinsLetters|joinsDigits
	return c
}()

// nextWord returns the first word at or after at, which must not lie inside a
// word. A run of a script without spaces counts as one, and the range is empty
// if there is none. It applies the rules for ASCII
// itself, and asks the library wherever another character could have a say.
func (a *Analyser) nextWord(text string, at int) (from, to int) {
	for at < len(text) {
		class := classes[text[at]]
		if class&(inWord|notASCII) == 0 {
			if class != 0 && at+1 < len(text) && text[at+1]|0x20 == 'n' && text[at] == '.' && !a.first && startsDotNet(text, at) {
				return at, at + len(dotNet)
			}
			at++
			continue
		}
		end, certain := asciiWordEnd(text, at)
		if !certain {
			from, to, end = runOrWord(text, at)
			if from < to && !a.first {
				return from, widen(text, from, to)
			} else if from < to {
				return from, to
			}
		} else if class != underscore || strings.TrimLeft(text[at:end], "_") != "" {
			return at, end
		}
		at = end
	}
	return at, at
}

// asciiWordEnd returns the end of the word that starts at at. It is not certain
// if it met a symbol, or a character outside ASCII.
func asciiWordEnd(text string, at int) (end int, certain bool) {
	for {
		for at+8 <= len(text) {
			n := leadingLetters(load64(text, at))
			at += n
			if n < 8 {
				break
			}
		}
		for at < len(text) && classes[text[at]]&inWord != 0 {
			at++
		}
		if at == len(text) {
			return at, true
		}
		class := classes[text[at]]
		if class&(joinsLetters|joinsDigits) == 0 || at+1 == len(text) {
			return at, class < notASCII
		}
		next := classes[text[at+1]]
		sides := classes[text[at-1]] & next
		if (sides != letter || class&joinsLetters == 0) && (sides != digit || class&joinsDigits == 0) {
			return at, next != notASCII
		}
		at += 2
	}
}

const eachByte = 0x0101010101010101

// leadingLetters counts the ASCII letters that begin eight bytes, without a
// branch on each: the end of a word is the one that cannot be predicted.
func leadingLetters(x uint64) int {
	lower := x&(0x7f*eachByte) | 0x20*eachByte
	fromA := lower + (0x80-'a')*eachByte
	pastZ := lower + (0x80-'z'-1)*eachByte
	return bits.TrailingZeros64((^fromA|pastZ|x)&(0x80*eachByte)) / 8
}

// load64 returns eight bytes of s, the first in the lowest bits.
func load64(s string, at int) uint64 {
	s = s[at : at+8]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// unicodeWord returns the next Unicode word break after at as end, and the word
// between the two. That is empty for spaces and punctuation.
func unicodeWord(text string, at int) (from, to, end int) {
	piece := words.FromString(text[at:]).First()
	if at+len(piece) == len(text) {
		piece = beforeBrokenTail(piece)
	}
	end = at + len(piece)
	// The rules keep a narrow no-break space, which French puts beside
	// punctuation, with the word, and a stray mark with whatever precedes it.
	piece = strings.TrimRight(piece, "\u202f")
	start := -1
	for i, r := range piece {
		c := characterOf(r)
		if start < 0 && (c.makesWord || r == '_') {
			start = i
		}
		if c.makesWord {
			return at + start, at + len(piece), end
		}
	}
	return end, end, end
}

// beforeBrokenTail ends the last piece of a text at invalid UTF-8, as any other
// piece ends. The library takes such bytes for an unfinished character there,
// and adds them and all that follows to the piece.
func beforeBrokenTail(piece string) string {
	for i, r := range piece {
		if r == utf8.RuneError && !strings.HasPrefix(piece[i:], "\ufffd") {
			return piece[:max(i, 1)]
		}
	}
	return piece
}
