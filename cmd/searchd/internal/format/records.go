package format

import (
	"context"
	"errors"
	"fmt"
	"io"
)

const (
	// maxSampledRows is how many of a file's first rows may show that it holds records.
	maxSampledRows = 20
	// maxNotes is how many notes one file may give.
	maxNotes = 8
	// maxValues bounds the values or cells of a record, each of which takes some 50 bytes
	// however short it is.
	maxValues = 500_000
)

var errValues = fmt.Errorf("it has over %d values, the limit for one record; split it", maxValues)

// A row is one record as a file has it, or why it cannot be had.
type row struct {
	line    int
	columns []column
	// notes say what in it could be read in two ways.
	notes []note
	// values counts those in its columns, at any depth.
	values int
	err    error
}

// A note tells the user how a file was read. A file gives one note for each topic.
type note struct{ topic, text string }

// A layout is one way of keeping records in a file.
type layout struct {
	// rows yields the file's rows, and returns the error that ends it early, if any.
	rows func(s *stream, m Mapping, yield func(row) bool) error
	// isRecord reports whether a row with these roles is surely a record.
	isRecord func(p roles) bool
	// readable, unless nil, rewrites a file that is not records for those who search it.
	readable func(text string) string
}

// errNoRecords is for a file that nobody would take for records.
var errNoRecords = errors.New("it holds no list of records")

// read yields a file's records. If its first rows show none, as in much of the
// JSON of a source tree, the file is one plain text.
func (l layout) read(ctx context.Context, r io.Reader, f Format, yield func(Document, error) bool) {
	text, err := f.decoder.open(r)
	if err != nil {
		yield(Document{}, err)
		return
	}
	s, out := newStream(ctx, text), recordWriter{mapping: f.mapping, yield: yield}
	var waiting []row
	sampledValues := 0
	err = l.rows(s, f.mapping, func(r row) bool {
		waiting = append(waiting, r)
		if s.rewindable {
			if p := f.mapping.rolesOf(r.columns); r.err != nil || f.mapping.lacks(p) != "" || !l.isRecord(p) && !f.mapping.given() {
				sampledValues += r.values
				return len(waiting) < maxSampledRows && sampledValues <= maxValues
			}
			s.rewindable = false
		}
		for _, r := range waiting {
			if !out.write(r) {
				return false
			}
		}
		waiting = waiting[:0]
		return true
	})
	out.flush()
	switch {
	case out.stopped:
	case s.failure() != nil:
		yield(Document{}, s.failure())
	case len(waiting) > 0:
		yield(l.asText(f, s, f.whyNot(waiting[0])))
	case err != nil && s.rewindable:
		yield(l.asText(f, s, err))
	case err != nil:
		yield(Document{}, err)
	}
}

func (f Format) whyNot(first row) error {
	if first.err != nil {
		return &RecordError{first.line, first.err}
	}
	return &RecordError{first.line, f.mapping.mismatch(first.columns)}
}

// asText gives a file that is not records as one document, unless records were
// asked for.
func (l layout) asText(f Format, s *stream, why error) (Document, error) {
	obvious := errors.Is(why, errNoRecords)
	if _, repeated := errors.AsType[repeatedError](why); repeated || f.onlyRecords || f.mapping.given() && !obvious {
		return Document{}, why
	}
	text, err := s.whole()
	if l.readable != nil {
		text = l.readable(text)
	}
	doc := Document{Text: text, MediaType: "text/plain", NotRecords: why}
	if !obvious {
		doc.Notes = []string{fmt.Sprintf("read as plain text, not as records: %v", why)}
	}
	return doc, err
}
