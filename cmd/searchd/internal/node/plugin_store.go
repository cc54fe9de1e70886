package node

import (
	"errors"
	"io"

	"searchd/core/storage"
	"searchd/host"
)

// A pluginStore has a host of its own, which no reload reaches: the store's self-test
// and the cache hold for one module and one location, for as long as the process runs.
type pluginStore struct {
	storage.Store
	storage.Named
	io.Closer
}

func openPluginStore(opts Options, name, prefix string) (storage.Store, error) {
	plugins, err := host.New(host.Options{Plugins: opts.Config.HostPlugins(), CacheDir: CodeCache(), Logger: opts.Logger})
	if err != nil {
		return nil, err
	}
	store, err := plugins.Store(name, prefix)
	if err != nil {
		return nil, errors.Join(err, plugins.Close())
	}
	return pluginStore{store, store.(storage.Named), plugins}, nil
}
