package cache

import (
	"errors"
	"os"
	"path/filepath"

	"searchd/core/internal/catalog"
)

// Copies returns the path of each copy that a scope has.
func (c *Cache) Copies(scope string) (map[catalog.ID]string, error) {
	ids, err := c.copies(scope)
	paths := make(map[catalog.ID]string, len(ids))
	for _, id := range ids {
		paths[id] = c.path(scope, id)
	}
	return paths, err
}

// Unfinished returns the paths of the copies, of any scope, that have no name yet.
func (c *Cache) Unfinished() ([]string, error) {
	if c.local != nil {
		return nil, nil
	}
	folder := filepath.Join(c.dir, unfinishedFolder)
	paths, err := list(folder)
	for i, name := range paths {
		paths[i] = filepath.Join(folder, name)
	}
	return paths, err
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
