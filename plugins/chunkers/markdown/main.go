// Markdown is the chunker for CommonMark, with GitHub's tables, task lists and
// footnotes, and wiki links. Each heading outside a list or a quotation starts a
// section, and its chunks hold the text that a reader sees, without the marks.
// It also cuts the outlines that readers give.
//
// It builds no tree, since a full parser runs ten times too slowly as WebAssembly.
package main

import (
	"searchd/plugins/mediatype"
	"searchd/plugins/sdk"
)

// runBytes is large, because an author's own sections are the useful ones.
const runBytes = 16 << 10

//go:wasmexport searchd_chunk
func SearchdChunk() int32 { return sdk.RunChunker(chunk) }

func main() {}

func chunk(d *sdk.Document) error {
	switch t := mediatype.Essence(d.MediaType()); t {
	case mediatype.PDF, mediatype.Docx, mediatype.Outline, mediatype.Pages:
		chunkExtracted(d, t == mediatype.Pages)
	default:
		chunkMarkdown(d)
	}
	return nil
}

func chunkMarkdown(d *sdk.Document) {
	front := readFrontMatter(d.Text)
	p := render(d.Text, front.end)

	title := front.title
	for _, h := range p.headings {
		if title == "" && h.Level == 1 {
			title = h.Text
		}
	}
	if title != "" {
		d.SetTitle(title)
	}
	if front.date != "" {
		d.SetAt(front.date)
	}
	for _, f := range front.fields {
		d.SetFieldJSON(f.name, f.json)
	}
	// Only chunks are found, so a page that shows nothing gives what it has.
	switch {
	case !isBlank(p.text.String()):
		d.Render(p.text.String(), p.origin)
		d.Outline(0, p.headings, runBytes)
	case title != "" && isBlank(d.Text[front.end:]):
		d.Pack(front.keysFrom, front.keysTo)
	default:
		d.Outline(front.end, nil, runBytes)
	}
}
