package host

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"searchd/core"
	"searchd/host/internal/builtin"
)

const (
	builtinPrefix = "builtin:"
	maxMemory     = 1 << 32
	maxModuleSize = 128 << 20
)

// builtins are the plugins that need no declaration.
var builtins = []struct {
	name, kind string
	Plugin
}{
	{"code", "chunker", Plugin{Module: builtinPrefix + "code"}},
	{"html", "chunker", Plugin{Module: builtinPrefix + "html"}},
	{"markdown", "chunker", Plugin{Module: builtinPrefix + "markdown"}},
	{"plain", "chunker", Plugin{Module: builtinPrefix + "plain"}},
	{"minilm", "embedder", Plugin{
		Module:  builtinPrefix + "bert",
		Options: map[string]string{"model": "sentence-transformers/all-MiniLM-L6-v2"},
	}},
}

// Builtins names the plugins of a kind, "chunker" or "embedder", that need no
// declaration.
func Builtins(kind string) (names []string) {
	for _, b := range builtins {
		if b.kind == kind {
			names = append(names, b.name)
		}
	}
	return names
}

// Builtin returns the declaration of one of the Builtins.
func Builtin(name string) (Plugin, bool) {
	for _, b := range builtins {
		if b.name == name {
			b.Options = maps.Clone(b.Options)
			return b.Plugin, true
		}
	}
	return Plugin{}, false
}

// A declared is one name's declaration, and what has been loaded for it.
type declared struct {
	name string
	Plugin
	// module and plugins are guarded by Host.mu once the Host has the declared.
	// The first read that succeeds fixes the bytes until a reload.
	module *module
	// plugins has one entry for each kind that the module was asked to be.
	plugins map[*kind]*plugin
	// used lists the kinds as which it has been handed out, and is guarded likewise.
	used []*kind
	// started, which Host.reloading guards, says that it has started as a chunker.
	started bool
}

// A module is the code of a declaration.
type module struct {
	digest string
	read   func() ([]byte, error)
	// exports lists the names that it exports.
	exports func() []string
}

// declare checks the declarations, and adds the built-in ones.
func declare(plugins map[string]Plugin) (map[string]*declared, error) {
	all := map[string]*declared{}
	add := func(name string, decl Plugin) {
		decl.Options, decl.Secrets = maps.Clone(decl.Options), maps.Clone(decl.Secrets)
		decl.AllowHosts = slices.Clone(decl.AllowHosts)
		decl.Trusted = decl.Trusted || decl.builtin()
		all[name] = &declared{name: name, Plugin: decl, plugins: map[*kind]*plugin{}}
	}
	for _, b := range builtins {
		add(b.name, b.Plugin)
	}
	for _, name := range slices.Sorted(maps.Keys(plugins)) {
		if err := checkDeclaration(name, plugins[name]); err != nil {
			return nil, err
		}
		add(name, plugins[name])
	}
	return all, nil
}

func (decl Plugin) builtin() bool { return strings.HasPrefix(decl.Module, builtinPrefix) }

func checkDeclaration(name string, decl Plugin) error {
	digest, err := hex.DecodeString(decl.SHA256)
	switch {
	case name == "" || name == core.AutoChunker || name == core.NoEmbedder:
		return invalid("a plugin cannot be named %q: choose another name", name)
	case decl.Module == "":
		return invalid("plugins.%s.module is empty: give the path of a .wasm file, or builtin:NAME", name)
	case decl.Memory != 0 && (decl.Memory < pageSize || decl.Memory > maxMemory):
		return invalid("plugins.%s.memory must be from 64KiB to 4GiB", name)
	case decl.Timeout < 0:
		return invalid("plugins.%s.timeout must be positive", name)
	case decl.SHA256 != "" && (err != nil || len(digest) != sha256.Size):
		return invalid("plugins.%s.sha256 must be 64 hex digits, as sha256sum prints them", name)
	}
	for _, key := range slices.Sorted(maps.Keys(decl.Secrets)) {
		if _, both := decl.Options[key]; both {
			return invalid("plugins.%s has %q among both its options and its secrets: remove one", name, key)
		}
	}
	return checkAllowHosts(name, decl.AllowHosts)
}

// open reads the module, unless it has been read, and checks it against the pin.
func (d *declared) open() error {
	if d.module != nil {
		return nil
	}
	m := &module{}
	if name, ok := strings.CutPrefix(d.Module, builtinPrefix); ok {
		found, err := builtin.Find(name)
		if err != nil {
			return err
		}
		m.digest, m.read = found.Digest, found.Bytes
	} else {
		wasm, err := readModule(d.Module)
		if err != nil {
			return fmt.Errorf("cannot read its module: %w", err)
		}
		m.digest = fmt.Sprintf("%x", sha256.Sum256(wasm))
		m.read = func() ([]byte, error) { return wasm, nil }
	}
	if d.SHA256 != "" && !strings.EqualFold(d.SHA256, m.digest) {
		return fmt.Errorf("%s has the sha256 %s, but plugins.%s.sha256 pins %s: restore the module, or change the pin",
			d.Module, m.digest, d.name, d.SHA256)
	}
	m.exports = sync.OnceValue(func() []string {
		wasm, _ := m.read() // Loading reports a module that cannot be read.
		return exportNames(wasm)
	})
	d.module = m
	return nil
}

func readModule(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > maxModuleSize:
		return nil, fmt.Errorf("%s is larger than %s", path, formatSize(maxModuleSize))
	}
	return os.ReadFile(path)
}

// as returns the plugin that the module is as kind k.
func (d *declared) as(h *Host, k *kind) (*plugin, error) {
	if d.plugins[k] == nil {
		if err := d.open(); err != nil {
			return nil, failure(k.name, d.name, err.Error())
		}
		d.plugins[k] = newPlugin(h, d, k)
	}
	return d.plugins[k], nil
}

// failure returns a core.ErrPluginFailed that names a plugin.
func failure(kind, name, message string) error {
	return &core.Error{Code: core.ErrPluginFailed, Message: fmt.Sprintf("%s %q: %s", kind, name, message)}
}
