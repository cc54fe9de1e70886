// Package runtime owns all that every kind of plugin has in common: compiling a
// module with wazero, its pool of instances, one call and its limits, and the
// imports for input, logging and HTTP. What a kind adds is declared in a Kind.
//
// The guarantees that package host lists are kept here.
package runtime

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	goruntime "runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tetratelabs/wazero/api"

	"searchd/core"
	"searchd/host/internal/builtin"
)

// ErrClosed is the error of a call that Close has stopped, or that comes after it.
var ErrClosed = errors.New("the plugin host is closed")

// A Kind says what one kind of plugin exports, and what it may import besides the
// common functions.
type Kind struct {
	// Name is the word for it in messages.
	Name string
	// Entries are the exports that it must have, each () -> status.
	Entries []string
	Imports []Import
	// Memory and Timeout are the defaults for those of a Config.
	Memory  int64
	Timeout time.Duration
	// SpareInstances is the number of instances allowed beyond one for each core.
	SpareInstances int
	// KeepWarm is the most memory that the last idle instance may have and still be kept.
	KeepWarm int
	// Nondeterministic gives it the real clocks and unpredictable random bytes.
	Nondeterministic bool
}

// A Config describes one module, used as one kind. It must not change once it is used.
type Config struct {
	Name   string
	Kind   *Kind
	Module *Module

	// These are as in host.Plugin.
	Options, Secrets map[string]string
	Memory           int64
	Timeout          time.Duration
	Trusted          bool
	AllowHosts       []string
	Folder           string
	Concurrency      int

	// These are as in host.Options. Logger must be set.
	CacheDir    string
	Logger      *slog.Logger
	Observe     func(plugin string, took time.Duration, err error)
	Authorities *x509.CertPool
}

// A Plugin runs the calls of one Config. It is safe for concurrent use.
type Plugin struct {
	Config
	// Identity changes whenever the module or its options do. Sources store their
	// chunker's, so rebuilding a built-in chunker makes them stale.
	Identity string

	loadOnce sync.Once
	loaded   chan struct{}
	program  *program
	loadErr  error
	// stopLoading is set by the Load that starts the compiler.
	stopLoading context.CancelFunc

	pool      *pool
	transport *http.Transport

	begun, ended, declined atomic.Int64

	sharedOnce sync.Once
	shared     any
}

// New returns a Plugin that has compiled nothing yet.
func New(config Config) *Plugin {
	config.Memory = cmp.Or(config.Memory, config.Kind.Memory)
	config.Timeout = cmp.Or(config.Timeout, config.Kind.Timeout)
	return &Plugin{
		Config:    config,
		Identity:  config.Name + "@" + config.HashWithOptions(builtin.Identity(config.Module.Digest)),
		loaded:    make(chan struct{}),
		pool:      newPool(goruntime.GOMAXPROCS(0)+config.Kind.SpareInstances+2*config.Concurrency, config.Trusted),
		transport: newTransport(config.Authorities),
	}
}

