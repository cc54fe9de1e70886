// Package node gives a command the service for its storage: an engine of its
// own when the storage is free, or else the process that holds it. It also owns
// the other side of that meeting, which is the listener, the announced address
// and the token kept in the storage directory, or in a bucket's cache.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"searchd/cmd/searchd/internal/client"
	"searchd/cmd/searchd/internal/cluster"
	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/ingest"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/metrics"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/core/storage"
	"searchd/core/storage/dir"
	"searchd/host"
	"searchd/internal/retry"
)

// A holder with no address is a short command, or a server about to start or
// stop. It is worth waiting for.
const (
	patience = 10 * time.Second
	pause    = 25 * time.Millisecond
)

// Options say what to open.
type Options struct {
	Config *config.Config
	// Reread gives the configuration as it is now, for a reload.
	Reread func() (*config.Config, error)
	// URL names a server to use in place of the storage.
	URL string
	// Ref is where the Backend's calls read and write, and "" for main.
	Ref    string
	Logger *slog.Logger
	// Download follows the download of a model.
	Download func(file string, done, total int64)

	serving, temporary bool
}

// A Backend is a service and what must be closed after it.
type Backend struct {
	// Labels remembers which folder has each label. It may be nil.
	Labels ingest.Claims

	opts Options
	// service is at main. It is a client, or local, or the router once a cluster is joined.
	service ops.Service
	// home, engine and loader are nil when another process does the work.
	home   *dir.Store
	engine *core.Engine
	loader *loader
	feeds  *feeds
	// local is the service of the engine, which forwards nothing.
	local *ops.Local
	// members and router are set once this process has joined a cluster.
	members  atomic.Pointer[cluster.Membership]
	router   *cluster.Router
	metrics  *metrics.Metrics
	closers  []func() error
	indexing atomic.Pointer[indexing]
	// failed has room for an error from each listener and one from the store.
	failed chan error
}

// Open goes through the server at opts.URL or the one that holds the storage,
// if there is one, and else opens the storage, creating a directory if need be.
func Open(ctx context.Context, opts Options) (*Backend, error) {
	if opts.URL != "" {
		return dial(opts)
	}
	p, err := locate(ctx, opts)
	if err != nil {
		return nil, err
	}
	return patiently(ctx, func() (*Backend, error) {
		b, err := open(ctx, opts, p)
		held, ok := errors.AsType[*dir.HeldError](err)
		switch {
		case !ok || held.Address == "":
			return b, err
		case !p.matches():
			return nil, p.taken(held)
		}
		return join(ctx, opts, p, held.Address)
	})
}

// OpenToRead is Open, except that a directory that does not exist reads as empty
// and is not created, unless there are feeds to fill it.
func OpenToRead(ctx context.Context, opts Options) (*Backend, error) {
	if s := opts.Config.Storage; opts.URL == "" && !s.Remote() && len(opts.Config.Feeds) == 0 {
		if _, err := os.Stat(s.URL); errors.Is(err, fs.ErrNotExist) {
			return OpenTemporary(ctx, opts)
		}
	}
	return Open(ctx, opts)
}

// Hold opens the storage for a server. It fails if another server has it, but not
// if a remote store is out of reach, which may pass.
func Hold(ctx context.Context, opts Options) (*Backend, error) {
	p, err := locate(ctx, opts)
	if err != nil {
		return nil, err
	}
	opts.serving = true
	return patiently(ctx, func() (*Backend, error) {
		b, err := open(ctx, opts, p)
		if held, ok := errors.AsType[*dir.HeldError](err); ok && held.Address != "" {
			return nil, p.taken(held)
		}
		return b, err
	})
}

// OpenTemporary opens empty storage that Close removes.
func OpenTemporary(ctx context.Context, opts Options) (*Backend, error) {
	path, err := os.MkdirTemp("", "searchd-")
	if err != nil {
		return nil, err
	}
	remove := func() error { return os.RemoveAll(path) }
	opts.temporary = true
	b, err := open(ctx, opts, place{home: path})
	if err != nil {
		return nil, errors.Join(err, remove())
	}
	b.closers = slices.Insert(b.closers, 0, remove)
	return b, nil
}

// Do runs a call at Options.Ref, unless the call has a ref of its own.
func (b *Backend) Do(ctx context.Context, c ops.Call) error {
	return ops.At(b.service, b.opts.Ref).Do(ctx, c)
}

// Temporary reports whether the storage is one that Close removes.
func (b *Backend) Temporary() bool { return b.opts.temporary }

// Erase finishes the erasures that this process owes. One that it goes through
// does its own.
func (b *Backend) Erase(ctx context.Context) error {
	if !b.Holds() {
		return nil
	}
	return b.engine.Erase(ctx)
}

// Close finishes the work in hand and releases the storage.
func (b *Backend) Close() error {
	var errs []error
	for _, closer := range slices.Backward(b.closers) {
		errs = append(errs, closer())
	}
	b.closers = nil
	return errors.Join(errs...)
}

