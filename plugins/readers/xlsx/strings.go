package main

import (
	"strconv"

	"searchd/plugins/internal/ooxml"
	"searchd/plugins/internal/zipped"
)

const (
	// maxSharedBytes bounds the strings that cells refer to, which all stay in memory.
	maxSharedBytes = 192 << 20
	// stringOverhead is what a string costs there beside its text.
	stringOverhead = 32
)

type sharedStrings struct {
	items []string
	bytes int
}

func (w *workbook) readStrings(root zipped.Node) {
	for item := range root.Children() {
		if item.Name != "si" {
			continue
		}
		text := w.richText(item)
		w.strings.items = append(w.strings.items, text)
		if w.strings.bytes += len(text) + stringOverhead; w.strings.bytes > maxSharedBytes {
			w.archive.OverLimit("its cells' distinct texts take over %d MiB", maxSharedBytes>>20)
		}
	}
}

func (w *workbook) sharedString(index string) string {
	i, err := strconv.Atoi(index)
	if err != nil || i < 0 || i >= len(w.strings.items) {
		w.archive.Damaged()
		return ""
	}
	return w.strings.items[i]
}

// richText joins the runs of a string, without those that say how to pronounce it.
func (w *workbook) richText(item zipped.Node) string {
	w.archive.ResetTextLimit()
	text, raised := w.archive.NewText(), false
	for n := range item.Descendants() {
		switch n.Name {
		case "rPh":
			n.Skip()
		case "r":
			raised = false
		case "vertAlign":
			raised = n.Attr("val") == "superscript"
		case "t":
			if raised {
				text.WriteRaised(n.Text())
			} else {
				text.Write(n.Text())
			}
		}
	}
	return ooxml.Unescape(text.String())
}