// HashWithOptions returns a short hash of text and the options. Secrets do not count.
func (c *Config) HashWithOptions(text string) string {
	sum := sha256.New()
	sum.Write([]byte(text))
	for _, key := range slices.Sorted(maps.Keys(c.Options)) {
		fmt.Fprintf(sum, "%q%q", key, c.Options[key])
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

// Shared returns the one value that a kind keeps for all of a plugin's instances,
// making it on first use. If it is an io.Closer, it is closed after the last instance.
func Shared[T any](p *Plugin, create func() T) (T, error) {
	p.sharedOnce.Do(func() { p.shared = create() })
	value, ok := p.shared.(T)
	if !ok {
		return value, ErrClosed
	}
	return value, nil
}

// Run makes a call on a free instance, compiling the module and making the instance
// if need be. A new instance's searchd_init sees the options and c.State, but not c's
// input or arguments. If c has no Entry, Run only makes sure of the instance.
func (p *Plugin) Run(ctx context.Context, c *Call) (err error) {
	if p.Observe != nil && c.Entry != "" {
		defer func(began time.Time) { p.Observe(p.Name, time.Since(began), err) }(time.Now())
	}
	p.begun.Add(1)
	defer p.ended.Add(1)
	if err := p.Load(ctx); err != nil {
		return err
	}
	inst, err := p.pool.acquire(ctx, c.Scope)
	if err != nil {
		return err
	}
	defer func() { p.pool.release(ctx, inst, c.Scope) }()
	if inst == nil {
		if inst, err = p.instantiate(ctx, c.State); err != nil {
			return err
		}
	}
	if c.Entry == "" {
		return nil
	}
	before := len(inst.memory.Live)
	err = inst.invoke(ctx, c)
	p.pool.notePeak(len(inst.memory.Live))
	if err != nil && !inst.broken {
		p.declined.Add(1)
	}
	// Linear memory never shrinks. What one huge input left behind would stay
	// resident, and could fail a later call that fits a fresh instance.
	if int64(len(inst.memory.Live)-before) > p.Memory/4 || len(c.Input) > largeInput {
		inst.broken = true
	}
	return err
}

// largeInput is the size past which a call takes so long that a new instance for the next
// costs little. Otherwise every idle instance could keep what no request is charged for.
const largeInput = 2 << 20

// Stats count what a plugin has done since it was made.
type Stats struct {
	// Declined counts the calls that failed by returning a status.
	Begun, Ended, Declined int64
	// PeakMemory is the most linear memory that an instance has had after a call.
	PeakMemory int64
	// Instances is the number that exist now.
	Instances int
}

// Stats returns the counts so far.
func (p *Plugin) Stats() Stats {
	p.pool.mu.Lock()
	defer p.pool.mu.Unlock()
	return Stats{p.begun.Load(), p.ended.Load(), p.declined.Load(), int64(p.pool.peakMemory), len(p.pool.all)}
}

// Load compiles in the background, so that a caller who gives up neither
// waits for the compiler nor spoils its work for the others.
func (p *Plugin) Load(ctx context.Context) error {
	if err := p.Module.Fetch(ctx); err != nil {
		return cmp.Or(ctx.Err(), p.Failed("%v", err))
	}
	p.loadOnce.Do(func() {
		var loading context.Context
		loading, p.stopLoading = context.WithCancel(context.Background())
		go func() {
			defer close(p.loaded)
			var err error
			p.program, err = p.compile(loading)
			switch {
			case err != nil && loading.Err() != nil:
				p.loadErr = ErrClosed
			case err != nil:
				p.loadErr = p.Failed("%v", err)
			}
		}()
	})
	select {
	case <-p.loaded:
		return p.loadErr
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Imports reports whether a plugin that is loaded has an import of the ABI.
func (p *Plugin) Imports(name string) bool {
	return slices.ContainsFunc(p.program.module.ImportedFunctions(), func(f api.FunctionDefinition) bool {
		module, imported, _ := f.Import()
		return module == abiModule && imported == name
	})
}

// Close stops the compiler and the calls in flight, waits for them, and frees every instance.
func (p *Plugin) Close() error {
	p.loadOnce.Do(func() {
		p.loadErr = ErrClosed
		close(p.loaded)
	})
	if p.stopLoading != nil {
		p.stopLoading()
	}
	<-p.loaded
	p.pool.close()
	p.transport.CloseIdleConnections()

	var err error
	if p.program != nil {
		err = p.program.close()
	}
	p.sharedOnce.Do(func() {})
	if shared, ok := p.shared.(io.Closer); ok {
		err = errors.Join(err, shared.Close())
	}
	return err
}

// Failed returns a core.ErrPluginFailed that names the plugin.
func (p *Plugin) Failed(format string, args ...any) error {
	return Failure(p.Kind.Name, p.Name, fmt.Sprintf(format, args...))
}

// Failure returns a core.ErrPluginFailed that names a plugin.
func Failure(kind, name, message string) error {
	return &core.Error{Code: core.ErrPluginFailed, Message: fmt.Sprintf("%s %q: %s", kind, name, message)}
}

// FormatSize writes a number of bytes in the largest unit that divides it.
func FormatSize(n int64) string {
	switch {
	case n%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", n>>20)
	case n%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", n>>10)
	}
	return fmt.Sprintf("%d bytes", n)
}
