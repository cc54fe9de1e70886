package main

import (
	"strings"
	"unicode/utf8"

	"searchd/plugins/sdk"
)

const (
	// codeIndent is the indentation that makes a line code.
	codeIndent = 4
	// maxDepth bounds the nesting that is followed, and so the work a line takes.
	maxDepth = 64
	// maxLevel is that of the innermost heading.
	maxLevel = 6
	// quotation stands for one among the containers.
	quotation = 0
)

// A leaf is the kind of block that the last line left open.
type leaf int

const (
	noLeaf leaf = iota
	paragraph
	fencedCode
	htmlBlock
)

// A scanner follows CommonMark's block structure a line at a time, and writes
// each block when it ends.
type scanner struct {
	inliner
	// containers are the open quotations and list items, outermost first. An
	// item is the indentation of its content.
	containers []int
	// emptyItem is set while the innermost item has had no content.
	emptyItem bool
	leaf      leaf
	// source[opened:filled] is what has yet to be written of the open leaf.
	opened, filled int
	// inTable is set once the open paragraph has turned out to be a table.
	inTable bool
	// closer is the fence of open code, or the text that ends open HTML, where
	// "" means a blank line.
	closer string
}

// render returns the text and the top-level headings of source[from:].
func render(source string, from int) *page {
	s := &scanner{inliner: inliner{source: source, bodyFrom: from}}
	s.text.Grow(len(source) - from)
	s.scanFrom(from)
	return &s.page
}

func (s *scanner) scanFrom(from int) {
	for from < len(s.source) {
		line, next := sdk.Line(s.source, from)
		to := from + len(line)
		// A call is dear in WebAssembly, and most lines are prose, blank or code.
		prose, outermost := line != "" && (isLetter(line[0]) || line[0] >= utf8.RuneSelf), len(s.containers) == 0
		switch {
		case prose && s.leaf == paragraph && !s.inTable && s.opened < s.filled:
			s.filled = to
		case prose && s.leaf == noLeaf:
			s.containers, s.emptyItem = s.containers[:0], false
			s.leaf, s.opened, s.filled = paragraph, from, to
			s.openBlock(from)
		case outermost && s.leaf == fencedCode && (line == "" || line[0] > ' ' && line[0] != s.closer[0]):
			s.filled = to
		case outermost && line == "" && s.leaf <= paragraph:
			s.closeLeaf()
			s.gap = paragraphGap
		default:
			s.scan(cursor{rest: line}, from, to)
		}
		from = next
	}
	s.closeLeaf()
}

// scan takes the line source[from:to].
func (s *scanner) scan(c cursor, from, to int) {
	c.skipBlanks()
	matched := s.continueContainers(&c)
	inside := matched == len(s.containers)
	if inside && s.continueVerbatim(c, to) {
		return
	}
	s.emptyItem = false

	inItem := false
	for c.rest != "" && c.indent < codeIndent && !isLetter(c.rest[0]) {
		interrupts := inside && s.leaf == paragraph
		if interrupts && s.opened < s.filled && s.underline(c.rest, to) {
			return
		}
		if kind, closer, ok := opensLeaf(c.rest, s.leaf == paragraph); ok {
			s.closeLeaf()
			s.containers, s.leaf, s.closer = s.containers[:matched], kind, closer
			s.openLeaf(c, from, to)
			return
		}
		marker := c.rest
		container, ok := c.openContainer(interrupts)
		if !ok || matched == maxDepth {
			break
		}
		s.closeLeaf()
		s.define(noteLabel(marker))
		s.writeNumber(marker, from, to)
		s.containers = append(s.containers[:matched], container)
		s.emptyItem = container != quotation && c.rest == ""
		matched, inside, inItem = matched+1, true, container != quotation
	}

	// A paragraph goes on even where its containers' markers are left out.
	if c.rest == "" || s.leaf != paragraph {
		s.closeLeaf()
		s.containers = s.containers[:matched]
	}
	switch {
	case c.rest == "":
		s.closeBlock(s.end)
		s.gap = paragraphGap
	case s.leaf != paragraph && c.indent >= codeIndent:
		c.indent -= codeIndent
		s.openBlock(from)
		s.writeCodeLine(c, to)
	default:
		if inItem {
			c.skipTaskBox()
		}
		s.addLine(c.rest, from, to)
	}
}

// continueContainers consumes the markers of the containers that the line stays
// in, and returns their number.
func (s *scanner) continueContainers(c *cursor) int {
	for i, width := range s.containers {
		switch {
		case width == quotation:
			if !c.skipQuoteMarker() {
				return i
			}
		case c.rest == "":
			if s.emptyItem && i == len(s.containers)-1 {
				return i
			}
		case c.indent >= width:
			c.indent -= width
		default:
			return i
		}
	}
	return len(s.containers)
}

// opensLeaf recognises the start of a heading, a rule, fenced code or HTML, and
// returns what it leaves open.
func opensLeaf(line string, inParagraph bool) (kind leaf, closer string, ok bool) {
	switch line[0] {
	case '#':
		level, _ := atxHeading(line)
		return noLeaf, "", level > 0
	case '`', '~':
		n := runLength(line)
		return fencedCode, line[:n], n >= 3 && (line[0] == '~' || !strings.Contains(line[n:], "`"))
	case '<':
		closer, ok = opensHTML(line, inParagraph)
		return htmlBlock, closer, ok
	case '-', '*', '_':
		return noLeaf, "", isRule(line)
	}
	return noLeaf, "", false
}

func atxHeading(line string) (level int, words string) {
	level = runLength(line)
	if line[0] != '#' || level > maxLevel || (level < len(line) && !isBlankByte(line[level])) {
		return 0, ""
	}
	words = trimBlanks(line[level:])
	if open := strings.TrimRight(words, "#"); open == "" || isBlankByte(open[len(open)-1]) {
		words = open
	}
	return level, words
}

func underlineLevel(line string) int {
	if (line[0] != '=' && line[0] != '-') || !isBlank(line[runLength(line):]) {
		return 0
	}
	if line[0] == '=' {
		return 1
	}
	return 2
}

func isRule(line string) bool {
	marks := 0
	for i := range len(line) {
		if line[i] == line[0] {
			marks++
		} else if !isBlankByte(line[i]) {
			return false
		}
	}
	return marks >= 3
}

// isTableRule recognises the row of dashes under a table's head.
func isTableRule(line string) bool {
	return (line[0] == '|' || line[0] == '-' || line[0] == ':') &&
		strings.Trim(line, "|-: \t") == "" && strings.Contains(line, "|") && strings.Contains(line, "-")
}
