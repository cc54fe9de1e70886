package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/ingest/files"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// maxBadRecords is how many bad records in a row show that the file is not of
// its format at all.
const maxBadRecords = 20

// A file is one that was found on disk. Its id is as in files.File.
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
		_, _, err = w.read(file{path: path, name: path, info: info}, opts.newTracker())
	}
	return w.finish(err)
}

// read queues a file's sources and adds them to the tracker. It returns their number, and
// whether all of the file was understood. An error is the scope's, and ends the pass.
func (w *writer) read(f file, tracker *files.Tracker) (sources int, whole bool, err error) {
	counter := &byteCounter{size: f.info.Size()}
	defer func() { w.advance(1, counter.size-counter.counted) }()
	opened, err := os.Open(f.path)
	if err != nil {
		w.skipFile(f.path, f.name, err)
		return 0, false, nil
	}
	defer opened.Close()
	counter.Reader = opened

	whole = true
	badInARow := 0
	for source, err := range (files.File{Name: f.name, ID: f.id, Columns: w.Columns, Content: counter}).Sources(w.ctx) {
		if w.ctx.Err() != nil {
			return sources, false, context.Cause(w.ctx)
		}
		if err == nil && !w.Force {
			err = tracker.CheckKeepsRecords(w.ctx, source)
			if errors.Is(err, files.ErrRecordsKept) {
				err = fmt.Errorf("%w, and --force replaces them with its text", err)
			} else if err != nil {
				return sources, false, err
			}
		}
		if err == nil {
			err = track(tracker, source)
		}
		if err != nil {
			whole = false
			w.skipFile(f.path, f.name, err)
			badInARow++
			if badInARow == maxBadRecords {
				w.skip(f.name, fmt.Errorf("the rest was not read, after %d bad records in a row", badInARow))
				break
			}
			continue
		}
		sources, badInARow = sources+1, 0
		for _, note := range source.TakeNotes() {
			w.note("%s: %s", placeIn(f.name, note.Line), note.Text)
		}
		if err := w.add(item{op: core.Op{Upsert: source.Upsert}, path: f.path, file: f.name, line: source.Line}, len(f.id)+source.Size); err != nil {
			return sources, false, err
		}
		w.advance(0, counter.take())
	}
	return sources, whole, nil
}

// track adds a source to the tracker, unless its id cannot be sent or is taken in this pass.
func track(tracker *files.Tracker, source files.Source) error {
	id := source.Upsert.Source
	var err error
	if !isName(id) {
		err = errors.New("its name has a control character or is not UTF-8; rename it")
	} else if !tracker.Add(source) {
		err = fmt.Errorf("an earlier document has the same id, %q", id)
	}
	if err != nil && source.Line > 0 {
		return &format.RecordError{Line: source.Line, Err: err}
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

// A byteCounter counts the bytes read from a file, up to the size it was found with.
type byteCounter struct {
	io.Reader
	size, read, counted int64
}

func (c *byteCounter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.read = min(c.read+int64(n), c.size)
	return n, err
}

// take returns the bytes read since it was last called.
func (c *byteCounter) take() int64 {
	n := c.read - c.counted
	c.counted = c.read
	return n
}
