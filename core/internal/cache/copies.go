package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"searchd/core/internal/catalog"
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

// Copies returns the path of each copy that a scope has.
func (c *Cache) Copies(scope string) (map[catalog.ID]string, error) {
	entries, err := c.list(c.folder(scope))
	paths := make(map[catalog.ID]string, len(entries))
	for _, entry := range entries {
		if id, ok := catalog.ParseID(entry.Name()); ok {
			paths[id] = c.path(scope, id)
		}
	}
	return paths, err
}

// Unfinished returns the paths of the copies, of any scope, that have no name yet.
func (c *Cache) Unfinished() ([]string, error) { return c.pathsIn(unfinishedFolder) }

func (c *Cache) pathsIn(folder string) (paths []string, err error) {
	entries, err := c.list(filepath.Join(c.dir, folder))
	for _, entry := range entries {
		paths = append(paths, filepath.Join(c.dir, folder, entry.Name()))
	}
	return paths, err
}

// Prune removes the copies of a scope's segments that keep does not want.
func (c *Cache) Prune(scope string, keep func(catalog.ID) bool) error {
	paths, err := c.Copies(scope)
	for id, path := range paths {
		if !keep(id) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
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
