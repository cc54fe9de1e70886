package ops

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"sync"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
)

// fileLocks keep two versions of a file from each missing the other's records
// when they list what to delete.
var (
	fileLocks [64]sync.Mutex
	fileSeed  = maphash.MakeSeed()
)

func putFile(ctx context.Context, t target, f wire.File) (wire.FileResult, error) {
	svc, scope := t.service(), t.scope
	if _, err := t.open(); err != nil {
		return wire.FileResult{}, err
	}
	if f.Source == "" {
		return wire.FileResult{}, wire.Errorf(core.ErrInvalid, "source: is required; give the file's name, whose extension says its format")
	}
	reader := format.Of(f.Source)
	file, err := readFile(ctx, reader, f)
	if err != nil {
		return wire.FileResult{}, err
	}
	if !reader.Records {
		result, err := Upsert.Call(ctx, svc, scope, *file.ops[0].Upsert)
		return wire.FileResult{UpsertResult: result}, err
	}

	lock := &fileLocks[maphash.Comparable(fileSeed, [2]string{scope, f.Source})%uint64(len(fileLocks))]
	lock.Lock()
	defer lock.Unlock()
	if err := file.deleteLost(SourceIDs(ctx, svc, scope, f.Source+format.RecordMark)); err != nil {
		return wire.FileResult{}, err
	}
	batch, err := Batch.Call(ctx, svc, scope, core.Batch{Ops: file.ops})
	if err != nil {
		return wire.FileResult{}, err
	}
	return file.result(batch), nil
}

// A fileWrite is the batch that makes a scope agree with one file.
type fileWrite struct {
	source string
	ops    []core.Op
	// ids are those of the upserts.
	ids   map[string]bool
	notes []string
	// notRecords says why a file that might have held records is one text.
	notRecords error
}

func (w *fileWrite) refuse(code core.Code, cause error) error {
	return wire.Errorf(code, "nothing of %s was written: %v", wire.Quote(w.source), cause)
}

func (w *fileWrite) tooLarge() error {
	return w.refuse(wire.ErrTooLarge, fmt.Errorf("one commit takes %d records, deleted ones included, and %d MiB of text; split the file, or use searchd index", limits.Ops, wire.MaxBody>>20))
}

func readFile(ctx context.Context, reader format.Format, f wire.File) (*fileWrite, error) {
	done, err := awaitUnpacking(ctx, f.Source, f.Body)
	if err != nil {
		return nil, err
	}
	defer done()
	columns := format.Mapping{ID: f.IDColumn, Title: f.TitleColumn}
	if f.TextColumn != "" {
		columns.Text = []string{f.TextColumn}
	}
	w := &fileWrite{source: f.Source, ids: map[string]bool{}}
	size, leftOut := 0, map[string]bool{}
	for doc, err := range reader.With(columns).Read(bytes.NewReader(f.Body)) {
		if err != nil {
			return nil, w.refuse(core.ErrInvalid, err)
		}
		u := doc.Upsert(f.Source)
		if w.ids[u.Source] {
			return nil, w.refuse(core.ErrInvalid, fmt.Errorf("line %d: an earlier record has the same id, %s", doc.Line, wire.Quote(doc.ID)))
		}
		if size += doc.Size(); size > wire.MaxBody || len(w.ops) == limits.Ops {
			return nil, w.tooLarge()
		}
		if f.Room != nil {
			if err := f.Room(size); err != nil {
				return nil, err
			}
		}
		w.ids[u.Source], w.ops, w.notRecords = true, append(w.ops, core.Op{Upsert: u}), doc.NotRecords
		w.notes = append(w.notes, doc.Notes...)
		for _, key := range doc.LeftOut {
			if !leftOut[key] && len(leftOut) < 20 {
				leftOut[key] = true
				w.notes = append(w.notes, fmt.Sprintf("the key %s is left out wherever it does not fit in a field", wire.Quote(key)))
			}
		}
	}
	if len(w.ops) == 0 {
		return nil, w.refuse(core.ErrInvalid, errors.New("it holds no records; to remove the earlier ones, delete them"))
	}
	return w, nil
}

// deleteLost adds deletes for the stored records that the file no longer holds,
// and for the one text that it may have been.
func (w *fileWrite) deleteLost(stored iter.Seq2[string, error]) error {
	if !w.ids[w.source] {
		w.ops = append(w.ops, core.Op{Delete: &core.Delete{Source: w.source}})
	}
	for id, err := range stored {
		switch {
		case err != nil:
			return err
		case w.notRecords != nil:
			// A damaged export must not cost a file its records.
			return w.refuse(core.ErrInvalid, fmt.Errorf("%w; its earlier records were kept", w.notRecords))
		case !w.ids[id]:
			w.ops = append(w.ops, core.Op{Delete: &core.Delete{Source: id}})
		}
		if len(w.ops) > limits.Ops {
			break
		}
	}
	if len(w.ops) > limits.Ops {
		return w.tooLarge()
	}
	return nil
}

func (w *fileWrite) result(batch core.BatchResult) wire.FileResult {
	if w.ids[w.source] {
		return wire.FileResult{UpsertResult: *batch.Results[0].Upsert, Notes: w.notes}
	}
	out := wire.FileResult{Records: len(w.ids), Notes: w.notes}
	revisions := sha256.New()
	for _, r := range batch.Results {
		if u := r.Upsert; u != nil {
			revisions.Write([]byte(u.Source + "\x00" + u.Revision + "\x00"))
			out.Chunks += u.Chunks
		} else if r.Delete.Deleted {
			out.Deleted++
		}
	}
	out.Source, out.Revision = w.source, hex.EncodeToString(revisions.Sum(nil)[:16])
	out.Written, out.Version = batch.Outcome == core.Committed, batch.Version
	return out
}
