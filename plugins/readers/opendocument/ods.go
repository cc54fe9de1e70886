package main

import (
	"cmp"
	"strconv"
	"strings"

	"searchd/plugins/internal/sheet"
	"searchd/plugins/internal/zipped"
)

func (d *document) readSpreadsheet() error {
	d.keepsSpaces = true
	d.walkStyles(nil)
	return sheet.Write(d.file, d.archive, func(b *sheet.Book) {
		d.walkBody(func(body zipped.Node) { d.readSheets(body, b) })
	})
}

func (d *document) readSheets(body zipped.Node, b *sheet.Book) {
	from1904 := false
	for spreadsheet := range body.Children() {
		for table := range spreadsheet.Children() {
			if table.Name == "calculation-settings" {
				from1904 = countsFrom1904(table)
			}
			if table.Name != "table" || !b.Sheet(table.Attr("name"), d.styleOf(table, "table").hidden()) {
				continue
			}
			r := sheetReader{document: d, book: b, from1904: from1904}
			if r.readRows(table); b.SeenBook() {
				return
			}
			if b.SeenSheet() {
				table.SkipUnparsed()
			}
		}
	}
}

func countsFrom1904(settings zipped.Node) bool {
	for n := range settings.Children() {
		if n.Name == "null-date" {
			return strings.HasPrefix(n.Attr("date-value"), "1904")
		}
	}
	return false
}

// A sheetReader reads one sheet. Its row and column count from 0.
type sheetReader struct {
	*document
	book        *sheet.Book
	row, column int
	from1904    bool
}

func (r *sheetReader) readRows(table zipped.Node) {
	for n := range table.Descendants() {
		switch n.Name {
		case "shapes":
			r.book.Comment("", strings.Join(r.texts(n), "\n"))
		case "table-row":
			if r.readRow(n); r.book.SeenSheet() {
				return
			}
		}
	}
}

// readRow only counts the repeats of what is empty, which fill a sheet out to its last row and column.
func (r *sheetReader) readRow(row zipped.Node) {
	r.column = 0
	for cell := range row.Children() {
		if cell.Name != "table-cell" && cell.Name != "covered-table-cell" {
			continue
		}
		count := max(cell.Int("number-columns-repeated", 1), 1)
		if r.book.Cell(r.column, count, r.value(cell)); r.book.SeenSheet() {
			return
		}
		r.column += count
	}
	count := max(row.Int("number-rows-repeated", 1), 1)
	r.book.EndRow(r.row, count)
	r.row += count
}

func (r *sheetReader) value(cell zipped.Node) string {
	shown, hasText := r.shown(cell)
	switch kind := cell.Attr("value-type"); {
	case cell.Attr("formula") != "" && isError(shown):
		return shown
	case kind == "float" && (shown == "TRUE" || shown == "FALSE"):
		// LibreOffice stores so some of the booleans of a workbook that came from Excel.
		return strings.ToLower(shown)
	case kind == "float", kind == "percentage", kind == "currency":
		stored := cell.Attr("value")
		return cmp.Or(sheet.Format{Width: paddedWidth(shown, stored)}.Number(stored), shown)
	case kind == "date", kind == "time":
		return cmp.Or(timeFormat(shown).ISO(cell.Attr(kind+"-value"), r.from1904), shown)
	case kind == "boolean":
		stored := cell.Attr("boolean-value")
		return strconv.FormatBool(strings.EqualFold(stored, "true") || stored == "1")
	case kind == "" && !hasText && cell.Attr("formula") != "":
		r.book.Uncalculated()
	}
	return cmp.Or(cell.Attr("string-value"), shown)
}

// shown returns a cell's text as it is displayed, and hands over the comment and shapes that it holds.
func (r *sheetReader) shown(cell zipped.Node) (text string, hasText bool) {
	r.archive.ResetTextLimit()
	var lines []string
	for n := range cell.Children() {
		switch n.Name {
		case "p", "h":
			r.paragraph(n, func(b block) { lines = append(lines, b.text) })
		case "annotation":
			r.book.Comment(sheet.CellName(r.column, r.row), strings.Join(r.texts(n), "\n"))
		default:
			r.book.Comment("", strings.Join(r.texts(n), "\n"))
		}
	}
	return strings.Join(lines, "\n"), len(lines) > 0
}

// isError knows the like of "#DIV/0!" and "Err:502", beside which some programs store the value 0.
func isError(shown string) bool {
	return len(shown) > 1 && shown[0] == '#' && 'A' <= shown[1] && shown[1] <= 'Z' || strings.HasPrefix(shown, "Err:")
}

// paddedWidth returns how many digits are shown before the point, if those are the value's with
// zeros before them. That spares reading the styles of numbers, of cells and of columns.
func paddedWidth(shown, stored string) int {
	start := strings.IndexAny(shown, "0123456789")
	if start < 0 || shown[start] != '0' {
		return 0
	}
	shown = shown[start:]
	digits := strings.ReplaceAll(shown[:len(shown)-len(strings.TrimLeft(shown, "0123456789-"))], "-", "")
	whole, _, _ := strings.Cut(strings.TrimPrefix(stored, "-"), ".")
	if strings.TrimLeft(digits, "0") != strings.TrimLeft(whole, "0") || strings.Contains(shown, "%") {
		return 0
	}
	return len(digits)
}

// timeFormat tells from a cell's text whether it shows a time of day, and parts of a second.
func timeFormat(shown string) sheet.Format {
	colon := strings.LastIndexByte(shown, ':')
	if colon < 0 {
		return sheet.Format{}
	}
	rest := strings.TrimLeft(shown[colon+1:], "0123456789")
	return sheet.Format{Clock: true, Fraction: strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, ",")}
}
