package ingest

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
)

const (
	// importBatchBytes counts JSON, most of which is vectors.
	importBatchBytes = 8 << 20
	maxExportLine    = 1 << 30
)

// ErrPartial is an export that has fewer sources than it was made with.
var ErrPartial = errors.New("the export is incomplete")

// An Export is a file of upserts, one to a line, that has been read through once.
type Export struct {
	name string
	size int64
}

// CheckExport reads r to its end, and refuses a line that is no upsert. Unless
// partial is set, it also refuses an export that lacks sources. Several may follow
// each other, and lines with no origin are not counted.
func CheckExport(ctx context.Context, name string, r io.Reader, partial bool) (*Export, error) {
	e := &Export{name: name}
	var seen, promised int
	checkComplete := func() error {
		if partial || seen == promised {
			return nil
		}
		return fmt.Errorf("%w: it has %d of its %d sources", ErrPartial, seen, promised)
	}
	err := e.each(ctx, r, func(u *core.Upsert, _, size int) error {
		e.size += int64(size)
		if u.Origin == nil {
			return nil
		}
		if u.Origin.Sources != promised || seen == promised {
			if err := checkComplete(); err != nil {
				return err
			}
			seen, promised = 0, u.Origin.Sources
		}
		seen = min(seen+1, promised)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if e.size == 0 {
		return nil, fmt.Errorf("%s has no sources; if it comes from searchd export, that failed or its scope is empty", name)
	}
	return e, checkComplete()
}

func (e *Export) each(ctx context.Context, r io.Reader, visit func(u *core.Upsert, line, size int) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxExportLine)
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if len(line) == 0 {
			continue
		}
		u, err := wire.Decode[core.Upsert](line)
		if err != nil {
			if lines.Err() != nil {
				break
			}
			if failure := wire.DecodeError(line); failure != nil {
				return fmt.Errorf("%s: line %d says that the export failed: %s", e.name, number, failure.Message)
			}
			return fmt.Errorf("%s: line %d is cut short, or is not a source as searchd export prints it: %s", e.name, number, err.Error())
		}
		if err := errors.Join(visit(&u, number, len(line)), context.Cause(ctx)); err != nil {
			return err
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("%s has a line of over %d MiB; an export has one source to a line", e.name, maxExportLine>>20)
	} else if err != nil {
		return fmt.Errorf("read %s: %w", e.name, err)
	}
	return nil
}

// Import writes the sources that r gives, which are those that were checked. Its
// batches go one at a time, so that of two lines for a source the later wins.
func (e *Export) Import(ctx context.Context, opts Options, r io.Reader) (Summary, error) {
	w := &writer{Options: opts, ctx: ctx, checkSettingsOnce: func() error { return nil }, progress: wire.Progress{Files: 1, Bytes: e.size}}
	var next batch
	err := e.each(ctx, r, func(u *core.Upsert, line, size int) error {
		if len(next.items) == limits.Ops || len(next.items) > 0 && next.size+size > importBatchBytes {
			if err := w.send(next); err != nil {
				return err
			}
			next = batch{}
		}
		next.items = append(next.items, item{op: core.Op{Upsert: u}, file: e.name, line: line})
		next.size += size
		next.bytes += int64(size)
		return nil
	})
	if err == nil {
		next.files = 1
		err = w.send(next)
	}
	w.sumUp()
	return w.summary, err
}
