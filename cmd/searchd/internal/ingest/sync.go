package ingest

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"searchd/cmd/searchd/internal/ingest/files"
	"searchd/cmd/searchd/internal/wire"
)

// Sync brings the words of the scope up to date with the folders, once.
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
	memos   map[*Folder]*memo
	// synced holds, by path, the files as the last pass left them. While it is nil, the
	// next pass recalls them.
	synced map[string]*state
	// passes counts those that succeeded.
	passes int
	// touched holds the paths to read again, however they look.
	touched map[string]bool
	retries retries
	now     func() time.Time
	// reported holds the problems that have been reported, which a watch meets in every pass.
	reported map[string]bool
	// hurry, if set, runs beside the writing of a pass until stop, which returns the files that it wrote.
	hurry func(ctx context.Context, w *writer) (stop func() []file)
}

func newSyncer(ctx context.Context, opts Options, folders []*Folder) (*syncer, error) {
	s := &syncer{
		Options: opts, folders: folders, walker: walker{exclude: patterns(opts.Exclude), entering: func(string) {}},
		memos: map[*Folder]*memo{}, touched: map[string]bool{}, reported: map[string]bool{}, retries: retries{}, now: time.Now,
	}
	for _, f := range folders {
		if err := f.claim(ctx, opts); err != nil {
			return nil, err
		}
		s.memos[f] = opts.loadMemo(f)
	}
	return s, nil
}

// A pass is one run over the folders.
type pass struct {
	*syncer
	listings []*listing
	tracker  *files.Tracker
	// states has an entry for each file that was found.
	states   map[string]*state
	readings []*reading
	// failing has, by id, why what is no file among those could not be read.
	failing map[string]string
	// mayHaveLost is false if nothing can be gone, which spares a watch the listing of the scope.
	mayHaveLost bool
}

// pass walks the folders, writes what changed, and then deletes what is gone.
func (s *syncer) pass(ctx context.Context) (Summary, error) {
	p := &pass{syncer: s, tracker: s.newTracker(), states: map[string]*state{}, failing: map[string]string{}}
	if err := p.walk(ctx); err != nil {
		return Summary{}, err
	}
	s.synced = nil // After a failure only the scope knows how far it came.
	summary, err := p.write(ctx)
	for _, l := range p.listings {
		if err == nil && p.mayHaveLost {
			err = p.prune(ctx, l, &summary)
		}
	}
	for _, r := range p.readings {
		p.states[r.path] = r.outcome(p.states[r.path])
	}
	for _, l := range p.listings {
		s.remember(l, p.states)
	}
	if err != nil {
		return summary, err
	}
	s.synced, s.passes = p.states, s.passes+1
	clear(s.touched)
	for _, r := range p.readings {
		s.retries.record(r.path, r.passing, s.now())
	}
	maps.DeleteFunc(s.retries, func(path string, _ pendingRetry) bool { return p.states[path] == nil })
	s.Observer.Failing(p.failures())
	return summary, nil
}

// walk lists the folders, and finds what is known of their files.
func (p *pass) walk(ctx context.Context) error {
	if p.Own != nil {
		p.walker.own = p.Own()
	}
	stayed := 0
	for _, folder := range p.folders {
		before, l := mountsIn(folder), p.walker.list(ctx, folder)
		if err := context.Cause(ctx); err != nil {
			return err
		}
		l.noteMounts(p.memos[folder].Mounts, before, mountsIn(folder))
		p.listings = append(p.listings, l)
		if p.synced == nil {
			if err := p.recall(ctx, l, p.states); err != nil {
				return err
			}
		}
		for _, f := range l.files {
			if p.states[f.path] == nil && p.synced[f.path] != nil {
				stayed++
			}
			p.states[f.path] = cmp.Or(p.states[f.path], p.synced[f.path], new(state))
			if p.retries.isDue(f.path, p.now()) {
				p.touched[f.path] = true
			}
		}
	}
	p.mayHaveLost = p.synced == nil || stayed < len(p.synced) || len(p.reported) > 0
	return nil
}

func (p *pass) changed(f file) bool {
	old := p.states[f.path].info
	return old == nil || p.touched[f.path] || !os.SameFile(old, f.info) || old.Size() != f.info.Size() ||
		!old.ModTime().Equal(f.info.ModTime()) || !changeTime(old).Equal(changeTime(f.info))
}

