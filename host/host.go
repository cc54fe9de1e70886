// Package host runs WebAssembly plugins and adapts them to the interfaces of
// core. docs/abi.md describes what a plugin sees.
//
// These always hold:
//
//  1. A module is compiled at its first call, not before.
//  2. An instance serves one call at a time, and none after a call that trapped
//     or was stopped.
//  3. A call is bounded in memory, time, output and log volume. Breaking a bound
//     fails that call alone, with core.ErrPluginFailed.
//  4. What a guest says may hold a user's text, so it is logged at debug level only.
//
// Each kind of plugin has a file that declares its entry points, its imports
// and the state of one call: see kind and chunker.go.
package host

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"searchd/core"
)

//go:generate go run ./internal/builtin/build

// A Plugin declares a module and its settings.
type Plugin struct {
	// Module is "builtin:NAME" or the path of a .wasm file.
	Module string
	// Options reach the guest as the arguments "option.<name>".
	Options map[string]string
	// Memory bounds one instance's linear memory, in bytes. Zero means the
	// default of the plugin's kind.
	Memory int64
	// Timeout bounds one call. Zero means the default of the plugin's kind.
	Timeout time.Duration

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
}

// Options configure a Host. The zero value offers the built-in plugins.
type Options struct {
	// Plugins adds to "markdown", "plain" and "minilm", or replaces them.
	Plugins map[string]Plugin
	// CacheDir keeps compiled code between runs. Empty means no cache.
	CacheDir string
	// Logger defaults to one that discards.
	Logger *slog.Logger
	// Progress, if set, follows the download of a model's file.
	Progress func(file string, done, total int64)
}

// A Host implements core.Plugins. It is safe for concurrent use.
type Host struct {
	opts Options

	mu      sync.Mutex
	closed  bool
	plugins map[pluginKey]*plugin
}

// A pluginKey includes the kind, since a declaration does not state one.
type pluginKey struct {
	name string
	kind *kind
}

const (
	builtinPrefix = "builtin:"
	maxMemory     = 1 << 32
)

var errClosed = errors.New("the plugin host is closed")

// New checks the declarations. It reads and compiles nothing.
func New(opts Options) (*Host, error) {
	declared := map[string]Plugin{
		"markdown": {Module: builtinPrefix + "markdown"},
		"plain":    {Module: builtinPrefix + "plain"},
		"minilm": {
			Module:  builtinPrefix + "bert",
			Options: map[string]string{"model": "sentence-transformers/all-MiniLM-L6-v2"},
		},
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Plugins)) {
		decl := opts.Plugins[name]
		if err := checkDeclaration(name, decl); err != nil {
			return nil, err
		}
		decl.Options = maps.Clone(decl.Options)
		declared[name] = decl
	}
	opts.Plugins = declared
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	return &Host{opts: opts, plugins: map[pluginKey]*plugin{}}, nil
}

func checkDeclaration(name string, decl Plugin) error {
	switch {
	case name == "" || name == core.AutoChunker || name == core.NoEmbedder:
		return invalid("a plugin cannot be named %q: choose another name", name)
	case decl.Module == "":
		return invalid("plugins.%s.module is empty: give the path of a .wasm file, or builtin:NAME", name)
	case decl.Memory != 0 && (decl.Memory < pageSize || decl.Memory > maxMemory):
		return invalid("plugins.%s.memory must be from 64KiB to 4GiB", name)
	case decl.Timeout < 0:
		return invalid("plugins.%s.timeout must be positive", name)
	}
	return nil
}

// plugin returns the declared plugin name as one of kind k. The first call
// that succeeds fixes the module's bytes for the life of the Host.
func (h *Host) plugin(name string, k *kind) (*plugin, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, errClosed
	}
	key := pluginKey{name, k}
	if p := h.plugins[key]; p != nil {
		return p, nil
	}
	decl, ok := h.opts.Plugins[name]
	if !ok {
		known := slices.Sorted(maps.Keys(h.opts.Plugins))
		return nil, invalid("no %s is named %q: the declared plugins are %s", k.name, name, strings.Join(known, ", "))
	}
	p, err := newPlugin(h, name, decl, k)
	if err != nil {
		return nil, err
	}
	h.plugins[key] = p
	return p, nil
}

// Close stops the calls in flight, waits for them, and frees every instance.
func (h *Host) Close() error {
	h.mu.Lock()
	plugins := h.plugins
	h.closed, h.plugins = true, nil
	h.mu.Unlock()

	var errs []error
	for _, p := range plugins {
		errs = append(errs, p.close())
	}
	return errors.Join(errs...)
}

func invalid(format string, args ...any) error {
	return &core.Error{Code: core.ErrInvalid, Message: fmt.Sprintf(format, args...)}
}
