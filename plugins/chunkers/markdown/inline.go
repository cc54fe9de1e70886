package main

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxInline bounds the heading whose markup is read, since matching is
// quadratic at worst. A longer one is cut anyway, and kept as text.
const maxInline = 4 << 10

// A span is a piece of a heading: final text, or markup that may yet vanish.
type span struct {
	text string
	// mark is '[' for an open bracket, the character of a run that may still
	// open or close emphasis, or 0.
	mark          byte
	opens, closes bool
	// at is the offset after a bracket, and size the first length of a run.
	at, size int
}

// stripInline returns a heading's words on one line, without their markup.
func stripInline(s string, labels map[string]bool) string {
	if len(s) > maxInline {
		return s
	}
	s = withoutAnchor(strings.TrimSpace(s))
	if plainLength(s) < len(s) {
		var b strings.Builder
		b.Grow(len(s))
		for _, span := range readSpans(make([]span, 0, 8), s, labels) {
			b.WriteString(span.text)
		}
		s = b.String()
	}
	return oneLine(s)
}

// oneLine makes each run of white space one space, and drops those at the ends.
func oneLine(s string) string {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c >= utf8.RuneSelf || c == ' ' && (i == 0 || i == len(s)-1 || s[i-1] == ' ') {
			return strings.Join(strings.Fields(s), " ")
		}
	}
	return s
}

// withoutAnchor drops a trailing "{#name}", which site generators read.
func withoutAnchor(s string) string {
	if !strings.HasSuffix(s, "}") {
		return s
	}
	if i := strings.LastIndex(s, " {#"); i >= 0 && strings.IndexByte(s[i:], '}') == len(s)-i-1 {
		return s[:i]
	}
	return s
}

var startsMarkup = [256]bool{'\\': true, '`': true, '*': true, '_': true, '~': true, '[': true, ']': true, '!': true, '<': true, '&': true}

// plainLength measures the start of s that can hold no markup.
func plainLength(s string) int {
	n := 0
	for n < len(s) && !startsMarkup[s[n]] {
		n++
	}
	return n
}

// readSpans appends to the caller's slice, which can then stay on the stack.
func readSpans(spans []span, s string, labels map[string]bool) []span {
	for i := 0; i < len(s); {
		rest := s[i:]
		var next span
		size := 0
		switch rest[0] {
		case '\\':
			if len(rest) > 1 && (rest[1] == '\n' || rest[1] < utf8.RuneSelf && isPunctuation(rune(rest[1]))) {
				next.text, size = rest[1:2], 2
			}
		case '`':
			next.text, size = codeSpan(rest)
		case '&':
			next.text, size = entity(rest)
		case '<':
			next.text, size = angled(rest)
		case '*', '_', '~':
			next = delimiterRun(s, i)
			size = next.size
		case '!', '[':
			if size = strings.IndexByte(rest[:min(2, len(rest))], '[') + 1; size > 0 {
				next = span{text: rest[:size], mark: '[', at: i + size}
			}
		case ']':
			size = closeLink(spans, s, i, labels)
		}
		if size == 0 {
			size = 1 + plainLength(rest[1:])
			next.text = rest[:size]
		}
		spans, i = append(spans, next), i+size
	}
	matchEmphasis(spans)
	return spans
}

func codeSpan(s string) (text string, size int) {
	n := runLength(s)
	for i := n; i < len(s); {
		run := runLength(s[i:])
		if s[i] == '`' && run == n {
			if text = s[n:i]; len(text) > 2 && text[0] == ' ' && text[len(text)-1] == ' ' {
				text = text[1 : len(text)-1]
			}
			return text, i + n
		}
		i += run
	}
	return s[:n], n
}

// angled reads a tag, which leaves no text, or an address in angle brackets.
func angled(s string) (text string, size int) {
	if n := tagLength(s); n > 0 {
		if strings.HasPrefix(s, "<br") {
			return " ", n
		}
		return "", n
	}
	end := 1 + strings.IndexAny(s[1:], "<> \t\n")
	if end > 1 && s[end] == '>' {
		address := s[1:end]
		scheme := strings.IndexByte(address, ':')
		if (scheme >= 2 && isLetter(address[0])) || strings.IndexByte(address, '@') > 0 {
			return address, end + 1
		}
	}
	return "", 0
}

