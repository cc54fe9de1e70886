package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"

	"searchd/internal/limits"
)

// A sheet is a table that a reader has found. Unlike a CSV file, which may be any text, it is
// surely a table, so its rows are records whatever its columns are called. And it was laid out for
// the eye, so a repeated or missing name of a column is no fault.

// A sheetRow is one that is not blank.
type sheetRow struct {
	line  int
	cells []string
}

// readSheet yields the records of a document of comma-separated values, and then the document
// itself, with what is left: the header, and the rows above it.
func readSheet(ctx context.Context, sheet Document, m Mapping) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		rows := sheetRows(ctx, sheet.Text)
		var first []sheetRow
		for r, err := range rows {
			if err != nil || len(first) == maxSampledRows {
				break
			}
			first = append(first, r)
		}
		h, isTable := headerAmong(first, m)
		if columns := h.row(h.line, h.names).columns; isTable && m.lacks(m.rolesOf(columns)) != "" {
			yield(Document{}, &RecordError{h.line, m.mismatch(columns)})
			return
		}
		out := recordWriter{mapping: m, anyColumns: true, yield: func(doc Document, err error) bool { return yield(sheet.holding(doc), err) }}
		var rest strings.Builder
		for r, err := range rows {
			switch {
			case err != nil:
				if out.flush(); !out.stopped {
					yield(Document{}, err)
				}
				return
			case !isTable || r.line <= h.line:
				rest.WriteString(strings.Join(r.cells, "\t") + "\n")
			case !out.write(h.widenedTo(len(r.cells)).row(r.line, r.cells)):
				return
			}
		}
		if out.flush(); out.stopped {
			return
		}
		if rest.Len() > MaxDocument {
			yield(Document{}, errTooLarge)
			return
		}
		sheet.Title, sheet.Text, sheet.MediaType = cmp.Or(sheet.Title, sheet.ID), normalize(rest.String()), "text/plain"
		yield(sheet, nil)
	}
}

func sheetRows(ctx context.Context, text string) iter.Seq2[sheetRow, error] {
	return func(yield func(sheetRow, error) bool) {
		s := newStream(ctx, strings.NewReader(text))
		s.rewindable = false
		for t := newTable(s, ','); ; {
			cells, err := t.next()
			if errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(sheetRow{}, &RecordError{s.line, fmt.Errorf("%w; the rest was not read", err)})
				return
			}
			if !yield(sheetRow{s.line, trimmed(cells)}, nil) {
				return
			}
		}
	}
}

// headerAmong picks the row that names the most roles, or else the fullest, up to the first that
// fills most of the table's width. A list, or a block of numbers, is no table of records.
func headerAmong(rows []sheetRow, m Mapping) (best header, isTable bool) {
	width, mostRoles := 0, 0
	for _, r := range rows {
		width = max(width, filled(r.cells))
	}
	for _, r := range rows[:max(len(rows)-1, 0)] {
		h := header{delimiter: ',', line: r.line, names: r.cells}
		roles := m.rolesOf(h.row(r.line, nil).columns).count()
		// A lone cell above a wider table is its title, even if it says "Description".
		if filled(r.cells) > 1 || width == 1 {
			if cmp.Or(roles-mostRoles, filled(r.cells)-filled(best.names)) > 0 {
				best, mostRoles = h, roles
			}
		}
		if 3*filled(r.cells) > 2*width {
			break
		}
	}
	best.names = slices.Clone(best.names)
	seen, isTable := map[string]int{}, mostRoles > 0
	for i, name := range best.names {
		if name != "" {
			best.names[i] = unique(seen, singleLine(name), "")
		}
		isTable = isTable || width > 1 && strings.ContainsFunc(name, unicode.IsLetter)
	}
	return best, isTable
}

// widenedTo adds columns without a name, for a remark beside the table.
func (h header) widenedTo(cells int) header {
	if cells > len(h.names) {
		h.names = append(slices.Clone(h.names), make([]string, cells-len(h.names))...)
	}
	return h
}

// holding makes a record one of the sheet's.
func (sheet Document) holding(record Document) Document {
	record.ID, record.At = below(sheet.ID, record.ID), sheet.At
	for name, value := range sheet.Fields {
		if _, own := record.Fields[name]; !own && record.Fields != nil && len(record.Fields) < limits.Fields {
			record.Fields[name] = value
		}
	}
	return record
}
