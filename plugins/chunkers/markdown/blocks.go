package main

import (
	"strings"

	"searchd/plugins/sdk"
)

const (
	// codeIndent is the indentation that makes a line code.
	codeIndent = 4
	// maxDepth bounds the nesting that is followed, and so the work a line takes.
	maxDepth = 64
	// maxLabels bounds the memory for link definitions.
	maxLabels = 50_000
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

// A scanner follows CommonMark's block structure a line at a time, as far as
// is needed to tell a heading from text that looks like one.
type scanner struct {
	text string
	// containers are the open quotations and list items, outermost first. An
	// item is the indentation of its content.
	containers []int
	// emptyItem is set while the innermost item has had no content.
	emptyItem bool
	leaf      leaf
	// opened is where the open paragraph starts, after any link definitions.
	opened int
	// closer is the fence of open code, or the text that ends open HTML, where
	// "" means a blank line.
	closer string

	headings []sdk.Heading
	// labels holds those of the link definitions.
	labels map[string]bool
}

// findHeadings returns the top-level headings of text[from:].
func findHeadings(text string, from int) []sdk.Heading {
	s := scanner{text: text}
	for from < len(text) && len(s.headings) < sdk.MaxHeadings {
		line, next := sdk.Line(text, from)
		// A call is dear in WebAssembly, and most lines are prose, blank or code.
		prose, outermost := line != "" && isLetter(line[0]), len(s.containers) == 0
		switch {
		case prose && s.leaf == paragraph:
		case prose && s.leaf == noLeaf:
			s.containers, s.emptyItem, s.leaf, s.opened = s.containers[:0], false, paragraph, from
		case outermost && s.leaf == fencedCode && (line == "" || line[0] > ' ' && line[0] != s.closer[0]):
		case outermost && line == "" && s.leaf != htmlBlock:
			s.leaf = noLeaf
		default:
			s.scan(cursor{rest: line}, from, next)
		}
		from = next
	}
	for i := range s.headings {
		s.headings[i].Text = stripInline(s.headings[i].Text, s.labels)
	}
	return s.headings
}

// scan takes the line text[from:to].
func (s *scanner) scan(c cursor, from, to int) {
	c.skipBlanks()
	matched := s.continueContainers(&c)
	inside := matched == len(s.containers)
	if inside && s.continueVerbatim(c) {
		return
	}
	s.emptyItem = false

	for c.rest != "" && c.indent < codeIndent && !isLetter(c.rest[0]) {
		interrupts := inside && s.leaf == paragraph
		if level := underlineLevel(c.rest); interrupts && level > 0 && s.opened < from {
			s.heading(level, s.text[s.opened:from], s.opened, to)
			return
		}
		if kind, closer, ok := opensLeaf(c.rest, s.leaf == paragraph); ok {
			s.containers, s.leaf, s.closer = s.containers[:matched], kind, closer
			if level, words := atxHeading(c.rest); level > 0 {
				s.heading(level, words, from, to)
			} else if kind == htmlBlock {
				s.continueVerbatim(c)
			}
			return
		}
		container, ok := c.openContainer(interrupts)
		if !ok || matched == maxDepth {
			break
		}
		s.containers, s.leaf = append(s.containers[:matched], container), noLeaf
		s.emptyItem = container != quotation && c.rest == ""
		matched, inside = matched+1, true
	}

	// A paragraph goes on even where its containers' markers are left out.
	if c.rest != "" && s.leaf == paragraph {
		if s.opened == from && s.define(c.rest) {
			s.opened = to
		}
		return
	}
	s.containers, s.leaf = s.containers[:matched], noLeaf
	if c.rest != "" && c.indent < codeIndent {
		s.leaf, s.opened = paragraph, from
		if s.define(c.rest) {
			s.opened = to
		}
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

// continueVerbatim reports whether the line belongs to open code or HTML.
func (s *scanner) continueVerbatim(c cursor) bool {
	var closes bool
	switch s.leaf {
	case fencedCode:
		closes = c.indent < codeIndent && strings.HasPrefix(c.rest, s.closer) && isBlank(c.rest[runLength(c.rest):])
	case htmlBlock:
		closes = c.rest == ""
		if s.closer != "" {
			closes = strings.Contains(strings.ToLower(c.rest), s.closer)
		}
	default:
		return false
	}
	if closes {
		s.leaf = noLeaf
	}
	return true
}

func (s *scanner) heading(level int, words string, from, to int) {
	s.leaf = noLeaf
	if len(s.containers) == 0 {
		s.headings = append(s.headings, sdk.Heading{Level: level, Text: words, From: from, To: to})
	}
}

// define records a line of the form `[label]: destination "title"`.
func (s *scanner) define(line string) bool {
	if line[0] != '[' {
		return false
	}
	label, rest, _ := strings.Cut(line[1:], "]")
	rest, ok := strings.CutPrefix(rest, ":")
	if !ok || isBlank(label) || isBlank(rest) || linkTail("("+rest+")") != len(rest)+2 {
		return false
	}
	if s.labels == nil {
		s.labels = map[string]bool{}
	}
	if len(s.labels) < maxLabels {
		s.labels[foldLabel(label)] = true
	}
	return true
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
	if line[0] != '#' || level > 6 || (level < len(line) && !isBlankByte(line[level])) {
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
