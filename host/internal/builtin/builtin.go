// Package builtin holds the plugins that ship inside the binary. Each is a
// compressed module, NAME.wasm.zst, and a line in NAME.sum with the SHA-256 of
// the uncompressed module and the version of Go that built it. Only the build
// command below this package writes them.
//
// The modules have Go's runtime and several libraries in common, so most are
// compressed with another as their dictionary, which halves their total size.
package builtin

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/klauspost/compress/zstd"
)

//go:embed modules
var files embed.FS

// A Module is one built-in plugin.
type Module struct {
	// Digest is the hexadecimal SHA-256 of Bytes.
	Digest string
	// GoVersion names the toolchain that built it.
	GoVersion string
	name      string
}

// Names lists the modules in order.
func Names() []string {
	names, _ := fs.Glob(files, "modules/*.sum")
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), ".sum")
	}
	return names
}

// Find decompresses nothing.
func Find(name string) (Module, error) {
	line, err := files.ReadFile("modules/" + name + ".sum")
	if err != nil {
		return Module{}, fmt.Errorf("no built-in module is named %q: there are %s", name, strings.Join(Names(), ", "))
	}
	digest, version, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
	return Module{Digest: digest, GoVersion: version, name: name}, nil
}

// Base names the module that is the dictionary of another, or is "" for none.
func Base(name string) string {
	switch name {
	case "plain":
		return ""
	case "bert", "code", "html", "markdown":
		return "plain"
	case "rerank":
		return "openai"
	case "xlsx", "epub", "opendocument":
		return "pptx"
	case "rtf":
		return "mail"
	}
	return "bert"
}

// Bytes returns the uncompressed module.
func (m Module) Bytes() ([]byte, error) {
	packed, err := files.ReadFile("modules/" + m.name + ".wasm.zst")
	if err != nil {
		return nil, err
	}
	options := []zstd.DOption{zstd.WithDecoderConcurrency(1)}
	if base := Base(m.name); base != "" {
		dictionary, err := Module{name: base}.Bytes()
		if err != nil {
			return nil, err
		}
		options = append(options, zstd.WithDecoderDictRaw(1, dictionary))
	}
	decoder, err := zstd.NewReader(nil, options...)
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(packed, nil)
}
