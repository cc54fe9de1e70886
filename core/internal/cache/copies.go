package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/sparse"
	"searchd/core/storage"
)

// list reads a folder of the cache, which is empty if it is missing or the store is local.
func (c *Cache) list(folder string) ([]fs.DirEntry, error) {
	if c.local != nil {
		return nil, nil
	}
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// Scopes lists the scopes that may have copies.
func (c *Cache) Scopes() (scopes []string, err error) {
	entries, err := c.list(filepath.Join(c.dir, copiesFolder))
	for _, entry := range entries {
		if entry.IsDir() { // A file browser may leave files of its own.
			scopes = append(scopes, entry.Name())
		}
	}
	return scopes, err
}

// A Copy is the file that has an object's bytes.
type Copy struct {
	Path string
	// Partial says that it lacks some blocks.
	Partial bool
}

// Copies returns the copies that a scope has.
func (c *Cache) Copies(scope string) (map[catalog.ID]Copy, error) {
	copies := map[catalog.ID]Copy{}
	if c.local != nil {
		return copies, nil
	}
	// One that gets its name or loses it meanwhile is seen at least once.
	addPartial := func() {
		for name, path := range c.disk.Partial(c.folder(scope)) {
			id, _ := catalog.ParseID(name)
			copies[id] = Copy{path, true}
		}
	}
	addPartial()
	entries, err := c.list(c.folder(scope))
	for _, entry := range entries {
		if id, ok := catalog.ParseID(entry.Name()); ok {
			copies[id] = Copy{Path: c.path(scope, id)}
		}
	}
	addPartial()
	return copies, err
}

// adoptCopies counts against the cap what an earlier process left, the stalest scope first.
func (c *Cache) adoptCopies() error {
	if c.max == 0 {
		return nil
	}
	usages, _, err := c.Usages()
	slices.SortStableFunc(usages, func(a, b Usage) int { return a.Used.Compare(b.Used) })
	for _, usage := range usages {
		copies, failed := c.Copies(usage.Scope)
		err = errors.Join(err, failed)
		for _, found := range copies {
			if info, err := os.Stat(found.Path); err == nil {
				c.disk.Adopt(found.Path, int(info.Size()))
			}
		}
	}
	return err
}

// Unfinished returns the paths of the copies, of any scope, that have no name yet.
func (c *Cache) Unfinished() ([]string, error) { return c.pathsIn(sparse.UnfinishedFolder) }

func (c *Cache) pathsIn(folder string) (paths []string, err error) {
	entries, err := c.list(filepath.Join(c.dir, folder))
	for _, entry := range entries {
		paths = append(paths, filepath.Join(c.dir, folder, entry.Name()))
	}
	return paths, err
}

// Prune removes the copies of a scope's objects that keep does not want.
func (c *Cache) Prune(scope string, keep func(catalog.ID) bool) error {
	copies, err := c.Copies(scope)
	for id := range copies {
		if !keep(id) {
			err = errors.Join(err, c.disk.Remove(c.path(scope, id)))
		}
	}
	return err
}

// PruneTo is Prune for all but the objects of a root's segments, and those that inFlight wants.
func (c *Cache) PruneTo(scope string, root *catalog.Root, inFlight func(catalog.ID) bool) error {
	if c.local != nil {
		return nil
	}
	needed := root.SegmentObjects()
	return c.Prune(scope, func(id catalog.ID) bool { return needed[id] > 0 || inFlight != nil && inFlight(id) })
}

// ownerFile names the store whose copies the directory holds.
const ownerFile = "copies-of"

// removeOtherStoresCopies removes the copies that were made from any other store.
func (c *Cache) removeOtherStoresCopies() error {
	owner := "\n"
	if named, ok := c.store.(storage.Named); ok {
		owner = named.Name() + owner
	}
	path := filepath.Join(c.dir, ownerFile)
	if found, err := os.ReadFile(path); err == nil && string(found) == owner {
		return nil
	}
	scopes, err := c.Scopes()
	if err != nil {
		return err
	}
	for _, scope := range scopes {
		if err := c.Prune(scope, func(catalog.ID) bool { return false }); err != nil {
			return err
		}
		_ = os.Remove(c.folder(scope)) // It stays if it holds anything but copies.
	}
	return os.WriteFile(path, []byte(owner), 0o600)
}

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
		copies, failed := c.Copies(scope)
		err = errors.Join(err, failed)
		usage := Usage{Scope: scope}
		for _, found := range copies {
			switch info, err := os.Stat(found.Path); {
			case err != nil: // It was pruned meanwhile.
			case found.Partial:
				usage.Bytes += info.Sys().(*syscall.Stat_t).Blocks * 512
			default:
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
	err := c.disk.MoveFolder(c.folder(scope), filepath.Join(retired, fmt.Sprintf("%s-%016x", scope, rand.Uint64())))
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
