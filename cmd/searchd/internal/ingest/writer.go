package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
	"searchd/internal/retry"
)

const (
	// Words-only batches are large, since each costs a commit and a segment.
	// With a model a batch is about a second's work, which is all that an
	// interruption loses.
	wordsBatchBytes = 4 << 20
	modelBatchBytes = 32 << 10
	// inFlight lets one batch be chunked while another is committed.
	inFlight = 2
)

// An item is one operation, with what to call it if it is refused.
type item struct {
	op core.Op
	// path is as in a file, or empty if the operation comes from none.
	path, file string
	line       int
}

// placeIn names a file, with the line unless that is 0.
func placeIn(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s: line %d", file, line)
}

type batch struct {
	items []item
	size  int
	// files and bytes are the progress that the batch completes.
	files int
	bytes int64
}

// A writer gathers one goroutine's operations into batches, and sends them
// while the next are read. No two operations may name the same source.
type writer struct {
	Options
	ctx     context.Context
	senders *errgroup.Group
	next    batch
	// budget is the size of a batch, in bytes.
	budget int
	// exists is false until the scope is created. Till then batches go one at a
	// time, since the first decides whether the scope has a model.
	exists bool
	// checkSettingsOnce remembers the result of checkSettings.
	checkSettingsOnce func() error

	mu       sync.Mutex
	progress wire.Progress
	summary  Summary
	// passing holds, by path, why files were skipped that may succeed unchanged.
	passing map[string]error
}

func newWriter(ctx context.Context, opts Options, total wire.Progress) (*writer, error) {
	w := &writer{Options: opts, progress: total, passing: map[string]error{}}
	w.senders, w.ctx = errgroup.WithContext(ctx)
	w.senders.SetLimit(inFlight)
	w.checkSettingsOnce = sync.OnceValue(w.checkSettings)
	w.report()
	return w, w.learnScope()
}

// learnScope finds out whether the scope exists and has a model, and sizes the batches.
func (w *writer) learnScope() error {
	status, err := ops.Status.Call(w.ctx, w.Service, w.Scope, ops.None{})
	w.exists, w.budget = status.Exists, modelBatchBytes
	if w.Embedder == core.NoEmbedder || status.Exists && status.Embedder == nil {
		w.budget = wordsBatchBytes
	}
	return err
}

// add queues an operation of about size bytes.
func (w *writer) add(it item, size int) error {
	if len(w.next.items) >= limits.Ops || len(w.next.items) > 0 && w.next.size+size > w.budget {
		if err := w.flush(); err != nil {
			return err
		}
	}
	w.next.items = append(w.next.items, it)
	w.next.size += size
	return context.Cause(w.ctx)
}

// advance counts files and bytes as done once all that is queued is.
func (w *writer) advance(files int, bytes int64) {
	w.next.files += files
	w.next.bytes += bytes
}

func (w *writer) flush() error {
	b := w.next
	w.next = batch{}
	if w.exists {
		w.senders.Go(func() error { return w.send(b) })
		return context.Cause(w.ctx)
	}
	err := w.send(b)
	if errors.Is(err, core.ErrEmbedderUnavailable) {
		if w.learnScope() != nil || w.exists {
			return err
		}
		w.note("Scope %q will be searched by words only, because the model cannot be had: %v", w.Scope, err)
		w.Embedder = core.NoEmbedder
		err = w.send(b)
	}
	if err != nil {
		return err
	}
	return w.learnScope()
}

// finish sends what is left, unless err stopped the reading, and waits for it.
func (w *writer) finish(err error) (Summary, error) {
	if err == nil {
		err = w.flush()
	}
	if failed := w.senders.Wait(); err == nil {
		err = failed
	}
	return w.summary, err
}

func (w *writer) send(b batch) error {
	if err := w.commit(b.items); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.progress.FilesDone += b.files
	w.progress.BytesDone += b.bytes
	w.report()
	return nil
}

