package main

import (
	"searchd/plugins/internal/ooxml"
	"searchd/plugins/internal/zipped"
)

// chart adds a chart's titles and the names of its series and categories, a line each, but not its numbers.
func (r *slideReader) chart(root zipped.Node) {
	labels := r.archive.NewLabels()
	for n := range root.Descendants() {
		switch n.Name {
		case "rich":
			labels.Add(ooxml.Paragraphs(r.archive, n)...)
		case "val", "xVal", "yVal", "bubbleSize", "errBars", "numDim":
			n.Skip()
		case "numCache", "numLit":
			numberedCategories(n, labels)
		case "v", "pt":
			// The newer kinds of chart have their text directly in the point.
			labels.Add(ooxml.Unescape(n.Text()))
		}
	}
	r.slide.Add(labels.String())
}

// numberedCategories adds the like of years. Those with a format are mostly dates, stored as counts of days.
func numberedCategories(list zipped.Node, labels *zipped.Labels) {
	plain := true
	for n := range list.Children() {
		if n.Name == "formatCode" {
			code := n.Text()
			plain = code == "General" || code == "0"
		} else if n.Name == "pt" && plain {
			labels.Add(n.Text())
		}
	}
}
