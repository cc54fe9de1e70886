// HTML is the chunker for web pages. It keeps what a reader came for, without
// tags, scripts or navigation. Each heading starts a section, as does each term
// of a definition list that has an anchor, and a section's id is its anchor.
package main

import (
	"slices"

	"searchd/plugins/sdk"
)

// runBytes keeps all but the longest of an author's sections whole.
const runBytes = 8 << 10

//go:wasmexport searchd_chunk
func SearchdChunk() int32 { return sdk.RunChunker(chunk) }

func main() {}

func chunk(d *sdk.Document) error {
	p := render(d.Text)
	title := p.title
	if i := slices.IndexFunc(p.headings, func(h sdk.Heading) bool { return h.Level == 1 }); i >= 0 && (title == "" || namesPage(p.headings[i].Text, title)) {
		title = p.headings[i].Text
	}
	if title != "" {
		d.SetTitle(title)
	}
	p.describe()
	d.Render(string(p.text), p.origin)
	d.Outline(0, p.headings, runBytes)
	return nil
}

// namesPage reports whether a title is the heading and then the site's name.
func namesPage(heading, title string) bool {
	return len(title) > len(heading) && title[:len(heading)+1] == heading+" "
}
