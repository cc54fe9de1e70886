package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/core/storage"
	"searchd/core/storage/s3"
	"searchd/host"
)

// openRemote opens a plugin's store or a bucket, and sends it no request.
func openRemote(ctx context.Context, opts Options, s config.Storage) (storage.Store, error) {
	if name, prefix, ok := s.Plugin(); ok {
		return openPluginStore(opts, name, prefix)
	}
	store, err := s3.Open(ctx, opts.Config.BucketOptions(s))
	if err != nil {
		return nil, wire.Errorf(core.ErrInvalid, "%v", err)
	}
	return store, nil
}

// How long a start waits for a remote store's first answer.
const (
	serverWait  = 500 * time.Millisecond
	commandWait = 20 * time.Second
)

// isConfigurationFault reports a failure that waiting will not cure. Its text names the fix.
func isConfigurationFault(err error) bool {
	return errors.Is(err, s3.ErrNoCredentials) || errors.Is(err, s3.ErrDenied) || errors.Is(err, s3.ErrNoBucket) || errors.Is(err, host.ErrStoreMisconfigured)
}

// awaitAnswer sends a remote store one small request.
// Compiling a plugin can take longer than the wait on a slow machine, so it comes first.
func awaitAnswer(ctx context.Context, store storage.Store) error {
	if plugin, ok := store.(loadable); ok {
		_ = plugin.Load(ctx) // The request fails likewise, and says whether the settings are at fault.
	}
	ctx, cancel := context.WithTimeout(ctx, commandWait)
	defer cancel()
	_, err := store.List(ctx, labelsPrefix, "", 1)
	return err
}

// testRemoteStore sends a remote store one request. A fault of the configuration is
// core.ErrInvalid.
func testRemoteStore(ctx context.Context, store storage.Store, url string) error {
	err := awaitAnswer(ctx, store)
	switch {
	case err == nil || ctx.Err() != nil:
		return context.Cause(ctx)
	case isConfigurationFault(err):
		return wire.Errorf(core.ErrInvalid, "cannot use the storage: %v", err)
	}
	settings := "SEARCH_STORAGE_AWS_ENDPOINT"
	if _, ok := store.(pluginStore); ok {
		settings = "the plugin's settings"
	}
	return fmt.Errorf("cannot reach %s: %w\ncheck %s and the network, or try again", url, err, settings)
}

// awaitStore fails a command unless the remote store answers. A server fails only for
// a fault of the configuration, and through Server.Failed if that shows late.
func (b *Backend) awaitStore(ctx context.Context, store storage.Store) error {
	url := b.opts.Config.Storage.URL
	if !b.opts.serving {
		return testRemoteStore(ctx, store, url)
	}
	done := b.inBackground(ctx, func(ctx context.Context) {
		if err := testRemoteStore(ctx, store, url); errors.Is(err, core.ErrInvalid) {
			b.failed <- err
		} else if err != nil && ctx.Err() == nil {
			b.opts.Logger.Warn("requests that need the storage fail until it answers", "error", err)
		}
	})
	select {
	case <-done:
	case <-time.After(serverWait):
	}
	select {
	case err := <-b.failed:
		return err
	default:
		return nil
	}
}

// A pluginStore has a host of its own, which no reload reaches: the store's self-test
// and the cache hold for one module and one location, for as long as the process runs.
type pluginStore struct {
	storage.Store
	storage.Named
	io.Closer
	loadable
}

type loadable interface{ Load(context.Context) error }

func openPluginStore(opts Options, name, prefix string) (storage.Store, error) {
	plugins, err := NewHost(host.Options{Plugins: opts.Config.HostPlugins(), Logger: opts.Logger, Authorities: opts.Config.ServiceAuthorities()})
	if err != nil {
		return nil, err
	}
	store, err := plugins.Store(name, prefix)
	if err != nil {
		return nil, errors.Join(err, plugins.Close())
	}
	return pluginStore{store, store.(storage.Named), plugins, store.(loadable)}, nil
}
