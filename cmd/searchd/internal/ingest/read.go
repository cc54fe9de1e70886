package ingest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// maxBadRecords is how many bad records in a row show that the file is not of
// its format at all.
const maxBadRecords = 20

// An idSet holds source ids in 16 bytes each.
type idSet map[[16]byte]struct{}

func digest(id string) [16]byte {
	sum := sha256.Sum256([]byte(id))
	return [16]byte(sum[:])
}

// add reports whether id is new.
func (s idSet) add(id string) bool {
	before := len(s)
	s[digest(id)] = struct{}{}
	return len(s) > before
}

func (s idSet) has(id string) bool {
	_, ok := s[digest(id)]
	return ok
}

// A file is one that was found, with the id of its source, or that which its
// records' ids begin with.
type file struct {
	// path is the one to open, and name the one to show.
	path, name string
	id         string
	info       fs.FileInfo
}

// Records upserts the records of one file under their own ids, and deletes
// nothing.
func Records(ctx context.Context, opts Options, path string) (Summary, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Summary{}, err
	}
	w, err := newWriter(ctx, opts, wire.Progress{Files: 1, Bytes: info.Size()})
	if err == nil {
		_, err = w.read(file{path: path, name: path, info: info}, idSet{})
	}
	return w.finish(err)
}

// read queues a file's documents and adds their ids to seen. It reports whether
// all of the file was understood; an error is the writer's, and ends the pass.
func (w *writer) read(f file, seen idSet) (whole bool, err error) {
	meter := &meter{size: f.info.Size()}
	defer func() { w.advance(1, meter.size-meter.counted) }()
	opened, err := os.Open(f.path)
	if err != nil {
		w.skip(f.name, withoutPath(err))
		return false, nil
	}
	defer opened.Close()
	meter.Reader = opened

	whole = true
	bad, leftOut := 0, map[string]bool{}
	reader := format.Of(f.name).With(w.Columns)
	if f.id == "" {
		reader = reader.OnlyRecords()
	}
	for doc, err := range reader.Read(meter) {
		if err == nil && doc.NotRecords != nil && !w.Force {
			// A damaged export, or a forgotten flag, must not cost a file its records.
			for _, failed := range ops.SourceIDs(w.ctx, w.Service, w.Scope, f.id+format.RecordMark) {
				if failed != nil {
					return false, failed
				}
				err = fmt.Errorf("%w; its earlier records were kept, and --force replaces them with its text", doc.NotRecords)
				break
			}
		}
		it, size := itemOf(f, doc)
		if err == nil {
			err = claimID(it.op.Upsert.Source, doc.Line, seen)
		}
		if err != nil {
			whole = false
			w.skip(f.name, withoutPath(err))
			if bad++; bad == maxBadRecords {
				w.skip(f.name, fmt.Errorf("the rest was not read, after %d bad records in a row", bad))
				break
			}
			continue
		}
		bad = 0
		for _, note := range doc.Notes {
			// Records that keep their own ids are a collection's, whose layout is known.
			if f.id != "" {
				w.note("%s: %s", f.name, note)
			}
		}
		for _, key := range doc.LeftOut {
			if !leftOut[key] && len(leftOut) < maxBadRecords {
				leftOut[key] = true
				w.note("%s: the key %q is left out wherever it does not fit in a field", it.name(), key)
			}
		}
		if err := w.add(it, size); err != nil {
			return false, err
		}
		w.advance(0, meter.take())
	}
	return whole, nil
}

// itemOf also returns about how many bytes the item has.
func itemOf(f file, doc format.Document) (item, int) {
	return item{op: core.Op{Upsert: doc.Upsert(f.id)}, file: f.name, line: doc.Line}, len(f.id) + doc.Size()
}

// claimID refuses an id that cannot be sent, or that is taken in this pass.
func claimID(id string, line int, seen idSet) error {
	var err error
	switch {
	case !isName(id):
		err = errors.New("its name has a control character or is not UTF-8; rename it")
	case !seen.add(id):
		err = fmt.Errorf("an earlier document has the same id, %q", id)
	}
	if err != nil && line > 0 {
		return &format.RecordError{Line: line, Err: err}
	}
	return err
}

func isName(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}

// withoutPath drops the path from an error that is shown beside it.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// A meter counts the bytes read from a file, up to the size it was found with.
type meter struct {
	io.Reader
	size, read, counted int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.read = min(m.read+int64(n), m.size)
	return n, err
}

// take returns the bytes read since it was last called.
func (m *meter) take() int64 {
	n := m.read - m.counted
	m.counted = m.read
	return n
}
