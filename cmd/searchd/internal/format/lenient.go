package format

import (
	"bufio"
	"bytes"
	"io"
)

// A lenient reader blanks what people and programs add to JSON: comments, a
// Markdown fence, a comma before a closing bracket, and Python's NaN and
// Infinity. Every other byte keeps its offset.
type lenient struct {
	in                *bufio.Reader
	inString, escaped bool
	// commentEnd is the text that ends the current comment.
	commentEnd string
	// replacement is written in place of the next bytes.
	replacement string
}

// maxLookahead bounds the space and the comments between a comma and a closing bracket.
const maxLookahead = 64 << 10

func newLenient(r io.Reader) *lenient { return &lenient{in: bufio.NewReaderSize(r, maxLookahead)} }

func leniently(text []byte) []byte {
	out, _ := io.ReadAll(newLenient(bytes.NewReader(text))) // Reading from memory cannot fail.
	return out
}

func (l *lenient) Read(p []byte) (n int, err error) {
	for ; n < len(p) && (n == 0 || l.in.Buffered() > 0); n++ {
		b, err := l.in.ReadByte()
		if err != nil {
			return n, err
		}
		p[n] = l.translate(b)
	}
	return n, nil
}

func (l *lenient) translate(b byte) byte {
	switch {
	case l.inString:
		l.inString, l.escaped = b != '"' || l.escaped, b == '\\' && !l.escaped
	case l.replacement != "":
		b, l.replacement = l.replacement[0], l.replacement[1:]
	case l.commentEnd != "":
		if l.at(b, l.commentEnd) {
			l.commentEnd, l.replacement = "", "  "[:len(l.commentEnd)-1]
		}
		return ' '
	case b == '"':
		l.inString = true
	case l.at(b, "//"), l.at(b, "```"):
		l.commentEnd = "\n"
		return ' '
	case l.at(b, "/*"):
		l.commentEnd, l.replacement = "*/", " "
		return ' '
	case b == ',' && l.closesNext():
		return ' '
	case b == 'N' || b == 'I' || b == '-':
		for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
			if l.at(b, word) {
				// An empty object gives no field, as null would, and fits in three bytes.
				l.replacement = "}       "[:len(word)-1]
				return '{'
			}
		}
	}
	return b
}

// at reports whether word starts at b, the byte that was read last.
func (l *lenient) at(b byte, word string) bool {
	if b != word[0] {
		return false
	}
	rest, _ := l.in.Peek(len(word) - 1) // The next read meets the same error.
	return string(rest) == word[1:]
}

// closesNext looks past white space and comments for a closing bracket.
func (l *lenient) closesNext() bool {
	commentEnd, commentFrom := "", 0
	for n := 1; ; n++ {
		ahead, err := l.in.Peek(n)
		if err != nil {
			return false
		}
		switch b := ahead[n-1]; {
		case commentEnd != "":
			if bytes.HasSuffix(ahead[commentFrom:], []byte(commentEnd)) {
				commentEnd = ""
			}
		case b == '/':
			n++
			ahead, _ = l.in.Peek(n)
			if commentEnd, commentFrom = commentEnds[ahead[len(ahead)-1]], len(ahead); commentEnd == "" {
				return false
			}
		case b != ' ' && b != '\t' && b != '\n':
			return b == ']' || b == '}'
		}
	}
}

// commentEnds has what ends a comment, by the byte after its slash.
var commentEnds = map[byte]string{'/': "\n", '*': "*/"}
