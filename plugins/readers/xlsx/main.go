// Xlsx is the reader for Excel's workbooks. Each sheet with content becomes a CSV document, whose
// cells hold values and not the way they are shown.
package main

import (
	"errors"
	"path"

	"searchd/plugins/internal/ooxml"
	"searchd/plugins/internal/sheet"
	"searchd/plugins/internal/zipped"
	"searchd/plugins/sdk"
)

//go:wasmexport searchd_read
func SearchdRead() int32 { return sdk.RunReader(read) }

func main() {}

var errBinary = errors.New("it is a binary workbook (.xlsb) under a new name; open it and save it as an xlsx")

// A workbook is what the cells of all sheets refer to.
type workbook struct {
	archive *zipped.Archive
	sheets  []sheetPart
	strings sharedStrings
	// formats has one for each style of cell.
	formats  []sheet.Format
	from1904 bool
	// stale is set if the writer asks for all formulas to be calculated, as those do that store 0 for each.
	stale bool
}

type sheetPart struct {
	name, part string
	hidden     bool
}

func read(f *sdk.InputFile) error {
	a, err := zipped.Open(f.Open(), "an xlsx")
	if err != nil {
		return err
	}
	part := ooxml.RelationshipsOf(a, "").First("officeDocument")
	if path.Ext(part) == ".bin" {
		return errBinary
	}
	w, links := &workbook{archive: a}, ooxml.RelationshipsOf(a, part)
	a.Walk(part, func(root zipped.Node) { w.readIndex(root, links) })
	if styles := links.First("styles"); styles != "" {
		a.Walk(styles, w.readStyles)
	}
	if shared := links.First("sharedStrings"); shared != "" {
		a.Stream(shared, w.readStrings)
	}
	return sheet.Write(f, a, w.readSheets)
}

func (w *workbook) readIndex(root zipped.Node, links ooxml.Relationships) {
	if root.Name != "workbook" {
		w.archive.Damaged()
	}
	for n := range root.Descendants() {
		switch n.Name {
		case "workbookPr":
			w.from1904 = w.from1904 || n.Flag("date1904")
		case "calcPr":
			w.stale = n.Flag("fullCalcOnLoad")
		case "sheet":
			state := n.Attr("state")
			w.sheets = append(w.sheets, sheetPart{
				name:   ooxml.Unescape(n.Attr("name")),
				part:   links.ByID(n.PrefixedAttr("id")),
				hidden: state == "hidden" || state == "veryHidden",
			})
		}
	}
}

func (w *workbook) readSheets(b *sheet.Book) {
	for _, s := range w.sheets {
		if b.SeenBook() || w.archive.Err() != nil {
			return
		}
		if !b.Sheet(s.name, s.hidden) {
			continue
		}
		w.archive.Stream(s.part, func(root zipped.Node) { w.readRows(root, b) })
		if !b.Surveying() {
			w.readComments(s.part, b)
		}
	}
}

// readComments takes a sheet's comments and text boxes.
func (w *workbook) readComments(part string, b *sheet.Book) {
	a, links := w.archive, ooxml.RelationshipsOf(w.archive, part)
	// Excel repeats each thread as a plain comment, wrapped in advice for its older versions.
	threads := map[string]bool{}
	for _, part := range append(links.OfType("threadedComment"), links.OfType("comments")...) {
		a.Walk(part, func(root zipped.Node) {
			cell := ""
			for n := range root.Descendants() {
				switch {
				case n.Name == "threadedComment":
					cell = n.Attr("ref")
					threads[cell] = true
				case n.Name == "comment":
					cell = n.Attr("ref")
				case n.Name == "text" && root.Name == "ThreadedComments":
					b.Comment(cell, ooxml.Unescape(n.Text()))
				case n.Name == "text" && !threads[cell]:
					b.Comment(cell, w.richText(n))
				}
			}
		})
	}
	for _, part := range links.OfType("drawing") {
		a.Walk(part, func(root zipped.Node) {
			for _, text := range ooxml.Paragraphs(a, root) {
				b.Comment("", text)
			}
		})
	}
}
