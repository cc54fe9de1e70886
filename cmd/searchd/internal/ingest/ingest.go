// Package ingest brings a scope up to date with files and folders. It owns
// labels, walking, batching and watching. Package files turns each file into sources.
//
// What always holds: a folder's sources are those under its label, and no
// others are touched; a source is deleted only when its file or record was seen
// to be gone, never because something could not be opened; deletions come
// after the writes, so that a renamed file keeps its vectors; and no write waits
// for a vector.
package ingest

import (
	"io/fs"
	"time"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/ingest/files"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/host"
)

// Options say where documents go, and who is told of the progress.
type Options struct {
	Service ops.Service
	Scope   string
	// Embedder and Chunker are empty for the scope's own.
	Embedder, Chunker string

	// Columns names the columns with a record's id, title and text.
	Columns format.Mapping
	// Encoding is that of the texts that declare none.
	Encoding format.Encoding
	// Plugins, unless nil, has the readers and chunkers that files are sent to.
	Plugins *host.Host
	// Exclude holds patterns, as in .gitignore, of what to leave out of a folder.
	Exclude []string
	// Own lists searchd's own files and folders, which are never indexed. It is called in each pass.
	Own func() []fs.FileInfo
	// Claims, if set, keeps two folders from sharing a label.
	Claims Claims
	// Memos, if set, is a directory in which a run leaves word of the files that the next
	// need not read. All reads them anyway.
	Memos string
	All   bool
	// Ref only tells the memos of one scope apart. Service decides where sources go.
	Ref string
	// Force lets a folder take over another's label, and an empty folder or a missing
	// mount delete its sources.
	Force bool
	// Reloaded and Repaired, if set, wake a watch, which otherwise learns of a reload or a
	// repair at its next pass.
	Reloaded, Repaired <-chan struct{}

	Observer Observer
}

func (o Options) plugins() format.Plugins { return format.Plugins{Host: o.Plugins, Scope: o.Scope} }

func (o Options) formatOf(f file) format.Format {
	if f.id == "" {
		return format.Of(f.name).With(o.Columns).In(o.Encoding)
	}
	return o.plugins().FormatOf(f.id).With(o.Columns).In(o.Encoding)
}

func (o Options) newTracker() *files.Tracker {
	return files.NewTracker(ops.SourceLister(o.Service, o.Scope), o.plugins())
}

// An Observer is told how a run goes. It is called by one goroutine at a time.
type Observer interface {
	// Progress counts the files of one pass, and their bytes as they lie on
	// disk. They are done once they are committed or skipped.
	Progress(wire.Progress)
	// Skipped names a file, a folder or a record that was left out, and why. Of many with
	// one cause it gets only the first few, and a Note counts the rest.
	Skipped(name string, why error)
	// Failing lists, after each pass of folders, all that cannot be read. It is nil for none.
	Failing(*wire.Skipped)
	// Embedding tells how many of the vectors that were pending still are. It may be called
	// beside the others.
	Embedding(pending, total int, left time.Duration)
	// Note is one line about something that is not a failure.
	Note(line string)
}

// A Summary counts the sources of one pass.
type Summary struct {
	Written, Unchanged, Deleted int
	// Chunks counts those of the written sources, as they were cut at first.
	Chunks int
	// Skipped counts the files, folders and records that were left out.
	Skipped int
}
