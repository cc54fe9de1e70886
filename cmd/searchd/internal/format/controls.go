package format

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"
)

// isBinary judges the start of a file, once that is decoded, by its control characters.
func isBinary(head []byte) bool {
	controls := 0
	for _, b := range head {
		// Backspace to carriage return, and escape, are usual in logs and manuals.
		if b < ' ' && (b < '\b' || b > '\r') && b != 0x1b {
			controls++
		}
	}
	return (controls > 2 || bytes.IndexByte(head, 0) >= 0) && controls*20 > utf8.RuneCount(head) || hasInnerNUL(head)
}

// hasInnerNUL reports whether there is a NUL, other than those with which fixed-width
// exports pad the end of a line.
func hasInnerNUL(data []byte) bool {
	for i := bytes.IndexByte(data, 0); i >= 0; i = bytes.IndexByte(data, 0) {
		data = bytes.TrimLeft(data[i:], "\x00")
		if len(data) > 0 && data[0] != '\n' && data[0] != '\r' {
			return true
		}
	}
	return false
}

var (
	lineEnds    = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	colourCodes = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)
)

// normalize makes every line end "\n", turns NULs into spaces, and drops the colour codes of a
// saved log, whose last letter would otherwise join the next word.
func normalize(text string) string {
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	if strings.Contains(text, "\x1b") {
		text = colourCodes.ReplaceAllLiteralString(text, "")
	}
	return strings.ReplaceAll(text, "\x00", " ")
}
