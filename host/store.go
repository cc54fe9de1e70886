package host

import (
	"searchd/core/storage"
	"searchd/host/internal/store"
	"searchd/host/internal/store/folder"
)

// ErrStoreMisconfigured marks a failure of a storage plugin that waiting will
// not cure, such as a wrong key or a module that cannot be loaded.
var ErrStoreMisconfigured = store.ErrMisconfigured

// Store returns the storage plugin name, keeping its objects below prefix, which
// is empty or has the form of a key. It calls nothing yet. The store is a
// storage.Named, and works until the Host is closed. Its method
// Load(context.Context) error compiles the plugin ahead of the first call.
func (h *Host) Store(name, prefix string) (storage.Store, error) {
	if prefix != "" {
		if !folder.ValidPath(prefix) {
			return nil, invalid(`%q cannot be a prefix of keys: use printable ASCII, with no part between slashes that is empty or starts with "."`, prefix)
		}
		prefix += "/"
	}
	p, err := h.plugin(name, store.Kind)
	if err != nil {
		return nil, err
	}
	return store.New(p, prefix)
}
