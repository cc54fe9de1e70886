package tokeniser

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// The reference, at version 1.0, takes accents and controls from Unicode 8,
// decompositions from Unicode 9, punctuation from Unicode 16 and lower case
// from Unicode 17. A test compares every character with it.
var (
	unicode8 = rangetable.Assigned("8.0.0")
	unicode9 = rangetable.Assigned("9.0.0")
)

// A kind says what a normalised character does to the word around it.
type kind uint8

const (
	letter   kind = iota + 1 // joins it
	space                    // ends it
	alone                    // ends it, and is a word itself
	stripped                 // is an accent that leaves no trace
)

type char struct {
	r     rune
	kind  kind
	class uint8 // the canonical combining class, if accents are stripped
}

// A mark is a combining character that stays in the word, at a byte offset.
type mark struct {
	at    int
	class uint8
}

type normaliser struct {
	clean, isolateHan, stripAccents, lowercase bool

	// plain maps an ASCII letter or digit to its normal form, and others to 0.
	plain [256]byte
	// known holds the characters seen so far that normalise to exactly one.
	known [1 << 16]char
	chars []char
	marks []mark // the run of them that ends the word
}

func (n *normaliser) findPlain() {
	for b := range rune(utf8.RuneSelf) {
		if chars := n.normalise(b); len(chars) == 1 && chars[0].kind == letter {
			n.plain[b] = byte(chars[0].r)
		}
	}
}

// normalise returns what r becomes. The result lasts until the next call.
func (n *normaliser) normalise(r rune) []char {
	inTable := int(r) < len(n.known)
	if inTable && n.known[r].kind != 0 {
		return n.known[r : r+1]
	}
	n.chars = n.chars[:0]
	switch {
	case n.clean && isNoise(r):
	case n.stripAccents && r >= utf8.RuneSelf && unicode.Is(unicode9, r):
		for _, part := range norm.NFD.String(string(r)) {
			class := norm.NFD.PropertiesString(string(part)).CCC()
			if isAccent(part) {
				n.chars = append(n.chars, char{part, stripped, class})
			} else {
				n.add(part, class)
			}
		}
	default:
		n.add(r, 0)
	}
	if n.isolateHan && isHan(r) {
		n.chars[0].kind = alone
	}
	if inTable && len(n.chars) == 1 {
		n.known[r] = n.chars[0]
	}
	return n.chars
}

// normaliseText is a pass of its own, for when added tokens are looked for in its result.
// Normalising that again changes nothing but the order of marks.
func (n *normaliser) normaliseText(text string) string {
	out := make([]byte, 0, len(text))
	for _, r := range text {
		for _, c := range n.normalise(r) {
			switch {
			case c.kind == stripped && c.class != 0:
			case c.kind == space && n.clean:
				out = append(out, ' ')
			case n.isolateHan && isHan(r):
				out = append(utf8.AppendRune(append(out, ' '), c.r), ' ')
			default:
				out = utf8.AppendRune(out, c.r)
			}
		}
	}
	return string(out)
}

func (n *normaliser) add(r rune, class uint8) {
	c := char{r, letter, class}
	switch {
	case unicode.IsSpace(r):
		c.kind = space
	case isPunctuation(r):
		c.kind = alone
	case n.lowercase && r == 'İ': // the one letter whose lower case is two
		n.chars = append(n.chars, char{'i', letter, 0})
		c.r = '\u0307'
	case n.lowercase:
		c.r = toLower(r)
	}
	n.chars = append(n.chars, c)
}

// appendInOrder adds c to word, keeping a run of marks sorted by class.
func (n *normaliser) appendInOrder(word []byte, c char) []byte {
	if c.class == 0 {
		n.marks = n.marks[:0]
		return utf8.AppendRune(word, c.r)
	}
	i, at := len(n.marks), len(word)
	for ; i > 0 && n.marks[i-1].class > c.class; i-- {
		at = n.marks[i-1].at
		n.marks[i-1].at += utf8.RuneLen(c.r)
	}
	n.marks = slices.Insert(n.marks, i, mark{at, c.class})
	return slices.Insert(word, at, utf8.AppendRune(nil, c.r)...)
}

func isNoise(r rune) bool {
	if r == '\t' || r == '\n' || r == '\r' {
		return false
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co) && unicode.Is(unicode8, r)
}

func isAccent(r rune) bool {
	switch r { // these have changed category since Unicode 8
	case 0x1734, 0x1171e:
		return true
	case 0x1885, 0x1886, 0xa9bd, 0x111c9:
		return false
	}
	return unicode.Is(unicode.Mn, r) && unicode.Is(unicode8, r)
}

func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsPunct(r) || unicode.IsSymbol(r)
	}
	switch r { // these are newer than Go's tables
	case 0x1b4e, 0x1b4f, 0x1b7f, 0x10d6e, 0x113d4, 0x113d5, 0x113d7, 0x113d8, 0x11be1, 0x16d6d, 0x16d6e, 0x16d6f, 0x1e5ff:
		return true
	}
	return unicode.IsPunct(r)
}

// isHan has the reference's ranges, which leave out U+2B820 to U+2B91F.
func isHan(r rune) bool {
	return 0x3400 <= r && r <= 0x4dbf || 0x4e00 <= r && r <= 0x9fff || 0xf900 <= r && r <= 0xfaff ||
		0x20000 <= r && r <= 0x2a6df || 0x2a700 <= r && r <= 0x2b81f || 0x2b920 <= r && r <= 0x2ceaf ||
		0x2f800 <= r && r <= 0x2fa1f
}

// toLower adds the capitals that are newer than Go's tables.
func toLower(r rune) rune {
	switch {
	case r == 0xa7cb:
		return 0x264
	case r == 0xa7dc:
		return 0x19b
	case r == 0x1c89, r == 0xa7cc, r == 0xa7ce, r == 0xa7d2, r == 0xa7d4, r == 0xa7da:
		return r + 1
	case 0x10d50 <= r && r <= 0x10d65:
		return r + 0x20
	case 0x16ea0 <= r && r <= 0x16eb8:
		return r + 0x1b
	}
	return unicode.ToLower(r)
}
