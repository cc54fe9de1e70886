package sheet

import (
	"bytes"
	"strings"

	"searchd/plugins/internal/zipped"
	"searchd/plugins/sdk"
)

const (
	// maxColumns is that of Excel and LibreOffice.
	maxColumns = 16_384
	// maxPaddedRow is Excel's last row. Blank rows beyond it get no line.
	maxPaddedRow = 1 << 20
	// maxRowText bounds a row, which is held whole.
	maxRowText = 32 << 20
	// maxSheetText is the most CSV that the host takes for a document. maxBookText bounds all the sheets,
	// since a few bytes can repeat a cell a billion times.
	maxSheetText, maxBookText = 128 << 20, 1 << 30
	// flushSize is how much is handed to the host at a time.
	flushSize = 32 << 10
)

// A table writes the CSV of one sheet after another.
type table struct {
	file    *sdk.InputFile
	archive *zipped.Archive
	// row is the current one, which has that many cells so far.
	row   []byte
	cells int
	// pending is what the host has not had yet.
	pending                    []byte
	lines, sheetText, bookText int
}

func (t *table) restart() {
	t.flush()
	t.lines, t.sheetText = 0, 0
}

func (t *table) cell(column, count int, value string) {
	// A cell that is out of order goes after the others, so that it is not lost.
	column, value = max(column, t.cells), quote(value)
	switch {
	case column+count > maxColumns:
		t.archive.OverLimit("it has a sheet of over %d columns", maxColumns)
	case len(t.row)+count*len(value) > maxRowText:
		t.archive.OverLimit("it has a row of over %d MiB", maxRowText>>20)
	default:
		for ; t.cells < column+count; t.cells++ {
			if t.cells > 0 {
				t.row = append(t.row, ',')
			}
			if t.cells >= column {
				t.row = append(t.row, value...)
			}
		}
	}
}

var quoted = strings.NewReplacer(`"`, `""`, "\r\n", "\n", "\r", "\n")

// quote also covers the other delimiters that the host tries, and the leading space that it trims.
func quote(value string) string {
	if value[0] != ' ' && !strings.ContainsAny(value, ",\"\n\r\t;|") {
		return value
	}
	return `"` + quoted.Replace(value) + `"`
}

// endRow writes empty lines first, so that a row's number is its line's, unless cells of several
// lines have used more lines than the blank rows can give back.
func (t *table) endRow(row, count int) {
	if t.cells == 0 {
		return
	}
	line := append(t.row, '\n')
	t.row, t.cells = line[:0], 0
	blank := max(min(row, maxPaddedRow)-t.lines, 0)
	size := blank + count*len(line)
	t.sheetText, t.bookText = t.sheetText+size, t.bookText+size
	switch {
	case t.sheetText > maxSheetText:
		t.archive.OverLimit("it has a sheet with over %d MiB of text", maxSheetText>>20)
	case t.bookText > maxBookText:
		t.archive.OverLimit("its sheets have over %d GiB of text", maxBookText>>30)
	default:
		t.lines += blank + count*bytes.Count(line, []byte("\n"))
		t.pending = append(t.pending, strings.Repeat("\n", blank)...)
		for range count {
			if t.pending = append(t.pending, line...); len(t.pending) >= flushSize {
				t.flush()
			}
		}
	}
}

func (t *table) flush() {
	if len(t.pending) > 0 {
		t.file.Text(string(t.pending))
		t.pending = t.pending[:0]
	}
}
