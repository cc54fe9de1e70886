package ingest

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"searchd/cmd/searchd/internal/wire"
)

// A pass can take long, so what is saved meanwhile is written beside it. That is only a head start:
// the next pass reads those files too, reports what is wrong with them, and does the deleting.

// maxHurried is how many files go ahead at once. More are a copy under way, and not someone's edits.
const maxHurried = 32

// hurried is what goes on beside one pass.
type hurried struct {
	*watch
	mu sync.Mutex
	// files has, by path, those that have gone ahead.
	files map[string]file
	// again has those that the pass has written since, perhaps as it read them earlier.
	again     map[string]bool
	overtaken chan struct{}
}

func (w *watch) hurry(ctx context.Context, pass *writer) (stop func() []file) {
	h := &hurried{watch: w, files: map[string]file{}, again: map[string]bool{}, overtaken: make(chan struct{}, 1)}
	pass.wrote = h.noteWritten
	stopped := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() { h.run(ctx, stopped) })
	return func() []file {
		close(stopped)
		running.Wait()
		return slices.Collect(maps.Values(h.files))
	}
}

func (h *hurried) noteWritten(path string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, ahead := h.files[path]; ahead {
		h.again[path] = true
		select {
		case h.overtaken <- struct{}{}:
		default:
		}
	}
}

func (h *hurried) run(ctx context.Context, stopped <-chan struct{}) {
	var due <-chan time.Time
	var first time.Time
	paths := map[string]bool{}
	for {
		select {
		case <-stopped:
			return
		case <-due:
			h.write(ctx, slices.Collect(maps.Keys(paths)))
			due = nil
			clear(paths)
			continue
		case <-h.overtaken:
			h.mu.Lock()
			maps.Copy(paths, h.again)
			clear(h.again)
			h.mu.Unlock()
		case event := <-h.events:
			if !h.matters(event) {
				continue
			}
			if h.late[event.Name] = true; len(paths) < maxHurried {
				paths[event.Name] = true
			}
		}
		if due == nil {
			first = time.Now()
		}
		due = time.After(min(debounce, time.Until(first.Add(maxDebounce/2))))
	}
}

// write sends the files at or below some paths, as far as a walk would find them.
func (h *hurried) write(ctx context.Context, paths []string) {
	within := func(path, folder string) bool { return strings.HasPrefix(path, folder+string(filepath.Separator)) }
	narrowed := h.walker
	narrowed.wanted = func(path string) bool {
		return slices.ContainsFunc(paths, func(saved string) bool { return path == saved || within(path, saved) || within(saved, path) })
	}
	var found []file
	for _, folder := range h.folders {
		found = append(found, slices.DeleteFunc(narrowed.list(ctx, folder).files, func(f file) bool { return !narrowed.wanted(f.path) })...)
	}
	quiet := h.Options
	quiet.Observer = nobody{}
	w, tracker := newWriter(ctx, quiet, wire.Progress{}), h.newTracker()
	var err error
	for i := 0; i < min(len(found), maxHurried) && err == nil; i++ {
		h.mu.Lock()
		h.files[found[i].path] = found[i]
		h.mu.Unlock()
		_, err = w.read(found[i], tracker, true)
	}
	summary, _ := w.finish(err) // The pass meets the same failure.
	h.early.Written += summary.Written
	h.early.Chunks += summary.Chunks
}

// nobody is the Observer of work that a later pass reports on.
type nobody struct{}

func (nobody) Progress(wire.Progress)            {}
func (nobody) Skipped(string, error)             {}
func (nobody) Failing(*wire.Skipped)             {}
func (nobody) Embedding(int, int, time.Duration) {}
func (nobody) Note(string)                       {}