func patiently(ctx context.Context, try func() (*Backend, error)) (*Backend, error) {
	for deadline := time.Now().Add(patience); ; {
		b, err := try()
		_, held := errors.AsType[*dir.HeldError](err)
		if !held && !errors.Is(err, core.ErrUnavailable) || time.Now().After(deadline) {
			return b, err
		}
		if !retry.Sleep(ctx, pause) {
			return nil, context.Cause(ctx)
		}
	}
}

func open(ctx context.Context, opts Options, p place) (_ *Backend, err error) {
	b := &Backend{opts: opts, Labels: labelsOf(p.remote, p.home), failed: make(chan error, 3)}
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	b.metrics = metrics.New()
	plugins, err := host.New(host.Options{
		Plugins: opts.Config.HostPlugins(), CacheDir: CodeCache(), Logger: opts.Logger, Progress: opts.Download,
		Observe: b.metrics.PluginCall,
	})
	if err != nil {
		return nil, err
	}
	b.closers = append(b.closers, plugins.Close)
	if b.home, err = p.hold(); err != nil {
		return nil, err
	}
	b.closers = append(b.closers, b.home.Close)
	// Only the holder checks the modules, so that a bad one stops no client of a server.
	if b.loader, err = newLoader(ctx, opts, plugins); err != nil {
		return nil, err
	}
	b.loader.storage = p
	var store storage.Store = b.home
	cfg := opts.Config
	engine := core.Options{Settings: b.loader.settings, Plugins: plugins, Logger: opts.Logger, WriteMemory: cfg.Limits.Engine()}
	engine.Observe = b.metrics.Work
	if p.remote != nil {
		if closer, ok := p.remote.(io.Closer); ok {
			b.closers = append(b.closers, closer.Close)
		}
		if err := b.reach(ctx, p.remote); err != nil {
			return nil, err
		}
		store, engine.CacheDir = p.remote, filepath.Join(p.home, engineFolder)
		engine.Evict, engine.CacheBudget, engine.CacheIdle = cfg.Cache.Evict, cfg.Cache.Budget, cfg.Cache.Idle
	}
	if b.isNode() {
		engine.Role = b.role
	}
	// The engine outlives a signal, to finish the requests in flight.
	b.engine, err = core.Open(context.WithoutCancel(ctx), store, engine)
	if err != nil {
		return nil, err
	}
	b.closers = append(b.closers, b.engine.Close)
	b.metrics.WatchEngine(b.engine.Stats)
	if err := b.openFeeds(); err != nil {
		return nil, err
	}
	b.local = &ops.Local{Engine: b.engine, Feeds: b.feeds, Process: process{b}}
	b.service = b.local
	return b, nil
}

// userCache returns a folder of the user's cache, or "" if there is none.
func userCache(names ...string) string {
	top, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(append([]string{top, "searchd"}, names...)...)
}

// join goes through the holder of the storage, once it has answered.
func join(ctx context.Context, opts Options, p place, address string) (*Backend, error) {
	var err error
	// The holder may have been started without the token that is set here.
	for _, token := range []string{opts.Config.Token, keptToken(p.home)} {
		b := &Backend{opts: opts, Labels: labelsOf(p.remote, p.home)}
		b.service, err = client.New(address, token, nil)
		if err != nil {
			return nil, err
		}
		if token == "" {
			continue
		}
		_, err = ops.Known.Call(ctx, b.service, "default", wire.Hashes{Hashes: []string{}})
		if !errors.Is(err, wire.ErrUnauthorized) {
			if errors.Is(err, core.ErrUnavailable) {
				return nil, err
			}
			return b, nil
		}
	}
	return nil, fmt.Errorf("the server at %s holds the storage %s and needs its token; set SEARCH_TOKEN to the one it was started with", address, opts.Config.Storage.URL)
}

// dial goes through the server at opts.URL.
func dial(opts Options) (*Backend, error) {
	token := opts.Config.Token
	// A token that was made for this machine is never sent to another.
	if u, err := url.Parse(opts.URL); err == nil && isLoopback(u.Hostname()) {
		token = cmp.Or(token, keptToken(opts.Config.Home()))
	}
	remote, err := client.New(opts.URL, token, opts.Config.Authorities)
	if err != nil {
		return nil, err
	}
	if token == "" {
		return nil, wire.Errorf(core.ErrInvalid, "--url needs the server's token; set SEARCH_TOKEN or SEARCH_TOKEN_FILE")
	}
	b := &Backend{opts: opts, service: remote}
	if folder := userCache("labels", url.QueryEscape(opts.URL)); folder != "" {
		b.Labels = ingest.ClaimsIn(folder)
	}
	return b, nil
}

// CodeCache returns the folder that keeps compiled plugins, or "" if there is none.
func CodeCache() string { return userCache("compiled") }
