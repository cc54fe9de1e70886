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

// retiredFolder holds the copies that are on their way out.
const retiredFolder = ".retired"

// A Holding is what the cache has of one scope.
type Holding struct {
	Scope string
	Bytes int64
	Used  time.Time
}

// Holdings measures the copies of every scope that has any. It reads the disk,
// so no count can drift from what is there.
func (c *Cache) Holdings() (holdings []Holding, total int64, err error) {
	scopes, err := c.Scopes()
	for _, scope := range scopes {
		paths, failed := c.Copies(scope)
		err = errors.Join(err, failed)
		h := Holding{Scope: scope}
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil { // Or it was pruned meanwhile.
				h.Bytes += info.Size()
			}
		}
		if h.Bytes > 0 {
			h.Used = c.Used(scope)
			holdings, total = append(holdings, h), total+h.Bytes
		}
	}
	return holdings, total, err
}

// Stamp records when a scope was last used, in a way that outlasts the process.
// A stamp that is lost only changes the order of eviction.
func (c *Cache) Stamp(scope string, used time.Time) {
	if c.local == nil {
		_ = os.Chtimes(c.folder(scope), used, used)
	}
}

// Used returns the time of a scope's last Stamp or change to its copies, or zero
// if there was none.
func (c *Cache) Used(scope string) time.Time {
	if c.local == nil {
		if info, err := os.Stat(c.folder(scope)); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

// Retire takes all of a scope's copies away in one step, for Purge to delete.
// Copies that are made afterwards are out of Purge's reach. None may be in the
// making.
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
	if c.local != nil {
		return nil
	}
	retired := filepath.Join(c.dir, retiredFolder)
	names, err := list(retired)
	for _, name := range names {
		err = errors.Join(err, os.RemoveAll(filepath.Join(retired, name)))
	}
	return err
}
