package ingest

import (
	"context"
	"io/fs"
	"maps"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
)

// A state is what a syncer knows of one file.
type state struct {
	// info is the file as it was last read, or nil if it must be read.
	info    fs.FileInfo
	sources tally
	// failure says why it could not be read, or not whole.
	failure string
	// plugins is the fingerprint of those that it was read with.
	plugins string
	// lasting says that the next run may rely on all this.
	lasting bool
}

// recall compares a folder's memo with the scope, and so finds the files that need not be read.
func (s *syncer) recall(ctx context.Context, l *listing, states map[string]*state) error {
	byID := make(map[string]*state, len(l.files))
	for _, f := range l.files {
		states[f.path] = new(state)
		byID[f.id] = states[f.path]
	}
	tracker := s.newTracker()
	l.hadNoSources = true
	each := func(q core.SourcesQuery, visit func(*state, core.SourceInfo)) error {
		for source, err := range ops.SourceLister(s.Service, s.Scope).Under(ctx, l.id(""), q) {
			if err != nil {
				return err
			}
			l.hadNoSources = false
			for id := range tracker.Owners(source.Source) {
				if owner := byID[id]; owner != nil {
					visit(owner, source)
					break
				}
			}
		}
		return nil
	}
	err := each(core.SourcesQuery{}, func(owner *state, source core.SourceInfo) { owner.sources.add(source.Source, source.Revision) })
	remembered := s.memos[l.Folder].Files
	if err != nil || len(remembered) == 0 || s.All && s.passes == 0 {
		return err
	}
	settings := s.readingSettings()
	for _, f := range l.files {
		known := states[f.path]
		known.plugins = s.formatOf(f).Fingerprint()
		if known.failure, known.lasting = remembered[f.fingerprint(settings+known.plugins, known.sources)]; known.lasting {
			known.info = f.info
		}
	}
	return each(core.SourcesQuery{Stale: true, Chunker: s.Chunker}, func(owner *state, _ core.SourceInfo) { *owner = state{sources: owner.sources} })
}

// remember saves a folder's memo, if that has changed.
func (s *syncer) remember(l *listing, states map[string]*state) {
	old, settings := s.memos[l.Folder], s.readingSettings()
	next := &memo{Files: make(map[fingerprint]string, len(l.files)), Mounts: l.mounts}
	if l.only != nil {
		maps.Copy(next.Files, old.Files)
	}
	for _, f := range l.files {
		if known := states[f.path]; known != nil && known.lasting {
			f.info = known.info
			next.Files[f.fingerprint(settings+known.plugins, known.sources)] = known.failure
		}
	}
	if maps.Equal(next.Files, old.Files) && maps.Equal(next.Mounts, old.Mounts) {
		return
	}
	s.memos[l.Folder] = next
	if err := s.saveMemo(l.Folder, next); err != nil && s.firstTime("memo") {
		s.Observer.Note("The next run will read every file again, since their times cannot be recorded: " + err.Error())
	}
}
