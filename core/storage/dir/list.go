package dir

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"searchd/core/storage"
)

// List implements storage.Store. It reads only folders that can hold a match.
func (s *Store) List(ctx context.Context, prefix, after string, limit int) ([]storage.Object, error) {
	if err := s.checkCall(ctx); err != nil {
		return nil, err
	}
	// Without this, a directory that has gone, as a lost mount does, looks empty.
	if _, err := os.Stat(s.Path(unfinished)); err != nil {
		return nil, err
	}
	folder := prefix[:strings.LastIndexByte(prefix, '/')+1]
	if folder != "" && !validKey(folder[:len(folder)-1]) {
		return nil, nil
	}
	l := listing{store: s, prefix: prefix, after: after, limit: limit}
	if err := l.walk(folder); err != nil {
		return nil, err
	}
	return l.found, nil
}

type listing struct {
	store         *Store
	prefix, after string
	limit         int
	found         []storage.Object
}

// walk lists a folder, which is "" or ends in a slash.
func (l *listing) walk(folder string) error {
	keys, err := l.store.children(folder)
	if err != nil {
		return err
	}
	for _, key := range keys {
		switch {
		case len(l.found) >= l.limit:
			return nil
		case !strings.HasPrefix(key, l.prefix):
		case strings.HasSuffix(key, "/"):
			if key > l.after || strings.HasPrefix(l.after, key) {
				err = l.walk(key)
			}
		case key > l.after:
			err = l.add(key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) add(key string) error {
	info, err := os.Stat(l.store.Path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // It was deleted meanwhile.
	}
	if err == nil {
		l.found = append(l.found, storage.Object{Key: key, Size: info.Size()})
	}
	return err
}

// children returns the keys of a folder's entries in order. Those of folders
// end in a slash, which puts them where the keys below them sort.
func (s *Store) children(folder string) ([]string, error) {
	file, err := os.Open(s.Path(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := file.ReadDir(-1)
	if err != nil {
		return nil, err
	}
	if err := s.ensureSynced(file.Name()); err != nil {
		return nil, err
	}
	keys := make([]string, 0, len(entries))
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name[0] == '.':
		case entry.IsDir():
			keys = append(keys, folder+name+"/")
		default:
			keys = append(keys, folder+name)
		}
	}
	slices.Sort(keys)
	return keys, nil
}
