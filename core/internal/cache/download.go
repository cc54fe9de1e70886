package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

const (
	// A head is fetched in ranges of rangeSize, parallelRanges at a time, since
	// a bucket gives each connection only a share of the network's speed.
	rangeSize      = 2 << 20
	parallelRanges = 32
	// maxDownloads bounds both the heads being fetched and the requests for them.
	maxDownloads = 32
	bufferSize   = 256 << 10
)

// downloadHead makes a verified copy of a head, or of a segment of one object, if there is room.
func (c *Cache) downloadHead(ctx context.Context, scope string, row *catalog.Segment) error {
	if err := c.files.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.files.Release(1)
	size := row.HeadSize()
	_, err := c.disk.Create(c.path(scope, row.ID), int(size), func(file *os.File) error {
		ranges, ctx := errgroup.WithContext(ctx)
		ranges.SetLimit(parallelRanges)
		for offset := int64(0); offset < size; offset += rangeSize {
			ranges.Go(func() error {
				return c.fetchRange(ctx, row.ID.Key(scope), offset, min(rangeSize, size-offset), file)
			})
		}
		if err := ranges.Wait(); err != nil {
			return err
		}
		return verifyDownload(file, row)
	})
	return err
}

func verifyDownload(file *os.File, row *catalog.Segment) error {
	data, err := unix.Mmap(int(file.Fd()), 0, int(row.HeadSize()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return os.NewSyscallError("mmap", err)
	}
	defer unix.Munmap(data) //nolint:errcheck // It fails only for what is not mapped.
	counts, err := segment.VerifyHead(data)
	if errors.Is(err, segment.ErrCorrupt) { // Not %w, since another download would not help.
		return fmt.Errorf("%w: %v", catalog.ErrCorrupt, err)
	} else if err != nil {
		return err
	}
	return Matches(row.Size, counts, row)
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
