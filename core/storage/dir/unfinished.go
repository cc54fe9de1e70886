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
	if err := s.admit(ctx); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(s.Path(unfinished))
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(s.top, unfinished, entry.Name())
	}
	return paths, err
}
