// Package sheet writes a workbook as CSV documents, and gives numbers and times one form, so that
// xlsx and ods read alike.
package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"searchd/plugins/internal/zipped"
	"searchd/plugins/sdk"
)

const (
	// maxSheets bounds the documents of a file, and maxName the characters of an id before what makes it unique.
	maxSheets, maxName = 10_000, 60
	// maxComments bounds the bytes of the comments, which wait in memory.
	maxComments = 16 << 20
	// commentsID has brackets, which a sheet's name may not.
	commentsID = "[comments]"
)

// A Book takes the sheets of a workbook in order, and the cells of each by rows.
type Book struct {
	file    *sdk.InputFile
	archive *zipped.Archive
	// surveying is set while the sheets with content are only counted, in filled.
	surveying bool
	filled    int
	// several is set if more than one sheet has content.
	several bool

	sheets int
	name   string
	// started is set once the current sheet has content.
	started bool
	table   table
	ids     map[string]bool

	hidden       []string
	uncalculated int
	comments     []comment
	commentBytes int
}

type comment struct{ sheet, text string }

// Write makes the file's documents. The first one's id depends on whether there is a second, so
// it calls walk twice: to look, and to write.
func Write(f *sdk.InputFile, a *zipped.Archive, walk func(*Book)) error {
	survey := &Book{archive: a, surveying: true}
	walk(survey)
	b := &Book{file: f, archive: a, several: survey.filled > 1, ids: map[string]bool{commentsID: true}}
	b.table = table{file: f, archive: a}
	walk(b)
	if a.Err() != nil {
		return a.Err()
	}
	b.table.flush()
	b.writeComments()
	notes := b.notes()
	if b.filled == 0 && len(b.comments) == 0 {
		return errors.New(strings.Join(append([]string{"it has no cell with a value"}, notes...), "; "))
	}
	for _, note := range notes {
		f.Note(note)
	}
	return nil
}

// Surveying reports whether this is the first walk, which needs no more than a sheet's first value.
func (b *Book) Surveying() bool { return b.surveying }

// SeenSheet reports whether this walk needs no more of the current sheet.
func (b *Book) SeenSheet() bool { return b.surveying && b.started }

// SeenBook reports whether it needs no more sheets.
func (b *Book) SeenBook() bool { return b.surveying && b.filled > 1 }

// Sheet starts one, and reports whether to read it.
func (b *Book) Sheet(name string, hidden bool) bool {
	if b.sheets++; b.sheets > maxSheets {
		b.archive.OverLimit("it has over %d sheets", maxSheets)
	}
	name = zipped.OneLine(strings.Map(spaceForControl, fmt.Sprintf("%.*s", maxName, name)))
	b.name, b.started = cmp.Or(name, "Sheet"+strconv.Itoa(b.sheets)), false
	if hidden {
		b.hidden = append(b.hidden, strconv.Quote(b.name))
	}
	return !hidden
}

func spaceForControl(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// Cell puts a value in count columns of the current row. The first column is 0.
func (b *Book) Cell(column, count int, value string) {
	if strings.TrimSpace(value) == "" {
		return
	}
	if !b.started {
		b.started = true
		b.filled++
		if !b.surveying {
			b.startDocument()
		}
	}
	if !b.surveying {
		b.table.cell(column, count, value)
	}
}

// EndRow says that the cells since the last call fill count rows. The first row is 0.
func (b *Book) EndRow(row, count int) { b.table.endRow(row, count) }

func (b *Book) startDocument() {
	b.table.restart()
	if b.several {
		id := b.name
		for n := b.sheets; b.ids[id]; n++ {
			id = b.name + "-" + strconv.Itoa(n)
		}
		b.ids[id] = true
		b.file.Document(id)
		b.file.SetField("sheet", b.name)
	}
	b.file.SetMediaType("text/csv")
}

// Uncalculated counts a formula that was saved without its value.
func (b *Book) Uncalculated() { b.uncalculated++ }

// Comment keeps text that is in no cell: a comment on one such as "B2", or for "" a text box.
func (b *Book) Comment(cell, text string) {
	if text = strings.TrimSpace(text); text == "" || b.surveying {
		return
	}
	if cell != "" {
		text = cell + ": " + text
	}
	if b.commentBytes += len(text); b.commentBytes > maxComments {
		b.archive.OverLimit("it has over %d MiB of comments", maxComments>>20)
		return
	}
	b.comments = append(b.comments, comment{b.name, text})
}

// writeComments gives them a document of their own, since in a cell they would spoil its number or date.
func (b *Book) writeComments() {
	for i, c := range b.comments {
		if i == 0 {
			b.file.Document(commentsID)
			b.file.SetMediaType(sdk.Outline)
		}
		if i == 0 || c.sheet != b.comments[i-1].sheet {
			b.file.Heading(1, c.sheet)
		}
		b.file.Paragraph(c.text)
	}
}

func (b *Book) notes() (notes []string) {
	if len(b.hidden) > 0 {
		notes = append(notes, fmt.Sprintf("hidden sheets are left out (%.500s); unhide one to have it read", strings.Join(b.hidden, ", ")))
	}
	if b.uncalculated > 0 {
		notes = append(notes, fmt.Sprintf("formulas that were never calculated are read as empty or 0 (%d of them); "+
			"recalculate the file in Excel or LibreOffice and save it", b.uncalculated))
	}
	return notes
}

// CellName returns a name such as "B2" for a column and a row that count from 0.
func CellName(column, row int) string {
	name := strconv.Itoa(row + 1)
	for ; column >= 0; column = column/26 - 1 {
		name = string(rune('A'+column%26)) + name
	}
	return name
}
