package host

import (
	"context"
	"maps"
	"slices"
	"strings"

	"searchd/host/internal/runtime"
)

// Info describes a plugin. It holds the value of no option and no secret.
type Info struct {
	Name, Module string
	// Kind is "reader", "chunker", "embedder", "reranker" or "storage", by what the module
	// exports, or "" if it is none of them or has not been fetched.
	Kind string
	// ABI is the version that the module asks for, or 0 if it names none.
	ABI int
	// SHA256 is the module's digest. Pinned says that the declaration requires it.
	SHA256 string
	Pinned bool

	// Trusted, AllowHosts and Folder are as in Plugin, and Secrets has only the names.
	Trusted    bool
	AllowHosts []string
	Folder     string
	Secrets    []string

	// Err says why the module cannot be read, or breaks its pin.
	Err error

	// Files and MediaTypes are as in Plugin.
	Files, MediaTypes []string
}

// List describes the plugins, in order of name. It reads their modules, and
// neither fetches nor compiles any.
func (h *Host) List() []Info {
	h.mu.Lock()
	declared := h.declared
	h.mu.Unlock()
	infos := make([]Info, len(declared))
	for i, name := range slices.Sorted(maps.Keys(declared)) {
		infos[i] = h.describe(declared[name])
	}
	return infos
}

// Describe is List for one plugin, whose module it fetches if need be. It fails with Info.Err.
func (h *Host) Describe(ctx context.Context, name string) (Info, error) {
	h.mu.Lock()
	d, err := h.find(name, "plugin")
	h.mu.Unlock()
	if err == nil {
		err = h.readModule(ctx, d)
	}
	if err != nil {
		return Info{}, err
	}
	return h.describe(d), nil
}

func (h *Host) describe(d *declaration) Info {
	info := Info{
		Name: d.name, Module: d.Module, Pinned: d.SHA256 != "", Trusted: d.Trusted,
		AllowHosts: slices.Clone(d.AllowHosts), Folder: d.Folder, Secrets: slices.Sorted(maps.Keys(d.Secrets)),
		Files: slices.Clone(d.Files), MediaTypes: slices.Clone(d.MediaTypes),
	}
	h.mu.Lock()
	info.Err = d.readModule("plugin")
	h.mu.Unlock()
	if info.Err != nil {
		return info
	}
	info.SHA256, info.ABI = d.module.Digest, d.module.ABI()
	if k := kindOf(d.module); k != nil {
		info.Kind = strings.TrimSuffix(k.Name, " plugin")
	}
	return info
}

// kindOf returns the first kind with an entry point that the module exports, or nil.
func kindOf(m *runtime.Module) *runtime.Kind {
	for _, k := range kinds {
		if slices.ContainsFunc(k.Entries, func(entry string) bool { return slices.Contains(m.Exports(), entry) }) {
			return k
		}
	}
	return nil
}

// Usage sums up a plugin's calls since it was loaded.
type Usage struct {
	// PeakMemory is the most linear memory that one instance has had, in bytes.
	PeakMemory int64
	// Declined counts the calls that failed by returning a status, and not by
	// crashing or passing a limit.
	Declined int64
}

// Usage is zero for a plugin that has not run.
func (h *Host) Usage(name string) (sum Usage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if d := h.declared[name]; d != nil {
		for _, p := range d.plugins {
			stats := p.Stats()
			sum = Usage{max(sum.PeakMemory, stats.PeakMemory), sum.Declined + stats.Declined}
		}
	}
	return sum
}
