// Build compiles the guests under plugins/{readers,chunkers,embedders,rerankers,storage} and
// stores them for package builtin to embed. One version of Go gives the same
// bytes on every machine.
//
//	go run ./host/internal/builtin/build [-check]
//
// With -check it writes nothing, and fails if a stored module differs from a
// fresh build. It compares uncompressed modules, so a new compressor changes nothing.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"searchd/host/internal/builtin"
)

func main() {
	check := flag.Bool("check", false, "write nothing; fail if the embedded modules differ from their source")
	flag.Parse()
	if err := run(*check); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(check bool) error {
	env, err := goCommand("", "env", "GOMOD", "GOVERSION")
	if err != nil {
		return err
	}
	goMod, version, _ := strings.Cut(env, "\n")
	root := filepath.Dir(goMod)
	guests, err := findGuests(root)
	if err != nil {
		return err
	}
	folder := filepath.Join(root, "host", "internal", "builtin", "modules")
	for _, name := range builtin.Names() {
		if guests[name] == "" {
			return fmt.Errorf("%s has no source under plugins/: if it is gone for good, delete %s.*", name, filepath.Join(folder, name))
		}
	}
	modules := map[string][]byte{}
	var stale []error
	for _, name := range slices.Sorted(maps.Keys(guests)) {
		if modules[name], err = compile(root, guests[name]); err != nil {
			return err
		}
		stale = append(stale, compare(name, modules[name], version))
	}
	if err := errors.Join(stale...); err == nil || check {
		return err
	}
	// One module may be the dictionary of others, so all are stored again.
	for name, wasm := range modules {
		if err := store(filepath.Join(folder, name), wasm, modules[builtin.Base(name)], version); err != nil {
			return err
		}
	}
	return nil
}

// findGuests maps each guest's name to its import path.
func findGuests(root string) (map[string]string, error) {
	list, err := goCommand(root, "list", "-f", `{{if eq .Name "main"}}{{.ImportPath}}{{end}}`, "./plugins/...")
	if err != nil {
		return nil, err
	}
	guests := map[string]string{}
	for _, pkg := range strings.Fields(list) {
		elements := strings.Split(pkg, "/")
		if len(elements) != 4 || !slices.Contains([]string{"readers", "chunkers", "embedders", "rerankers", "storage"}, elements[2]) {
			continue
		}
		if other := guests[elements[3]]; other != "" {
			return nil, fmt.Errorf("%s and %s have one name: rename one", other, pkg)
		}
		guests[elements[3]] = pkg
	}
	return guests, nil
}

func compile(root, pkg string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "searchd-guest-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	out := filepath.Join(dir, "guest.wasm")
	_, err = goCommand(root, "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=", "-o", out, pkg)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(out)
}

// goCommand runs go for the guests' target, overriding the settings of this
// machine that could change the output.
func goCommand(dir string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0",
		"GOFLAGS=-mod=readonly", "GOWORK=off", "GOWASM=", "GOEXPERIMENT=", "GOFIPS140=off")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(out)), nil
}

// compare says how the embedded module differs from wasm, or returns nil.
func compare(name string, wasm []byte, version string) error {
	const fix = `run "go generate ./host/..." and commit the result`
	m, err := builtin.Find(name)
	if err != nil {
		return fmt.Errorf("%s is not embedded: %s", name, fix)
	}
	if embedded, err := m.Bytes(); err == nil && bytes.Equal(embedded, wasm) && m.Digest == digest(wasm) {
		return nil
	}
	if m.GoVersion != version {
		return fmt.Errorf("the embedded %s was built by %s and differs from a build by %s: check with GOTOOLCHAIN=%[2]s, or %[4]s",
			name, m.GoVersion, version, fix)
	}
	return fmt.Errorf("the embedded %s differs from its source, both built by %s: %s", name, version, fix)
}

func store(stem string, wasm, dictionary []byte, version string) error {
	options := []zstd.EOption{zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithEncoderConcurrency(1)}
	if dictionary != nil {
		options = append(options, zstd.WithEncoderDictRaw(1, dictionary))
	}
	encoder, err := zstd.NewWriter(nil, options...)
	if err != nil {
		return err
	}
	packed := encoder.EncodeAll(wasm, nil)
	if err := os.WriteFile(stem+".wasm.zst", packed, 0o644); err != nil {
		return err
	}
	fmt.Printf("%s: %d bytes, %d compressed, by %s\n", filepath.Base(stem), len(wasm), len(packed), version)
	return os.WriteFile(stem+".sum", []byte(digest(wasm)+" "+version+"\n"), 0o644)
}

func digest(wasm []byte) string { return fmt.Sprintf("%x", sha256.Sum256(wasm)) }
