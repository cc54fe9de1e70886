package ingest

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/ingest/files"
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
	retries retries
	now     func() time.Time
	// reported holds the problems that have been reported, which a watch meets in every pass.
	reported map[string]bool
	// loadedAt is when the plugins were loaded, and repairedAt when a repair lost sources,
	// as a watch last saw them.
	loadedAt, repairedAt time.Time
}

func newSyncer(ctx context.Context, opts Options, folders []*Folder) (*syncer, error) {
	for _, f := range folders {
		if err := f.claim(ctx, opts); err != nil {
			return nil, err
		}
	}
	return &syncer{
		Options: opts, folders: folders, walker: walker{exclude: patterns(opts.Exclude), entering: func(string) {}},
		touched: map[string]bool{}, reported: map[string]bool{}, retries: retries{}, now: time.Now,
	}, nil
}

// pass walks the folders, writes what changed, and then deletes what is gone.
func (s *syncer) pass(ctx context.Context) (Summary, error) {
	if s.Own != nil {
		s.walker.own = s.Own()
	}
	var listings []*listing
	var total wire.Progress
	var read []string
	found, stayed, recordsChanged := map[string]fs.FileInfo{}, 0, false
	for _, folder := range s.folders {
		l := s.walker.list(ctx, folder)
		listings = append(listings, l)
		for _, f := range l.files {
			if found[f.path] == nil && s.synced[f.path] != nil {
				stayed++
			}
			found[f.path] = f.info
			if s.retries.isDue(f.path, s.now()) {
				s.touched[f.path] = true
			}
			if s.changed(f) {
				read = append(read, f.path)
				total.Files++
				total.Bytes += f.info.Size()
				recordsChanged = recordsChanged || format.Of(f.name).Records
			}
		}
	}
	if err := context.Cause(ctx); err != nil {
		return Summary{}, err
	}

	tracker := s.newTracker()
	w, err := newWriter(ctx, s.Options, total)
	existed := w.exists
	for _, l := range listings {
		if err == nil {
			err = s.write(w, l, tracker)
		}
	}
	summary, err := w.finish(err)
	// Listing the scope is costly, so a watch skips it if nothing can be gone.
	mayHaveLost := s.synced == nil || stayed < len(s.synced) || recordsChanged || len(s.reported) > 0
	for _, l := range listings {
		if err == nil && existed && mayHaveLost {
			err = s.prune(ctx, l, tracker, &summary)
		}
	}
	if err == nil {
		s.synced = found
		clear(s.touched)
		for _, path := range read {
			s.retries.record(path, w.passing[path], s.now())
		}
		maps.DeleteFunc(s.retries, func(path string, _ pendingRetry) bool { return found[path] == nil })
	}
	return summary, err
}

func (s *syncer) changed(f file) bool {
	old := s.synced[f.path]
	return old == nil || s.touched[f.path] || !os.SameFile(old, f.info) ||
		old.Size() != f.info.Size() || !old.ModTime().Equal(f.info.ModTime()) || old.Mode() != f.info.Mode()
}

// firstTime reports whether a problem has not been reported yet, and records it.
func (s *syncer) firstTime(problem string) bool {
	first := !s.reported[problem]
	s.reported[problem] = true
	return first
}

func (s *syncer) write(w *writer, l *listing, tracker *files.Tracker) error {
	for _, link := range l.links {
		if s.synced == nil {
			w.note("%s: a link is followed only to a file that is indexed from the same folder; name it on the command line to index it", link)
		}
	}
	for _, f := range l.unreadable {
		tracker.KeepPath(f.id)
		if s.firstTime(f.name + f.err.Error()) {
			w.skip(f.name, f.err)
		}
	}
	for _, f := range l.files {
		if !s.changed(f) {
			tracker.KeepFile(f.id)
			continue
		}
		sources, whole, err := w.read(f, tracker)
		switch {
		case err != nil:
			return err
		case !whole:
			tracker.KeepFile(f.id)
		case sources == 0 && !s.Force: // A failed export leaves an empty file.
			tracker.KeepFile(f.id)
			w.note("%s has no records, so any that it had were kept; delete the file, or add --force, to delete them", f.name)
		}
	}
	return nil
}

// prune deletes the folder's sources that are gone.
func (s *syncer) prune(ctx context.Context, l *listing, tracker *files.Tracker, summary *Summary) error {
	w, err := newWriter(ctx, s.Options, wire.Progress{})
	if err != nil {
		return err
	}
	for id, listErr := range tracker.Lost(ctx, l.id("")) {
		if listErr != nil {
			err = listErr
			break
		}
		named := func(name string) bool { return files.ComesFrom(id, l.id(name)) }
		if l.only != nil && !slices.ContainsFunc(l.only, named) {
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
