package main

import (
	"strings"

	"searchd/plugins/internal/zipped"
)

// A block is a paragraph, a heading or a table.
type block struct {
	text string
	// level is 0 unless it is a heading.
	level int
	title bool
}

// blocks emits those within an element, whatever lists, sections and frames they lie in.
func (d *document) blocks(parent zipped.Node, emit func(block)) {
	for n := range parent.Children() {
		d.block(n, emit)
	}
}

func (d *document) block(n zipped.Node, emit func(block)) {
	if isHidden(n) {
		return
	}
	switch n.Name {
	case "tracked-changes", "forms", "binary-data":
	case "p", "h":
		d.paragraph(n, emit)
	case "table":
		emit(block{text: strings.Join(d.rows(n), "\n")})
	case "title", "desc":
		// Outside a paragraph, these are a shape's alt text.
		text := d.archive.NewText()
		text.Write(n.Text())
		emit(block{text: text.String()})
	case "object":
		emit(block{text: d.object(n)})
	default:
		d.blocks(n, emit)
	}
}

// isHidden is for sections, shapes and fields.
func isHidden(n zipped.Node) bool {
	display := n.Attr("display")
	return display == "none" || display == "condition" && n.Flag("is-hidden")
}

// texts returns what blocks would emit as plain text, for a place where a heading starts no section.
func (d *document) texts(parent zipped.Node) (texts []string) {
	d.blocks(parent, collect(&texts))
	return texts
}

func collect(texts *[]string) func(block) {
	return func(b block) {
		if strings.TrimSpace(b.text) != "" {
			*texts = append(*texts, b.text)
		}
	}
}

// rows returns a line for each row with text. A row that is repeated is there once.
func (d *document) rows(table zipped.Node) (lines []string) {
	for n := range table.Descendants() {
		if n.Name != "table-row" {
			continue
		}
		var cells []string
		for cell := range n.Children() {
			if texts := d.texts(cell); len(texts) > 0 {
				cells = append(cells, strings.Join(texts, " "))
			}
		}
		if len(cells) > 0 {
			lines = append(lines, zipped.TableRow(cells))
		}
	}
	return lines
}

// object returns the words of an embedded chart, formula or document. An object within that is
// not read, so objects cannot form a loop.
func (d *document) object(n zipped.Node) string {
	if d.inObject {
		return ""
	}
	d.inObject = true
	defer func() { d.inObject = false }()
	labels := d.archive.NewLabels()
	if part := zipped.Resolve("", n.Attr("href")+"/content.xml"); n.Attr("href") == "" {
		d.objectWords(n, labels)
	} else if part != "content.xml" && d.archive.Has(part) {
		d.archive.Walk(part, func(root zipped.Node) { d.objectWords(root, labels) })
	}
	return labels.String()
}

func (d *document) objectWords(root zipped.Node, labels *zipped.Labels) {
	formula := d.archive.NewText()
	for n := range root.Descendants() {
		switch n.Name {
		case "annotation", "tracked-changes":
			n.Skip()
		case "table-cell":
			if n.Attr("value-type") == "float" {
				n.Skip()
			}
		case "p", "h":
			d.paragraph(n, func(b block) { labels.Add(b.text) })
		case "mi", "mn", "mo", "mtext":
			formula.Write(n.Text() + " ")
		}
	}
	labels.Add(formula.String())
}
