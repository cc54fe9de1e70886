// Package host runs WebAssembly plugins and adapts them to the interfaces of
// core. docs/abi.md describes what a plugin sees.
//
// These always hold:
//
//  1. A module is compiled at its first call, or by Check or Reload, not before.
//  2. An instance serves one call at a time, and none after a call that trapped
//     or was stopped.
//  3. A call is bounded in memory, time, output and log volume. Breaking a bound
//     fails that call alone, with core.ErrPluginFailed.
//     Compiling is bounded in memory and time too, and Close never waits for it.
//  4. What a guest says may hold a user's text, so it is logged at debug level only.
//
// A module that is not built in is compiled in a child process, which is the running
// executable started again. This package takes that process over while it is initialised,
// so a program's main never runs there and needs no change. The init functions of
// packages that do not import this one may run there first.
//
// Each kind of plugin has a file here: chunker.go is the simplest. It declares the
// kind's entry points, its imports and the state of one call. internal/runtime
// does what all kinds need, and internal/model runs a model for those that have one.
package host

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"searchd/core"
	"searchd/host/internal/runtime"
	"searchd/host/internal/store"
)

//go:generate go run ./internal/builtin/build

// A Plugin declares a module and its settings.
type Plugin struct {
	// Module is "builtin:NAME", the path of a .wasm file, or an https:// or oci:// address,
	// which needs a SHA256.
	Module string
	// Options reach the guest as the arguments "option.<name>".
	Options map[string]string
	// Memory bounds one instance's linear memory, in bytes. Zero means the
	// default of the plugin's kind.
	Memory int64
	// Timeout bounds one call. Zero means the default of the plugin's kind.
	Timeout time.Duration
	// Concurrency, from 1 to 64, bounds the calls in flight of an embedder or a reranker that
	// has AllowHosts: so many for documents, and as many for searches. Zero means one a core
	// and at most 4 for documents, and leaves searches bounded by the number of instances.
	Concurrency int64

	// SHA256, if set, is the hex digest that the module must have.
	SHA256 string
	// Trusted lets one instance handle the text of several scopes. Built-in
	// modules always are.
	Trusted bool
	// AllowHosts lists the hosts that the guest may reach by HTTP.
	AllowHosts []string
	// Folder is the one folder whose files the guest may use. Empty means none.
	Folder string
	// Secrets reach the guest as Options do, but are never shown, and are no
	// part of a plugin's identity.
	Secrets map[string]string

	// Files, which are patterns as in .gitignore, and MediaTypes, such as "image/*", send files
	// to a reader or a chunker. See Host.Routes.
	Files, MediaTypes []string
}

// Options configure a Host. The zero value offers the built-in plugins.
type Options struct {
	// Plugins adds to the Builtins, or replaces them.
	Plugins map[string]Plugin
	// CacheDir keeps compiled code between runs. Empty means no cache.
	CacheDir string
	// Logger defaults to one that discards.
	Logger *slog.Logger
	// Observe, if set, is called as each call of a plugin ends. The time includes
	// the wait for an instance.
	Observe func(plugin string, took time.Duration, err error)
	// Progress, if set, follows the download of a model's file.
	Progress func(file string, done, total int64)
	// ModuleDir keeps the modules that were fetched. Empty means that each Host fetches its own.
	ModuleDir string
	// Authorities vouch for the hosts that guests reach by HTTPS. Nil means the system's.
	Authorities *x509.CertPool
}

// A Host implements core.Plugins and core.Rerankers. It is safe for concurrent use.
type Host struct {
	opts Options

	// reloading lets one Check or Reload run at a time.
	reloading *semaphore.Weighted
	// open lasts until Close.
	open     context.Context
	shutDown context.CancelFunc

	mu     sync.Mutex
	closed bool
	// declared is replaced whole, and never changed.
	declared map[string]*declaration
	// routed has those of them that files are sent to, in the order of their turns.
	routed []*declaration
	// retired holds the replaced plugins, each with the timer that will close it.
	retired map[*runtime.Plugin]*time.Timer
}

// kinds lists every kind of plugin.
var kinds = []*runtime.Kind{chunkerKind, embedderKind, rerankerKind, store.Kind, readerKind}

// New checks the declarations. It reads and compiles nothing.
func New(opts Options) (*Host, error) {
	all, err := declare(opts.Plugins, opts.ModuleDir)
	if err != nil {
		return nil, err
	}
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	h := &Host{opts: opts, reloading: semaphore.NewWeighted(1), declared: all, routed: routedAmong(all), retired: map[*runtime.Plugin]*time.Timer{}}
	h.open, h.shutDown = context.WithCancel(context.Background())
	return h, nil
}

// plugin returns the declared plugin name as one of kind k.
func (h *Host) plugin(name string, k *runtime.Kind) (*runtime.Plugin, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	d, err := h.find(name, k.Name)
	if err != nil {
		return nil, err
	}
	p, err := d.pluginOfKind(k, h.opts)
	if err == nil && !slices.Contains(d.used, k) {
		d.used = append(d.used, k)
	}
	return p, err
}

// find returns a declaration. Its error calls the plugin a what. The caller holds h.mu.
func (h *Host) find(name, what string) (*declaration, error) {
	if h.closed {
		return nil, runtime.ErrClosed
	}
	d, ok := h.declared[name]
	if !ok {
		known := slices.Sorted(maps.Keys(h.declared))
		return nil, invalid("no %s is named %q: the declared plugins are %s", what, name, strings.Join(known, ", "))
	}
	return d, nil
}

// Stack returns the lines of a guest's stack, innermost first, if err is that of a call that
// trapped or was stopped at a limit. They begin with what the guest printed, which may quote
// a document.
func Stack(err error) []string {
	if crash, ok := errors.AsType[*runtime.Crash](err); ok {
		return crash.Stack()
	}
	return nil
}

// Close stops the compilers and the calls in flight, waits for them, and frees every instance.
func (h *Host) Close() error {
	h.shutDown()
	h.mu.Lock()
	var plugins []*runtime.Plugin
	for _, d := range h.declared {
		plugins = slices.AppendSeq(plugins, maps.Values(d.plugins))
	}
	for p, timer := range h.retired {
		timer.Stop()
		plugins = append(plugins, p)
	}
	h.closed, h.declared, h.retired = true, nil, nil
	h.mu.Unlock()

	var errs []error
	for _, p := range plugins {
		errs = append(errs, p.Close())
	}
	return errors.Join(errs...)
}

func invalid(format string, args ...any) error {
	return &core.Error{Code: core.ErrInvalid, Message: fmt.Sprintf(format, args...)}
}
