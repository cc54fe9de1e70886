package main

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// headSize is how far into a chapter its encoding is looked for, and signs that it is no text.
const headSize = 1024

// decode returns a chapter as UTF-8, and the name of its encoding if that is in doubt. The format allows only
// UTF-8 and UTF-16, but converted books declare others, and often wrongly: valid UTF-8 is taken as such.
func decode(content []byte) (text, doubted string) {
	if utf8.Valid(content) {
		return strings.TrimPrefix(string(content), "\ufeff"), ""
	}
	head := content[:min(len(content), headSize)]
	encoding, name, certain := charset.DetermineEncoding(head, "text/html; charset="+xmlEncoding(head))
	decoded, err := encoding.NewDecoder().Bytes(content)
	// DetermineEncoding does not say whether it found a meta element.
	declared := certain || bytes.Contains(bytes.ToLower(head), []byte("charset"))
	if err != nil || !declared || bytes.ContainsRune(decoded, utf8.RuneError) {
		doubted = name
	}
	return strings.TrimPrefix(string(decoded), "\ufeff"), doubted
}

// xmlEncoding returns the one that an XML declaration names, or "".
func xmlEncoding(head []byte) string {
	declaration, _, _ := strings.Cut(string(head), "?>")
	_, rest, _ := strings.Cut(declaration, "encoding")
	words := strings.FieldsFunc(rest, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`="'`, r) })
	if len(words) == 0 || !strings.HasPrefix(strings.TrimSpace(declaration), "<?xml") {
		return ""
	}
	return words[0]
}

// isBinary goes by control characters, which make up a tenth of encrypted bytes.
func isBinary(text string) bool {
	head, controls := text[:min(len(text), headSize)], 0
	for _, c := range []byte(head) {
		if c < ' ' && c != '\t' && c != '\n' && c != '\r' {
			controls++
		}
	}
	return controls > 1+len(head)/50
}
