package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	w := newWriter(ctx, opts, wire.Progress{Files: 1, Bytes: info.Size()})
	_, err = w.read(file{path: path, name: path, info: info}, opts.newTracker(), false)
	return w.finish(err)
}

// A reading is one file on its way into the scope. The writer's mutex guards what commits change.
type reading struct {
	file
	// queued counts its sources, and committed has those that the scope has taken.
	queued    int
	committed tally
	// plugins is as in state.
	plugins string
	// whole says that no other source of it is to stay.
	whole bool
	// settled is as in isSettled, and ended says that all its sources are queued.
	settled, ended bool
	// failure is its first, and passing one after which it may succeed unchanged.
	failure, passing error
}

// read queues a file's sources and adds them to the tracker. stored says that the scope has
// some already. An error is the scope's, and ends the pass.
func (w *writer) read(f file, tracker *files.Tracker, stored bool) (*reading, error) {
	r, counter := &reading{file: f, settled: isSettled(f.info, w.now())}, &byteCounter{size: f.info.Size()}
	defer func() { w.advance(1, counter.size-counter.counted) }()
	in := files.File{Format: w.formatOf(f), ID: f.id, Modified: f.info.ModTime(), Content: counter}
	r.plugins = in.Format.Fingerprint()
	opened, unread := os.Open(f.path)
	if unread == nil {
		defer opened.Close()
		counter.file = opened
		var err error
		if unread, err = w.readSources(r, in, tracker, counter); err != nil {
			return r, err
		}
	} else {
		w.skipFile(r, f.name, unread)
	}
	// What has no text is still found by its name. That takes the place of its earlier words,
	// unless they may yet be true, or are records that a failed export must not cost.
	outdated := unread != nil && !mayPass(unread) && (!in.Format.Records || format.NotText(unread))
	if source := in.NameOnly(); unread != nil && r.queued == 0 && f.id != "" && (outdated || !stored) && track(tracker, source) == nil {
		r.whole = outdated
		if err := w.queue(r, source); err != nil {
			return r, err
		}
	}
	r.ended = true
	return r, nil
}

// readSources returns the first reason for which something of the file was left out.
func (w *writer) readSources(r *reading, in files.File, tracker *files.Tracker, counter *byteCounter) (unread, _ error) {
	badInARow := 0
	for source, err := range in.Sources(w.ctx) {
		if w.ctx.Err() != nil {
			return nil, context.Cause(w.ctx)
		}
		if err == nil && !w.Force {
			err = tracker.CheckKeepsRecords(w.ctx, source)
			if errors.Is(err, files.ErrRecordsKept) {
				err = fmt.Errorf("%w, and --force replaces them with its text", err)
			} else if err != nil {
				return nil, err
			}
		}
		if err == nil {
			err = track(tracker, source)
		}
		if err != nil {
			if unread = cmp.Or(unread, err); r.id == "" || !format.Foreign(r.name, err) {
				w.skipFile(r, r.name, err)
			}
			badInARow++
			if badInARow == maxBadRecords {
				w.skip(r.name, fmt.Errorf("the rest was not read, after %d bad records in a row", badInARow))
				break
			}
			continue
		}
		badInARow = 0
		for _, note := range source.TakeNotes() {
			w.note(placeIn(r.name, note.Line)+": ", note.Text)
		}
		if err := w.queue(r, source); err != nil {
			return nil, err
		}
		w.advance(0, counter.take())
	}
	r.whole = unread == nil
	return unread, nil
}

func (w *writer) queue(r *reading, source files.Source) error {
	r.queued++
	source.Upsert.Embed = core.EmbedLater
	name := r.name
	if source.Line == 0 {
		name += strings.TrimPrefix(source.Upsert.Source, r.id)
	}
	return w.add(item{op: core.Op{Upsert: source.Upsert}, from: r, file: name, line: source.Line}, len(r.id)+source.Size)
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
	return source.Blame(err)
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
	file                *os.File
	size, read, counted int64
}

func (c *byteCounter) Read(p []byte) (int, error) {
	return c.count(c.file.Read(p))
}

func (c *byteCounter) ReadAt(p []byte, offset int64) (int, error) {
	return c.count(c.file.ReadAt(p, offset))
}

func (c *byteCounter) Size() int64 { return c.size }

func (c *byteCounter) count(n int, err error) (int, error) {
	c.read = min(c.read+int64(n), c.size)
	return n, err
}

// take returns the bytes read since it was last called.
func (c *byteCounter) take() int64 {
	n := c.read - c.counted
	c.counted = c.read
	return n
}
