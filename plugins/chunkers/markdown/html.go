package main

import (
	"html"
	"strings"
	"unicode/utf8"
)

// Elements that start an HTML block even inside a paragraph, each between spaces.
const (
	verbatimElements = " pre script style textarea "
	blockElements    = " address article aside base basefont blockquote body caption center col colgroup dd" +
		" details dialog dir div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6" +
		" head header hr html iframe legend li link main menu menuitem nav noframes ol optgroup option p param" +
		" search section summary table tbody td tfoot th thead title tr track ul "
)

// opensHTML recognises the first line of an HTML block, and returns the text
// that ends the block, or "" if a blank line does.
func opensHTML(line string, inParagraph bool) (closer string, ok bool) {
	if closer = specialCloser(line); closer != "" {
		return closer, true
	}
	rest, closing := strings.CutPrefix(line[1:], "/")
	name := strings.ToLower(rest[:nameLength(rest)])
	if name == "" {
		return "", false
	}
	rest = rest[len(name):]
	if rest == "" || rest[0] == '>' || isBlankByte(rest[0]) || strings.HasPrefix(rest, "/>") {
		if !closing && listed(verbatimElements, name) {
			return "</" + name + ">", true
		}
		if listed(blockElements, name) {
			return "", true
		}
	}
	n := tagLength(line)
	return "", !inParagraph && n > 0 && isBlank(line[n:])
}

// specialCloser returns the end of the comment, instruction or declaration that
// s starts with, or "".
func specialCloser(s string) string {
	switch {
	case strings.HasPrefix(s, "<!--"):
		return "-->"
	case strings.HasPrefix(s, "<?"):
		return "?>"
	case strings.HasPrefix(s, "<![CDATA["):
		return "]]>"
	case len(s) > 2 && s[1] == '!' && isLetter(s[2]):
		return ">"
	}
	return ""
}

func nameLength(s string) int {
	n := 0
	for n < len(s) && (isLetter(s[n]) || n > 0 && (isDigit(s[n]) || s[n] == '-')) {
		n++
	}
	return n
}

// tagLength measures the tag or comment that s starts with, or returns 0.
func tagLength(s string) int {
	if closer := specialCloser(s); closer != "" {
		if i := strings.Index(s[2:], closer); i >= 0 {
			return 2 + i + len(closer)
		}
		return 0
	}
	rest, closing := strings.CutPrefix(s[1:], "/")
	n := nameLength(rest)
	for n > 0 {
		spaced := rest[n:]
		rest = strings.TrimLeft(spaced, " \t\n")
		switch {
		case strings.HasPrefix(rest, ">"):
			return len(s) - len(rest) + 1
		case !closing && strings.HasPrefix(rest, "/>"):
			return len(s) - len(rest) + 2
		case closing || len(rest) == len(spaced):
			return 0
		}
		n = attributeLength(rest)
	}
	return 0
}

func attributeLength(s string) int {
	n := 0
	for n < len(s) && (isLetter(s[n]) || s[n] == '_' || s[n] == ':' || n > 0 && (isDigit(s[n]) || s[n] == '.' || s[n] == '-')) {
		n++
	}
	value, ok := strings.CutPrefix(strings.TrimLeft(s[n:], " \t\n"), "=")
	if n == 0 || !ok {
		return n
	}
	value = strings.TrimLeft(value, " \t\n")
	size := strings.IndexAny(value, " \t\n\"'=<>`")
	if size == 0 && (value[0] == '"' || value[0] == '\'') {
		if i := strings.IndexByte(value[1:], value[0]); i >= 0 {
			size = i + 2
		}
	}
	if size <= 0 {
		return 0
	}
	return len(s) - len(value) + size
}

// entity decodes the character reference that s starts with, or returns size 0.
func entity(s string) (text string, size int) {
	const longest = len("&CounterClockwiseContourIntegral;")
	size = 1
	for size < min(len(s), longest) && (isLetter(s[size]) || isDigit(s[size]) || size == 1 && s[size] == '#') {
		size++
	}
	if size == len(s) || s[size] != ';' {
		return "", 0
	}
	size++
	// A reference stands for two characters at most. More is left of one that is
	// unknown, or that only starts with a known name, as "&copyright;" does.
	switch text = html.UnescapeString(s[:size]); {
	case text == s[:size] || utf8.RuneCountInString(text) > 2:
		return "", 0
	case text == "\u00ad":
		return "", size
	case text == "\u00a0":
		return " ", size
	}
	return text, size
}
