package dir

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"searchd/core/internal/reserve"
	"searchd/core/storage"
	"searchd/internal/filestore"
)

// Create implements storage.Store. The writer is not buffered, and is a
// storage.Syncer.
func (s *Store) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	if err := s.checkCall(ctx, key); err != nil {
		return filestore.WithoutEffect(err)
	}
	aside := filepath.Join(s.root, unfinished, rand.Text())
	s.writing.Store(aside, true)
	defer s.writing.Delete(aside)
	if claim := reserve.ClaimOf(ctx); claim != reserve.None {
		return s.createInSpare(claim, aside, s.Path(key), write)
	}
	if err := s.spares.refill(); err != nil {
		return filestore.WithoutEffect(err)
	}
	return discard(aside, s.writeAndPublish(aside, s.Path(key), write))
}

// writeAndPublish writes the file aside from its start, and durably renames it to path.
func (s *Store) writeAndPublish(aside, path string, write func(io.Writer) error) error {
	folder := filepath.Dir(path)
	if err := s.makeFolder(folder); err != nil {
		return filestore.WithoutEffect(err)
	}
	if err := s.writeAside(aside, write); err != nil {
		return filestore.WithoutEffect(err)
	}
	s.changing.add(folder, 1)
	defer s.changing.add(folder, -1)
	if err := s.publish(aside, path); err != nil {
		return filestore.WithoutEffect(err)
	}
	if err := s.sync(folder); err != nil {
		// What is listed must be durable. A crash may still bring the file back,
		// so the error does not claim that nothing happened.
		defer s.failedSyncs.Add(1)
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func (s *Store) writeAside(aside string, write func(io.Writer) error) error {
	file, err := openFile(aside, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	s.filesAside.Add(1)
	w := &syncWriter{file: file, sync: s.syncFile}
	if err = write(w); err == nil {
		err = w.Sync()
	}
	return errors.Join(err, file.Close())
}

// discard removes the file aside if its Create has failed, and returns the failure.
func discard(aside string, failure error) error {
	if failure == nil {
		return nil
	}
	if err := os.Remove(aside); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(failure, err)
	}
	return failure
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
	sync   func(*os.File) error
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
		w.synced, w.failed = true, w.sync(w.file)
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

// Sweep implements storage.Store. It also makes or mends the reserve, so that an engine
// has one from its start.
func (s *Store) Sweep(ctx context.Context) error {
	// A file that has left the folder can be back after a loss of power, until that is synced.
	filesAside := s.filesAside.Load()
	paths, err := s.Unfinished(ctx)
	if err != nil {
		return err
	}
	defer s.spares.inspect()
	if len(paths) == 0 {
		return s.ensureSynced(s.Path(unfinished), filesAside)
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
