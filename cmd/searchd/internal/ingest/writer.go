package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/cmd/searchd/internal/ingest/files"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
	"searchd/internal/retry"
)

const (
	// Batches are large, since each costs a commit and a segment. But files that are slow to
	// read are not kept waiting for one to fill.
	batchBytes = 4 << 20
	batchTime  = 2 * time.Second
	// inFlight lets one batch be chunked while another is analysed and a third is committed.
	inFlight = 3
)

// An item is one operation, with what to call it if it is refused.
type item struct {
	op core.Op
	// from is nil unless a file was read for it.
	from *reading
	file string
	line int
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
	began time.Time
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
	now     func() time.Time
	// checkSettingsOnce remembers the result of checkSettings.
	checkSettingsOnce func() error
	// wrote, if set, is told of each file that a commit had a source of.
	wrote func(path string)

	mu           sync.Mutex
	progress     wire.Progress
	summary      Summary
	skips, notes causes
}

func newWriter(ctx context.Context, opts Options, total wire.Progress) *writer {
	w := &writer{Options: opts, progress: total, now: time.Now}
	w.senders, w.ctx = errgroup.WithContext(ctx)
	w.senders.SetLimit(inFlight)
	w.checkSettingsOnce = sync.OnceValue(w.checkSettings)
	w.report()
	return w
}

// add queues an operation of about size bytes.
func (w *writer) add(it item, size int) error {
	if n := len(w.next.items); n >= limits.Ops || n > 0 && (w.next.size+size > batchBytes || w.now().Sub(w.next.began) > batchTime) {
		w.flush()
	}
	if len(w.next.items) == 0 {
		w.next.began = w.now()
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

func (w *writer) flush() {
	b := w.next
	w.next = batch{items: make([]item, 0, len(b.items))}
	w.senders.Go(func() error { return w.send(b) })
}

// finish sends what is left, unless err stopped the reading, and waits for it.
func (w *writer) finish(err error) (Summary, error) {
	if err == nil {
		w.flush()
	}
	if failed := w.senders.Wait(); err == nil {
		err = failed
	}
	w.sumUp()
	return w.summary, err
}

func (w *writer) sumUp() {
	w.skips.sumUp("Skipped", w.Observer.Note)
	w.notes.sumUp("And", w.Observer.Note)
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
		w.count(items, results)
		return nil
	}
	if !isRefusal(err) {
		return err
	}
	if err := w.checkSettingsOnce(); err != nil {
		return err
	}
	if len(items) == 1 {
		w.skipFile(items[0].from, placeIn(items[0].file, items[0].line), err)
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
		Embedder: w.Embedder, Chunker: w.Chunker, Embed: core.EmbedLater,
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

func (w *writer) count(items []item, results []core.OpResult) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, r := range results {
		if from := items[i].from; from != nil {
			from.committed.add(r.Upsert.Source, r.Upsert.Revision)
			if w.wrote != nil {
				w.wrote(from.path)
			}
		}
		if r.Upsert != nil && r.Upsert.Empty && w.notes.add(files.EmptyNote) {
			w.Observer.Note(placeIn(items[i].file, items[i].line) + ": " + files.EmptyNote)
		}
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
	if w.skips.add(why.Error()) {
		w.Observer.Skipped(name, why)
	}
}

// skipFile skips a file or one of its records, and notes that in its reading if it has one.
func (w *writer) skipFile(r *reading, name string, why error) {
	shown := why
	if mayPass(why) {
		shown = withoutPath(why)
	}
	w.skip(name, shown)
	if r == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if r.failure = cmp.Or(r.failure, shown); mayPass(why) {
		r.passing = why
	}
}

// note shows a text after its subject.
func (w *writer) note(subject, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.notes.add(text) {
		w.Observer.Note(subject + text)
	}
}
