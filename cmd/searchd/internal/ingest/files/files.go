// Package files is the one path from a file to sources, for a folder, an upload and a
// trial of a chunker. Sources reads a file. A Tracker refuses an id that comes twice, and
// finds the stored sources that files have lost. Package format has a reader for each
// kind of file, and nothing here knows one from another.
//
// What always holds: a whole file's source has the file's id, and a record's has that id,
// "#" and its own. A file that could not be read whole loses no source.
//
// It is apart from package ingest, which calls operations, because operations call it.
package files

import (
	"context"
	"fmt"
	"io"
	"iter"
	"path"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
)

const (
	// recordMark stands between a file's id and a record's in a source id.
	recordMark = "#"
	// maxLeftOutNotes is how many left-out keys the notes of one file name.
	maxLeftOutNotes = 20
)

// everyField is what a scope searches that files have made.
var everyField = core.NamedWeights{"*": 1}

// A File is the content of one file, and how to read it.
type File struct {
	// Name is a path whose extension says the format.
	Name string
	// ID is the id of the file's source, with which those of its records begin. If it is
	// "", the file must hold records, and they keep their own ids.
	ID string
	// Modified is zero if it is not known.
	Modified time.Time
	Columns  format.Mapping
	Content  io.Reader
}

// A Source is one document of a file, ready to be written.
type Source struct {
	Upsert *core.Upsert
	// Line is where a record starts, and 0 for a whole file.
	Line int
	// Size is about how many bytes the document has.
	Size int

	doc format.Document
	// notedKeys holds the left-out keys that the file's notes have named so far.
	notedKeys map[string]bool
	// ownID says that the source's id does not come from the file's.
	ownID bool
}

// Sources yields the file's documents, one in memory at a time. It goes on after a
// *format.RecordError, and ends with any other error, such as ctx's cause.
func (f File) Sources(ctx context.Context) iter.Seq2[Source, error] {
	return func(yield func(Source, error) bool) {
		reader := format.Of(f.Name).With(f.Columns)
		if f.ID == "" {
			reader = reader.OnlyRecords()
		}
		notedKeys := map[string]bool{}
		for doc, err := range reader.Read(ctx, f.Content) {
			source := Source{Upsert: f.upsertOf(doc), Line: doc.Line, Size: doc.Size(), doc: doc, notedKeys: notedKeys, ownID: f.ID == ""}
			if !yield(source, err) {
				return
			}
		}
	}
}

// NameOnly returns the source of a file that has no text, by which it is still found.
func (f File) NameOnly() Source {
	return Source{Upsert: f.upsertOf(format.Document{MediaType: "text/plain"})}
}

// fields describe a whole file. The first part of an id with a slash is its label.
func (f File) fields() core.Fields {
	folder, name := path.Split(f.ID)
	_, folder, _ = strings.Cut(folder, "/")
	fields := core.Fields{limits.FileName: name, limits.FileFolder: strings.TrimSuffix(folder, "/")}
	if extension := path.Ext(name); len(extension) > 1 {
		fields[limits.FileType] = strings.ToLower(extension[1:])
	}
	if !f.Modified.IsZero() {
		fields[limits.FileModified] = f.Modified.UTC().Format(time.RFC3339)
	}
	return fields
}

func (f File) upsertOf(doc format.Document) *core.Upsert {
	u := &core.Upsert{Source: f.ID, Title: doc.Title, Text: &doc.Text, MediaType: doc.MediaType}
	switch {
	case doc.Line == 0:
		u.DefaultTitle, u.Fields = format.TitleFromPath(f.ID), f.fields()
	case f.ID == "":
		u.Source = doc.ID
	default:
		u.Source += recordMark + norm.NFC.String(doc.ID)
	}
	if f.ID != "" {
		u.Searchable = everyField
	}
	if len(doc.Fields) > 0 {
		u.Fields = doc.Fields
	}
	return u
}

// A Note tells the user how a file was read.
type Note struct {
	// Line is 0 unless the note is about a record whose line the text does not give.
	Line int
	Text string
}

// TakeNotes returns the notes that come with a source that is to be written. A file names
// each left-out key only once.
func (s Source) TakeNotes() (notes []Note) {
	// Records that keep their own ids are a test collection's, whose layout is known.
	if !s.ownID {
		for _, text := range s.doc.Notes {
			notes = append(notes, Note{Text: text})
		}
	}
	for _, key := range s.doc.LeftOut {
		if !s.notedKeys[key] && len(s.notedKeys) < maxLeftOutNotes {
			s.notedKeys[key] = true
			notes = append(notes, Note{s.Line, fmt.Sprintf("the key %s is left out wherever it does not fit in a field", wire.Quote(key))})
		}
	}
	return notes
}
