package files

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/budget"
	"searchd/internal/limits"
)

// unpacking has the turns of the files being unpacked, one for each of their packings. A few
// kilobytes may stand for a whole document, whose size is known, and can be counted, only
// once it has been read.
var unpacking = budget.New(2*turnMemory, 10*time.Second)

// turnMemory is about what undoing one packing takes, at the limits of its format.
const turnMemory = 256 << 20

var errHungUp = errors.New("its client closed the connection; keep it open both ways until the answer comes")

func checkSentName(name string) error {
	if name == "" {
		return wire.Errorf(core.ErrInvalid, "source: is required; give the file's name, whose extension says its format")
	}
	return nil
}

// openSent returns the File of a request's body. One that must be unpacked waits for its
// turns, which last until done is called.
func openSent(ctx context.Context, name string, f format.Format, body []byte) (_ File, done func(), _ error) {
	turns := unpacking.Lease()
	err := turns.Wait(ctx, turnMemory*int64(f.Packings(body)))
	if errors.Is(err, budget.ErrBusy) {
		return File{}, nil, wire.Errorf(core.ErrBusy, "other files are being unpacked, and %s has not been read; try again shortly", wire.Quote(name))
	}
	if err != nil {
		return File{}, nil, context.Cause(ctx)
	}
	return File{Format: f, ID: name, Content: bytes.NewReader(body)}, turns.Release, nil
}

// codeOfUnread tells a client whether to send a file again that could not be read.
func codeOfUnread(why error) core.Code {
	if format.Passing(why) {
		return core.ErrBusy
	}
	if errors.Is(why, core.ErrPluginFailed) {
		return core.ErrPluginFailed
	}
	return core.ErrInvalid
}

// Uploads writes the files that are sent to one engine. Its zero value is ready for use.
type Uploads struct {
	// locks keep two versions of a file from each missing the other's records when they
	// list what to delete.
	locks keyedLocks[lockKey]
}

type lockKey struct{ scope, ref, file string }

// Put writes a file in one commit, which also deletes the parts that it has lost. It
// writes nothing if any record is bad. scope is the one that plugins names, at this ref.
func (us *Uploads) Put(ctx context.Context, scope *core.Scope, plugins format.Plugins, ref string, f wire.File) (wire.FileResult, error) {
	u := upload{id: f.Source, tracker: NewTracker(scope.Sources, plugins)}
	if err := u.configure(plugins, f); err != nil {
		return wire.FileResult{}, err
	}
	if err := u.read(ctx, f); err != nil {
		return wire.FileResult{}, err
	}
	if !u.format.HasParts() {
		result, err := scope.Upsert(ctx, *u.last.Upsert)
		return u.resultOfOne(result), err
	}
	unlock, err := us.locks.lock(ctx, lockKey{plugins.Scope, cmp.Or(ref, core.MainRef), u.id})
	if err != nil {
		return wire.FileResult{}, err
	}
	defer unlock()
	if err := u.deleteLost(ctx); err != nil {
		return wire.FileResult{}, err
	}
	batch, err := scope.Batch(ctx, core.Batch{Ops: u.ops})
	if err != nil {
		return wire.FileResult{}, err
	}
	return u.result(batch), nil
}

// An upload is the batch that makes a scope agree with one file.
type upload struct {
	id      string
	format  format.Format
	fields  core.Fields
	tracker *Tracker
	ops     []core.Op
	notes   []string
	// last is the last source that was read, and the only one of a file without parts.
	last Source
	// parts counts the sources besides the file's own.
	parts int
}

// configure checks the request's parameters.
func (u *upload) configure(plugins format.Plugins, f wire.File) error {
	if err := checkSentName(f.Source); err != nil {
		return err
	}
	if embed := core.Embed(f.Embed); embed != "" && embed != core.EmbedNow && embed != core.EmbedLater {
		return wire.Errorf(core.ErrInvalid, `embed: must be "now" or "later"`)
	}
	var encoding format.Encoding
	if err := encoding.UnmarshalText([]byte(f.Encoding)); err != nil {
		return wire.Errorf(core.ErrInvalid, "encoding: %v", err)
	}
	if f.Fields != "" {
		if err := wire.DecodeInto([]byte(f.Fields), &u.fields); err != nil {
			return wire.Errorf(core.ErrInvalid, `fields: must be a JSON object, such as {"team":"sales"}: %v`, err)
		}
	}
	columns := format.Mapping{ID: f.IDColumn, Title: f.TitleColumn}
	if f.TextColumn != "" {
		columns.Text = []string{f.TextColumn}
	}
	u.format = plugins.FormatOf(f.Source).With(columns).In(encoding)
	return nil
}

func (u *upload) refuse(code core.Code, cause error) error {
	return wire.Errorf(code, "nothing of %s was written: %v", wire.Quote(u.id), cause)
}

func (u *upload) tooLarge() error {
	return u.refuse(wire.ErrTooLarge, fmt.Errorf("one commit takes %d records, deleted ones included, and %d MiB of text; split the file, or use searchd index", limits.Ops, limits.Body>>20))
}

