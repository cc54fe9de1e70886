package main

import "strings"

const (
	tabStop         = 4
	maxNumberDigits = 9
)

// A cursor is a place in a line, always past any blanks.
type cursor struct {
	rest string
	// column is that of rest, with tabs expanded.
	column int
	// indent is how many blank columns before rest no container has claimed.
	indent int
}

func (c *cursor) skipBlanks() {
	i, column := 0, c.column
	for ; i < len(c.rest) && isBlankByte(c.rest[i]); i++ {
		if column++; c.rest[i] == '\t' {
			column = (column + tabStop - 1) / tabStop * tabStop
		}
	}
	c.rest, c.column, c.indent = c.rest[i:], column, column-c.column
}

// skipMarker passes n bytes and the blanks after them.
func (c *cursor) skipMarker(n int) {
	c.rest, c.column = c.rest[n:], c.column+n
	c.skipBlanks()
}

func (c *cursor) skipQuoteMarker() bool {
	if c.rest == "" || c.rest[0] != '>' || c.indent >= codeIndent {
		return false
	}
	c.skipMarker(1)
	c.indent = max(0, c.indent-1)
	return true
}

// openContainer consumes the marker of a quotation, a footnote or a list item. Only a
// list that starts with content, and at 1 if numbered, interrupts a paragraph.
func (c *cursor) openContainer(interrupts bool) (container int, ok bool) {
	if c.skipQuoteMarker() {
		return quotation, true
	}
	if label := noteLabel(c.rest); label != "" && strings.HasPrefix(c.rest[len(label)+2:], ":") {
		c.skipMarker(len(label) + len("[]:"))
		c.indent = 0
		return codeIndent, true
	}
	line, digits := c.rest, 0
	for digits < len(line) && isDigit(line[digits]) {
		digits++
	}
	if digits == len(line) || digits > maxNumberDigits {
		return 0, false
	}
	if mark := line[digits]; digits > 0 && mark != '.' && mark != ')' || digits == 0 && mark != '-' && mark != '+' && mark != '*' {
		return 0, false
	}
	marker := digits + 1
	if marker < len(line) && !isBlankByte(line[marker]) {
		return 0, false
	}
	if interrupts && (isBlank(line[marker:]) || (digits > 0 && strings.TrimLeft(line[:digits], "0") != "1")) {
		return 0, false
	}
	before := c.indent
	c.skipMarker(marker)
	padding := c.indent
	if c.rest == "" || padding > codeIndent {
		padding = 1
	}
	c.indent = max(0, c.indent-padding)
	return before + marker + padding, true
}

// skipTaskBox passes the "[ ]" or "[x]" at the start of an item.
func (c *cursor) skipTaskBox() {
	if s := c.rest; len(s) > 3 && s[0] == '[' && (s[1] == ' ' || s[1]|0x20 == 'x') && s[2] == ']' && isBlankByte(s[3]) {
		c.skipMarker(len("[x]"))
	}
}

// runLength counts the repeats of the first byte of s.
func runLength(s string) int {
	n := 1
	for n < len(s) && s[n] == s[0] {
		n++
	}
	return n
}

func isBlankByte(c byte) bool    { return c == ' ' || c == '\t' }
func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isLetter(c byte) bool       { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isBlank(s string) bool      { return strings.TrimSpace(s) == "" }
func trimBlanks(s string) string { return strings.Trim(s, " \t") }
