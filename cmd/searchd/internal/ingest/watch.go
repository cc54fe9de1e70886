package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"searchd/cmd/searchd/internal/ops"
)

const (
	// A pass waits until the folders have been quiet for debounce, so that it does
	// not meet a save half done, but no longer than maxDebounce.
	debounce    = 150 * time.Millisecond
	maxDebounce = 2 * time.Second
	// rescanEvery catches what gives no event: network file systems, a folder that
	// was replaced, and directories beyond the system's limit on watches.
	rescanEvery = 30 * time.Second
	// retryAfter is the pause after a pass that failed, and the first after a file did.
	retryAfter = 5 * time.Second
)

// A watch is a syncer with the events that tell it when to look.
type watch struct {
	*syncer
	// events and failures are nil if the system has no watcher to give.
	events   <-chan fsnotify.Event
	failures <-chan error
	// late has the paths of the events that came during the last pass, and early counts the
	// sources that were written for those at once.
	late  map[string]bool
	early Summary
	// seen is what the plugins and the scope were like before the last pass.
	seen circumstances
}

// circumstances are what may make an unchanged file need reading again.
type circumstances struct {
	loadedAt, repairedAt int64
	model                string
}

// Watch syncs the folders, and again whenever they change, until ctx ends. It
// hands the outcome of each pass to passed, and tries a failed one again. But a failure before
// any success is returned instead, unless it is an outage. A file that was skipped for a
// reason that may pass is tried again too.
//
// Events only say when to look. What changed is found by walking, so a lost or
// merged event cannot leave the scope wrong.
func Watch(ctx context.Context, opts Options, folders []*Folder, passed func(Summary, error)) error {
	s, err := newSyncer(ctx, opts, folders)
	if err != nil {
		return err
	}
	w := &watch{syncer: s, late: map[string]bool{}}
	defer w.listen()()
	var reporting sync.WaitGroup
	defer reporting.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	wrote := make(chan struct{}, 1)
	reporting.Go(func() { reportVectors(ctx, opts, wrote) })
	for {
		w.followCircumstances(ctx)
		early := w.early
		w.early = Summary{}
		summary, err := s.pass(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil && s.passes == 0 && !isOutage(err) {
			return err
		}
		summary.Written, summary.Chunks, summary.Unchanged = summary.Written+early.Written, summary.Chunks+early.Chunks, max(summary.Unchanged-early.Written, 0)
		passed(summary, err)
		select {
		case wrote <- struct{}{}:
		default:
		}
		longest := s.retries.untilNext(s.now(), rescanEvery)
		if err != nil {
			longest = retryAfter
		} else if len(w.late) > 0 {
			longest = min(longest, debounce)
		}
		maps.Copy(s.touched, w.late)
		clear(w.late)
		w.awaitChange(ctx, longest)
	}
}

// listen has each directory watched as it is walked. Where the system has run out of watchers or
// of watches, the rescan is left to find the changes.
func (w *watch) listen() (stop func()) {
	var warn sync.Once
	cannot := func(what string, err error) {
		warn.Do(func() {
			if errors.Is(err, syscall.ENOSPC) { // So Linux says it, which sends people to look at their disk.
				err = errors.New("the system is out of watches: raise fs.inotify.max_user_watches")
			}
			w.Observer.Note(fmt.Sprintf("Cannot watch %s (%v), so changes may take %v to show", what, err, rescanEvery))
		})
	}
	watcher, err := fsnotify.NewBufferedWatcher(1024)
	if err != nil {
		cannot("any folder", err)
		return func() {}
	}
	w.events, w.failures, w.syncer.hurry = watcher.Events, watcher.Errors, w.hurry
	w.walker.entering = func(path string) {
		if err := watcher.Add(path); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			cannot(path, err)
		}
	}
	return func() { watcher.Close() }
}

// followCircumstances has the files compared with the scope again after a reload, since the chunker
// may have changed; after a repair, which may not be able to name the sources that it lost; and after
// a reindex, whose model may need shorter chunks. A server that is away is the pass's to report.
func (w *watch) followCircumstances(ctx context.Context) {
	now := w.seen
	if plugins, err := ops.Plugins.Call(ctx, w.Service, "", ops.None{}); err == nil {
		now.loadedAt = plugins.LoadedAt.UnixNano()
	}
	if status, err := ops.Status.Call(ctx, w.Service, w.Scope, ops.None{}); err == nil {
		if !status.RepairedAt.IsZero() {
			now.repairedAt = status.RepairedAt.UnixNano()
		}
		if e := status.Embedder; e != nil {
			now.model = fmt.Sprint(e.Name, e.Model, e.Digest)
		}
	}
	if now != w.seen {
		w.seen, w.synced = now, nil
	}
}

// matters reports whether an event can be about anything that is indexed.
func (w *watch) matters(event fsnotify.Event) bool {
	name := filepath.Base(event.Name)
	return !hidden(name) || name == ignoreFile || slices.ContainsFunc(w.folders, func(f *Folder) bool { return slices.Contains(f.only, name) })
}

func (w *watch) awaitChange(ctx context.Context, longest time.Duration) {
	timer := time.NewTimer(longest)
	defer timer.Stop()
	var latest time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.Reloaded:
			return
		case <-w.Repaired:
			return
		case <-timer.C:
			return
		case err := <-w.failures:
			// The walk makes up for lost events.
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				w.Observer.Note(fmt.Sprintf("Trouble watching for changes: %v", err))
			}
		case event := <-w.events:
			if !w.matters(event) {
				continue
			}
			// Two writes within one tick of the file system's clock look alike.
			w.touched[event.Name] = true
		}
		if latest.IsZero() {
			latest = time.Now().Add(maxDebounce)
		}
		timer.Reset(min(debounce, time.Until(latest)))
	}
}
