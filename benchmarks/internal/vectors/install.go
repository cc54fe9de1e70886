package vectors

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/work"
)

const hnswlibVersion = "0.8.0"

func source(env *bench.Env, name string) string {
	return filepath.Join(env.Repo, "benchmarks", "vectors", name)
}

func tool(env *bench.Env, name string) string { return filepath.Join(env.Dir, "vectors", name) }

// runAll runs commands in dir until one fails.
func runAll(dir string, commands ...[]string) error {
	for _, c := range commands {
		if _, err := work.Run(dir, c[0], c[1:]...); err != nil {
			return err
		}
	}
	return nil
}

// install makes the virtualenv of the peers, and of the scripts that make a set.
func install(env *bench.Env) error {
	requirements := source(env, "requirements.txt")
	pins, err := os.ReadFile(requirements)
	if err != nil {
		return err
	}
	venv := tool(env, "venv")
	return work.Step(venv, string(pins), func() error {
		return runAll(env.Dir, []string{"python3", "-m", "venv", venv}, []string{tool(env, "venv/bin/pip"), "install", "setuptools", "-r", requirements})
	})
}

// compileHnswlib returns hnswlib's driver, for this processor or for one with no more than AVX2.
func compileHnswlib(env *bench.Env, avx2 bool) (string, error) {
	const archive = "hnswlib-" + hnswlibVersion
	headers, driver := tool(env, archive), source(env, "hnswlib_peer.cpp")
	err := work.Step(headers, hnswlibVersion, func() error {
		return runAll(filepath.Dir(headers),
			[]string{tool(env, "venv/bin/pip"), "download", "--no-deps", "--no-build-isolation", "--no-binary", "hnswlib", "hnswlib==" + hnswlibVersion},
			[]string{"tar", "xzf", archive + ".tar.gz"})
	})
	code, readErr := os.ReadFile(driver)
	if err := errors.Join(err, readErr); err != nil {
		return "", err
	}
	program, compile := tool(env, "hnswlib-native"), []string{"c++", "-std=c++17", "-O3", "-march=native", "-ffast-math", "-pthread"}
	if avx2 {
		program, compile = tool(env, "hnswlib-avx2"), append(compile, "-mno-avx512f")
	}
	return program, work.Step(program, hnswlibVersion+string(code), func() error {
		return runAll(env.Dir, append(compile, "-I", headers, driver, "-o", program))
	})
}

// command prepares a peer's process, with the environment that it runs fastest in.
func command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Stderr = os.Stderr
	// Huge pages spare a graph's scattered reads most of their TLB misses.
	cmd.Env = append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1", "GLIBC_TUNABLES=glibc.malloc.hugetlb=1")
	// The OpenBLAS inside FAISS takes newer CPUs for a Pentium 4, and is then five times slower.
	if cpu, _ := os.ReadFile("/proc/cpuinfo"); bytes.Contains(cpu, []byte("avx512bw")) {
		cmd.Env = append(cmd.Env, "OPENBLAS_CORETYPE=SkylakeX")
	} else if bytes.Contains(cpu, []byte("avx2")) {
		cmd.Env = append(cmd.Env, "OPENBLAS_CORETYPE=Haswell")
	}
	return cmd
}

func script(env *bench.Env, name string, args ...string) *exec.Cmd {
	return command(tool(env, "venv/bin/python"), append([]string{source(env, name)}, args...)...)
}
