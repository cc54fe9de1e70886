package host

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"

	"searchd/core"
	"searchd/host/internal/remote"
	"searchd/host/internal/runtime"
	"searchd/internal/linear"
)

// maxMemory is all that a 32-bit guest can address.
const maxMemory = 1 << 32

const maxConcurrency = 64

// A builtinPlugin needs no declaration.
type builtinPlugin struct {
	name, kind string
	Plugin
}

func builtinReader(name string, files ...string) builtinPlugin {
	return builtinPlugin{name, "reader", Plugin{Module: runtime.BuiltinPrefix + name, Files: files}}
}

var builtins = []builtinPlugin{
	{"code", "chunker", Plugin{Module: runtime.BuiltinPrefix + "code"}},
	{"html", "chunker", Plugin{Module: runtime.BuiltinPrefix + "html"}},
	{"markdown", "chunker", Plugin{Module: runtime.BuiltinPrefix + "markdown"}},
	{"plain", "chunker", Plugin{Module: runtime.BuiltinPrefix + "plain"}},
	builtinReader("epub", "*.epub"),
	builtinReader("mail", "*.eml", "*.mbox"),
	builtinReader("notebook", "*.ipynb"),
	builtinReader("opendocument", "*.odt", "*.ott", "*.ods", "*.ots", "*.odp", "*.otp"),
	builtinReader("pptx", "*.pptx", "*.pptm", "*.ppsx", "*.potx"),
	builtinReader("rtf", "*.rtf"),
	builtinReader("xlsx", "*.xlsx", "*.xlsm", "*.xltx"),
	{"minilm", "embedder", Plugin{
		Module: runtime.BuiltinPrefix + "bert",
		// It has no prompts. Saying so spares a cache from release 1 the request for their file.
		Options: map[string]string{"model": "sentence-transformers/all-MiniLM-L6-v2", "query_prefix": "", "document_prefix": ""},
	}},
	{"granite", "embedder", Plugin{
		Module:  runtime.BuiltinPrefix + "bert",
		Options: map[string]string{"model": "ibm-granite/granite-embedding-small-english-r2", "window": "512"},
	}},
	{"multilingual", "embedder", Plugin{
		Module:  runtime.BuiltinPrefix + "bert",
		Options: map[string]string{"model": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"},
	}},
	{core.DefaultReranker, "reranker", Plugin{
		Module:  runtime.BuiltinPrefix + "crossencoder",
		Options: map[string]string{"model": "cross-encoder/ms-marco-MiniLM-L6-v2"},
	}},
}

// Builtins names the plugins of a kind, "reader", "chunker", "embedder" or "reranker", that need
// no declaration.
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
			b.Options, b.Files = maps.Clone(b.Options), slices.Clone(b.Files)
			return b.Plugin, true
		}
	}
	return Plugin{}, false
}

// A declaration is one named Plugin, and what has been loaded for it.
type declaration struct {
	name string
	Plugin
	// module and plugins are guarded by Host.mu once the Host has the declaration.
	// The first read that succeeds fixes the bytes until a reload.
	module *runtime.Module
	// plugins has one entry for each kind that the module was asked to be.
	plugins map[*runtime.Kind]*runtime.Plugin
	// used lists the kinds as which it has been handed out, and is guarded likewise.
	used []*runtime.Kind
	// started, which Host.reloading guards, says that a check has started it.
	started bool
	// patterns is Files, compiled. lastInLine is for the patterns that are built in.
	patterns   *gitignore.Matcher
	lastInLine bool
}

