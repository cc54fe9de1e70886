package main

import (
	"cmp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

const (
	// defaultFont stands for the font that \deff names.
	defaultFont = -1
	// symbolCodePage is that of fonts whose letters are pictures or Greek.
	symbolCodePage = 42
	// symbolArea is where \u puts the 256 characters of such a font.
	symbolArea = 0xf000
)

var plainCharacter = character{font: defaultFont, doubleByteFont: defaultFont}

// charsetCodePages has the values of \fcharset. Any other leaves a font the document's code page.
var charsetCodePages = map[int64]int64{
	0: 1252, 2: symbolCodePage, 77: 10000, 78: 932, 79: 949, 80: 936, 81: 950, 89: 10007, 128: 932, 129: 949, 130: 1361,
	134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250,
	254: 437, 255: 850,
}

var encodings = map[int64]encoding.Encoding{
	437: charmap.CodePage437, 708: charmap.ISO8859_6, 819: charmap.Windows1252, 850: charmap.CodePage850, 852: charmap.CodePage852,
	860: charmap.CodePage860, 862: charmap.CodePage862, 863: charmap.CodePage863, 865: charmap.CodePage865, 866: charmap.CodePage866,
	874: charmap.Windows874, 932: japanese.ShiftJIS, 936: simplifiedchinese.GBK, 949: korean.EUCKR, 950: traditionalchinese.Big5,
	1250: charmap.Windows1250, 1251: charmap.Windows1251, 1252: charmap.Windows1252, 1253: charmap.Windows1253,
	1254: charmap.Windows1254, 1255: charmap.Windows1255, 1256: charmap.Windows1256, 1257: charmap.Windows1257,
	1258: charmap.Windows1258, 10000: charmap.Macintosh, 10007: charmap.MacintoshCyrillic, 20866: charmap.KOI8R,
	28591: charmap.Windows1252, 28592: charmap.ISO8859_2, 54936: simplifiedchinese.GB18030, 65001: unicode.UTF8,
}

// decode reads an unknown code page as Windows-1252.
func decode(data []byte, codePage int64) (text string, known bool) {
	e, known := encodings[codePage]
	if !known {
		e = charmap.Windows1252
	}
	// The decoders put U+FFFD for what they cannot read, and never fail.
	decoded, _ := e.NewDecoder().Bytes(data)
	return string(decoded), known
}

type font struct {
	// codePage is 0 in the table for a font that has the document's.
	codePage int64
	// greek is set for the font Symbol, and pictures for Wingdings and its like.
	greek, pictures bool
}

// greekLetters are what the font Symbol shows for A to Z and a to z.
var greekLetters = []rune("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ")

// symbols keeps the letters, digits and punctuation of a symbol font, and leaves a space for a picture.
func (f font) symbols(data []byte) string {
	var out strings.Builder
	for _, c := range data {
		switch {
		case f.pictures || c > '~':
			out.WriteByte(' ')
		case f.greek && c >= 'A' && c <= 'Z':
			out.WriteRune(greekLetters[c-'A'])
		case f.greek && c >= 'a' && c <= 'z':
			out.WriteRune(greekLetters[c-'a'+26])
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// A fontTable knows how the bytes of each font are to be read.
type fontTable struct {
	fonts                   map[int64]font
	codePage, defaultNumber int64
	// open is the number of the font that is being defined.
	open int64
}

func newFontTable() fontTable { return fontTable{fonts: map[int64]font{}, codePage: 1252} }

// takeControl reports whether the control is about fonts or code pages.
func (t *fontTable) takeControl(c *token, defining bool) bool {
	switch string(c.text) {
	case "ansicpg":
		t.codePage = cmp.Or(c.number, t.codePage)
	case "mac":
		t.codePage = 10000
	case "pc":
		t.codePage = 437
	case "pca":
		t.codePage = 850
	case "deff":
		t.defaultNumber = c.number
	case "f":
		t.open = c.number
	case "fcharset":
		t.define(font{codePage: charsetCodePages[c.number]})
	case "cpg":
		if defining {
			t.define(font{codePage: c.number})
		}
	default:
		return false
	}
	return true
}

func (t *fontTable) define(f font) {
	if len(t.fonts) < maxDefinitions {
		t.fonts[t.open] = f
	}
}

// name takes that of the open font.
func (t *fontTable) name(name []byte) {
	switch strings.ToLower(strings.Trim(string(name), "; 23")) {
	case "symbol", "symbolmt", "symbol mt":
		t.define(font{codePage: symbolCodePage, greek: true})
	case "wingdings", "webdings", "zapfdingbats", "zapf dingbats":
		t.define(font{codePage: symbolCodePage, pictures: true})
	}
}

func (t *fontTable) find(number int64) font {
	if number == defaultFont {
		number = t.defaultNumber
	}
	f := t.fonts[number]
	f.codePage = cmp.Or(f.codePage, t.codePage)
	return f
}