// firstTime reports whether a problem has not been reported yet, and records it.
func (s *syncer) firstTime(problem string) bool {
	first := !s.reported[problem]
	s.reported[problem] = true
	return first
}

// write sends the files that have changed. Those edited last go last, so that they are the
// first to get their vectors.
func (p *pass) write(ctx context.Context) (Summary, error) {
	var changed []file
	var total wire.Progress
	for _, l := range p.listings {
		for _, f := range l.files {
			if p.changed(f) {
				changed, total.Files, total.Bytes = append(changed, f), total.Files+1, total.Bytes+f.info.Size()
				p.mayHaveLost = p.mayHaveLost || p.formatOf(f).HasParts()
			}
		}
	}
	now := p.now()
	daysOld := func(f file) time.Duration { return now.Sub(f.info.ModTime()) / (24 * time.Hour) }
	slices.SortStableFunc(changed, func(a, b file) int { return cmp.Compare(daysOld(b), daysOld(a)) })

	w := newWriter(ctx, p.Options, total)
	w.now = p.now
	for _, l := range p.listings {
		p.keepUnread(w, l)
	}
	if p.hurry != nil {
		stop := p.hurry(ctx, w)
		defer func() {
			for _, f := range stop() {
				p.tracker.KeepFile(f.id)
			}
		}()
	}
	var err error
	if len(changed) == 0 && p.passes == 0 && p.Embedder+p.Chunker != "" { // No write will show that they are wrong.
		err = w.checkSettingsOnce()
	}
	for i := 0; i < len(changed) && err == nil; i++ {
		err = p.read(w, changed[i])
	}
	return w.finish(err)
}

// keepUnread keeps the sources of all that the pass will not read, and reports on it once.
func (p *pass) keepUnread(w *writer, l *listing) {
	for _, link := range l.links {
		if p.passes == 0 {
			w.note(link+": ", "a link is not followed; name it on the command line to index it")
		}
	}
	for _, f := range l.unreadable {
		p.tracker.KeepPath(f.id)
		p.fail(w, f.id, f.name, f.err)
	}
	for _, f := range l.files {
		if p.changed(f) {
			continue
		}
		p.tracker.KeepFile(f.id)
		if known := p.states[f.path]; p.passes == 0 {
			if w.summary.Unchanged += known.sources.count; known.failure != "" {
				w.skip(f.name, errors.New(known.failure))
			}
		}
	}
}

// fail notes a problem with what has no state, and reports it unless an earlier pass has.
func (p *pass) fail(w *writer, id, name string, why error) {
	if p.failing[id] = why.Error(); p.firstTime(name + why.Error()) {
		w.skip(name, why)
	}
}

func (p *pass) read(w *writer, f file) error {
	r, err := w.read(f, p.tracker, p.states[f.path].sources.count > 0)
	p.readings = append(p.readings, r)
	switch {
	case err != nil:
		return err
	case !r.whole:
		p.tracker.KeepFile(f.id)
	case r.queued == 0 && !p.Force: // A failed export leaves an empty file.
		r.whole = false
		p.tracker.KeepFile(f.id)
		w.note(f.name+" ", "has no records, so any that it had were kept; delete the file, or add --force, to delete them")
	}
	return nil
}

// outcome returns the state that a reading leaves, once its writer has finished.
func (r *reading) outcome(before *state) *state {
	complete := r.whole && r.committed.count == r.queued
	after := &state{info: r.info, sources: r.committed, plugins: r.plugins, lasting: complete && r.ended && r.settled && r.passing == nil}
	if !complete && before.sources.count > after.sources.count {
		after.sources = before.sources
	}
	if r.failure != nil {
		after.failure = r.failure.Error()
	}
	return after
}

// failures lists all that cannot be read, or returns nil.
func (p *pass) failures() *wire.Skipped {
	for _, l := range p.listings {
		for _, f := range l.files {
			if failure := p.states[f.path].failure; failure != "" {
				p.failing[f.id] = failure
			}
		}
	}
	if len(p.failing) == 0 {
		return nil
	}
	skipped := &wire.Skipped{Count: len(p.failing)}
	for _, id := range slices.Sorted(maps.Keys(p.failing))[:min(skipped.Count, wire.MaxSkippedFiles)] {
		skipped.Files = append(skipped.Files, wire.SkippedFile{Source: id, Reason: p.failing[id]})
	}
	return skipped
}