// declare checks the declarations, and adds the built-in ones.
func declare(plugins map[string]Plugin, moduleDir string) (map[string]*declaration, error) {
	all := map[string]*declaration{}
	add := func(name string, decl Plugin) {
		decl.Options, decl.Secrets = maps.Clone(decl.Options), maps.Clone(decl.Secrets)
		decl.AllowHosts, decl.Files, decl.MediaTypes = slices.Clone(decl.AllowHosts), slices.Clone(decl.Files), slices.Clone(decl.MediaTypes)
		decl.Trusted = decl.Trusted || decl.builtin()
		d := &declaration{name: name, Plugin: decl, plugins: map[*runtime.Kind]*runtime.Plugin{}}
		// A built-in reader that is declared only for its limits keeps its files.
		if own, _ := Builtin(name); own.Module == decl.Module && !plugins[name].isRouted() {
			d.Files, d.lastInLine = own.Files, true
		}
		d.patterns = compilePatterns(d.Files)
		if remote.IsAddress(decl.Module) {
			d.module = runtime.RemoteModule(decl.Module, decl.SHA256, moduleDir)
		}
		all[name] = d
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

func (decl Plugin) builtin() bool { return strings.HasPrefix(decl.Module, runtime.BuiltinPrefix) }

func checkDeclaration(name string, decl Plugin) error {
	digest, err := hex.DecodeString(decl.SHA256)
	switch {
	case name == "" || name == core.AutoChunker || name == core.NoEmbedder:
		return invalid("a plugin cannot be named %q: choose another name", name)
	case decl.Module == "":
		return invalid("plugins.%s.module is empty: give the path of a .wasm file, or builtin:NAME", name)
	case decl.Memory != 0 && (decl.Memory < linear.PageSize || decl.Memory > maxMemory):
		return invalid("plugins.%s.memory must be from 64KiB to 4GiB", name)
	case decl.Timeout < 0:
		return invalid("plugins.%s.timeout must be positive", name)
	case decl.Concurrency < 0 || decl.Concurrency > maxConcurrency:
		return invalid("plugins.%s.concurrency must be from 1 to %d", name, maxConcurrency)
	case decl.Concurrency != 0 && len(decl.AllowHosts) == 0:
		return invalid("plugins.%s.concurrency bounds the requests to an endpoint, and the plugin has no allow_hosts: remove it", name)
	case decl.SHA256 != "" && (err != nil || len(digest) != sha256.Size):
		return invalid("plugins.%s.sha256 must be 64 hex digits, as sha256sum prints them", name)
	}
	if remote.IsAddress(decl.Module) {
		if err := remote.CheckAddress(decl.Module); err != nil {
			return invalid("plugins.%s.module: %v", name, err)
		}
		if decl.SHA256 == "" {
			return invalid("plugins.%s.module is an address, so it needs a pin: add sha256, as sha256sum prints it for the .wasm file", name)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(decl.Secrets)) {
		if _, both := decl.Options[key]; both {
			return invalid("plugins.%s has %q among both its options and its secrets: remove one", name, key)
		}
	}
	for _, entry := range decl.AllowHosts {
		if !runtime.ValidHost(entry) {
			return invalid(`plugins.%s.allow_hosts has %q: give a host or a host and port, with no scheme, path or wildcard, such as "example.com" or "localhost:8080"`, name, entry)
		}
	}
	return checkRoutes(name, decl)
}

// readModule reads the module, unless it has been read, and checks it against the
// pin. Its error calls the plugin a what.
func (d *declaration) readModule(what string) error {
	if d.module != nil {
		return nil
	}
	m, err := runtime.ReadModule(d.Module)
	if err != nil {
		return runtime.Failure(what, d.name, err.Error())
	}
	if d.SHA256 != "" && !strings.EqualFold(d.SHA256, m.Digest) {
		return runtime.Failure(what, d.name, fmt.Sprintf("%s has the sha256 %s, but plugins.%s.sha256 pins %s: restore the module, or change the pin",
			d.Module, m.Digest, d.name, d.SHA256))
	}
	d.module = m
	return nil
}

// pluginOfKind returns the plugin that runs the module as kind k.
func (d *declaration) pluginOfKind(k *runtime.Kind, opts Options) (*runtime.Plugin, error) {
	if err := d.readModule(k.Name); err != nil {
		return nil, err
	}
	if d.plugins[k] == nil {
		d.plugins[k] = runtime.New(runtime.Config{
			Name: d.name, Kind: k, Module: d.module,
			Options: d.Options, Secrets: d.Secrets, Memory: d.Memory, Timeout: d.Timeout,
			Trusted: d.Trusted, AllowHosts: d.AllowHosts, Folder: d.Folder, Concurrency: int(d.Concurrency),
			CacheDir: opts.CacheDir, Logger: opts.Logger, Observe: opts.Observe, Authorities: opts.Authorities,
		})
	}
	return d.plugins[k], nil
}
