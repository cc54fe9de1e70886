package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A kind is one part of the ABI: what such a plugin exports, and what it may
// import besides the common functions.
type kind struct {
	// name is the word for it in messages.
	name string
	// entries are the exports that it must have, each () -> status.
	entries []string
	imports []hostFunc
	// memory and timeout apply where the declaration is silent.
	memory  int64
	timeout time.Duration
	// spare is the number of instances allowed beyond one a core.
	spare int
	// keepWarm is the most memory with which the last idle instance is kept.
	keepWarm int
	// realWorld gives it the real clocks and unpredictable random bytes.
	realWorld bool
}

// A plugin is one declared module, used as one kind.
type plugin struct {
	host *Host
	name string
	kind *kind
	// decl has the kind's defaults filled in.
	decl Plugin
	// identity changes whenever the module or its options do.
	identity string
	read     func() ([]byte, error)

	loadOnce sync.Once
	loaded   chan struct{}
	program  *program
	loadErr  error

	pool  *pool
	tally tally

	// begun and ended count its calls.
	begun, ended atomic.Uint64

	sharedOnce sync.Once
	shared     any
}

// newPlugin takes a declared whose module has been read.
func newPlugin(h *Host, d *declared, k *kind) *plugin {
	name, decl := d.name, d.Plugin
	decl.Memory = cmp.Or(decl.Memory, k.memory)
	decl.Timeout = cmp.Or(decl.Timeout, k.timeout)
	p := &plugin{host: h, name: name, kind: k, decl: decl, read: d.module.read, loaded: make(chan struct{})}
	p.pool = newPool(runtime.GOMAXPROCS(0)+k.spare, decl.Trusted)

	sum := sha256.New()
	sum.Write([]byte(d.module.digest))
	for _, key := range slices.Sorted(maps.Keys(decl.Options)) {
		fmt.Fprintf(sum, "%q%q", key, decl.Options[key])
	}
	p.identity = name + "@" + hex.EncodeToString(sum.Sum(nil)[:8])
	return p
}

// share returns the one value that a kind keeps for all of a plugin's
// instances, making it on first use. If it is an io.Closer, it is closed after
// the last instance.
func share[T any](p *plugin, create func() T) T {
	p.sharedOnce.Do(func() { p.shared = create() })
	value, _ := p.shared.(T)
	return value
}

// noEntry has run make sure of an instance, and call nothing.
const noEntry = ""

// run calls one entry point on a free instance, compiling the module and
// making the instance if need be. A new instance's searchd_init sees the
// options and c.state, but not c's input or arguments.
func (p *plugin) run(ctx context.Context, entry string, c *call) (err error) {
	if observe := p.host.opts.Observe; observe != nil && entry != noEntry {
		defer func(began time.Time) { observe(p.name, time.Since(began), err) }(time.Now())
	}
	p.begun.Add(1)
	defer p.ended.Add(1)
	if err := p.load(ctx); err != nil {
		return err
	}
	inst, err := p.pool.acquire(ctx, c.scope)
	if err != nil {
		return err
	}
	defer func() { p.pool.release(inst, c.scope) }()
	if inst == nil {
		if inst, err = p.instantiate(ctx, c.state); err != nil {
			return err
		}
	}
	if entry == noEntry {
		return nil
	}
	before := len(inst.memory.live)
	err = inst.invoke(ctx, entry, c)
	p.tally.add(inst, err)
	// Linear memory never shrinks. What one huge input left behind would stay
	// resident, and could fail a later call that fits a fresh instance.
	if int64(len(inst.memory.live)-before) > p.decl.Memory/4 {
		inst.broken = true
	}
	return err
}

// load compiles in the background, so that a caller who gives up neither
// waits for the compiler nor spoils its work for the others.
func (p *plugin) load(ctx context.Context) error {
	p.loadOnce.Do(func() {
		go func() {
			defer close(p.loaded)
			var err error
			if p.program, err = p.compile(); err != nil {
				p.loadErr = p.failed("%v", err)
			}
			p.read = nil
		}()
	})
	select {
	case <-p.loaded:
		return p.loadErr
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *plugin) close() error {
	p.loadOnce.Do(func() {
		p.loadErr = errClosed
		close(p.loaded)
	})
	<-p.loaded
	p.pool.close()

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

// failed returns a core.ErrPluginFailed that names the plugin.
func (p *plugin) failed(format string, args ...any) error {
	return failure(p.kind.name, p.name, fmt.Sprintf(format, args...))
}

func formatSize(n int64) string {
	switch {
	case n%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", n>>20)
	case n%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", n>>10)
	}
	return fmt.Sprintf("%d bytes", n)
}
