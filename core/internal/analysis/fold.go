package analysis

import (
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	// maxTermBytes keeps a SHA-512 in hexadecimal whole.
	maxTermBytes = 128
	// maxWordBytes is how much of a word is read to make its term.
	maxWordBytes = 4 * maxTermBytes
)

// foldASCII writes a word's lower case over buf, and gives up at a character outside ASCII.
func foldASCII(buf []byte, word string) (_ []byte, ascii bool) {
	buf = buf[:0]
	for i := range min(len(word), maxTermBytes) {
		b := word[i]
		if b >= utf8.RuneSelf {
			return buf, false
		}
		buf = append(buf, b|classes[b]&letter*0x20)
	}
	return buf, true
}

// trimFolded cuts a folded word to a term's size, and takes the apostrophes from its ends.
func trimFolded(buf []byte) []byte {
	for buf[0] == '\'' {
		buf = buf[:copy(buf, buf[1:])]
	}
	buf = truncate(buf, maxTermBytes)
	for buf[len(buf)-1] == '\'' {
		buf = buf[:len(buf)-1]
	}
	return buf
}

// foldCharacters appends foldText(word) to the empty buf, from the table of
// characters if none of them depends on its neighbour.
func foldCharacters(buf []byte, word string) []byte {
	for _, r := range word {
		c := characterOf(r)
		if c.combines {
			return append(buf[:0], foldText(word)...)
		}
		buf = append(buf, c.folded...)
	}
	return buf
}

// truncate cuts s to at most n bytes, between characters.
func truncate[T string | []byte](s T, n int) T {
	if len(s) <= n {
		return s
	}
	for least := n - utf8.UTFMax; n > least && !utf8.RuneStart(s[n]); {
		n--
	}
	return s[:n]
}

// foldText defines folding: Unicode's compatibility caseless form, without
// accents and invisible characters, composed again.
func foldText(text string) string {
	text = norm.NFKD.String(cases.Fold().String(norm.NFKD.String(text)))
	out := make([]byte, 0, len(text))
	var last rune
	for _, r := range text {
		if plain, ok := plainForms[r]; ok {
			out = append(out, plain...)
		} else if makesLetter(last, r) || !ignorable(r) {
			if unicode.Is(unicode.Cherokee, r) {
				r = unicode.ToUpper(r) // the library swaps this script's cases
			}
			out = utf8.AppendRune(out, r)
		} else {
			continue
		}
		last = r
	}
	return norm.NFC.String(string(out))
}

// plainForms holds what people type for characters that Unicode does not decompose.
var plainForms = map[rune]string{
	'’': "'", '‘': "'", 'ʼ': "'", '׳': "'", '״': `"`,
	'æ': "ae", 'œ': "oe", 'þ': "th", 'ð': "d", 'đ': "d", 'ħ': "h", 'ı': "i", 'ł': "l", 'ø': "o", 'ŧ': "t",
}

// makesLetter reports whether base and mark are й, ў or ї, which are letters of
// their own and not accented ones.
func makesLetter(base, mark rune) bool {
	return mark == '\u0306' && (base == 'и' || base == 'у') || mark == '\u0308' && base == 'і'
}

// optionalMarks are those that writers of the same word may leave out. Marks
// that change the word (Thai, the Indic scripts, kana voicing) are not here.
var optionalMarks = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x0300, Hi: 0x036f, Stride: 1}, // Latin, Greek and Cyrillic accents
		{Lo: 0x0591, Hi: 0x05bd, Stride: 1}, // Hebrew points
		{Lo: 0x05bf, Hi: 0x05c1, Stride: 2},
		{Lo: 0x05c2, Hi: 0x05c4, Stride: 2},
		{Lo: 0x05c5, Hi: 0x05c7, Stride: 2},
		{Lo: 0x0640, Hi: 0x0640, Stride: 1}, // Arabic elongation and vowel signs
		{Lo: 0x064b, Hi: 0x065f, Stride: 1},
		{Lo: 0x0670, Hi: 0x0670, Stride: 1},
		{Lo: 0x1ab0, Hi: 0x1aff, Stride: 1}, // rarer accents
		{Lo: 0x1dc0, Hi: 0x1dff, Stride: 1},
		{Lo: 0x20d0, Hi: 0x20ff, Stride: 1},
		{Lo: 0xfe20, Hi: 0xfe2f, Stride: 1},
	},
	R32: []unicode.Range32{{Lo: 0x1f3fb, Hi: 0x1f3ff, Stride: 1}}, // skin tones
}

func ignorable(r rune) bool {
	return r == utf8.RuneError || unicode.In(r, optionalMarks, unicode.Cf, unicode.White_Space,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// A character holds what analysis needs to know of one code point.
type character struct {
	folded    string
	combines  bool // its folded form depends on the character before it
	makesWord bool // a piece of text that holds it is a word
	varies    bool // commonForm changes its folded form
	script    script
	trails    bool // in a run, it belongs to the character before it
	leads     bool // in a run, it belongs to the character after it
}

const pageCharacters = 64

// characters is filled a page at a time, as scripts are met.
var characters [(unicode.MaxRune + 1) / pageCharacters]atomic.Pointer[[pageCharacters]character]

func characterOf(r rune) *character {
	slot := &characters[r/pageCharacters]
	page := slot.Load()
	if page == nil {
		page = new([pageCharacters]character)
		for i := range page {
			page[i] = describe(r - r%pageCharacters + rune(i))
		}
		slot.Store(page)
	}
	return &page[r%pageCharacters]
}

func describe(r rune) character {
	folded := foldText(string(r))
	c := character{folded: folded, combines: !norm.NFC.PropertiesString(norm.NFKD.String(string(r))).BoundaryBefore()}
	c.varies = strings.Map(commonForm, folded) != folded
	switch {
	case folded == "" || r == '™' || r == '℠': // a trade mark sign must not break a phrase
	case 0x2600 <= r && r <= 0x27bf || 0x1f1e6 <= r && r <= 0x1faff:
		c.makesWord = unicode.In(r, unicode.So, unicode.N) // emoji
	case unicode.In(r, unicode.L, unicode.N, unicode.So):
		c.makesWord = strings.ContainsFunc(folded, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N) })
	}
	c.describeInRun(r)
	return c
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}
