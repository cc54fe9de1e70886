package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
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
	watcher, err := fsnotify.NewBufferedWatcher(1024)
	if err != nil {
		return fmt.Errorf("cannot watch for changes: %w", err)
	}
	defer watcher.Close()
	warned := false
	s.walker.entering = func(path string) {
		err := watcher.Add(path)
		if err != nil && !warned && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			warned = true
			opts.Observer.Note(fmt.Sprintf("Cannot watch %s (%v), so changes may take %v to show", path, err, rescanEvery))
		}
	}
	for {
		s.followReload(ctx)
		s.followRepair(ctx)
		summary, err := s.pass(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil && s.synced == nil && !isOutage(err) {
			return err
		}
		passed(summary, err)
		longest := s.retries.untilNext(s.now(), rescanEvery)
		if err != nil {
			longest = retryAfter
		}
		s.awaitChange(ctx, watcher, longest)
	}
}

// followReload has every file read again after a reload, since the chunker may
// have changed. A file that would be cut as before costs only its hash.
func (s *syncer) followReload(ctx context.Context) {
	plugins, err := ops.Plugins.Call(ctx, s.Service, "", ops.None{})
	if err != nil || plugins.LoadedAt.Equal(s.loadedAt) {
		return // The pass reports a server that is away.
	}
	s.loadedAt = plugins.LoadedAt
	s.touchAll()
}

// followRepair has every file read again after a repair, which may not be able to name
// the sources that it lost. A file that is still stored costs only its hash.
func (s *syncer) followRepair(ctx context.Context) {
	status, err := ops.Status.Call(ctx, s.Service, s.Scope, ops.None{})
	if err != nil || status.RepairedAt.IsZero() || status.RepairedAt.Equal(s.repairedAt) {
		return
	}
	s.repairedAt = status.RepairedAt
	s.touchAll()
}

func (s *syncer) touchAll() {
	for path := range s.synced {
		s.touched[path] = true
	}
}

func (s *syncer) awaitChange(ctx context.Context, watcher *fsnotify.Watcher, longest time.Duration) {
	timer := time.NewTimer(longest)
	defer timer.Stop()
	var latest time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.Reloaded:
			return
		case <-s.Repaired:
			return
		case <-timer.C:
			return
		case err := <-watcher.Errors:
			// The walk makes up for lost events.
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				s.Observer.Note(fmt.Sprintf("Trouble watching for changes: %v", err))
			}
		case event := <-watcher.Events:
			name := filepath.Base(event.Name)
			if hidden(name) && name != ignoreFile && !slices.ContainsFunc(s.folders, func(f *Folder) bool { return slices.Contains(f.only, name) }) {
				continue
			}
			// Two writes within one tick of the file system's clock look alike.
			s.touched[event.Name] = true
		}
		if latest.IsZero() {
			latest = time.Now().Add(maxDebounce)
		}
		timer.Reset(min(debounce, time.Until(latest)))
	}
}
