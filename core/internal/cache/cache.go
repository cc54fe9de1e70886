// Package cache turns stored segments into mapped ones. A local store's files
// are mapped where they lie. A remote store's are copied to a directory, whose
// loss loses nothing: a copy is written aside, mapped, and only then given its
// name, and one that is found there is verified before it is used.
//
// Since a mapping outlives its file, removing a named copy is always harmless.
package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/semaphore"

	"searchd/core/internal/catalog"
	"searchd/core/internal/dirlock"
	"searchd/core/internal/segment"
	"searchd/core/storage"
)

// The folders of a cache directory, which may hold other things as well.
const (
	copiesFolder     = "segments"
	unfinishedFolder = ".unfinished"
)

// A Cache is safe for concurrent use.
type Cache struct {
	// Downloaded, if set before the first use, is told of each segment fetched.
	Downloaded func(scope string)

	store storage.Store
	// local is the store again, if it needs no copies. The rest is then unset.
	local storage.Local

	dir       string
	lock      *dirlock.Lock
	temporary bool
	// files and requests bound the downloads of all scopes.
	files, requests *semaphore.Weighted
	// refetched counts the calls of NoteRefetch.
	refetched atomic.Uint64
}

// Open takes dir for the copies of a remote store's segments. If dir is "", they
// go to a temporary directory that Close removes.
func Open(store storage.Store, dir string) (*Cache, error) {
	if local, ok := store.(storage.Local); ok {
		return &Cache{store: store, local: local}, nil
	}
	c := &Cache{store: store, dir: dir, temporary: dir == ""}
	c.files, c.requests = semaphore.NewWeighted(maxDownloads), semaphore.NewWeighted(maxDownloads)
	var err error
	if c.temporary {
		c.dir, err = os.MkdirTemp("", "searchd-cache-")
	} else {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		c.lock, err = dirlock.Take(c.dir)
	}
	if err != nil {
		return nil, fmt.Errorf("open the cache: %w", err)
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(c.dir, unfinishedFolder)), c.removeOtherStoresCopies()); err != nil {
		return nil, fmt.Errorf("open the cache: %w", errors.Join(err, c.Close()))
	}
	return c, nil
}

// Close gives up the directory.
func (c *Cache) Close() error {
	if c.local != nil {
		return nil
	}
	if c.temporary {
		return errors.Join(c.lock.Release(), os.RemoveAll(c.dir))
	}
	return c.lock.Release()
}

func (c *Cache) folder(scope string) string { return filepath.Join(c.dir, copiesFolder, scope) }

func (c *Cache) path(scope string, id catalog.ID) string {
	return filepath.Join(c.folder(scope), id.String())
}

// Upload stores the segment that write produces, and maps it without reading
// it back. The caller releases it.
func (c *Cache) Upload(ctx context.Context, scope string, id catalog.ID, write func(io.Writer) error) (*segment.Segment, error) {
	key := id.Key(scope)
	if c.local != nil {
		if err := c.store.Create(ctx, key, write); err != nil {
			return nil, err
		}
		return segment.Open(c.local.Path(key))
	}
	return c.makeCopy(scope, id, segment.Open, func(file *os.File) error {
		return c.store.Create(ctx, key, func(w io.Writer) error { return write(io.MultiWriter(file, w)) })
	})
}

// Map maps a stored segment, downloading it unless it has an undamaged copy. The
// caller releases it. A segment that is not in the store is storage.ErrNotFound.
func (c *Cache) Map(ctx context.Context, scope string, row *catalog.Segment) (*segment.Segment, error) {
	if c.local != nil {
		key := row.ID.Key(scope)
		s, err := segment.Open(c.local.Path(key))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s: %w", key, storage.ErrNotFound)
		}
		return s, err
	}
	if s, err := openCopy(c.path(scope, row.ID), row); err == nil {
		return s, nil
	}
	return c.download(ctx, scope, row)
}

// openCopy maps a file if it is whole, and the segment that row describes.
func openCopy(path string, row *catalog.Segment) (*segment.Segment, error) {
	s, err := segment.Open(path)
	if err != nil {
		return nil, err
	}
	if err = Matches(s, row); err == nil {
		err = s.Verify()
	}
	if err != nil {
		s.Release()
		return nil, err
	}
	return s, nil
}

// Matches checks a segment against the root's row for it.
func Matches(s *segment.Segment, row *catalog.Segment) error {
	if counts := s.Counts(); s.Size() != row.Size || counts.Sources != row.Sources || counts.Chunks != row.Chunks {
		return fmt.Errorf("%w: segment %s is not the one that the root describes", catalog.ErrCorrupt, row.ID)
	}
	return nil
}

// makeCopy makes a copy from what write produces, and names it once open has mapped it.
func (c *Cache) makeCopy(scope string, id catalog.ID, open func(path string) (*segment.Segment, error), write func(*os.File) error) (_ *segment.Segment, err error) {
	defer func() {
		if errors.Is(err, syscall.ENOSPC) {
			err = fmt.Errorf("%w: the cache: %w", storage.ErrFull, err)
		}
	}()
	aside := filepath.Join(c.dir, unfinishedFolder)
	if err := errors.Join(os.MkdirAll(aside, 0o700), os.MkdirAll(c.folder(scope), 0o700)); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(aside, "")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name()) // It has another name by then, if all went well.
	if err := errors.Join(write(file), file.Close()); err != nil {
		return nil, err
	}
	s, err := open(file.Name())
	if err != nil {
		return nil, err
	}
	if err := os.Rename(file.Name(), c.path(scope, id)); err != nil {
		s.Release()
		return nil, err
	}
	s.Moved(c.path(scope, id))
	return s, nil
}

// Scratch returns a file in a remote store's cache that is gone once closed.
func (c *Cache) Scratch() (*os.File, error) {
	file, err := os.CreateTemp(c.dir, ".scratch-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
