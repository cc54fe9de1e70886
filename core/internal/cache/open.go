package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"syscall"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/internal/sparse"
	"searchd/core/storage"
)

// Upload stores the head or pack that write produces, and keeps a copy if there is room.
func (c *Cache) Upload(ctx context.Context, scope string, id catalog.ID, size int64, write func(io.Writer) error) error {
	key := id.Key(scope)
	if c.local == nil {
		copied, err := c.disk.Create(c.path(scope, id), int(size), func(file *os.File) error {
			return c.store.Create(ctx, key, func(w io.Writer) error { return write(io.MultiWriter(file, w)) })
		})
		if copied {
			return explainFull(err)
		}
	}
	return c.store.Create(ctx, key, write)
}

func explainFull(err error) error {
	if errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("%w: the cache: %w", storage.ErrFull, err)
	}
	return err
}

// mapTries lets the copies of a head and then those of its packs turn out to be damaged.
const mapTries = 3

// Map maps a stored segment of a scope that has so many bytes in all. It fetches only the head, or
// of a large segment without packs its tail. The caller releases it. A segment that is not in
// the store is storage.ErrNotFound.
func (c *Cache) Map(ctx context.Context, scope string, row *catalog.Segment, scopeBytes int64) (s *segment.Segment, err error) {
	if c.local != nil {
		return c.mapLocal(scope, row)
	}
	for range mapTries {
		s, err = c.mapCopies(ctx, scope, row, scopeBytes)
		if !errors.Is(err, segment.ErrCorrupt) && !errors.Is(err, fs.ErrNotExist) {
			return s, explainFull(err)
		}
	}
	if errors.Is(err, segment.ErrCorrupt) { // Not %w, or WithRefetch would ask for another download.
		err = fmt.Errorf("%w: %v", catalog.ErrCorrupt, err)
	}
	return nil, err
}

func (c *Cache) mapLocal(scope string, row *catalog.Segment) (*segment.Segment, error) {
	var files []*sparse.File
	for id := range row.Objects() {
		file, err := sparse.Local(c.local.Path(id.Key(scope)))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s: %w", id.Key(scope), storage.ErrNotFound)
		} else if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	s, err := segment.Map(files, nil)
	if err != nil {
		return nil, err
	}
	if err := Matches(s.Size(), s.Counts(), row); err != nil {
		s.Release()
		return nil, err
	}
	return s, nil
}

func (c *Cache) mapCopies(ctx context.Context, scope string, row *catalog.Segment, scopeBytes int64) (s *segment.Segment, err error) {
	// Under a cap, a scope that takes up to half of it is used in place. Of a larger one, the heads are.
	fits := scopeBytes <= c.max/2
	headFirst := len(row.Packs) > 0 || row.Size <= segment.Sizes.PackedFrom
	lacking := !c.disk.Has(c.path(scope, row.ID), int(row.HeadSize()))
	downloaded := make(chan error, 1)
	if lacking && headFirst {
		go func() { downloaded <- c.downloadHead(ctx, scope, row) }()
	} else {
		downloaded <- nil
	}

	files := make([]*sparse.File, 1+len(row.Packs))
	defer func() {
		for _, file := range files {
			if file != nil {
				file.Release()
			}
		}
	}()
	for i := 0; i < len(row.Packs) && err == nil; i++ {
		files[1+i], err = c.acquire(scope, row.Packs[i].ID, row.Packs[i].Size, fits)
	}
	if err := errors.Join(<-downloaded, err); err != nil {
		return nil, err
	}
	if files[0], err = c.acquire(scope, row.ID, row.HeadSize(), fits || headFirst); err != nil {
		return nil, err
	}
	if s, err = segment.Map(files, sparse.Until(ctx)); err != nil {
		return nil, err
	}
	head := files[0]
	files = nil // The segment has them now.
	if err := Matches(s.Size(), s.Counts(), row); err != nil {
		head.Discard()
		s.Release()
		return nil, fmt.Errorf("%w: %v", segment.ErrCorrupt, err)
	}
	if lacking && c.Downloaded != nil {
		c.Downloaded(scope)
	}
	return s, nil
}

func (c *Cache) acquire(scope string, id catalog.ID, size int64, wantKept bool) (*sparse.File, error) {
	return c.disk.Acquire(c.path(scope, id), int(size), func(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
		body, err := catalog.Fetch(ctx, c.store, id.Key(scope), offset, length)
		if errors.Is(err, storage.ErrNotFound) {
			err = errors.Join(catalog.ErrCorrupt, GoneError{id}, err)
		}
		return body, err
	}, wantKept)
}

// Matches checks the size of all of a segment's objects, and its counts, against the root's row for it.
func Matches(size int64, counts segment.Counts, row *catalog.Segment) error {
	if size != row.Size || counts.Sources != row.Sources || counts.Chunks != row.Chunks {
		return fmt.Errorf("%w: segment %s is not the one that the root describes", catalog.ErrCorrupt, row.ID)
	}
	return nil
}

// MaxSegment returns the size up to which a segment can be built without evicting its own inputs,
// whose vectors are read many times over.
func (c *Cache) MaxSegment() int64 {
	if c.max == 0 {
		return math.MaxInt64
	}
	return max(c.max/4, 4*segment.Sizes.PackedFrom)
}
