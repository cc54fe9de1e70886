// Package plugins holds the source of the SDKs, and makes new projects of it.
// The folders below it hold the built-in plugins and the examples.
package plugins

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A project is its SDK and these folders of templates: common, LANGUAGE, KIND/common and
// KIND/LANGUAGE. A kind exists in a language if the last does.
//
//go:embed all:templates sdk/*.go sdk-assemblyscript/*.ts sdk-c/searchd.h sdk-rust/Cargo.toml sdk-rust/src
var source embed.FS

// A Project is a plugin to start from. It carries its SDK, so it needs only a compiler.
type Project struct {
	// Files are keyed by slash-separated path.
	Files map[string][]byte
	// Build is the shell command that builds it in its folder, and Module the file that results.
	Build, Module string
	// Install, unless it is empty, is the command that fetches the compiler before the first build.
	Install string
	// Run is the command that tries the module on the project's sample.
	Run string
}

// A name must suit a Go module, a crate, an npm package, a file and a bare TOML key.
var projectName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,63}$`)

var (
	kinds     = []string{"chunker", "reader", "embedder", "reranker", "storage"}
	languages = []string{"go", "rust", "c", "assemblyscript"}
)

// NewProject returns a chunker's project in the language "go", "rust", "c" or "assemblyscript".
func NewProject(name, language string) (Project, error) {
	return NewProjectOfKind(name, "chunker", language)
}

// NewProjectOfKind returns the project of a "chunker" or a "reader" in any of NewProject's
// languages, or of an "embedder", a "reranker" or a "storage" plugin in Go.
func NewProjectOfKind(name, kind, language string) (Project, error) {
	if !projectName.MatchString(name) {
		return Project{}, fmt.Errorf("%q cannot name a plugin: use up to 64 of a-z, 0-9, - and _, starting with a letter", name)
	}
	if err := checkPair(kind, language); err != nil {
		return Project{}, err
	}
	p := Project{Files: map[string][]byte{}, Module: name + ".wasm"}
	p.Install, p.Build = buildCommands(kind, language, p.Module)
	p.Run = "searchd plugin run " + runArguments(name, kind, p.Module)

	fill := strings.NewReplacer("{{name}}", name, "{{kind}}", kind, "{{module}}", p.Module,
		"{{build}}", strings.TrimSpace(p.Install+"\n"+p.Build), "{{run}}", p.Run)
	for _, folder := range []string{"common", language, kind + "/common", kind + "/" + language} {
		if folder = "templates/" + folder; !exists(folder) {
			continue
		}
		if err := p.add(folder, "", fill); err != nil {
			return Project{}, err
		}
	}
	return p, p.add(strings.TrimSuffix("sdk-"+language, "-go"), "sdk", fill)
}

func checkPair(kind, language string) error {
	if !slices.Contains(kinds, kind) {
		return fmt.Errorf("%q is no kind of plugin: choose %s", kind, anyOf(kinds))
	}
	offered := slices.DeleteFunc(slices.Clone(languages), func(l string) bool { return !exists(path.Join("templates", kind, l)) })
	if !slices.Contains(offered, language) {
		return fmt.Errorf("there is no %s project in %q: choose %s", kind, language, anyOf(offered))
	}
	return nil
}

// buildCommands returns commands that keep the names of functions, for the stack of a trap.
func buildCommands(kind, language, module string) (install, build string) {
	switch language {
	case "go":
		return "", "GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o " + module
	case "rust":
		return "", "cargo build --release --target wasm32-unknown-unknown && cp target/wasm32-unknown-unknown/release/" + kind + ".wasm " + module
	case "c":
		return "", "clang --target=wasm32 -O2 -mbulk-memory -ffreestanding -nostdlib -Wl,--no-entry -o " + module + " " + kind + ".c"
	}
	return "npm install", "npm run build"
}

func runArguments(name, kind, module string) string {
	switch kind {
	case "reader":
		return module + " sample.cards"
	case "reranker":
		return module + ` sample.txt --query "return an item"`
	case "storage":
		// Only the declared name brings the grant of a folder.
		return name + " sample.txt"
	}
	return module + " sample.txt"
}

// add copies a folder of the source into the project, and fills in the files named *.tmpl.
func (p Project) add(from, to string, fill *strings.Replacer) error {
	return fs.WalkDir(source, from, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(file, "_test.go") {
			return err
		}
		text, err := source.ReadFile(file)
		file, isTemplate := strings.CutSuffix(file[len(from)+1:], ".tmpl")
		if isTemplate {
			text = []byte(fill.Replace(string(text)))
		}
		p.Files[path.Join(to, file)] = text
		return err
	})
}

func exists(folder string) bool {
	_, err := fs.Stat(source, folder)
	return err == nil
}

// anyOf lists choices as "a, b or c".
func anyOf(choices []string) string {
	last := len(choices) - 1
	if last == 0 {
		return choices[0]
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}