func (w *writer) report() {
	if w.progress.Files > 0 {
		w.Observer.Progress(w.progress)
	}
}

// commit halves a refused batch until the sources at fault stand alone.
func (w *writer) commit(items []item) error {
	if len(items) == 0 {
		return nil
	}
	results, err := w.requestWithRetries(items)
	if err == nil {
		w.count(results)
		return nil
	}
	if !isRefusal(err) {
		return err
	}
	if err := w.checkSettingsOnce(); err != nil {
		return err
	}
	if len(items) == 1 {
		w.skipFile(items[0].path, placeIn(items[0].file, items[0].line), err)
		return nil
	}
	if err := w.commit(items[:len(items)/2]); err != nil {
		return err
	}
	return w.commit(items[len(items)/2:])
}

func isRefusal(err error) bool {
	return errors.Is(err, core.ErrInvalid) || errors.Is(err, core.ErrPluginFailed) || errors.Is(err, wire.ErrTooLarge)
}

// checkSettings tells a bad source from a bad chunker or embedder, which would
// refuse every source. Its harmless upsert replaces a revision that no source
// has, so at best it is a conflict.
func (w *writer) checkSettings() error {
	_, err := ops.Upsert.Call(w.ctx, w.Service, w.Scope, core.Upsert{
		Source: "/", Replaces: new("no such revision"), Text: new("text"), MediaType: "text/plain",
		Embedder: w.Embedder, Chunker: w.Chunker,
	})
	if errors.Is(err, core.ErrConflict) {
		return nil
	}
	return err
}

// requestWithRetries sends again, for about half a minute, what the engine asks
// to have sent again. That is safe, since a repeated operation changes nothing.
func (w *writer) requestWithRetries(items []item) ([]core.OpResult, error) {
	backoff := retry.Backoff{First: 125 * time.Millisecond, Attempts: 9}
	for attempt := 1; ; attempt++ {
		results, err := w.request(items)
		if again := errors.Is(err, core.ErrBusy) || errors.Is(err, core.ErrAmbiguous); !again || attempt == backoff.Attempts {
			return results, err
		}
		if !backoff.Wait(w.ctx, attempt) {
			return nil, context.Cause(w.ctx)
		}
	}
}

func (w *writer) request(items []item) ([]core.OpResult, error) {
	commit := make([]core.Op, len(items))
	for i, it := range items {
		commit[i] = it.op
		if it.op.Upsert != nil {
			it.op.Upsert.Embedder, it.op.Upsert.Chunker = cmp.Or(w.Embedder, it.op.Upsert.Embedder), cmp.Or(w.Chunker, it.op.Upsert.Chunker)
		}
	}
	// One upsert is sent by itself, so that its refusal does not mention a batch.
	if len(commit) == 1 && commit[0].Upsert != nil {
		result, err := ops.Upsert.Call(w.ctx, w.Service, w.Scope, *commit[0].Upsert)
		return []core.OpResult{{Upsert: &result}}, err
	}
	result, err := ops.Batch.Call(w.ctx, w.Service, w.Scope, core.Batch{Ops: commit})
	return result.Results, err
}

func (w *writer) count(results []core.OpResult) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range results {
		switch {
		case r.Upsert != nil && r.Upsert.Written:
			w.summary.Written++
			w.summary.Chunks += r.Upsert.Chunks
		case r.Upsert != nil:
			w.summary.Unchanged++
		case r.Delete != nil && r.Delete.Deleted:
			w.summary.Deleted++
		}
	}
}

func (w *writer) skip(name string, why error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.summary.Skipped++
	w.Observer.Skipped(name, why)
}

// skipFile skips a file or one of its records, and remembers whether to try the file again.
func (w *writer) skipFile(path, name string, why error) {
	if path == "" || !mayPass(why) {
		w.skip(name, why)
		return
	}
	w.skip(name, withoutPath(why))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.passing[path] = why
}

func (w *writer) note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Observer.Note(fmt.Sprintf(format, args...))
}
