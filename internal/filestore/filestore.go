// Package filestore owns what is common to the stores that keep each object as a file,
// which are core/storage/dir and a storage plugin's folder: the form of a key, the order
// of a listing, and the error of a create that failed. Each store opens and syncs its own
// files, since only the first has its directory to itself.
package filestore

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"searchd/core/storage"
)

// ValidKey reports whether key is a relative path with no element that starts with ".".
func ValidKey(key string) bool {
	return fs.ValidPath(key) && key[0] != '.' && !strings.Contains(key, "/.")
}

// WithoutEffect marks the error of a create that published nothing.
func WithoutEffect(err error) error {
	switch {
	case errors.Is(err, storage.ErrExists):
		return err
	case IsFull(err):
		return fmt.Errorf("%w: %w", storage.ErrFull, err)
	}
	return fmt.Errorf("%w: %w", storage.ErrRefused, err)
}

// IsFull reports whether a file system had no room.
func IsFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// A Tree is a store's files.
type Tree struct {
	// ReadDir returns the durable entries of a folder, which is "" or ends in a slash.
	// A missing folder has none.
	ReadDir func(folder string) ([]fs.DirEntry, error)
	// Stat returns fs.ErrNotExist for a missing file.
	Stat func(key string) (fs.FileInfo, error)
}

// List is that of a storage.Store. It reads only folders that can hold a match.
func (t Tree) List(prefix, after string, limit int) (found []storage.Object, _ error) {
	// Read is what an earlier reading of the same folder gave, or nil.
	var walk func(folder string, read []string) error
	walk = func(folder string, read []string) error {
		keys, err := t.children(folder)
		if err != nil || slices.Equal(keys, read) {
			return err
		}
		before, vanished := len(found), false
		for _, key := range keys {
			switch isFolder := strings.HasSuffix(key, "/"); {
			case len(found) >= limit:
				return nil
			case !strings.HasPrefix(key, prefix):
			case isFolder && (key > after || strings.HasPrefix(after, key)):
				err = walk(key, nil)
			case !isFolder && key > after:
				var info fs.FileInfo
				if info, err = t.Stat(key); err == nil {
					found = append(found, storage.Object{Key: key, Size: info.Size()})
				} else if errors.Is(err, fs.ErrNotExist) {
					vanished, err = true, nil
				}
			}
			if err != nil {
				return err
			}
		}
		// Files that have all gone may have been replaced, as a scope's roots are. The
		// folder was then never empty, and must not look so.
		if vanished && len(found) == before {
			return walk(folder, keys)
		}
		return nil
	}
	start := prefix[:strings.LastIndexByte(prefix, '/')+1]
	if start != "" && !ValidKey(start[:len(start)-1]) {
		return nil, nil
	}
	if err := walk(start, nil); err != nil {
		return nil, err
	}
	return found, nil
}

// children returns the keys of a folder's entries in order. Those of folders
// end in a slash, which puts them where the keys below them sort.
func (t Tree) children(folder string) ([]string, error) {
	entries, err := t.ReadDir(folder)
	if err != nil {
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
