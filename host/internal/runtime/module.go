package runtime

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"searchd/host/internal/builtin"
	"searchd/host/internal/remote"
	"searchd/internal/fuel"
)

const (
	// BuiltinPrefix starts the source of a module that ships inside the binary.
	BuiltinPrefix = "builtin:"
	maxModuleSize = 128 << 20
)

// A Module is a plugin's code, read but not compiled.
type Module struct {
	// Digest is the hexadecimal SHA-256 of its bytes.
	Digest string

	source string
	read   func() ([]byte, error)
	// remote is nil unless the source is an address.
	remote  *remote.Module
	exports atomic.Pointer[[]string]
}

// RemoteModule returns the module at an address, which must have a digest. It is kept in the
// folder dir, unless that is "".
func RemoteModule(address, digest, dir string) *Module {
	m := &Module{Digest: strings.ToLower(digest), source: address}
	m.remote = remote.New(address, m.Digest, dir, maxModuleSize)
	m.read = m.remote.Stored
	return m
}

// IsBuiltin reports whether it is the built-in module of that name.
func (m *Module) IsBuiltin(name string) bool { return m.source == BuiltinPrefix+name }

// Fetch makes sure that the module is on this machine. After a failure it tries again.
func (m *Module) Fetch(ctx context.Context) error {
	if m.remote == nil {
		return nil
	}
	return m.remote.Fetch(ctx)
}

// ReadModule reads a .wasm file, or finds a built-in module without unpacking it.
func ReadModule(source string) (*Module, error) {
	m := &Module{source: source}
	if name, ok := strings.CutPrefix(source, BuiltinPrefix); ok {
		found, err := builtin.Find(name)
		if err != nil {
			return nil, err
		}
		m.Digest, m.read = found.Digest, found.Bytes
	} else {
		wasm, err := readFile(source)
		if err != nil {
			return nil, fmt.Errorf("cannot read its module: %w", err)
		}
		m.Digest = fmt.Sprintf("%x", sha256.Sum256(wasm))
		m.read = func() ([]byte, error) { return wasm, nil }
	}
	return m, nil
}

// Exports lists the names that it exports. It has none while it cannot be read, as before a Fetch.
func (m *Module) Exports() []string {
	if known := m.exports.Load(); known != nil {
		return *known
	}
	wasm, err := m.read()
	if err != nil {
		return nil // Loading reports it.
	}
	names := fuel.ExportNames(wasm)
	m.exports.Store(&names)
	return names
}

func (m *Module) builtin() bool { return strings.HasPrefix(m.source, BuiltinPrefix) }

func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > maxModuleSize:
		return nil, fmt.Errorf("%s is larger than %s", path, FormatSize(maxModuleSize))
	}
	return os.ReadFile(path)
}

// ABI returns the version that the module asks for, or 0 if it names none.
func (m *Module) ABI() (version int) {
	for _, name := range m.Exports() {
		if name == abiMarker {
			return 1
		}
		if digits, ok := strings.CutPrefix(name, abiMarkerPrefix); ok {
			version, _ = strconv.Atoi(digits)
		}
	}
	return version
}
