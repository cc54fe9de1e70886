// Package node wires one process: its store, engine, feeds, listener, reloads and
// place in a cluster.
//
// Only one process holds a storage directory, or a bucket's cache. It announces its
// address and keeps a token there, and any other command finds those and goes through
// it. Either way a command gets a [Backend], on which it calls operations.
package node

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"searchd/cmd/searchd/internal/cluster"
	"searchd/cmd/searchd/internal/config"
	"searchd/cmd/searchd/internal/ingest"
	"searchd/cmd/searchd/internal/ingest/files"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/metrics"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/core/storage/dir"
	"searchd/host"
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
	// Embeds has the engine make pending vectors, as that of a server always does.
	Embeds bool

	serving, temporary bool
}

// A Backend is a service and what must be closed after it.
type Backend struct {
	// Labels remembers which folder has each label. It may be nil.
	Labels ingest.Claims
	// Memos is the folder for what indexing remembers of files, or "".
	Memos string
	// Plugins are this process's own. One that goes through a server needs them only to read files.
	Plugins *host.Host

	opts Options
	// service is at main. It is a client, or local, or the router once a cluster is joined.
	service ops.Service
	// home, engine and loader are nil when another process does the work.
	home   *dir.Store
	engine *core.Engine
	loader *loader
	feeds  *feeds
	memory config.Shares
	// local is the service of the engine, which forwards nothing.
	local *ops.Local
	// members and router are set once this process has joined a cluster.
	members atomic.Pointer[cluster.Membership]
	router  *cluster.Router
	metrics *metrics.Metrics
	closers []func() error
	// indexing maps a scope to its *wire.Progress, and skipped to its *wire.Skipped.
	indexing, skipped sync.Map
	// served maps a scopeRef to its []string.
	served sync.Map
	// failed has room for an error from each listener and one from the store.
	failed chan error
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
	if !b.HoldsStorage() {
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

// inBackground runs work on a goroutine, which Close cancels and waits for.
func (b *Backend) inBackground(ctx context.Context, work func(context.Context)) <-chan struct{} {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	b.closers = append(b.closers, func() error {
		cancel()
		<-done
		return nil
	})
	go func() {
		defer close(done)
		work(ctx)
	}()
	return done
}

// userCache returns a folder of the user's cache, or "" if there is none.
func userCache(names ...string) string {
	top, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(append([]string{top, "searchd"}, names...)...)
}

// CodeCache returns the folder that keeps compiled plugins, or "" if there is none.
func CodeCache() string { return userCache("compiled") }

// NewHost returns a host that keeps compiled and fetched plugins in the user's cache.
func NewHost(opts host.Options) (*host.Host, error) {
	opts.CacheDir, opts.ModuleDir = CodeCache(), userCache("modules")
	return host.New(opts)
}

// openPlugins reads and compiles nothing.
func (b *Backend) openPlugins(observe func(string, time.Duration, error)) (err error) {
	b.Plugins, err = NewHost(host.Options{
		Plugins: b.opts.Config.HostPlugins(), Logger: b.opts.Logger, Progress: b.opts.Download, Observe: observe,
		Authorities: b.opts.Config.ServiceAuthorities(),
	})
	if err == nil {
		b.closers = append(b.closers, b.Plugins.Close)
	}
	return err
}

// SetIndexing shows progress in a scope's status, or stops showing it if nil. The caller
// must not change p afterwards.
func (b *Backend) SetIndexing(scope string, p *wire.Progress) { b.indexing.Store(scope, p) }

func (b *Backend) indexingOf(scope string) *wire.Progress {
	stored, _ := b.indexing.Load(scope)
	p, _ := stored.(*wire.Progress)
	return p
}

// SetSkipped is SetIndexing for the files that could not be read.
func (b *Backend) SetSkipped(scope string, s *wire.Skipped) { b.skipped.Store(scope, s) }

func (b *Backend) skippedOf(scope string) *wire.Skipped {
	stored, _ := b.skipped.Load(scope)
	s, _ := stored.(*wire.Skipped)
	return s
}

type scopeRef struct{ scope, ref string }

// SetServed shows in a ref's status which files and folders this process watches for it.
func (b *Backend) SetServed(scope, ref string, ids []string) {
	b.served.Store(scopeRef{scope, ref}, ids)
}

func (b *Backend) servedOf(scope, ref string) []string {
	stored, _ := b.served.Load(scopeRef{scope, ref})
	ids, _ := stored.([]string)
	return ids
}

// process is the ops.Process of a Backend that holds its storage. Its other methods
// lie beside the backup and the cluster.
type process struct{ *Backend }

func (p process) Reload(ctx context.Context, _ ops.None) (wire.Reloaded, error) {
	return p.loader.reload(ctx)
}

func (p process) Cut(ctx context.Context, c wire.Cut) (wire.CutResult, error) {
	return files.Cut(ctx, p.loader.host, c)
}

func (p process) Plugins() (wire.Plugins, error) {
	answer := wire.Plugins{LoadedAt: p.loader.current.Load().at}
	for _, plugin := range p.loader.host.List() {
		if plugin.Err != nil {
			return wire.Plugins{}, plugin.Err
		}
		answer.Plugins = append(answer.Plugins, wire.Plugin{
			Name: plugin.Name, Kind: plugin.Kind, Module: plugin.Module, ABI: plugin.ABI, SHA256: plugin.SHA256, Pinned: plugin.Pinned,
			Trusted: plugin.Trusted, AllowHosts: plugin.AllowHosts, Folder: plugin.Folder, Secrets: plugin.Secrets,
			Files: plugin.Files, MediaTypes: plugin.MediaTypes,
		})
	}
	return answer, nil
}

// Repaired tells one receiver that a repair in this process has lost sources.
func (b *Backend) Repaired() <-chan struct{} {
	if b.local == nil {
		return nil
	}
	return b.local.Repaired()
}
