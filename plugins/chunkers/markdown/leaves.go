package main

import "strings"

// openLeaf takes the first line of a heading, a rule, fenced code or HTML.
func (s *scanner) openLeaf(c cursor, from, to int) {
	at := to - len(c.rest)
	switch {
	case s.leaf == htmlBlock:
		s.openBlock(from)
		s.opened = at
		s.continueVerbatim(c, to)
	case s.leaf == fencedCode:
		s.openBlock(from)
		s.opened, s.filled = to+1, to
		// The first word names the language, but a title may follow it.
		if _, title, ok := strings.Cut(trimBlanks(c.rest[len(s.closer):]), " "); ok {
			s.write(title, at, to)
			s.closeBlock(to)
		}
	case c.rest[0] == '#':
		level, words := atxHeading(c.rest)
		at += level + indentOf(c.rest[level:])
		s.writeHeading(level, at, at+len(words), from, to)
	default:
		s.closeBlock(to)
		s.gap = paragraphGap
	}
}

// continueVerbatim reports whether the line that ends at to belongs to open code or HTML.
func (s *scanner) continueVerbatim(c cursor, to int) bool {
	switch {
	case s.leaf == fencedCode && c.indent < codeIndent && strings.HasPrefix(c.rest, s.closer) && isBlank(c.rest[runLength(c.rest):]):
		s.closeLeaf()
		s.closeBlock(to)
	case s.leaf == fencedCode && len(s.containers) > 0:
		s.writeCodeLine(c, to)
	case s.leaf == fencedCode:
		s.filled = to
	case s.leaf != htmlBlock:
		return false
	case s.closer == "" && c.rest == "":
		s.closeLeaf()
		s.gap = paragraphGap
	default:
		s.filled = to
		if s.closer != "" && strings.Contains(strings.ToLower(c.rest), s.closer) {
			s.closeLeaf()
		}
	}
	return true
}

// addLine takes a line of a paragraph or a table, whose content is the end of source[from:to].
func (s *scanner) addLine(content string, from, to int) {
	at := to - len(content)
	switch {
	case s.leaf == paragraph && s.opened < s.filled:
		s.filled = to
	case s.inTable:
		s.writeRow(at, to)
	case content != "" && content[0] == '[' && definedLabel(content) != "":
		s.leaf = paragraph
		s.define(definedLabel(content))
		s.closeBlock(to)
	default:
		s.leaf, s.opened, s.filled = paragraph, at, to
		s.openBlock(from)
		if len(s.containers) > 0 && strings.HasPrefix(content, "[!") {
			s.writeAlert(content, at)
		}
	}
}

// writeAlert writes the kind of a quotation that opens as "[!NOTE]" does.
func (s *scanner) writeAlert(content string, at int) {
	if label, _ := labelAt(content); len(label) > 1 && nameLength(label[1:]) == len(label)-1 {
		s.opened = at + len(label) + 2
		s.write(label[1:], at, s.opened)
		s.gap = lineGap
	}
}

// underline reports whether the line that ends at to makes a heading or a table of the open paragraph.
func (s *scanner) underline(line string, to int) bool {
	if level := underlineLevel(line); level > 0 {
		s.writeHeading(level, s.opened, s.filled, s.start, to)
		s.leaf, s.opened = noLeaf, s.filled
		return true
	}
	if !isTableRule(line) {
		return false
	}
	head, end := s.opened, s.filled
	if i := strings.LastIndexByte(s.source[head:end], '\n'); i >= 0 {
		s.filled = head + i
		s.closeLeaf()
		head = end - len(strings.TrimLeft(s.source[head+i+1:end], " \t>"))
	}
	s.writeRow(head, end)
	s.closeBlock(to)
	s.leaf, s.inTable, s.opened = paragraph, true, s.filled
	return true
}

// closeLeaf writes what is left of the open leaf.
func (s *scanner) closeLeaf() {
	if s.opened < s.filled {
		s.countQuotes()
		switch s.leaf {
		case fencedCode:
			s.write(s.source[s.opened:s.filled], s.opened, s.filled)
		case htmlBlock:
			s.writeInline(s.opened, s.filled, rawHTML)
		default:
			s.writeInline(s.opened, s.filled, prose)
		}
		s.endBlock(s.filled)
	}
	s.leaf, s.inTable, s.opened = noLeaf, false, s.filled
}

func (s *scanner) countQuotes() {
	s.quotes = 0
	for _, container := range s.containers {
		if container == quotation {
			s.quotes++
		}
	}
}

// writeHeading writes the one in source[from:to], whose words lie from first to last.
func (s *scanner) writeHeading(level, first, last, from, to int) {
	s.countQuotes()
	last = first + len(withoutAnchor(strings.TrimRight(s.source[first:last], " \t")))
	if len(s.containers) > 0 {
		s.openBlock(from)
		s.writeInline(first, last, prose)
	} else {
		at := s.openHeading(from)
		s.writeInline(first, last, headingWords)
		s.addHeading(level, at)
	}
	s.endBlock(to)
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

func (s *scanner) writeRow(from, to int) {
	s.openBlock(from)
	s.writeInline(from, to, tableRow)
	s.endBlock(to)
}

// writeCodeLine writes the line that ends at to, with the indentation that no container claims.
func (s *scanner) writeCodeLine(c cursor, to int) {
	if c.rest == "" {
		s.gap = paragraphGap
		return
	}
	at := to - len(c.rest)
	for left := c.indent; left > 0 && at > 0 && isBlankByte(s.source[at-1]); left-- {
		if at--; s.source[at] == '\t' {
			left -= tabStop - 1
		}
	}
	s.write(s.source[at:to], at, to)
	s.closeBlock(to)
}

// writeNumber keeps the number of an item, since people cite it. The item is the end of source[from:to].
func (s *scanner) writeNumber(item string, from, to int) {
	if isDigit(item[0]) {
		number := item[:1+strings.IndexAny(item, ".)")]
		s.openBlock(from)
		s.write(number, from, to-len(item)+len(number))
		s.gap = wordGap
	}
}
