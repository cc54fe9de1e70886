package host

import (
	"encoding/binary"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// kinds lists every kind of plugin.
func kinds() []*kind { return []*kind{chunkerKind, embedderKind, storeKind} }

// Info describes a plugin. It holds the value of no option and no secret.
type Info struct {
	Name, Module string
	// Kind is "chunker", "embedder" or "storage", by what the module exports, or ""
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
	infos, modules := make([]Info, len(h.declared)), make([]*module, len(h.declared))
	for i, name := range slices.Sorted(maps.Keys(h.declared)) {
		d := h.declared[name]
		infos[i] = Info{
			Name: name, Module: d.Module, Pinned: d.SHA256 != "", Trusted: d.Trusted,
			AllowHosts: slices.Clone(d.AllowHosts), Folder: d.Folder, Secrets: slices.Sorted(maps.Keys(d.Secrets)),
		}
		if err := d.open(); err != nil {
			infos[i].Err = failure("plugin", name, err.Error())
		}
		modules[i] = d.module
	}
	h.mu.Unlock()

	for i, m := range modules {
		if m == nil {
			continue
		}
		infos[i].SHA256, infos[i].ABI = m.digest, m.abi()
		if k := m.kind(); k != nil {
			infos[i].Kind = strings.TrimSuffix(k.name, " plugin")
		}
	}
	return infos
}

// kind returns the first kind with an entry point that the module exports, or nil.
func (m *module) kind() *kind {
	for _, k := range kinds() {
		if slices.ContainsFunc(k.entries, func(entry string) bool { return slices.Contains(m.exports(), entry) }) {
			return k
		}
	}
	return nil
}

func (m *module) abi() (version int) {
	for _, name := range m.exports() {
		if digits, ok := strings.CutPrefix(name, abiMarkerPrefix); ok {
			if version, _ = strconv.Atoi(digits); name == abiMarker {
				break
			}
		}
	}
	return version
}

// exportNames lists a module's exports, as far as they can be read. What is wrong
// with a damaged module is for the compiler to say.
func exportNames(wasm []byte) (names []string) {
	const headerSize, exportSection = 8, 7
	rest := wasm[min(headerSize, len(wasm)):]
	number := func() uint64 {
		n, size := binary.Uvarint(rest)
		if size <= 0 {
			size = len(rest)
		}
		rest = rest[size:]
		return n
	}
	sized := func() []byte {
		n := number()
		n = min(n, uint64(len(rest)))
		taken := rest[:n]
		rest = rest[n:]
		return taken
	}
	for len(rest) > 0 {
		if id, section := number(), sized(); id == exportSection {
			rest = section
			for count := number(); count > 0 && len(rest) > 0; count-- {
				names = append(names, string(sized()))
				number() // what is exported,
				number() // and its index
			}
			break
		}
	}
	return names
}
