package dir

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"searchd/core/storage"
	"searchd/internal/filestore"
)

// Create implements storage.Store. The writer is not buffered, and is a
// storage.Syncer.
func (s *Store) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	if err := s.checkCall(ctx, key); err != nil {
		return filestore.WithoutEffect(err)
	}
	path := s.Path(key)
	if err := s.writeAndRename(path, write); err != nil {
		return filestore.WithoutEffect(err)
	}
	if err := s.sync(filepath.Dir(path)); err != nil {
		// What is listed must be durable. A crash may still bring the file back,
		// so the error does not claim that nothing happened.
		defer s.failedSyncs.Add(1)
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// writeAndRename writes a file aside and renames it to path.
func (s *Store) writeAndRename(path string, write func(io.Writer) error) error {
	if err := s.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	aside := filepath.Join(s.root, unfinished, rand.Text())
	s.writing.Store(aside, true)
	defer s.writing.Delete(aside)

	file, err := openFile(aside, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	w := &syncWriter{file: file}
	if err = write(w); err == nil {
		err = w.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = s.publish(aside, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(aside))
	}
	return nil
}

// publish renames aside to path, unless that exists.
func (s *Store) publish(aside, path string) error {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	if renameIfAbsent(aside, path) {
		return nil
	}
	switch _, err := os.Lstat(path); {
	case err == nil:
		return &fs.PathError{Op: "create", Path: path, Err: storage.ErrExists}
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	return os.Rename(aside, path)
}

// A syncWriter skips a sync when nothing was written since the last.
type syncWriter struct {
	file   *os.File
	synced bool
	// failed is kept because the system reports a lost write only once.
	failed error
}

func (w *syncWriter) Write(p []byte) (int, error) {
	w.synced = false
	return w.file.Write(p)
}

func (w *syncWriter) Sync() error {
	if !w.synced && w.failed == nil {
		w.synced, w.failed = true, w.file.Sync()
	}
	return w.failed
}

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
