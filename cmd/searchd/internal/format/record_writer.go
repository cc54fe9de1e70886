package format

import (
	"fmt"
	"slices"
	"strings"
)

// A recordWriter turns one file's rows into documents.
type recordWriter struct {
	mapping Mapping
	// anyColumns makes a record even of a row in which no column has a role.
	anyColumns bool
	yield      func(Document, error) bool
	count      int
	topics     []string
	stopped    bool
	// noted has the roles of the last record, which most of a file's share.
	noted *roles
	// types is nil while the rows that decide them are held back.
	types     columnTypes
	held      []row
	heldBytes int
}

// write reports whether more rows are wanted. The last must be followed by flush.
func (w *recordWriter) write(r row) bool {
	if w.types != nil {
		return w.emit(r)
	}
	w.held, w.heldBytes = append(w.held, r), w.heldBytes+sizeOf(r.columns)
	if len(w.held) == maxTypingRows || w.heldBytes >= maxTypingBytes {
		w.flush()
	}
	return !w.stopped
}

// flush decides the columns' types, and yields the rows that were held back.
func (w *recordWriter) flush() {
	if w.types != nil {
		return
	}
	w.types = columnTypes{}
	for _, r := range w.held {
		w.types.observe(r, w.mapping.rolesOf(r.columns))
	}
	for i := 0; i < len(w.held) && w.emit(w.held[i]); i++ {
		w.held[i] = row{}
	}
	w.held = nil
}

func (w *recordWriter) emit(r row) bool {
	w.count++
	doc, err := Document{}, r.err
	if err == nil {
		p := w.mapping.rolesOf(r.columns)
		if !p.any() && !w.anyColumns {
			err = Mapping{}.mismatch(r.columns)
		} else {
			notes := slices.Concat(w.noteRoles(p), r.notes, w.types.apply(r, p))
			doc = p.document(r.columns, w.count)
			if strings.TrimSpace(doc.Text) == "" {
				notes = append(notes, note{"empty", fmt.Sprintf("line %d: a record with no title or text cannot be found by a search", r.line)})
			}
			doc.Line, doc.Notes = r.line, w.newNotes(notes)
		}
	}
	if err != nil {
		err = &RecordError{r.line, err}
	}
	w.stopped = !w.yield(doc, err)
	return !w.stopped
}

// newNotes returns the texts of the notes whose topics are new in this file.
func (w *recordWriter) newNotes(notes []note) (texts []string) {
	for _, d := range notes {
		if len(w.topics) < maxNotes && !slices.Contains(w.topics, d.topic) {
			w.topics, texts = append(w.topics, d.topic), append(texts, d.text)
		}
	}
	return texts
}

// noteRoles says which columns have which roles, unless the last record had the same.
func (w *recordWriter) noteRoles(p roles) []note {
	if w.noted != nil && p.sameColumns(*w.noted) {
		return nil
	}
	w.noted = new(p)
	chosen := "records, with " + p.String()
	return []note{{chosen, chosen}}
}
