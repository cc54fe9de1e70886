package host

import (
	"maps"
	"slices"
	"strings"

	"searchd/host/internal/runtime"
)

// Info describes a plugin. It holds the value of no option and no secret.
type Info struct {
	Name, Module string
	// Kind is "chunker", "embedder", "reranker" or "storage", by what the module exports, or ""
	// if it is none of them.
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
}

// List describes the plugins, in order of name. It reads their modules and
// compiles none.
func (h *Host) List() []Info {
	h.mu.Lock()
	infos, modules := make([]Info, len(h.declared)), make([]*runtime.Module, len(h.declared))
	for i, name := range slices.Sorted(maps.Keys(h.declared)) {
		d := h.declared[name]
		infos[i] = Info{
			Name: name, Module: d.Module, Pinned: d.SHA256 != "", Trusted: d.Trusted,
			AllowHosts: slices.Clone(d.AllowHosts), Folder: d.Folder, Secrets: slices.Sorted(maps.Keys(d.Secrets)),
		}
		infos[i].Err = d.readModule("plugin")
		modules[i] = d.module
	}
	h.mu.Unlock()

	for i, m := range modules {
		if m == nil {
			continue
		}
		infos[i].SHA256, infos[i].ABI = m.Digest, m.ABI()
		if k := kindOf(m); k != nil {
			infos[i].Kind = strings.TrimSuffix(k.Name, " plugin")
		}
	}
	return infos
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
