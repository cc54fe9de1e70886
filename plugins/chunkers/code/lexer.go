package main

import "strings"

// A lexer follows the comments and strings that span lines.
type lexer struct {
	lang *language
	// closer ends the one that is open, if any.
	closer string
}

// notable holds the bytes that can open, close or escape.
var notable = [256]bool{'"': true, '\'': true, '`': true, '/': true, '#': true, '*': true, '\\': true}

func (l *lexer) scan(line string) {
	// short is set while the open string must end with this line.
	short := false
	for i := 0; i < len(line); i++ {
		c := line[i]
		if !notable[c] {
			continue
		}
		rest := line[i:]
		switch {
		case c == '\\':
			if l.closer != "*/" && (l.closer != "`" || l.lang.name != "go") {
				i++
			}
		case l.closer != "":
			if strings.HasPrefix(rest, l.closer) {
				i += len(l.closer) - 1
				l.closer, short = "", false
			}
		case strings.HasPrefix(rest, l.lang.comment):
			return
		case l.lang.comment != "#" && strings.HasPrefix(rest, "/*"):
			l.closer = "*/"
			i++
		case c == '\'' && l.lang.name == "rust" && len(rest) > 2 && rest[1] != '\\' && rest[2] != '\'':
			// A lifetime.
		case c == '"' || c == '\'' || c == '`':
			l.closer, short = rest[:1], true
			for _, quote := range l.lang.long {
				if strings.HasPrefix(rest, quote) {
					l.closer, short = quote, false
				}
			}
			i += len(l.closer) - 1
		}
	}
	if short {
		l.closer = ""
	}
}
