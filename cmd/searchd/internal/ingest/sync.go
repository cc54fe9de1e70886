package ingest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

var errEmpty = errors.New("it has no files now, so its sources were kept; add --force to delete them")

// Sync brings the scope up to date with the folders, once.
func Sync(ctx context.Context, opts Options, folders []*Folder) (Summary, error) {
	s, err := newSyncer(ctx, opts, folders)
	if err != nil {
		return Summary{}, err
	}
	return s.pass(ctx)
}

// A syncer remembers enough between passes to read only what has changed.
type syncer struct {
	Options
	folders []*Folder
	walker  walker
	// synced holds, by path, the files as the last whole pass found them. It is
	// nil before the first.
	synced map[string]fs.FileInfo
	// touched holds the paths to read again, however they look.
	touched map[string]bool
	// told holds what has been said of paths that are met in every pass.
	told map[string]bool
	// loadedAt is that of the plugins, as a watch last saw it.
	loadedAt time.Time
}

func newSyncer(ctx context.Context, opts Options, folders []*Folder) (*syncer, error) {
	for _, f := range folders {
		if err := f.claim(ctx, opts); err != nil {
			return nil, err
		}
	}
	return &syncer{
		Options: opts, folders: folders, walker: walker{exclude: patterns(opts.Exclude), entering: func(string) {}},
		touched: map[string]bool{}, told: map[string]bool{},
	}, nil
}

// pass walks the folders, writes what changed, and then deletes what is gone.
func (s *syncer) pass(ctx context.Context) (Summary, error) {
	if s.Own != nil {
		s.walker.own = s.Own()
	}
	var listings []*listing
	var total wire.Progress
	found, stayed := map[string]fs.FileInfo{}, 0
	for _, folder := range s.folders {
		l := s.walker.list(ctx, folder)
		listings = append(listings, l)
		for _, f := range l.files {
			if found[f.path] == nil && s.synced[f.path] != nil {
				stayed++
			}
			found[f.path] = f.info
			if s.changed(f) {
				total.Files++
				total.Bytes += f.info.Size()
			}
		}
	}
	if err := context.Cause(ctx); err != nil {
		return Summary{}, err
	}

	alive := survivors{ids: idSet{}, recordFiles: idSet{}}
	w, err := newWriter(ctx, s.Options, total)
	existed := w.exists
	for _, l := range listings {
		if err == nil {
			err = s.write(w, l, &alive)
		}
	}
	summary, err := w.finish(err)
	mayHaveLost := s.synced == nil || stayed < len(s.synced) || alive.recordsRead || len(s.told) > 0
	for _, l := range listings {
		if err == nil && existed && mayHaveLost {
			err = s.prune(ctx, l, &alive, &summary)
		}
	}
	if err == nil {
		s.synced = found
		clear(s.touched)
	}
	return summary, err
}

func (s *syncer) changed(f file) bool {
	old := s.synced[f.path]
	return old == nil || s.touched[f.path] || !os.SameFile(old, f.info) ||
		old.Size() != f.info.Size() || !old.ModTime().Equal(f.info.ModTime()) || old.Mode() != f.info.Mode()
}

// firstTime keeps a watch from repeating itself in every pass.
func (s *syncer) firstTime(message string) bool {
	first := !s.told[message]
	s.told[message] = true
	return first
}

func (s *syncer) write(w *writer, l *listing, alive *survivors) error {
	for _, link := range l.links {
		if s.synced == nil {
			w.note("%s: a link is followed only to a file that is indexed from the same folder; name it on the command line to index it", link)
		}
	}
	for _, f := range l.unreadable {
		alive.unreadable = append(alive.unreadable, f.id)
		if s.firstTime(f.name + f.err.Error()) {
			w.skip(f.name, f.err)
		}
	}
	for _, f := range l.files {
		records := format.Of(f.name).Records
		if s.changed(f) {
			before := len(alive.ids)
			whole, err := w.read(f, alive.ids)
			if err != nil {
				return err
			}
			// A failed export leaves an empty file.
			if whole && len(alive.ids) == before && !s.Force {
				whole = false
				w.note("%s has no records, so any that it had were kept; delete the file, or add --force, to delete them", f.name)
			}
			alive.recordsRead = alive.recordsRead || records
			if whole {
				continue
			}
		}
		if records {
			alive.recordFiles.add(f.id)
		}
		alive.ids.add(f.id)
	}
	return nil
}

// survivors are the sources that a pass must not delete.
type survivors struct {
	ids idSet
	// recordFiles holds the files of records that were not read whole.
	recordFiles idSet
	// unreadable holds the ids of files and directories.
	unreadable []string
	// recordsRead is true when a file of records, which may have lost some, was
	// read.
	recordsRead bool
}

func (s *survivors) has(id string) bool {
	if s.ids.has(id) {
		return true
	}
	for i := range len(id) {
		if id[i] == format.RecordMark[0] && s.recordFiles.has(id[:i]) {
			return true
		}
	}
	return slices.ContainsFunc(s.unreadable, func(path string) bool {
		return comesFrom(id, path) || strings.HasPrefix(id, strings.TrimSuffix(path, "/")+"/")
	})
}

// comesFrom reports whether a source is the file's own or one of its records.
func comesFrom(id, fileID string) bool {
	return id == fileID || format.Of(fileID).Records && strings.HasPrefix(id, fileID+format.RecordMark)
}

// prune deletes the folder's sources that are gone.
func (s *syncer) prune(ctx context.Context, l *listing, alive *survivors, summary *Summary) error {
	w, err := newWriter(ctx, s.Options, wire.Progress{})
	if err != nil {
		return err
	}
	for id, listErr := range ops.SourceIDs(ctx, s.Service, s.Scope, l.id("")) {
		if err = listErr; err != nil {
			break
		}
		named := func(name string) bool { return comesFrom(id, l.id(name)) }
		if alive.has(id) || l.only != nil && !slices.ContainsFunc(l.only, named) {
			continue
		}
		// An unmounted disk looks just like a folder that was emptied.
		if l.only == nil && len(l.files) == 0 && !s.Force {
			if s.firstTime(l.name) {
				w.skip(l.name, errEmpty)
			}
			break
		}
		if err = w.add(item{op: core.Op{Delete: &core.Delete{Source: id}}, file: id}, 0); err != nil {
			break
		}
	}
	pruned, err := w.finish(err)
	summary.Deleted += pruned.Deleted
	summary.Skipped += pruned.Skipped
	return err
}
