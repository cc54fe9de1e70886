package main

import (
	"searchd/plugins/internal/slides"
	"searchd/plugins/internal/zipped"
)

func (d *document) readPresentation() error {
	d.walkStyles(nil)
	deck := slides.NewDeck(d.file, d.archive)
	// The text of footers is declared once, and slides refer to it by name.
	footers := map[string]string{}
	d.walkBody(func(body zipped.Node) {
		for n := range body.Descendants() {
			switch n.Name {
			case "footer-decl":
				text := d.archive.NewText()
				text.Write(n.Text())
				footers[n.Attr("name")] = text.String()
			case "page":
				var slide slides.Slide
				d.shapes(n, deck, &slide)
				deck.AddFooter(&slide, footers[n.Attr("use-footer-name")])
				deck.Write(&slide)
			}
		}
	})
	return deck.Close(d.properties())
}

// shapes reads those of a slide, a group or the speaker notes, which the format puts last.
func (d *document) shapes(parent zipped.Node, deck *slides.Deck, slide *slides.Slide) {
	for n := range parent.Children() {
		switch class := n.Attr("class"); {
		case isHidden(n), n.Flag("placeholder"), class == "page-number", class == "date-time":
		case n.Name == "g", n.Name == "notes":
			d.shapes(n, deck, slide)
		case class == "title":
			d.title(n, slide)
		case class == "footer", class == "header":
			deck.AddFooter(slide, d.texts(n)...)
		default:
			d.block(n, func(b block) { slide.Add(b.text) })
		}
	}
}

// title keeps the shape's alt text out of the heading.
func (d *document) title(shape zipped.Node, slide *slides.Slide) {
	var title []string
	for n := range shape.Children() {
		if n.Name == "title" || n.Name == "desc" {
			d.block(n, func(b block) { slide.Add(b.text) })
		} else {
			d.block(n, collect(&title))
		}
	}
	slide.AddTitle(title...)
}
