// Package work owns the folder, outside the repository, in which the benchmarks keep
// their corpora, peers and indexes. A step counts as done only once it has finished.
package work

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Dir returns the work folder: $SEARCHD_BENCH_DIR, or searchd-bench in ~/.cache.
func Dir() (string, error) {
	if dir := os.Getenv("SEARCHD_BENCH_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("set SEARCHD_BENCH_DIR: %w", err)
	}
	return filepath.Join(home, ".cache", "searchd-bench"), nil
}

// Step makes path by calling build, unless it was already made from the same inputs.
// Whatever is at path is removed first. Two processes never build one path at once.
func Step(path, inputs string, build func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock, err := os.Create(path + ".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	stamp, want := path+".done", Hash([]byte(inputs))
	if got, _ := os.ReadFile(stamp); string(got) == want {
		if _, err := os.Stat(path); err == nil {
			return nil
		}
	}
	for _, old := range []string{stamp, path} {
		if err := os.RemoveAll(old); err != nil {
			return err
		}
	}
	fmt.Fprintln(os.Stderr, "making", path)
	if err := build(); err != nil {
		return fmt.Errorf("making %s: %w", path, err)
	}
	return os.WriteFile(stamp, []byte(want), 0o644)
}

// Hash returns the SHA-256 of data in hex.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Run runs a program in dir and returns its standard output. An error holds all it printed.
func Run(dir, program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w\n%s%s", program, strings.Join(args, " "), err, out, &stderr)
	}
	return out, nil
}
