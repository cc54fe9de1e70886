package main

import (
	"strconv"
	"strings"

	"searchd/plugins/internal/ooxml"
	"searchd/plugins/internal/sheet"
	"searchd/plugins/internal/zipped"
)

// maxColumnLetters is the length of the last column's name, XFD.
const maxColumnLetters = 3

func (w *workbook) readRows(root zipped.Node, b *sheet.Book) {
	for data := range root.Children() {
		if data.Name != "sheetData" {
			continue
		}
		// A row or a cell that does not say where it is follows the last one.
		row := 0
		for r := range data.Children() {
			row = r.Int("r", row+1)
			column := -1
			for c := range r.Children() {
				if c.Name == "c" {
					column = columnOf(c.Attr("r"), column+1)
					b.Cell(column, 1, w.value(c, b))
				}
			}
			if b.EndRow(row-1, 1); b.SeenSheet() {
				return
			}
		}
	}
}

// columnOf returns 1 for "B7".
func columnOf(name string, otherwise int) int {
	column := 0
	for i := 0; i < len(name) && i <= maxColumnLetters; i++ {
		letter := name[i] &^ ('a' - 'A')
		if letter < 'A' || letter > 'Z' {
			break
		}
		column = column*26 + int(letter-'A') + 1
	}
	if column == 0 {
		return otherwise
	}
	return column - 1
}

func (w *workbook) value(c zipped.Node, b *sheet.Book) string {
	kind, stored, formula := c.Attr("t"), "", false
	for n := range c.Children() {
		switch n.Name {
		case "f":
			formula = true
		case "v":
			stored = n.Text()
		case "is":
			return w.richText(n)
		}
	}
	if kind == "str" || kind == "inlineStr" {
		return ooxml.Unescape(stored)
	}
	stored = strings.TrimSpace(stored)
	if formula && (stored == "" || stored == "0" && w.stale) {
		b.Uncalculated()
	}
	switch {
	case stored == "" || kind == "e":
		return stored
	case kind == "s":
		return w.sharedString(stored)
	case kind == "b":
		return strconv.FormatBool(stored != "0" && !strings.EqualFold(stored, "false"))
	case kind == "d":
		return w.format(c).ISO(stored, w.from1904)
	}
	return w.format(c).Serial(stored, w.from1904)
}

func (w *workbook) format(c zipped.Node) sheet.Format {
	if style := c.Int("s", 0); style < len(w.formats) {
		return w.formats[style]
	}
	return sheet.Format{}
}
