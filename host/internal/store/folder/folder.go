// Package folder holds the files of a storage plugin. These always hold:
//
//  1. Every path goes through an os.Root, so neither ".." nor a symbolic link
//     leads out of the folder.
//  2. A file appears whole or not at all, and is never replaced or changed.
//  3. Any number of processes may use one folder at once.
package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"searchd/core/storage"
	"searchd/internal/filestore"
)

// MaxPath is the most bytes in a path.
const MaxPath = 1024

// ErrUnusable means that the folder itself cannot be opened.
var ErrUnusable = errors.New("cannot open the folder")

// A Folder is safe for concurrent use. It is opened for each operation and never
// created, so that one which has gone is an error, and does not read as empty.
type Folder struct {
	top string
	// linked holds the folders that are known to be durable in their parents.
	linked sync.Map
}

// At returns the folder at a path, without touching it.
func At(top string) *Folder { return &Folder{top: top} }

// ValidPath reports whether name has the form of a storage key.
func ValidPath(name string) bool {
	return len(name) <= MaxPath && filestore.ValidKey(name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' })
}

func (f *Folder) open() (*os.Root, error) {
	root, err := os.OpenRoot(f.top)
	if missing(err) || errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w %s: %w; create it, or correct the plugin's folder", ErrUnusable, f.top, errors.Unwrap(err))
	}
	return root, err
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Open returns a file and its size, or storage.ErrNotFound.
func (f *Folder) Open(name string) (*os.File, int64, error) {
	root, err := f.open()
	if err != nil {
		return nil, 0, err
	}
	defer root.Close()
	// Opening a named pipe would otherwise wait for ever.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if missing(err) {
		return nil, 0, fmt.Errorf("%s: %w", name, storage.ErrNotFound)
	}
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a file: %w", name, storage.ErrNotFound)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// Remove removes files durably. A missing one is no error. Folders stay, since
// another process may be about to publish in one.
func (f *Folder) Remove(names []string) error {
	root, err := f.open()
	if err != nil {
		return err
	}
	defer root.Close()
	folders := map[string]bool{}
	for _, name := range names {
		if info, err := root.Lstat(name); err == nil && info.IsDir() {
			continue
		}
		if err := root.Remove(name); err != nil && !missing(err) {
			return err
		}
		folders[path.Dir(name)] = true
	}
	for folder := range folders {
		if err := syncFolder(root, folder); err != nil && !missing(err) {
			return err
		}
	}
	return nil
}

func openFolder(root *os.Root, name string) (*os.File, error) {
	return root.OpenFile(path.Clean(name), os.O_RDONLY|syscall.O_DIRECTORY, 0)
}

func syncFolder(root *os.Root, name string) error {
	folder, err := openFolder(root, name)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// List lists files as a storage.Store does objects. It leaves out symbolic links.
func (f *Folder) List(ctx context.Context, prefix, after string, limit int) ([]storage.Object, error) {
	root, err := f.open()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return filestore.Tree{
		ReadDir: func(folder string) ([]fs.DirEntry, error) { return readDir(ctx, root, folder) },
		Stat: func(name string) (fs.FileInfo, error) {
			info, err := root.Lstat(name)
			if missing(err) {
				return nil, fs.ErrNotExist
			}
			return info, err
		},
	}.List(prefix, after, limit)
}

// readDir returns the files and folders in a folder that a guest can name.
func readDir(ctx context.Context, root *os.Root, folder string) ([]fs.DirEntry, error) {
	file, err := openFolder(root, folder)
	if missing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := file.ReadDir(-1)
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return !ValidPath(folder+entry.Name()) || !entry.IsDir() && !entry.Type().IsRegular()
	})
	// Another process may have been killed between a change and its sync.
	return entries, cmp.Or(err, file.Sync(), ctx.Err())
}
