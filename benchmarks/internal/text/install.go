package text

import (
	"os"
	"path/filepath"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/install"
	"searchd/benchmarks/internal/work"
)

func lucene(env *bench.Env) (program, error) {
	p, err := install.Lucene(env, "Peer", "PartsFilter")
	return program{name: "Lucene", version: p.Version, code: p.Code, command: p.Command}, err
}

func tantivy(env *bench.Env) (program, error) {
	from, target := filepath.Join(env.Repo, "benchmarks", "tantivy"), filepath.Join(env.Dir, "peers", "cargo")
	code, err := install.Sources(from, "Cargo.toml", "Cargo.lock", "src/main.rs", "src/parts.rs")
	if err != nil {
		return program{}, err
	}
	path := filepath.Join(env.Dir, "peers", "tantivy")
	err = work.Step(path, code, func() error {
		cargo, err := install.Tool(env, "cargo", "rust=1.95")
		if err != nil {
			return err
		}
		cargo = append([]string{"env", "RUSTFLAGS=-C target-cpu=native"}, cargo...)
		if _, err := install.RunIn(from, cargo, "build", "--release", "--locked", "--target-dir", target); err != nil {
			return err
		}
		return os.Link(filepath.Join(target, "release", "tantivy-peer"), path)
	})
	return program{name: "Tantivy", version: install.Pinned(code, `version = "=([\d.]+)"`), code: code, command: []string{path}}, err
}
