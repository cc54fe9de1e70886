package main

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
)

// aliases are names that mail programs use and neither index has.
var aliases = map[string]string{
	"": "utf-8", "us-ascii": "utf-8", "ascii": "utf-8", "ansi_x3.4-1968": "utf-8", "latin-1": "latin1",
	"cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5", "cp874": "windows-874",
	"iso-2022-jp-1": "iso-2022-jp", "iso-2022-jp-2": "iso-2022-jp", "cp50220": "iso-2022-jp",
}

// findEncoding returns nil for an unknown charset. It prefers the meanings that browsers give
// to names, since text that is said to be Latin-1 or GB2312 is often in their supersets.
func findEncoding(charset string) encoding.Encoding {
	charset = strings.ToLower(charset)
	if alias, ok := aliases[charset]; ok {
		charset = alias
	}
	if charset == "utf-8" {
		return unicode.UTF8
	}
	for _, name := range [...]string{charset, strings.ReplaceAll(charset, "_", "-")} {
		if e, err := htmlindex.Get(name); err == nil && e != encoding.Replacement {
			return e
		}
		if e, _ := ianaindex.IANA.Encoding(name); e != nil {
			return e
		}
	}
	return nil
}

// decode returns text as UTF-8, going by its bytes where they plainly belie the charset.
func (m *message) decode(data []byte, charset string) string {
	e := findEncoding(charset)
	if hasWideMark(data) {
		e = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	if e == nil {
		m.note("its charset %.40q is unknown, so some letters may be wrong", charset)
		return guessText(data)
	}
	isUTF8 := utf8.Valid(data)
	if e == unicode.UTF8 {
		if isUTF8 {
			return strings.TrimPrefix(string(data), byteOrderMark)
		}
		m.note("some of its text is not UTF-8 and names no other charset, so it is read as Windows-1252")
		return guessText(data)
	}
	_, singleByte := e.(*charmap.Charmap)
	ascii := isUTF8 && utf8.RuneCount(data) == len(data)
	if singleByte && ascii {
		return string(data)
	}
	// The decoders put U+FFFD for what they cannot read, and never fail.
	decoded, _ := e.NewDecoder().Bytes(data)
	damaged := bytes.Contains(decoded, []byte("\ufffd"))
	if isUTF8 && !ascii && (singleByte || damaged || len(data)-utf8.RuneCount(data) > luckyBytes) {
		m.note("its text is said to be %.40s but is UTF-8, and is read as that", charset)
		decoded = data
	} else if damaged {
		m.note("some of its text is not the %.40s that it is said to be, so some letters are lost", charset)
	}
	return strings.TrimPrefix(string(decoded), byteOrderMark)
}

// luckyBytes is how many bytes of a double-byte charset may by chance continue UTF-8 characters.
const luckyBytes = 8

// guessText reads each byte that is not part of a UTF-8 character as Windows-1252.
func guessText(data []byte) string {
	var out strings.Builder
	out.Grow(len(data))
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		out.WriteRune(r)
		data = data[size:]
	}
	return out.String()
}

// decodeRaw reads the raw bytes of a field, for which no charset can be declared.
func (m *message) decodeRaw(value string) string {
	switch {
	case strings.Contains(value, "\x1b$"):
		return m.decode([]byte(value), "iso-2022-jp")
	case utf8.ValidString(value):
		return value
	}
	return m.decode([]byte(value), m.charset)
}

// metaCharset returns the one that an HTML page declares near its start, or "".
func metaCharset(page []byte) string {
	const sniffBytes = 4096
	_, rest, _ := strings.Cut(strings.ToLower(string(page[:min(len(page), sniffBytes)])), "charset=")
	rest = strings.TrimLeft(rest, `"' `)
	return rest[:strings.IndexAny(rest+" ", "\"' />;\r\n")]
}
