package selftest

import (
	"os"
	"path/filepath"
	"time"

	"searchd/core/storage"
)

// A pass is recorded in a marker file that holds the store's name, so that a series
// of short commands pays for one test and not for one each.
const (
	markerFile = ".probed"
	markerLife = time.Hour
)

// markerPlace returns the marker's path and content, or false if there can be none.
func (s *Store) markerPlace() (path, name string, ok bool) {
	named, ok := s.Store.(storage.Named)
	if !ok || s.config.Dir == "" {
		return "", "", false
	}
	return filepath.Join(s.config.Dir, markerFile), named.Name() + "\n", true
}

// recordOutcome writes or removes the marker. If that fails, the next command merely tests again.
func (s *Store) recordOutcome(passed bool) {
	switch path, name, ok := s.markerPlace(); {
	case !ok:
	case !passed:
		_ = os.Remove(path)
	case os.WriteFile(path, []byte(name), 0o600) == nil:
		_ = os.Chtimes(path, time.Time{}, time.Now()) // The file system may have another clock.
	}
}

// passedRecently reports whether the marker shows a recent pass of this store.
func (s *Store) passedRecently() bool {
	path, name, ok := s.markerPlace()
	if !ok {
		return false
	}
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()).Abs() >= markerLife {
		return false
	}
	recorded, err := os.ReadFile(path)
	return err == nil && string(recorded) == name
}