// read adds an upsert for each of the file's sources. A hang-up stops it only if the file
// must be unpacked, which can take long. The rest of an upload runs to its end, as any write does.
func (u *upload) read(ctx context.Context, f wire.File) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if f.OnHangUp != nil && u.format.Packings(f.Body) > 0 {
		stop := f.OnHangUp(func() { cancel(u.refuse(core.ErrInvalid, errHungUp)) })
		defer stop()
	}
	file, done, err := openSent(ctx, f.Source, u.format, f.Body)
	if err != nil {
		return err
	}
	defer done()
	file.Fields = u.fields
	size := 0
	for source, err := range file.Sources(ctx) {
		if err != nil {
			return cmp.Or(context.Cause(ctx), u.refuse(codeOfUnread(err), err))
		}
		if !u.tracker.Add(source) {
			return u.refuse(core.ErrInvalid, source.Blame(fmt.Errorf("an earlier record has the same id, %s", wire.Quote(source.doc.ID))))
		}
		size += source.Size
		if size > limits.Body || len(u.ops) == limits.Ops {
			return u.tooLarge()
		}
		if f.Room != nil {
			if err := f.Room(size); err != nil {
				return err
			}
		}
		source.Upsert.Embed, source.Upsert.Chunker = core.Embed(f.Embed), cmp.Or(f.Chunker, source.Upsert.Chunker)
		if source.doc.ID != "" {
			u.parts++
		}
		u.ops, u.last = append(u.ops, core.Op{Upsert: source.Upsert}), source
		for _, note := range source.TakeNotes() {
			u.notes = append(u.notes, note.Text)
		}
	}
	if len(u.ops) == 0 {
		return u.refuse(core.ErrInvalid, errors.New("it holds no records; to remove the earlier ones, delete them"))
	}
	return nil
}

// deleteLost adds deletes for the stored parts that the file no longer holds, and for
// the one text that it may have been.
func (u *upload) deleteLost(ctx context.Context) error {
	if err := u.tracker.CheckKeepsRecords(ctx, u.last); errors.Is(err, ErrRecordsKept) {
		return u.refuse(core.ErrInvalid, err)
	} else if err != nil {
		return err
	}
	if u.parts == len(u.ops) {
		u.ops = append(u.ops, core.Op{Delete: &core.Delete{Source: u.id}})
	}
	for id, err := range u.tracker.Lost(ctx, u.id+format.PartMark) {
		if err != nil {
			return err
		}
		u.ops = append(u.ops, core.Op{Delete: &core.Delete{Source: id}})
		if len(u.ops) > limits.Ops {
			break
		}
	}
	if len(u.ops) > limits.Ops {
		return u.tooLarge()
	}
	return nil
}

func (u *upload) resultOfOne(result core.UpsertResult) wire.FileResult {
	if result.Empty {
		u.notes = append(u.notes, EmptyNote)
	}
	return wire.FileResult{UpsertResult: result, Notes: u.notes}
}

func (u *upload) result(batch core.BatchResult) wire.FileResult {
	if len(u.ops) == 1 && u.parts == 0 {
		return u.resultOfOne(*batch.Results[0].Upsert)
	}
	out := wire.FileResult{Notes: u.notes, Records: u.parts}
	revisions := sha256.New()
	for _, r := range batch.Results {
		if upsert := r.Upsert; upsert != nil {
			revisions.Write([]byte(upsert.Source + "\x00" + upsert.Revision + "\x00"))
			out.Chunks += upsert.Chunks
		} else if r.Delete.Deleted {
			out.Deleted++
		}
	}
	out.Differs = slices.ContainsFunc(batch.Results, func(r core.OpResult) bool { return r.Upsert != nil && r.Upsert.Differs })
	out.Source, out.Revision = u.id, hex.EncodeToString(revisions.Sum(nil)[:16])
	out.Written, out.Version = batch.Outcome == core.Committed, batch.Version
	return out
}

// keyedLocks has a lock for each key, which exists only while it is held.
type keyedLocks[K comparable] struct {
	mu sync.Mutex
	// held has a channel for each key that is locked, which is closed when it is unlocked.
	held map[K]chan struct{}
}

// lock waits until it holds the key's lock, or until ctx ends.
func (l *keyedLocks[K]) lock(ctx context.Context, key K) (unlock func(), _ error) {
	for {
		unlocked, locked := l.tryLock(key)
		if locked {
			return func() {
				l.mu.Lock()
				defer l.mu.Unlock()
				delete(l.held, key)
				close(unlocked)
			}, nil
		}
		select {
		case <-unlocked:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// tryLock takes the key's lock if it is free. Either way it returns the holder's channel.
func (l *keyedLocks[K]) tryLock(key K) (unlocked chan struct{}, locked bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if unlocked, taken := l.held[key]; taken {
		return unlocked, false
	}
	if l.held == nil {
		l.held = map[K]chan struct{}{}
	}
	l.held[key] = make(chan struct{})
	return l.held[key], true
}
