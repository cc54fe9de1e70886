package main

import (
	"strings"

	"searchd/plugins/sdk"
)

// extractedRunBytes is about a printed page, since many documents have no headings.
const extractedRunBytes = 4 << 10

func chunkExtracted(d *sdk.Document, slides bool) {
	p := renderExtracted(d.Text)
	d.Render(p.text.String(), p.origin)
	if slides {
		keepBareTitles(d.Text, p.headings)
	}
	d.Outline(0, p.headings, extractedRunBytes)
}

// renderExtracted reads the text that a reader gave. Its only markup is "# " at
// the very start of a line or a page, so a stray "```" or "<" swallows nothing.
func renderExtracted(text string) *page {
	p := &page{}
	p.text.Grow(len(text))
	copied := 0
	for at := 0; ; {
		i := strings.IndexByte(text[at:], '#')
		if i < 0 {
			p.write(text[copied:], copied, len(text))
			return p
		}
		mark := at + i
		level := runLength(text[mark:])
		at = mark + level
		switch {
		case startsLine(text, mark) && level <= maxLevel && strings.HasPrefix(text[at:], " "):
			p.write(text[copied:mark], copied, mark)
			start := p.text.Len()
			copied = lineEnd(text, at)
			p.write(text[at+1:copied], mark, copied)
			p.addHeading(level, start)
			at = copied
		case mark > 0 && text[mark-1] == ' ' && startsLine(text, mark-1):
			// The space only keeps the line from being a heading.
			p.write(text[copied:mark-1], copied, mark-1)
			copied = mark
		}
	}
}

func startsLine(text string, at int) bool { return at == 0 || text[at-1] == '\n' || text[at-1] == '\f' }

func lineEnd(text string, at int) int {
	for at < len(text) && text[at] != '\n' && text[at] != '\f' {
		at++
	}
	return at
}

// keepBareTitles makes each heading with nothing under it on its page its own
// text. Otherwise a slide with only a title would be no more than the context,
// or the heading, of the next slide.
func keepBareTitles(text string, headings []sdk.Heading) {
	for i, h := range headings {
		end := len(text)
		if i+1 < len(headings) {
			end = headings[i+1].From
		}
		if rest := strings.TrimLeft(text[h.To:end], " \t\n"); rest == "" || rest[0] == '\f' {
			headings[i].To = h.From
		}
	}
}
