package cache

import (
	"os"
	"path/filepath"

	"searchd/core/internal/catalog"
	"searchd/core/storage"
)

// ownerFile names the store whose copies the directory holds.
const ownerFile = "copies-of"

// claim removes the copies that were made from any other store.
func (c *Cache) claim() error {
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
