package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

// retiredFolder holds the evicted copies that have yet to be deleted.
const retiredFolder = ".retired"

// A Usage is the disk space that the copies of one scope take.
type Usage struct {
	Scope string
	Bytes int64
	Used  time.Time
}

// Usages measures the copies of every scope that has any. It reads the disk,
// so no count can drift from what is there.
func (c *Cache) Usages() (usages []Usage, total int64, err error) {
	scopes, err := c.Scopes()
	for _, scope := range scopes {
		paths, failed := c.Copies(scope)
		err = errors.Join(err, failed)
		usage := Usage{Scope: scope}
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil { // Or it was pruned meanwhile.
				usage.Bytes += info.Size()
			}
		}
		if usage.Bytes > 0 {
			usage.Used = c.LastUse(scope)
			usages, total = append(usages, usage), total+usage.Bytes
		}
	}
	return usages, total, err
}

// SetLastUse records when a scope was last used, as its folder's time, which outlasts the
// process. A failure only changes the order of eviction.
func (c *Cache) SetLastUse(scope string, used time.Time) {
	if c.local == nil {
		_ = os.Chtimes(c.folder(scope), used, used)
	}
}

// LastUse returns the time given to SetLastUse or that of a later change to the scope's
// copies, or zero if there was neither.
func (c *Cache) LastUse(scope string) time.Time {
	if c.local == nil {
		if info, err := os.Stat(c.folder(scope)); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

// Retire moves all of a scope's copies aside in one step, for Purge to delete. Purge
// leaves alone the copies that are made afterwards. No download may be running.
func (c *Cache) Retire(scope string) error {
	retired := filepath.Join(c.dir, retiredFolder)
	if err := os.MkdirAll(retired, 0o700); err != nil {
		return err
	}
	err := os.Rename(c.folder(scope), filepath.Join(retired, fmt.Sprintf("%s-%016x", scope, rand.Uint64())))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Purge deletes what this process or an earlier one has retired.
func (c *Cache) Purge() error {
	paths, err := c.pathsIn(retiredFolder)
	for _, path := range paths {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}
