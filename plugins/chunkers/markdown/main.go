// Markdown is the chunker for CommonMark. Each heading outside a list or a
// quotation starts a section, and the text under it is kept as written.
//
// It scans the block structure itself and reads inline markup only in headings,
// since a full parser runs ten times too slowly as WebAssembly.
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
	if t := d.MediaType(); t == mediatype.PDF || t == mediatype.Docx {
		d.Outline(0, extractedHeadings(d.Text), extractedRunBytes)
		return nil
	}
	front := readFrontMatter(d.Text)
	headings := findHeadings(d.Text, front.end)

	title := front.title
	for _, h := range headings {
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
	if title != "" && isBlank(d.Text[front.end:]) {
		// Only chunks are found, so a page with nothing else needs one.
		d.Pack(0, front.end)
		return nil
	}
	d.Outline(front.end, headings, runBytes)
	return nil
}
