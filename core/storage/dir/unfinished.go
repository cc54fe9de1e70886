package dir

import (
	"context"
	"os"
	"path/filepath"

	"searchd/core/storage"
)

var _ storage.Stager = (*Store)(nil)

// Unfinished implements storage.Stager.
func (s *Store) Unfinished(ctx context.Context) ([]string, error) {
	if err := s.checkCall(ctx); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(s.Path(unfinished))
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(s.root, unfinished, entry.Name())
	}
	return paths, err
}

// Sweep implements storage.Store.
func (s *Store) Sweep(ctx context.Context) error {
	paths, err := s.Unfinished(ctx)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return s.ensureSynced(s.Path(unfinished))
	}
	for _, path := range paths {
		if _, running := s.writing.Load(path); running {
			continue
		}
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return s.syncChange(s.Path(unfinished))
}
