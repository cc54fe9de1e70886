// Package codecache keeps compiled modules on disk, a folder each.
//
// wazero checksums only part of a cache entry, and fails on a damaged one until
// it is deleted. So every entry here has a checksum of the whole beside it, and
// one that does not match is deleted before wazero can read it.
package codecache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
)

const (
	folderPrefix = "wasm-"
	folderDigits = 32
	// keepUnused is how long the code of a module that nobody loads is kept.
	keepUnused = 30 * 24 * time.Hour
)

// Use calls compile with the cache for wasm under dir. compile owns the cache
// that it is given. Use may fail without having called it, or after it succeeded.
func Use(dir string, wasm []byte, compile func(wazero.CompilationCache) error) error {
	sum := sha256.Sum256(wasm)
	folder := filepath.Join(dir, fmt.Sprintf("%s%x", folderPrefix, sum[:folderDigits/2]))
	cache, err := wazero.NewCompilationCacheWithDir(folder)
	if err != nil {
		return err
	}
	verified := map[string]bool{}
	err = eachEntry(folder, func(entry string) error {
		want, _ := os.ReadFile(entry + ".sum")
		if got, err := checksum(entry); err == nil && got == string(want) {
			verified[entry] = true
			return nil
		}
		return os.RemoveAll(entry)
	})
	if err != nil {
		return err
	}
	if err := compile(cache); err != nil {
		return errors.Join(err, os.RemoveAll(folder))
	}
	prune(dir, folder)
	return eachEntry(folder, func(entry string) error {
		if verified[entry] {
			return nil
		}
		sum, err := checksum(entry)
		if err != nil {
			return err
		}
		return os.WriteFile(entry+".sum", []byte(sum), 0o600)
	})
}

// eachEntry leaves out checksums and unfinished entries, which have an extension.
func eachEntry(folder string, visit func(path string) error) error {
	return filepath.WalkDir(folder, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || filepath.Ext(path) != "" {
			return err
		}
		return visit(path)
	})
}

func checksum(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(sum, f)
	return fmt.Sprintf("%08x %d\n", sum.Sum32(), size), err
}

// prune marks one folder as used and deletes those long unused. It ignores
// failures, since a cache that cannot be written is still worth reading.
func prune(dir, used string) {
	now := time.Now()
	if os.Chtimes(used, now, now) != nil {
		return
	}
	folders, _ := os.ReadDir(dir)
	for _, folder := range folders {
		digits, ours := strings.CutPrefix(folder.Name(), folderPrefix)
		if !ours || len(digits) != folderDigits {
			continue
		}
		if info, err := folder.Info(); err == nil && now.Sub(info.ModTime()) > keepUnused {
			_ = os.RemoveAll(filepath.Join(dir, folder.Name()))
		}
	}
}