// closeLink handles the "]" at s[i]. If that ends a link, it hides the opening
// bracket and returns the length of the markup from i on.
func closeLink(spans []span, s string, i int, labels map[string]bool) int {
	open := len(spans) - 1
	for open >= 0 && spans[open].mark != '[' {
		open--
	}
	if open < 0 {
		return 0
	}
	spans[open].mark = 0
	label, rest := s[spans[open].at:i], s[i+1:]
	tail := linkTail(rest)
	if tail == 0 {
		if end := strings.IndexByte(rest, ']'); end > 0 && rest[0] == '[' {
			if tail = end + 1; end > 1 {
				label = rest[1:end]
			}
		}
		if !labels[foldLabel(label)] {
			return 0
		}
	}
	spans[open].text = ""
	matchEmphasis(spans[open:])
	return 1 + tail
}

// linkTail measures the `(destination "title")` that s starts with, or returns 0.
func linkTail(s string) int {
	rest, ok := strings.CutPrefix(s, "(")
	if !ok {
		return 0
	}
	rest = strings.TrimLeft(rest, " \t\n")
	if strings.HasPrefix(rest, "<") {
		_, rest, _ = strings.Cut(rest, ">")
	} else {
		i := 0
		for depth := 0; i < len(rest) && rest[i] > ' ' && (rest[i] != ')' || depth > 0); i++ {
			switch rest[i] {
			case '\\':
				i++
			case '(':
				depth++
			case ')':
				depth--
			}
		}
		rest = rest[min(i, len(rest)):]
	}
	if rest = strings.TrimLeft(rest, " \t\n"); rest != "" {
		if kind := strings.IndexByte(`"'(`, rest[0]); kind >= 0 {
			_, rest, _ = strings.Cut(rest[1:], `"')`[kind:kind+1])
		}
	}
	if rest, ok = strings.CutPrefix(strings.TrimLeft(rest, " \t\n"), ")"); !ok {
		return 0
	}
	return len(s) - len(rest)
}

func foldLabel(label string) string {
	return strings.ToLower(oneLine(label))
}

// delimiterRun judges the run at s[i] by what flanks it.
func delimiterRun(s string, i int) span {
	n := runLength(s[i:])
	before, after := ' ', ' '
	if i > 0 {
		before, _ = utf8.DecodeLastRuneInString(s[:i])
	}
	if i+n < len(s) {
		after, _ = utf8.DecodeRuneInString(s[i+n:])
	}
	flanks := func(inner, outer rune) bool {
		return !unicode.IsSpace(inner) && (!isPunctuation(inner) || unicode.IsSpace(outer) || isPunctuation(outer))
	}
	left, right := flanks(after, before), flanks(before, after)
	run := span{text: s[i : i+n], mark: s[i], size: n, opens: left, closes: right}
	switch {
	case s[i] == '_':
		run.opens, run.closes = left && (!right || isPunctuation(before)), right && (!left || isPunctuation(after))
	case s[i] == '~' && n != 2:
		run.opens, run.closes = false, false
	}
	return run
}

func isPunctuation(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) }

// matchEmphasis removes the marks that pair up, and settles the rest as text.
func matchEmphasis(spans []span) {
	for c := range spans {
		closer := &spans[c]
		for o := c - 1; o >= 0 && closer.closes && closer.text != ""; o-- {
			opener := &spans[o]
			if !opener.opens || opener.mark != closer.mark || opener.text == "" {
				continue
			}
			// CommonMark's rule of three keeps *a**b* one emphasis.
			if (opener.closes || closer.opens) && (opener.size+closer.size)%3 == 0 && closer.size%3 != 0 {
				continue
			}
			n := min(len(opener.text), len(closer.text))
			opener.text, closer.text = opener.text[n:], closer.text[n:]
			settle(spans[o+1 : c])
		}
	}
	settle(spans)
}

func settle(spans []span) {
	for i := range spans {
		spans[i].opens, spans[i].closes = false, false
	}
}
