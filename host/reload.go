package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"searchd/host/internal/runtime"
	"searchd/host/internal/store"
)

// retireAfter is how long a replaced plugin must have had no call before it is
// closed. A request that found it before the reload may call it at any time, and
// does not say when it has finished.
const retireAfter = 10 * time.Minute

// Uses names the plugins that settings rely on, so that each is checked as the
// kind that it must be. Names that no plugin has are passed over.
type Uses struct {
	Chunkers, Embedders []string
	// Storage is the plugin that holds the data, if any, even through another Host.
	// A reload may not change it.
	Storage   string
	Rerankers []string
}

// Check loads every declared module that is not built in, so that a wrong digest,
// ABI version, export or import shows now and not in a request. Of a built-in
// module it checks only the name and the pin, which costs nothing.
func (h *Host) Check(ctx context.Context, uses Uses) error {
	return h.inTurn(ctx, func(ctx context.Context, all map[string]*declaration) error {
		return checkEach(ctx, all, func(d *declaration) error {
			if err := h.readModule(ctx, d); err != nil || d.builtin() {
				return err
			}
			return h.checkLoads(ctx, d, uses)
		})
	})
}

// inTurn runs a Check or a Reload once no other does. It gives it the present
// declarations, and a context that Close ends too.
func (h *Host) inTurn(ctx context.Context, work func(context.Context, map[string]*declaration) error) error {
	// A check that has nothing to wait for succeeds even once ctx has ended.
	free := h.reloading.TryAcquire(1)
	if !free {
		if err := h.reloading.Acquire(ctx, 1); err != nil {
			return err
		}
	}
	defer h.reloading.Release(1)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(h.open, func() { cancel(runtime.ErrClosed) })()
	h.mu.Lock()
	declared := h.declared
	h.mu.Unlock()
	err := work(ctx, declared)
	if err != nil && errors.Is(context.Cause(ctx), runtime.ErrClosed) {
		return runtime.ErrClosed
	}
	return err
}

// checkEach returns what is wrong with all of the declarations, unless ctx ends first.
func checkEach(ctx context.Context, all map[string]*declaration, check func(*declaration) error) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(all)) {
		err := check(all[name])
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Reload puts new declarations in place of Options.Plugins, and returns the names
// that were added, changed or removed. It reads every module again. If any fails
// the checks, nothing changes. A plugin whose declaration and module are the same
// keeps its instances, and whoever holds a replaced one can finish with it.
//
// One Check or Reload runs at a time. Ending a Reload's context stops what it is
// compiling, and so makes way for the next.
//
// swap, unless nil, runs at the instant of the change, and must not call the Host.
func (h *Host) Reload(ctx context.Context, plugins map[string]Plugin, uses Uses, swap func()) (changed []string, err error) {
	next, err := declare(plugins, h.opts.ModuleDir)
	if err != nil {
		return nil, err
	}
	err = h.inTurn(ctx, func(ctx context.Context, old map[string]*declaration) (err error) {
		changed, err = h.replace(ctx, old, next, uses, swap)
		return err
	})
	return changed, err
}

// replace checks the next declarations, and either installs them or frees what they loaded.
func (h *Host) replace(ctx context.Context, old, next map[string]*declaration, uses Uses, swap func()) (changed []string, err error) {
	err = checkEach(ctx, next, func(d *declaration) (err error) {
		next[d.name], err = h.successor(ctx, old[d.name], d, uses)
		return err
	})
	if err == nil {
		changed, err = h.install(next, uses.Storage, swap)
	}
	if err != nil {
		for name, d := range next {
			if d != old[name] {
				for _, p := range d.plugins {
					h.discard(p)
				}
			}
		}
	}
	return changed, err
}

// successor returns old if d is the same, and else d, and checks the one it returns.
func (h *Host) successor(ctx context.Context, old, d *declaration, uses Uses) (*declaration, error) {
	if err := h.readModule(ctx, d); err != nil {
		return d, err
	}
	var same, embedding bool
	if old != nil {
		h.mu.Lock()
		same = reflect.DeepEqual(old.Plugin, d.Plugin) && old.readModule("plugin") == nil && old.module.Digest == d.module.Digest
		embedding = slices.Contains(old.used, embedderKind)
		h.mu.Unlock()
	}
	if same {
		d = old
	}
	if same && d.builtin() {
		return d, nil
	}
	// Even a module that has not changed may have a new use.
	if err := h.checkLoads(ctx, d, uses); err != nil || same || !embedding {
		return d, err
	}
	// An embedder in use is replaced only by one that can load its model.
	p, err := h.pluginOf(d, embedderKind)
	if err != nil {
		return d, err
	}
	e, err := h.embedderOf(p)
	if err == nil {
		_, err = e.Describe(ctx)
	}
	return d, err
}

// readModule also fetches a module that has an address.
func (h *Host) readModule(ctx context.Context, d *declaration) error {
	h.mu.Lock()
	err := d.readModule("plugin")
	h.mu.Unlock()
	if err != nil {
		return err
	}
	if err := d.module.Fetch(ctx); err != nil {
		return cmp.Or(ctx.Err(), runtime.Failure("plugin", d.name, err.Error()))
	}
	return nil
}

func (h *Host) pluginOf(d *declaration, k *runtime.Kind) (*runtime.Plugin, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, runtime.ErrClosed
	}
	return d.pluginOfKind(k, h.opts)
}

