package backend

import (
	"context"
	"errors"
	"fmt"
	"time"

	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/core/storage"
	"searchd/core/storage/dir"
	"searchd/core/storage/s3"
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
	serverWait  = 700 * time.Millisecond
	commandWait = 20 * time.Second
)

// fixes has the failures that waiting will not cure.
var fixes = map[error]string{
	s3.ErrNoCredentials: "set SEARCH_STORAGE_AWS_ACCESS_KEY_ID and SEARCH_STORAGE_AWS_SECRET_ACCESS_KEY, or an AWS profile or role",
	s3.ErrDenied:        "check the SEARCH_STORAGE_AWS_ variables, and the bucket's policy",
	s3.ErrNoBucket:      "check SEARCH_STORAGE and SEARCH_STORAGE_AWS_ENDPOINT",
}

// reach asks a remote store one question. A fault of the configuration is
// core.ErrInvalid. Any other stops a command, but not a server.
func reach(ctx context.Context, opts Options, store storage.Store) error {
	url, wait := opts.Config.Storage.URL, commandWait
	if opts.serving {
		wait = serverWait
	}
	limited, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	_, err := store.List(limited, labelsPrefix, "", 1)
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for cause, fix := range fixes {
		if errors.Is(err, cause) {
			return wire.Errorf(core.ErrInvalid, "cannot use %s: %v\n%s", url, err, fix)
		}
	}
	if opts.serving {
		opts.Logger.Warn("cannot reach the storage yet; requests that need it fail until it answers", "storage", url, "error", err)
		return nil
	}
	return fmt.Errorf("cannot reach %s: %w\ncheck SEARCH_STORAGE_AWS_ENDPOINT and the network, or try again", url, err)
}
