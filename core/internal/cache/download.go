package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

const (
	// An object is fetched in ranges of rangeSize, parallelRanges at a time, since
	// a bucket gives each connection only a share of the network's speed.
	rangeSize      = 16 << 20
	parallelRanges = 8
	// maxDownloads bounds both the files being filled and the requests for them.
	maxDownloads = 32
	bufferSize   = 256 << 10
)

// download makes a verified copy of a stored segment, and maps it.
func (c *Cache) download(ctx context.Context, scope string, row *catalog.Segment) (*segment.Segment, error) {
	if err := c.files.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.files.Release(1)
	open := func(path string) (*segment.Segment, error) { return openCopy(path, row) }
	s, err := c.makeCopy(scope, row.ID, open, func(file *os.File) error {
		ranges, ctx := errgroup.WithContext(ctx)
		ranges.SetLimit(parallelRanges)
		for offset := int64(0); offset < row.Size; offset += rangeSize {
			ranges.Go(func() error {
				return c.fetchRange(ctx, row.ID.Key(scope), offset, min(rangeSize, row.Size-offset), file)
			})
		}
		return ranges.Wait()
	})
	if errors.Is(err, segment.ErrCorrupt) { // Not %w, or WithRefetch would ask for another download.
		return nil, fmt.Errorf("%w: %v", catalog.ErrCorrupt, err)
	}
	if err == nil && c.Downloaded != nil {
		c.Downloaded(scope)
	}
	return s, err
}

func (c *Cache) fetchRange(ctx context.Context, key string, offset, length int64, file io.WriterAt) error {
	if err := c.requests.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.requests.Release(1)
	body, err := catalog.Fetch(ctx, c.store, key, offset, length)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.CopyBuffer(io.NewOffsetWriter(file, offset), body, make([]byte, min(length, bufferSize)))
	return err
}
