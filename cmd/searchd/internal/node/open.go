package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"searchd/cmd/searchd/internal/client"
	"searchd/cmd/searchd/internal/ingest"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/metrics"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/core/storage"
	"searchd/core/storage/dir"
	"searchd/internal/retry"
)

// A holder with no address is a short command, or a server about to start or
// stop. It is worth waiting for.
const (
	lockWait = 10 * time.Second
	lockPoll = 25 * time.Millisecond
)

// Open goes through the server at opts.URL or the one that holds the storage,
// if there is one, and else opens the storage, creating a directory if need be.
func Open(ctx context.Context, opts Options) (*Backend, error) {
	if opts.URL != "" {
		return connectToURL(opts)
	}
	return openWhenFree(ctx, opts, func(p location, held *dir.HeldError) (*Backend, error) {
		if !p.matches() {
			return nil, p.errHeldByServer(held)
		}
		return connectToHolder(ctx, opts, p, held.Address)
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
	opts.serving = true
	return openWhenFree(ctx, opts, func(p location, held *dir.HeldError) (*Backend, error) { return nil, p.errHeldByServer(held) })
}

// OpenTemporary opens empty storage that Close removes.
func OpenTemporary(ctx context.Context, opts Options) (*Backend, error) {
	path, err := os.MkdirTemp("", "searchd-")
	if err != nil {
		return nil, err
	}
	remove := func() error { return os.RemoveAll(path) }
	opts.temporary = true
	b, err := openEngine(ctx, opts, location{home: path})
	if err != nil {
		return nil, errors.Join(err, remove())
	}
	b.closers = slices.Insert(b.closers, 0, remove)
	return b, nil
}

// openWhenFree opens the engine once the home is free. If its holder announces an address
// first, the outcome is that of whenServed.
func openWhenFree(ctx context.Context, opts Options, whenServed func(location, *dir.HeldError) (*Backend, error)) (*Backend, error) {
	p, err := locate(ctx, opts)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(lockWait); ; {
		b, err := openEngine(ctx, opts, p)
		if held, ok := errors.AsType[*dir.HeldError](err); ok && held.Address != "" {
			b, err = whenServed(p, held)
		}
		_, held := errors.AsType[*dir.HeldError](err)
		if !held && !errors.Is(err, core.ErrUnavailable) || time.Now().After(deadline) {
			return b, err
		}
		if !retry.Sleep(ctx, lockPoll) {
			return nil, context.Cause(ctx)
		}
	}
}

func openEngine(ctx context.Context, opts Options, p location) (_ *Backend, err error) {
	b := &Backend{opts: opts, Labels: labelsOf(p.remote, p.home), Memos: p.memos(), metrics: metrics.New(), failed: make(chan error, 3)}
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	if err := b.openPlugins(b.metrics.PluginCall); err != nil {
		return nil, err
	}
	if b.home, err = p.hold(); err != nil {
		return nil, err
	}
	b.closers = append(b.closers, b.home.Close)
	if b.loader, err = newLoader(ctx, opts, b.Plugins); err != nil {
		return nil, err
	}
	b.loader.storage = p
	var store storage.Store = b.home
	cfg := opts.Config
	b.memory = fitToMemoryCap(cfg.Limits)
	engine := core.Options{Settings: b.loader.settings, Plugins: b.Plugins, Logger: opts.Logger, WriteMemory: b.memory.Engine, Observe: b.metrics.Work}
	engine.LeaveVectorsPending = !opts.Embeds && !opts.serving
	if p.remote != nil {
		if closer, ok := p.remote.(io.Closer); ok {
			b.closers = append(b.closers, closer.Close)
		}
		if err := b.awaitStore(ctx, p.remote); err != nil {
			return nil, err
		}
		store, engine.CacheDir = p.remote, filepath.Join(p.home, engineFolder)
		engine.CacheMax = cfg.Cache.Max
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
	b.closers, b.loader.engine = append(b.closers, b.engine.Close), b.engine
	b.metrics.WatchEngine(b.engine.Stats)
	if err := b.openFeeds(); err != nil {
		return nil, err
	}
	b.local = &ops.Local{Engine: b.engine, Feeds: b.feeds, Process: process{b}, Plugins: b.Plugins}
	b.service = b.local
	return b, nil
}

// connectToHolder goes through the holder of the storage, once it has answered.
func connectToHolder(ctx context.Context, opts Options, p location, address string) (*Backend, error) {
	var err error
	// The holder may have been started without the token that is set here.
	for _, token := range []string{opts.Config.Token, readToken(p.home)} {
		b := &Backend{opts: opts, Labels: labelsOf(p.remote, p.home), Memos: p.memos()}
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
			return b, b.openPlugins(nil)
		}
	}
	return nil, fmt.Errorf("the server at %s holds the storage %s and needs its token; set SEARCH_TOKEN to the one it was started with", address, opts.Config.Storage.URL)
}

// connectToURL goes through the server at opts.URL.
func connectToURL(opts Options) (*Backend, error) {
	token := opts.Config.Token
	// A token that was made for this machine is never sent to another.
	if u, err := url.Parse(opts.URL); err == nil && isLoopback(u.Hostname()) {
		token = cmp.Or(token, readToken(opts.Config.Home()))
	}
	remote, err := client.New(opts.URL, token, opts.Config.Authorities)
	if err != nil {
		return nil, err
	}
	if token == "" {
		return nil, wire.Errorf(core.ErrInvalid, "--url needs the server's token; set SEARCH_TOKEN or SEARCH_TOKEN_FILE")
	}
	b := &Backend{opts: opts, service: remote, Memos: userCache("files", url.QueryEscape(opts.URL))}
	if folder := userCache("labels", url.QueryEscape(opts.URL)); folder != "" {
		b.Labels = ingest.ClaimsIn(folder)
	}
	return b, b.openPlugins(nil)
}
