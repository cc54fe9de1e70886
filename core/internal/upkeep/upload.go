package upkeep

import (
	"context"
	"errors"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
)

// parallelUploads is how many packs of one rewrite are on their way at once.
const parallelUploads = 4

// An uploader stores the objects of a rewrite's segments, within the room that it is given.
type uploader struct {
	w     *writer.Writer
	room  *room
	first catalog.ID
	named int
	owes  catalog.Owing
	// scopeBytes is the size of the scope, for the cache.
	scopeBytes int64

	// The rest is for the segment that is being written. old has the packs that it may keep.
	ctx        context.Context
	uploads    *errgroup.Group
	old, packs []catalog.Pack
}

func (u *uploader) nextID() catalog.ID {
	u.named++
	return u.first.Sibling(u.named - 1)
}

// store runs build, and returns the segment that it made, with a reference for the caller.
func (u *uploader) store(ctx context.Context, sources, chunks int64, build func(ctx context.Context, head io.Writer) error) (out writer.Output, err error) {
	row := catalog.Segment{ID: u.nextID(), Sources: sources, Chunks: chunks, Owes: u.owes}
	var head writer.Buffer
	u.uploads, u.ctx = errgroup.WithContext(ctx)
	u.uploads.SetLimit(parallelUploads)
	u.packs = nil
	err = build(u.ctx, &head)
	if failed := u.uploads.Wait(); failed != nil && (err == nil || errors.Is(err, context.Canceled)) {
		err = failed
	}
	if err == nil {
		err = u.room.use(head.Size(), func() error { return u.w.Cache.Upload(ctx, u.w.Scope, row.ID, head.Size(), head.CopyTo) })
	}
	if err != nil {
		return out, err
	}

	row.Size, row.Packs = head.Size(), u.packs
	for _, pack := range row.Packs {
		row.Size += pack.Size
	}
	made, err := u.w.Cache.Map(ctx, u.w.Scope, &row, u.scopeBytes)
	if err != nil {
		return out, err
	}
	err = segment.Guard(func() error {
		out.Whole, row.Patches = segment.NewView(made, nil), made.IsPatches()
		if made.HasPacks() {
			row.Cost, row.Erased = catalog.Cost(out.Whole.Cost()), made.Erased()
		}
		return nil
	})
	if err != nil {
		made.Release()
	}
	out.Row = row
	return out, err
}

var packBuffers = sync.Pool{New: func() any { return new([]byte) }}

// WritePack implements segment.PackWriter.
func (u *uploader) WritePack(data []byte) error {
	id := u.nextID()
	trailer := catalog.PackTrailer(id, data)
	size := int64(len(data) + len(trailer))
	u.packs = append(u.packs, catalog.Pack{ID: id, Size: size})
	written, err := u.room.take(size)
	if err != nil {
		return err
	}
	buffer := packBuffers.Get().(*[]byte)
	*buffer = append(append((*buffer)[:0], data...), trailer...)
	u.uploads.Go(func() error {
		defer packBuffers.Put(buffer)
		defer written()
		return u.w.Cache.Upload(u.ctx, u.w.Scope, id, size, func(out io.Writer) error {
			_, err := out.Write(*buffer)
			return err
		})
	})
	return u.ctx.Err()
}

// KeepPack implements segment.PackWriter.
func (u *uploader) KeepPack(index int) { u.packs = append(u.packs, u.old[index]) }
