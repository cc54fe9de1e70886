// Package cache turns stored segments into mapped ones. A local store's files
// are mapped where they lie. A remote store's are copied to a directory, whose
// loss loses nothing. A head is downloaded before its segment is mapped, and package
// sparse fetches the rest as it is needed. A copy that is found there is verified
// before it is used.
//
// Since a mapping outlives its file, removing a copy is always harmless.
package cache

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"searchd/core/internal/catalog"
	"searchd/core/internal/dirlock"
	"searchd/core/internal/sparse"
	"searchd/core/storage"
)

// copiesFolder is in the cache directory, which may hold other things as well.
const copiesFolder = "segments"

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
	disk      *sparse.Disk
	max       int64
	// files and requests bound the downloads of heads, over all scopes.
	files, requests *semaphore.Weighted
	// refetched counts the calls of NoteRefetch.
	refetched atomic.Uint64
}

// Open takes dir for the copies of a remote store's segments. If dir is "", they
// go to a temporary directory that Close removes. They take at most maxBytes, unless that is 0.
func Open(store storage.Store, dir string, maxBytes int64) (*Cache, error) {
	if local, ok := store.(storage.Local); ok {
		return &Cache{store: store, local: local}, nil
	}
	c := &Cache{store: store, dir: dir, temporary: dir == "", max: maxBytes}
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
	if c.disk, err = sparse.NewDisk(c.dir, maxBytes); err == nil {
		err = errors.Join(c.removeOtherStoresCopies(), c.adoptCopies())
	}
	if err != nil {
		return nil, fmt.Errorf("open the cache: %w", errors.Join(err, c.Close()))
	}
	return c, nil
}

// Close gives up the directory.
func (c *Cache) Close() error {
	if c.local != nil {
		return nil
	}
	if c.disk != nil {
		c.disk.Close()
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
