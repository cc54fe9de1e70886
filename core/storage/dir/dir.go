// Package dir is the storage.Store for a directory, which it holds under an
// exclusive lock. A key is a file's relative path. An object is written aside,
// synced, renamed into place, and its folder synced, before Create returns.
//
// Names that start with "." are never keys, so other files may lie there. The folder
// ".reserve" holds up to 4 MiB, with which an engine commits removals on a full disk.
package dir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	"searchd/core/internal/dirlock"
	"searchd/core/storage"
	"searchd/internal/filestore"
)

// unfinished is the folder of the objects that are being written.
const unfinished = ".unfinished"

// A HeldError is Open's error when another process has the directory. Its
// Address is what that process gave to Announce, or "".
type HeldError = dirlock.HeldError

// A Store is an open directory. It implements storage.Local.
type Store struct {
	root   string
	lock   *dirlock.Lock
	closed atomic.Bool
	spares *spares

	// publishing makes a check for a name and the rename to it one step. With
	// the lock, that is create-only on file systems that have no hard links.
	publishing sync.Mutex
	writing    sync.Map // paths in the unfinished folder that Sweep must leave

	// An earlier process may have been killed between a change and its sync, so each
	// folder is synced once before this process relies on it.
	durableFolders sync.Map // folders that are durable in their parents
	durableEntries sync.Map // folders whose entries are durable, each with a count of unsynced changes as it was then
	// failedSyncs counts the changes that could not be synced. Each one voids durableEntries.
	failedSyncs atomic.Uint64
	// changing has the folders with a change that is yet to be synced.
	changing folderCounts
	// filesAside counts the files that were made in the unfinished folder. Only Sweep syncs
	// their leaving it.
	filesAside atomic.Uint64

	// Every sync goes through these, which are syncFolder and os.File's Sync, except in tests.
	sync     func(path string) error
	syncFile func(*os.File) error
}

var _ storage.Local = (*Store)(nil)

// Open creates the directory if need be and locks it. If another process has
// it, the error is a *HeldError.
func Open(path string) (*Store, error) { return openWithSyncs(path, syncFolder, (*os.File).Sync) }

func openWithSyncs(path string, ofFolder func(string) error, ofFile func(*os.File) error) (*Store, error) {
	top, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	s := &Store{root: top, sync: ofFolder, syncFile: ofFile}
	if err := s.makeRoot(); err != nil {
		return nil, fmt.Errorf("open the storage directory: %w", err)
	}
	if s.lock, err = dirlock.Take(top); err != nil {
		return nil, err
	}
	s.spares = sparesIn(top)
	return s, nil
}

func (s *Store) makeRoot() error {
	existing := s.root
	for {
		if _, err := os.Stat(existing); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		existing = filepath.Dir(existing)
	}
	if _, err := os.Stat(s.Path(unfinished)); err != nil {
		// No Open has got to its end here, so whoever made the folder may not have synced
		// it. Its parent need not be readable, and then there is no way to.
		_ = s.sync(filepath.Dir(existing))
	}
	s.durableFolders.Store(existing, true)
	if err := s.makeFolder(s.root); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Join(s.root, unfinished), 0o700)
}

// Announce records the URL at which this process serves the directory, for
// those who find it held.
func (s *Store) Announce(address string) error { return s.lock.Announce(address) }

// Close releases the lock. Close the engine first: later calls fail.
func (s *Store) Close() error {
	s.closed.Store(true)
	return s.lock.Release()
}

// Path implements storage.Local.
func (s *Store) Path(key string) string { return filepath.Join(s.root, key) }

// checkCall checks all that a call needs before it touches a file.
func (s *Store) checkCall(ctx context.Context, keys ...string) error {
	if s.closed.Load() {
		return &fs.PathError{Op: "use", Path: s.root, Err: fs.ErrClosed}
	}
	for _, key := range keys {
		if !filestore.ValidKey(key) {
			return fmt.Errorf("%q is not a storage key", key)
		}
	}
	return ctx.Err()
}

// Get implements storage.Store.
func (s *Store) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	if err := s.checkCall(ctx, key); err != nil {
		return nil, err
	}
	file, err := os.Open(s.Path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", key, storage.ErrNotFound)
	}
	if err != nil {
		return nil, err
	}
	if length < 0 {
		length = math.MaxInt64 - offset
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, offset, length), file}, nil
}

// Delete implements storage.Store. Folders stay, since Create relies on them.
func (s *Store) Delete(ctx context.Context, keys ...string) error {
	if err := s.checkCall(ctx, keys...); err != nil {
		return err
	}
	var errs []error
	note := func(err error) {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	folders := map[string]bool{}
	for _, key := range keys {
		path := s.Path(key)
		note(os.Remove(path))
		folders[filepath.Dir(path)] = true
	}
	_ = s.spares.refill() // It must not wait for the syncs, or another program may take the room.
	for folder := range folders {
		note(s.syncChange(folder))
	}
	return errors.Join(errs...)
}

// makeFolder makes a folder, and those above it, durably.
func (s *Store) makeFolder(path string) error {
	if _, ok := s.durableFolders.Load(path); ok {
		return nil
	}
	parent := filepath.Dir(path)
	if err := s.makeFolder(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := s.syncChange(parent); err != nil {
		return err
	}
	s.durableFolders.Store(path, true)
	return nil
}

// openFile is os.OpenFile without its four calls to find that a file cannot be
// polled. A commit opens four files.
func openFile(path string, flags int) (*os.File, error) {
	for {
		fd, err := syscall.Open(path, flags|syscall.O_CLOEXEC, 0o600)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		}
		if err != syscall.EINTR {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// List implements storage.Store.
func (s *Store) List(ctx context.Context, prefix, after string, limit int) ([]storage.Object, error) {
	if err := s.checkCall(ctx); err != nil {
		return nil, err
	}
	// Without this, a directory that has gone, as a lost mount does, looks empty.
	if _, err := os.Stat(s.Path(unfinished)); err != nil {
		return nil, err
	}
	stat := func(key string) (fs.FileInfo, error) { return os.Stat(s.Path(key)) }
	return filestore.Tree{ReadDir: s.readDir, Stat: stat}.List(prefix, after, limit)
}

func (s *Store) readDir(folder string) ([]fs.DirEntry, error) {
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
	return entries, s.ensureSynced(file.Name(), 0)
}