// checkLoads loads a module that has been read, as each kind that it is used as, or else
// as the kind that it exports. A chunker or a reader is also started, so that it checks its
// options. The other kinds may need the network to start.
func (h *Host) checkLoads(ctx context.Context, d *declaration, uses Uses) error {
	if d.isRouted() && kindOf(d.module) != nil {
		if _, err := d.routedKind(); err != nil {
			return err
		}
	}
	var wanted []*runtime.Kind
	if slices.Contains(uses.Chunkers, d.name) {
		wanted = append(wanted, chunkerKind)
	}
	if slices.Contains(uses.Embedders, d.name) {
		wanted = append(wanted, embedderKind)
	}
	if slices.Contains(uses.Rerankers, d.name) {
		wanted = append(wanted, rerankerKind)
	}
	if len(wanted) == 0 {
		exported := kindOf(d.module)
		if exported == nil && d.module.ABI() == 1 {
			var entries []string
			for _, k := range kinds {
				entries = append(entries, fmt.Sprintf("%s (%s)", k.Entries[0], k.Name))
			}
			return runtime.Failure("plugin", d.name, "it exports the entry point of no kind of plugin: "+strings.Join(entries, ", "))
		}
		// Loading it as any kind will say what is wrong with a module that is none.
		wanted = append(wanted, cmp.Or(exported, chunkerKind))
	}
	for _, k := range wanted {
		p, err := h.pluginOf(d, k)
		if err == nil {
			err = p.Load(ctx)
		}
		if err == nil && (k == chunkerKind || k == readerKind) && !d.started {
			err = p.Run(ctx, &runtime.Call{})
			d.started = err == nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// install makes the change that Reload has checked.
func (h *Host) install(next map[string]*declaration, storage string, swap func()) (changed []string, _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, runtime.ErrClosed
	}
	for name, d := range h.declared {
		// Other code, options or keys could hide the objects that the engine has written.
		stores := name == storage || slices.Contains(d.used, store.Kind)
		if stores && next[name] != d {
			return nil, invalid("plugin %q has changed, but it is the storage in use: restart to change it, or undo the change", name)
		}
	}
	for name, d := range h.declared {
		if next[name] == nil {
			changed = append(changed, name)
		}
		if next[name] != d {
			for _, p := range d.plugins {
				h.retire(p)
			}
		}
	}
	for name, d := range next {
		if h.declared[name] != d {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	h.declared, h.routed = next, routedAmong(next)
	if swap != nil {
		swap()
	}
	return changed, nil
}

// retire closes p after a whole period with no call. The caller holds h.mu.
func (h *Host) retire(p *runtime.Plugin) {
	ended := p.Stats().Ended
	h.retired[p] = time.AfterFunc(retireAfter, func() {
		h.mu.Lock()
		switch {
		case h.closed:
		case p.Stats().Begun != ended:
			h.retire(p)
		default:
			delete(h.retired, p)
			defer h.discard(p)
		}
		h.mu.Unlock()
	})
}

func (h *Host) discard(p *runtime.Plugin) {
	if err := p.Close(); err != nil {
		h.opts.Logger.Warn("cannot free a plugin", "plugin", p.Name, "error", err)
	}
}
