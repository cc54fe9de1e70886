// Plain is the chunker for text of any kind. A short text is one section. A
// long one is cut into runs of paragraphs, and at underlined headings, which
// plain-text manuals and reStructuredText share. A text that is said to be
// reStructuredText is also cut at the objects that it describes.
package main

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"searchd/plugins/mediatype"
	"searchd/plugins/sdk"
)

const (
	// shortText is the size up to which a text is taken whole, as a record.
	shortText = 2 << 10
	// runBytes is about a printed page.
	runBytes = 4 << 10
	// maxHeadingLine keeps a paragraph above a rule from passing for a heading.
	maxHeadingLine = 256
)

//go:wasmexport searchd_chunk
func SearchdChunk() int32 { return sdk.RunChunker(chunk) }

func main() {}

func chunk(d *sdk.Document) error {
	var headings []sdk.Heading
	if mediatype.Essence(d.MediaType()) == mediatype.RST {
		headings = rstHeadings(d.Text)
	} else if len(d.Text) > shortText {
		headings = findHeadings(d.Text)
	}
	// A first heading in a style of its own names the whole text.
	if len(headings) > 0 && headings[0].Level == 1 && !slices.ContainsFunc(headings[1:], func(h sdk.Heading) bool { return h.Level == 1 }) {
		d.SetTitle(headings[0].Text)
	}
	d.Outline(0, headings, runBytes)
	return nil
}

// A style is how a heading is adorned. Styles rank in order of first use.
type style struct {
	mark      byte
	overlined bool
}

// findHeadings finds each paragraph that opens with a line of words, underlined
// for at least its length and perhaps overlined too.
func findHeadings(text string) []sdk.Heading {
	var headings []sdk.Heading
	var styles []style
	for at, opens := 0, true; at < len(text) && len(headings) < sdk.MaxHeadings; {
		line, next := lineAt(text, at)
		if opens && line != "" {
			if h, s, ok := headingAt(text, at, line, next); ok {
				if !slices.Contains(styles, s) {
					styles = append(styles, s)
				}
				h.Level = slices.Index(styles, s) + 1
				headings, at = append(headings, h), h.To
				continue
			}
		}
		at, opens = next, line == ""
	}
	return headings
}

func headingAt(text string, at int, line string, next int) (h sdk.Heading, s style, ok bool) {
	overline := ""
	if isRule(line) {
		overline = line
		line, next = lineAt(text, next)
	}
	if line == "" || len(line) > maxHeadingLine || next == len(text) || !isMark(text[next]) {
		return h, s, false
	}
	underline, end := lineAt(text, next)
	words := strings.TrimSpace(line)
	if !isRule(underline) || (overline != "" && overline != underline) ||
		len(underline) < utf8.RuneCountInString(words) || !strings.ContainsFunc(words, unicode.IsLetter) {
		return h, s, false
	}
	return sdk.Heading{Text: words, From: at, To: end}, style{underline[0], overline != ""}, true
}

// lineAt returns a line without its trailing blanks, and the start of the next.
func lineAt(text string, at int) (line string, next int) {
	line, next = sdk.Line(text, at)
	for line != "" && line[len(line)-1] <= ' ' {
		line = line[:len(line)-1]
	}
	return line, next
}

func isMark(c byte) bool {
	switch c {
	case '=', '-', '~', '^', '*', '#', '+', '"', '\'', '`', ':', '.', '_', '<', '>':
		return true
	}
	return false
}

func isRule(line string) bool {
	return len(line) >= 3 && isMark(line[0]) && strings.TrimLeft(line, line[:1]) == ""
}
