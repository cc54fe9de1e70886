package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/core/storage"
	"searchd/core/storage/dir"
	"searchd/core/storage/s3"
	"searchd/host"
)

// OpenStore opens the store at a URL. A directory is created and locked, and the
// caller closes it. A bucket is sent no request.
func OpenStore(ctx context.Context, s config.Storage) (storage.Store, error) {
	if !s.Remote() {
		store, err := dir.Open(s.URL)
		if err != nil {
			return nil, err
		}
		return store, nil
	}
	store, err := s3.Open(ctx, s3.Options{
		URL: s.URL, Endpoint: s.Endpoint, Region: s.Region,
		AccessKeyID: s.AccessKeyID, SecretAccessKey: s.SecretAccessKey, AllowHTTP: s.AllowHTTP,
	})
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

// configurationFaults has the failures that waiting will not cure. Their texts name the fix.
var configurationFaults = []error{s3.ErrNoCredentials, s3.ErrDenied, s3.ErrNoBucket, host.ErrStoreMisconfigured}

// testRemoteStore sends a remote store one request. A fault of the configuration is
// core.ErrInvalid.
func testRemoteStore(ctx context.Context, store storage.Store, url string) error {
	limited, cancel := context.WithTimeout(ctx, commandWait)
	defer cancel()
	_, err := store.List(limited, labelsPrefix, "", 1)
	switch {
	case err == nil || ctx.Err() != nil:
		return context.Cause(ctx)
	case slices.ContainsFunc(configurationFaults, func(cause error) bool { return errors.Is(err, cause) }):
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
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	b.closers = append(b.closers, func() error { cancel(); <-done; return nil })
	go func() {
		defer close(done)
		if err := testRemoteStore(ctx, store, url); errors.Is(err, core.ErrInvalid) {
			b.failed <- err
		} else if err != nil && ctx.Err() == nil {
			b.opts.Logger.Warn("requests that need the storage fail until it answers", "error", err)
		}
	}()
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
