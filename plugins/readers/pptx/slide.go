package main

import (
	"strings"

	"searchd/plugins/internal/ooxml"
	"searchd/plugins/internal/slides"
	"searchd/plugins/internal/zipped"
)

// A slideReader gathers the text of one slide. It never opens the slide's layout, where the prompts are.
type slideReader struct {
	archive *zipped.Archive
	deck    *slides.Deck
	links   ooxml.Relationships
	slide   slides.Slide
}

func readSlide(a *zipped.Archive, deck *slides.Deck, part string) *slides.Slide {
	r := slideReader{archive: a, deck: deck, links: ooxml.RelationshipsOf(a, part)}
	a.Walk(part, r.shapes)
	notes, comments := r.links.First("notesSlide"), r.links.OfType("comments")
	if notes != "" {
		r.links = ooxml.RelationshipsOf(a, notes)
		a.Walk(notes, r.shapes)
	}
	for _, part := range comments {
		a.Walk(part, r.comments)
	}
	return &r.slide
}

// shapes reads those within a slide or a group, from the back to the front, as a screen reader does.
func (r *slideReader) shapes(parent zipped.Node) {
	for n := range parent.Descendants() {
		switch n.Name {
		case "sp", "pic", "cxnSp", "graphicFrame", "grpSp":
			r.shape(n)
		case "AlternateContent":
			r.firstWithText(n)
		}
	}
}

// firstWithText reads one of several forms of the same shapes.
func (r *slideReader) firstWithText(forms zipped.Node) {
	title, paragraphs := r.slide.Title, len(r.slide.Paragraphs)
	for form := range forms.Children() {
		if r.slide.Title == title && len(r.slide.Paragraphs) == paragraphs {
			r.shapes(form)
		}
	}
}

func (r *slideReader) shape(shape zipped.Node) {
	var placeholder, description string
	for n := range shape.Descendants() {
		switch n.Name {
		case "cNvPr":
			if n.Flag("hidden") {
				shape.Skip()
				return
			}
			description = r.altText(n)
		case "ph":
			placeholder = n.Attr("type")
		case "txBody":
			r.place(placeholder, ooxml.Paragraphs(r.archive, n))
		case "tbl":
			r.slide.Add(r.table(n))
		case "chart":
			r.follow(n.PrefixedAttr("id"), r.chart)
		case "relIds":
			// This is SmartArt, whose text is in its data model.
			r.follow(n.Attr("dm"), func(root zipped.Node) { r.slide.Add(ooxml.Paragraphs(r.archive, root)...) })
		case "sp", "pic", "cxnSp", "graphicFrame", "grpSp":
			r.shape(n)
		case "AlternateContent":
			r.firstWithText(n)
		}
	}
	r.slide.Add(description)
}

// place files a shape's text by the type of placeholder that the shape fills.
func (r *slideReader) place(placeholder string, paragraphs []string) {
	switch placeholder {
	case "title", "ctrTitle":
		r.slide.AddTitle(paragraphs...)
	case "ftr", "hdr":
		r.deck.AddFooter(&r.slide, paragraphs...)
	case "sldNum", "dt":
	default:
		r.slide.Add(paragraphs...)
	}
}

func (r *slideReader) altText(properties zipped.Node) string {
	text := r.archive.NewText()
	for _, name := range []string{"title", "descr"} {
		if value := ooxml.Unescape(properties.Attr(name)); value != "" && !isPictureName(value) && value+"\n" != text.String() {
			text.Write(value + "\n")
		}
	}
	return text.String()
}

// isPictureName reports whether alt text is only the name of the picture's file, which programs put there unasked.
func isPictureName(text string) bool {
	if dot := strings.LastIndexByte(text, '.'); dot >= 0 && !strings.Contains(text, " ") {
		switch strings.ToLower(text[dot+1:]) {
		case "png", "jpg", "jpeg", "gif", "bmp", "tif", "tiff", "svg", "emf", "wmf":
			return true
		}
	}
	return false
}

func (r *slideReader) table(table zipped.Node) string {
	var rows []string
	for row := range table.Children() {
		var cells []string
		for cell := range row.Children() {
			cells = append(cells, strings.Join(ooxml.Paragraphs(r.archive, cell), " "))
		}
		if line := zipped.TableRow(cells); line != "" {
			rows = append(rows, line)
		}
	}
	return strings.Join(rows, "\n")
}

// follow visits the part that a shape links to, if the file holds it.
func (r *slideReader) follow(id string, visit func(zipped.Node)) {
	if part := r.links.ByID(id); r.archive.Has(part) {
		r.archive.Walk(part, visit)
	}
}

// comments reads their older form, which is plain text, and their newer one, which is paragraphs.
func (r *slideReader) comments(root zipped.Node) {
	for n := range root.Descendants() {
		switch n.Name {
		case "text":
			text := r.archive.NewText()
			text.Write(ooxml.Unescape(n.Text()))
			r.slide.Add(text.String())
		case "txBody":
			r.slide.Add(ooxml.Paragraphs(r.archive, n)...)
		}
	}
}
