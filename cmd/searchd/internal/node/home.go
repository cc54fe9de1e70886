package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/core/storage"
	"searchd/core/storage/dir"
)

// A home is the directory that holds the lock, the announced address and the
// token. It is the storage itself, or else the cache of a remote store.
const (
	// cacheMarkerFile marks a cache, and names the store that its holder uses.
	cacheMarkerFile = ".cache-of"
	// engineFolder is the folder of a cache that the engine locks and fills.
	engineFolder = "copies"
	memosFolder  = ".files"
)

// A location is storage that is not yet held.
type location struct {
	home string
	// remote is nil if the storage is the home.
	remote storage.Store
}

func locate(ctx context.Context, opts Options) (p location, err error) {
	p.home = opts.Config.Home()
	if s := opts.Config.Storage; s.Remote() {
		p.remote, err = openRemote(ctx, opts, s)
	}
	return p, err
}

func (p location) memos() string { return filepath.Join(p.home, memosFolder) }

func (p location) storeName() string {
	if named, ok := p.remote.(storage.Named); ok {
		return named.Name()
	}
	return ""
}

// matches reports whether the home was last held for this storage.
func (p location) matches() bool {
	owner, _ := os.ReadFile(filepath.Join(p.home, cacheMarkerFile)) // A storage directory has none.
	return string(owner) == p.storeName()
}

// hold locks the home. If another process has it, the error is a *dir.HeldError.
func (p location) hold() (*dir.Store, error) {
	if err := p.checkUse(); err != nil {
		return nil, err
	}
	home, err := dir.Open(p.home)
	if err != nil || p.matches() {
		return home, err
	}
	if err := os.WriteFile(filepath.Join(p.home, cacheMarkerFile), []byte(p.storeName()), 0o600); err != nil {
		return nil, errors.Join(fmt.Errorf("open the cache: %w", err), home.Close())
	}
	return home, nil
}

// checkUse keeps storage and caches apart, since people delete caches.
func (p location) checkUse() error {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(p.home, name))
		return err == nil
	}
	switch {
	case p.remote == nil && has(cacheMarkerFile):
		return wire.Errorf(core.ErrInvalid, "%s is the cache of a bucket, not storage; give --storage the bucket's URL, or another directory", p.home)
	case p.remote != nil && has("roots") && !has(cacheMarkerFile):
		return wire.Errorf(core.ErrInvalid, "%s is a storage directory, and cannot be the cache of a bucket; set SEARCH_CACHE_DIR to another", p.home)
	}
	return nil
}

// errHeldByServer explains that a server has the home.
func (p location) errHeldByServer(held *dir.HeldError) error {
	if p.remote == nil {
		return fmt.Errorf("another searchd, at %s, already holds the storage %s; stop it, or give this one another --storage", held.Address, held.Path)
	}
	use := ""
	if !p.matches() {
		use = " for other storage"
	}
	return fmt.Errorf("another searchd, at %s, already holds the cache %s%s; stop it, or give this one another SEARCH_CACHE_DIR", held.Address, held.Path, use)
}
