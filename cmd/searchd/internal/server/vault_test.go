package server

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"searchd/core/storage"
	"searchd/host"
	"searchd/internal/testkit/check"
)

// newVault is the entry of stores for the built-in encrypting folder.
func newVault(t *testing.T) func() storage.Store {
	// Kept code spares each test the compiler.
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = t.TempDir()
	}
	h, err := host.New(host.Options{CacheDir: filepath.Join(cache, "searchd", "compiled"), Plugins: map[string]host.Plugin{
		"safe": {Module: "builtin:vault", Folder: t.TempDir(), Secrets: map[string]string{"key": strings.Repeat("5a", 32)}},
	}})
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, h.Close()) })
	return func() storage.Store {
		store, err := h.Store("safe", "api")
		check.NoError(t, err)
		return store
	}
}
