package main

import "searchd/plugins/sdk"

// extractedRunBytes is about a printed page, since many documents have no headings.
const extractedRunBytes = 4 << 10

// extractedHeadings reads the text of a PDF or docx. Its only markup is "# " at
// the very start of a line, so a stray "```" or "<" swallows nothing.
func extractedHeadings(text string) (headings []sdk.Heading) {
	for from := 0; from < len(text) && len(headings) < sdk.MaxHeadings; {
		line, next := sdk.Line(text, from)
		level := 0
		for level < len(line) && line[level] == '#' {
			level++
		}
		if level > 0 && level < len(line) && line[level] == ' ' {
			headings = append(headings, sdk.Heading{Level: level, Text: line[level+1:], From: from, To: next})
		}
		from = next
	}
	return headings
}
