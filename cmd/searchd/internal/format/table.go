package format

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// CSV and TSV are one layout, since either name is given to any delimiter.
var tableLayout = layout{rows: tableRows, isRecord: roles.any}

const (
	delimiters = ",\t;|"
	// maxStrayLines bounds a row that has a quote inside an unquoted cell.
	maxStrayLines = 200
)

var (
	errQuote    = errors.New(`a quoted cell has no closing quote, or text after it; write a quote inside a cell as ""`)
	errNoHeader = errors.New("it has no header row")
)

// A repeatedError names a column that a header has twice.
type repeatedError string

func (e repeatedError) Error() string {
	return fmt.Sprintf("the header has the column %q twice; rename one", string(e))
}

func tableRows(s *stream, m Mapping, yield func(row) bool) error {
	h, err := findHeader(s, m)
	if err != nil || h.line == 0 {
		return err
	}
	seen := map[string]bool{}
	for _, name := range h.names {
		if name != "" && seen[name] {
			return &RecordError{h.line, repeatedError(name)}
		}
		seen[name] = true
	}
	if columns := h.row(h.line, h.names).columns; m.lacks(m.rolesOf(columns)) != "" {
		return &RecordError{h.line, m.mismatch(columns)}
	}
	for t := newTable(s, h.delimiter); ; {
		cells, err := t.next()
		switch {
		case err == io.EOF:
			return nil
		case err != nil && (!errors.Is(err, errQuote) || t.spansLines()):
			// There is no telling where the next row starts.
			return &RecordError{s.line, fmt.Errorf("%w; the rest was not read", err)}
		case s.line <= h.line, err == nil && slices.Equal(trimmed(cells), h.names):
			// Files joined by cat repeat their header.
		case len(cells) == 1 && cells[0] == "```":
			// It closes a Markdown fence.
		case err != nil:
			if !yield(row{line: s.line, err: err}) {
				return nil
			}
		case !yield(h.row(s.line, cells)):
			return nil
		}
	}
}

type header struct {
	delimiter rune
	line      int
	names     []string
	// above counts the rows before it that are not blank.
	above int
}

// findHeader tries each delimiter on the first rows. The header is the row that
// names the most roles, among those that are wider than all above them.
func findHeader(s *stream, m Mapping) (best header, err error) {
	var most, widest int
	for _, delimiter := range delimiters {
		t, width := newTable(s, delimiter), 0
		for above := range maxSampledRows {
			cells, failed := t.next()
			if failed == io.EOF || failed != nil && (t.spansLines() || errors.Is(failed, errValues)) {
				if failed != io.EOF && err == nil {
					err = &RecordError{s.line, failed}
				}
				break
			}
			if failed != nil && err == nil {
				err = &RecordError{s.line, errNoHeader}
			}
			names := trimmed(cells)
			if filled(names) <= width {
				continue
			}
			columns := make([]column, len(names))
			for i, name := range names {
				columns[i].name = name
			}
			if found := m.rolesOf(columns).count(); found > most || found == most && found > 0 && s.line == best.line && len(names) > len(best.names) {
				best, most = header{delimiter, s.line, names, above}, found
			} else if above == 0 && len(names) > widest {
				widest, err = len(names), &RecordError{s.line, m.mismatch(columns)}
			}
			// A note such as "# Exported, by hand" says nothing of the table's width.
			if !strings.HasPrefix(names[0], "#") {
				width = filled(names)
			}
		}
	}
	if most > 0 {
		return best, nil
	}
	return header{}, err
}

// trimmed drops the space around each cell, and the empty cells at the end.
func trimmed(cells []string) []string {
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i] = strings.TrimSpace(cell)
	}
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	return names
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

func (h header) row(line int, cells []string) row {
	r := row{line: line, values: len(h.names)}
	if len(cells) > len(h.names) && filled(cells[len(h.names):]) > 0 {
		r.err = fmt.Errorf("it has %d cells, and the header on line %d names %d; put quotes around a cell that holds %q",
			len(trimmed(cells)), h.line, len(h.names), h.delimiter)
		return r
	}
	if h.above > 0 {
		r.notes = []note{{"header", fmt.Sprintf("line %d is taken as the header, and what is above it is left out", h.line)}}
	}
	for i, name := range h.names {
		c := column{name: name}
		if name == "" {
			c.name = fmt.Sprintf("column %d", i+1)
		}
		if i < len(cells) && strings.TrimSpace(cells[i]) != "" {
			c.value = cell{cells[i], h.delimiter == ';'}
		}
		r.columns = append(r.columns, c)
	}
	return r
}

// A table reads rows of cells from the start of a stream.
type table struct {
	s      *stream
	guard  *cellGuard
	parser *csv.Reader
}

func newTable(s *stream, delimiter rune) table {
	s.rewind()
	guard := &cellGuard{Reader: s, delimiter: []byte{byte(delimiter)}}
	return table{s, guard, csvParser(guard, delimiter)}
}

// A cellGuard fails at a row with too many cells, before the parser has split it. It
// cannot tell which delimiters are between quotes, so it counts those too.
type cellGuard struct {
	io.Reader
	delimiter []byte
	count     int
}

func (g *cellGuard) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if !g.admits(p[:n]) {
		return 0, errValues
	}
	return n, err
}

// admits counts more of the row's text.
func (g *cellGuard) admits(text []byte) bool {
	g.count += bytes.Count(text, g.delimiter)
	return g.count < maxValues
}

func csvParser(r io.Reader, delimiter rune) *csv.Reader {
	parser := csv.NewReader(r)
	parser.Comma, parser.FieldsPerRecord, parser.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	return parser
}

// raw is the text of the row that was read last.
func (t table) raw() []byte { return t.s.record()[:t.s.offset()-t.s.start] }

func (t table) spansLines() bool { return bytes.Contains(bytes.TrimSpace(t.raw()), []byte("\n")) }

// next returns the next row that is not blank, and leaves the stream at its line.
func (t table) next() ([]string, error) {
	for {
		t.s.begin(t.s.offset())
		t.guard.count = 0
		cells, err := t.parser.Read()
		t.s.begin(t.s.offset() - len(bytes.TrimLeft(t.raw(), "\n")))
		switch {
		case t.guard.count >= maxValues:
			return nil, errValues
		case errors.Is(err, csv.ErrBareQuote):
			return t.withStrayQuotes()
		case errors.Is(err, csv.ErrQuote) && t.parser.Comma == '\t' && !t.spansLines():
			// Many programs write TSV with no quoting at all.
			return strings.Split(strings.TrimSuffix(string(t.raw()), "\n"), "\t"), nil
		case errors.Is(err, csv.ErrQuote):
			return nil, errQuote
		case err != nil || filled(cells) > 0:
			return cells, err
		}
	}
}

// withStrayQuotes reads again a row such as `7,27" monitor`. A lenient parser
// lets an open quote swallow the file, so a row must be seen to follow.
func (t table) withStrayQuotes() ([]string, error) {
	for range maxStrayLines {
		parser := csvParser(io.MultiReader(bytes.NewReader(t.raw()), strings.NewReader("\nnext")), t.parser.Comma)
		parser.LazyQuotes = true
		if rows, err := parser.ReadAll(); err == nil && len(rows) == 2 {
			return rows[0], nil
		}
		line := t.s.nextLine()
		if len(line) == 0 {
			break
		}
		if !t.guard.admits(line) {
			return nil, errValues
		}
	}
	return nil, errQuote
}
