// Package plugins holds the source of the SDKs, and makes new projects of it.
// The folders below it hold the built-in plugins and the examples.
package plugins

import (
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

//go:embed all:templates sdk/*.go sdk-c/searchd.h sdk-rust/Cargo.toml sdk-rust/src
var source embed.FS

// A Project is a chunker to start from. It carries its SDK, so it builds with no network.
type Project struct {
	// Files are keyed by slash-separated path.
	Files map[string][]byte
	// Build is the shell command that builds it in its folder, and Module the file that results.
	Build, Module string
}

// A name must suit a Go module, a crate, a file and a bare TOML key.
var projectName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,63}$`)

// NewProject returns a project in the language "go", "rust" or "c".
func NewProject(name, language string) (Project, error) {
	if !projectName.MatchString(name) {
		return Project{}, fmt.Errorf("%q cannot name a plugin: use up to 64 of a-z, 0-9, - and _, starting with a letter", name)
	}
	p := Project{Files: map[string][]byte{}, Module: name + ".wasm"}
	sdk := "sdk-" + language
	switch language {
	case "go":
		sdk, p.Build = "sdk", "GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o "+p.Module
	case "rust":
		p.Build = "cargo build --release --target wasm32-unknown-unknown && cp target/wasm32-unknown-unknown/release/chunker.wasm " + p.Module
	case "c":
		p.Build = "clang --target=wasm32 -O2 -mbulk-memory -ffreestanding -nostdlib -Wl,--no-entry -o " + p.Module + " chunker.c"
	default:
		return Project{}, fmt.Errorf("there is no SDK for %q: choose go, rust or c", language)
	}
	fill := strings.NewReplacer("{{name}}", name, "{{build}}", p.Build, "{{module}}", p.Module)
	for _, tree := range []struct{ from, to string }{{"templates/common", ""}, {"templates/" + language, ""}, {sdk, "sdk/"}} {
		err := fs.WalkDir(source, tree.from, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") {
				return err
			}
			text, err := source.ReadFile(path)
			path, isTemplate := strings.CutSuffix(path[len(tree.from)+1:], ".tmpl")
			if isTemplate {
				text = []byte(fill.Replace(string(text)))
			}
			p.Files[tree.to+path] = text
			return err
		})
		if err != nil {
			return Project{}, err
		}
	}
	return p, nil
}
