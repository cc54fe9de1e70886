package runtime

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"searchd/host/internal/builtin"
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
	// Exports lists the names that it exports.
	Exports func() []string

	source string
	read   func() ([]byte, error)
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
	m.Exports = sync.OnceValue(func() []string {
		wasm, _ := m.read() // Loading reports a module that cannot be read.
		return fuel.ExportNames(wasm)
	})
	return m, nil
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
