package vectors

import (
	"bytes"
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

// install makes the peers' virtualenv, and compiles hnswlib for this CPU.
func install(env *bench.Env) error {
	requirements, driver := source(env, "requirements.txt"), source(env, "hnswlib_peer.cpp")
	pins, err := os.ReadFile(requirements)
	if err != nil {
		return err
	}
	venv, pip := tool(env, "venv"), tool(env, "venv/bin/pip")
	err = work.Step(venv, string(pins), func() error {
		return runAll(env.Dir, []string{"python3", "-m", "venv", venv}, []string{pip, "install", "setuptools", "-r", requirements})
	})
	if err != nil {
		return err
	}
	code, err := os.ReadFile(driver)
	if err != nil {
		return err
	}
	dir, archive := tool(env, "hnswlib"), "hnswlib-"+hnswlibVersion
	return work.Step(dir, hnswlibVersion+string(code), func() error {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		return runAll(dir,
			[]string{pip, "download", "--no-deps", "--no-build-isolation", "--no-binary", "hnswlib", "hnswlib==" + hnswlibVersion},
			[]string{"tar", "xzf", archive + ".tar.gz"},
			[]string{"c++", "-std=c++17", "-O3", "-march=native", "-ffast-math", "-pthread", "-I", archive, driver, "-o", "peer"})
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
