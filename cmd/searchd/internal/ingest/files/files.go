// Package files is the one path from a file to sources, for a folder, an upload and a
// trial of a chunker. Sources reads a file. A Tracker refuses an id that comes twice, and
// finds the stored sources that files have lost. Package format has a reader for each
// kind of file, and nothing here knows one from another.
//
// What always holds: a whole file's source has the file's id, and a part's, such as a record's,
// has that id, "#" and its own. A file that could not be read whole loses no source.
//
// It is apart from package ingest, which calls operations, because operations call it.
package files

import (
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"path"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
)

// maxLeftOutNotes is how many left-out keys the notes of one file name.
const maxLeftOutNotes = 20

// EmptyNote is for a source whose UpsertResult is Empty.
const EmptyNote = "nothing of its text is left without the markup, so only its name and title are found"

// everyField is what a scope searches that files have made.
var everyField = core.NamedWeights{"*": 1}

// A File is the content of one file, and how to read it.
type File struct {
	Format format.Format
	// ID is the id of the file's source, with which those of its parts begin. If it is
	// "", the file must hold records, and they keep their own ids.
	ID string
	// Modified is zero if it is not known.
	Modified time.Time
	// Fields go to every source, and win over its own.
	Fields  core.Fields
	Content io.Reader
}

// A Source is one document of a file, ready to be written.
type Source struct {
	Upsert *core.Upsert
	// Line is where a record starts, and 0 for any other document.
	Line int
	// Size is about how many bytes the document has.
	Size int

	doc format.Document
	// notedKeys holds the left-out keys that the file's notes have named so far.
	notedKeys map[string]bool
	// ownID says that the source's id does not come from the file's.
	ownID bool
}

// Sources yields the file's documents, one in memory at a time. It goes on after the
// failure of a part, and ends with any other error, such as ctx's cause.
func (f File) Sources(ctx context.Context) iter.Seq2[Source, error] {
	return func(yield func(Source, error) bool) {
		reader := f.Format
		if f.ID == "" {
			reader = reader.OnlyRecords()
		}
		notedKeys := map[string]bool{}
		for doc, err := range reader.Read(ctx, f.Content) {
			source := Source{Upsert: f.upsertOf(doc), Line: doc.Line, Size: doc.Size() + format.Document{Fields: f.Fields}.Size(), doc: doc, notedKeys: notedKeys, ownID: f.ID == ""}
			if !yield(source, err) {
				return
			}
		}
	}
}

// Blame gives an error about the source its line, if it has one.
func (s Source) Blame(err error) error {
	if err == nil || s.Line == 0 {
		return err
	}
	return &format.RecordError{Line: s.Line, Err: err}
}

// NameOnly returns the source of a file that has no text, by which it is still found.
func (f File) NameOnly() Source {
	return Source{Upsert: f.upsertOf(format.Document{MediaType: "text/plain"})}
}

// fields describe a whole file, or one of this name within it. The first part of an id with a
// slash is its label.
func (f File) fields(name string) core.Fields {
	folder, _ := path.Split(f.ID)
	_, folder, _ = strings.Cut(folder, "/")
	fields := core.Fields{limits.FileName: name, limits.FileFolder: strings.TrimSuffix(folder, "/")}
	if extension := path.Ext(name); len(extension) > 1 {
		fields[limits.FileType] = strings.ToLower(extension[1:])
	}
	return fields
}

func (f File) upsertOf(doc format.Document) *core.Upsert {
	u := &core.Upsert{Source: f.ID, Title: doc.Title, At: doc.At, Text: new(doc.Text), MediaType: doc.MediaType, Chunker: doc.Chunker}
	switch {
	case doc.ID == "":
		_, name := path.Split(f.ID)
		u.DefaultTitle, u.Fields = format.TitleFromPath(f.ID), f.fields(name)
		if !f.Modified.IsZero() {
			u.Fields[limits.FileModified] = f.Modified.UTC().Format(time.RFC3339)
		}
	case f.ID == "":
		u.Source = doc.ID
	default:
		u.Source += format.PartMark + norm.NFC.String(doc.ID)
	}
	// A part has no time of the file's, or each new message would rewrite all of a mailbox.
	if doc.Attachment != "" {
		u.DefaultTitle, u.Fields = format.TitleFromPath(doc.Attachment), f.fields(doc.Attachment)
	}
	if f.ID != "" {
		u.Searchable = everyField
	}
	u.Fields = merged(doc.Fields, u.Fields, f.Fields)
	return u
}

// merged lets later fields win, and is nil if there are none. It may change own.
func merged(own core.Fields, more ...core.Fields) core.Fields {
	for _, fields := range more {
		if own == nil && len(fields) > 0 {
			own = core.Fields{}
		}
		maps.Copy(own, fields)
	}
	if len(own) == 0 {
		return nil
	}
	return own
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
