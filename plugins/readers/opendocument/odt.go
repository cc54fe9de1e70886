package main

import (
	"cmp"
	"strings"
	"unicode"

	"searchd/plugins/internal/zipped"
	"searchd/plugins/sdk"
)

// readText writes the text as it stands with all tracked changes accepted, and then each header and footer once.
func (d *document) readText() error {
	margins := d.archive.NewLabels()
	d.walkStyles(func(masters zipped.Node) { d.readMargins(masters, margins) })

	d.file.SetMediaType(sdk.Outline)
	title, hasText := "", false
	write := func(b block) {
		if strings.TrimSpace(b.text) == "" {
			return
		}
		hasText = true
		if b.title && title == "" {
			title = b.text
		}
		if b.level > 0 {
			d.file.Heading(b.level, b.text)
		} else {
			d.file.Paragraph(b.text)
		}
	}
	d.walkBody(func(body zipped.Node) { d.blocks(body, write) })
	write(block{text: margins.String()})

	stated, _ := d.properties()
	if title = cmp.Or(title, stated); title != "" {
		d.file.SetTitle(title)
	}
	if !hasText {
		d.archive.NoText()
	}
	return d.archive.Err()
}

// readMargins leaves out lines without a letter, which are what is left around a page's number.
func (d *document) readMargins(masters zipped.Node, margins *zipped.Labels) {
	for page := range masters.Children() {
		for margin := range page.Children() {
			if margin.Attr("display") == "false" {
				continue
			}
			for _, text := range d.texts(margin) {
				if strings.ContainsFunc(text, unicode.IsLetter) {
					margins.Add(text)
				}
			}
		}
	}
}
