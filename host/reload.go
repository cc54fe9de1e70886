package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// retireAfter is how long a replaced plugin must have had no call before it is
// closed. A request that found it before the reload may call it at any time, and
// does not say when it has done.
const retireAfter = 10 * time.Minute

// Uses names the plugins that settings rely on, so that each is checked as the
// kind that it must be. Names that no plugin has are passed over.
type Uses struct {
	Chunkers, Embedders []string
	// Storage is the plugin that holds the data, if any, even through another Host.
	// A reload may not change it.
	Storage string
}

// Check loads every declared module that is not built in, so that a wrong digest,
// ABI version, export or import shows now and not in a request. Of a built-in
// module it checks only the name and the pin, which costs nothing.
func (h *Host) Check(ctx context.Context, uses Uses) error {
	h.reloading.Lock()
	defer h.reloading.Unlock()
	h.mu.Lock()
	all := h.declared
	h.mu.Unlock()
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(all)) {
		d := all[name]
		err := h.open(d)
		if err == nil && !d.builtin() {
			err = h.try(ctx, d, uses)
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
// swap, unless nil, runs at the instant of the change, and must not call the Host.
func (h *Host) Reload(ctx context.Context, plugins map[string]Plugin, uses Uses, swap func()) (changed []string, err error) {
	next, err := declare(plugins)
	if err != nil {
		return nil, err
	}
	h.reloading.Lock()
	defer h.reloading.Unlock()
	h.mu.Lock()
	old := h.declared
	h.mu.Unlock()

	var errs []error
	for _, name := range slices.Sorted(maps.Keys(next)) {
		next[name], err = h.successor(ctx, old[name], next[name], uses)
		errs = append(errs, err)
	}
	if err = errors.Join(errs...); err == nil {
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
func (h *Host) successor(ctx context.Context, old, d *declared, uses Uses) (*declared, error) {
	if err := h.open(d); err != nil {
		return d, err
	}
	var same, embedding bool
	if old != nil {
		h.mu.Lock()
		same = reflect.DeepEqual(old.Plugin, d.Plugin) && old.open() == nil && old.module.digest == d.module.digest
		embedding = slices.Contains(old.used, embedderKind)
		h.mu.Unlock()
	}
	if same {
		if d = old; d.builtin() {
			return d, nil
		}
	}
	// Even a module that has not changed may have a new use.
	if err := h.try(ctx, d, uses); err != nil || same || !embedding {
		return d, err
	}
	// An embedder in use gives way only to one that has its model.
	p, err := h.pluginOf(d, embedderKind)
	if err == nil {
		_, err = share(p, func() *embedder { return newEmbedder(p) }).Describe(ctx)
	}
	return d, err
}

func (h *Host) open(d *declared) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := d.open(); err != nil {
		return failure("plugin", d.name, err.Error())
	}
	return nil
}

func (h *Host) pluginOf(d *declared, k *kind) (*plugin, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, errClosed
	}
	return d.as(h, k)
}

// try loads a module that has been read, as each kind that it is used as, or else
// as the kind that it exports. A chunker is also started, to judge its options.
// The other kinds may need the network to start.
func (h *Host) try(ctx context.Context, d *declared, uses Uses) error {
	var wanted []*kind
	if slices.Contains(uses.Chunkers, d.name) {
		wanted = append(wanted, chunkerKind)
	}
	if slices.Contains(uses.Embedders, d.name) {
		wanted = append(wanted, embedderKind)
	}
	guessed := len(wanted) == 0 && d.module.kind() == nil
	if guessed {
		wanted = append(wanted, chunkerKind)
	} else if len(wanted) == 0 {
		wanted = append(wanted, d.module.kind())
	}
	if guessed && d.module.abi() == 1 {
		var firsts []string
		for _, k := range kinds() {
			firsts = append(firsts, fmt.Sprintf("%s (%s)", k.entries[0], k.name))
		}
		return failure("plugin", d.name, "it exports the entry point of no kind of plugin: "+strings.Join(firsts, ", "))
	}
	for _, k := range wanted {
		p, err := h.pluginOf(d, k)
		if err == nil {
			err = p.load(ctx)
		}
		if err == nil && k == chunkerKind && !d.started {
			state := &chunking{}
			state.call = call{state: state}
			err = p.run(ctx, noEntry, &state.call)
			d.started = err == nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// install makes the change that Reload has checked.
func (h *Host) install(next map[string]*declared, storage string, swap func()) (changed []string, _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, errClosed
	}
	for name, d := range h.declared {
		// Other code, options or keys could hide the objects that the engine has written.
		stores := name == storage || slices.Contains(d.used, storeKind)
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
	h.declared = next
	if swap != nil {
		swap()
	}
	return changed, nil
}

// retire closes p after a whole period with no call. The caller holds h.mu.
func (h *Host) retire(p *plugin) {
	ended := p.ended.Load()
	h.retired[p] = time.AfterFunc(retireAfter, func() {
		h.mu.Lock()
		switch {
		case h.closed:
		case p.begun.Load() != ended:
			h.retire(p)
		default:
			delete(h.retired, p)
			defer h.discard(p)
		}
		h.mu.Unlock()
	})
}

func (h *Host) discard(p *plugin) {
	if err := p.close(); err != nil {
		h.opts.Logger.Warn("cannot free a plugin", "plugin", p.name, "error", err)
	}
}
