package probe

import (
	"os"
	"path/filepath"
	"time"

	"searchd/core/storage"
)

// A pass is noted as a file that holds the store's name, so that a run of short
// commands pays for one probe and not for one each.
const (
	noteFile = ".probed"
	noteLife = time.Hour
)

// notePlace returns the note's file and content, or false if there can be none.
func (g *Gate) notePlace() (path, name string, ok bool) {
	named, ok := g.Store.(storage.Named)
	if !ok || g.config.Dir == "" {
		return "", "", false
	}
	return filepath.Join(g.config.Dir, noteFile), named.Name() + "\n", true
}

// note records a verdict. If it cannot, the next command only probes again.
func (g *Gate) note(passed bool) {
	switch path, name, ok := g.notePlace(); {
	case !ok:
	case !passed:
		_ = os.Remove(path)
	case os.WriteFile(path, []byte(name), 0o600) == nil:
		_ = os.Chtimes(path, time.Time{}, time.Now()) // The file system may have another clock.
	}
}

// recalled reports whether this store has passed lately.
func (g *Gate) recalled() bool {
	path, name, ok := g.notePlace()
	if !ok {
		return false
	}
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()).Abs() >= noteLife {
		return false
	}
	noted, err := os.ReadFile(path)
	return err == nil && string(noted) == name
}
