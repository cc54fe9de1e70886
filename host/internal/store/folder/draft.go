package folder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"

	"searchd/core/storage"
	"searchd/internal/filestore"
)

// drafts is the folder of the files that are being written. Each is locked by
// its writer, which is how Sweep tells it from one whose writer was killed.
const drafts = ".unfinished"

var errPublished = errors.New("the file has been published, and cannot change")

// A Draft is a file that has no path yet. It must be closed.
type Draft struct {
	folder *Folder
	root   *os.Root
	file   *os.File
	name   string
	// unusable is why it takes no more writes, and cannot be published.
	unusable error
}

// Create starts a file.
func (f *Folder) Create() (*Draft, error) {
	root, err := f.open()
	if err != nil {
		return nil, filestore.WithoutEffect(err)
	}
	d := &Draft{folder: f, root: root}
	err = f.makeFolder(root, drafts)
	for err == nil && d.file == nil {
		err = d.tryToStart()
	}
	if err != nil {
		return nil, filestore.WithoutEffect(errors.Join(err, root.Close()))
	}
	return d, nil
}

// tryToStart leaves d.file nil if a sweep took the file before it was locked.
func (d *Draft) tryToStart() error {
	d.name = path.Join(drafts, rand.Text())
	file, err := d.root.OpenFile(d.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	locked, err := tryLock(file)
	if locked {
		if _, err = d.root.Lstat(d.name); err == nil {
			d.file = file
			return nil
		} else if missing(err) {
			err = nil
		}
	}
	return errors.Join(err, file.Close())
}

func tryLock(file *os.File) (bool, error) {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, os.NewSyscallError("flock", err)
}

// Append adds to the file. After a failure, it can never be published.
func (d *Draft) Append(p []byte) error {
	if d.unusable == nil {
		if _, err := d.file.Write(p); err != nil {
			d.unusable = filestore.WithoutEffect(err)
		}
	}
	return d.unusable
}

// Publish gives the file a path, durably. With storage.ErrExists, ErrFull or
// ErrRefused it has not; after any other error it may have.
func (d *Draft) Publish(name string) error {
	if d.unusable != nil {
		return d.unusable
	}
	if err := d.file.Sync(); err != nil {
		d.unusable = filestore.WithoutEffect(err)
		return d.unusable
	}
	if err := d.folder.makeFolder(d.root, path.Dir(name)); err != nil {
		return filestore.WithoutEffect(err)
	}
	// Unlike a rename, a link never replaces a file.
	switch err := d.root.Link(d.name, name); {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%s: %w", name, storage.ErrExists)
	case errors.Is(err, syscall.EIO), errors.Is(err, syscall.ETIMEDOUT):
		// A network file system may have made the link and lost the reply.
		d.unusable = err
		return err
	case err != nil:
		return filestore.WithoutEffect(err)
	}
	d.unusable = errPublished
	return syncFolder(d.root, path.Dir(name))
}

// Close drops the draft's own name, and with it a file that was not published.
func (d *Draft) Close() error {
	return errors.Join(d.root.Remove(d.name), d.file.Close(), d.root.Close())
}

// makeFolder makes a folder, and those above it, durably.
func (f *Folder) makeFolder(root *os.Root, name string) error {
	if name == "." {
		return nil
	}
	if _, known := f.linked.Load(name); known {
		if _, err := root.Stat(name); err == nil {
			return nil
		}
	}
	if err := f.makeFolder(root, path.Dir(name)); err != nil {
		return err
	}
	if err := root.Mkdir(name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := syncFolder(root, path.Dir(name)); err != nil {
		return err
	}
	f.linked.Store(name, true)
	return nil
}

// Sweep durably removes the drafts that no process has open.
func (f *Folder) Sweep() error {
	root, err := f.open()
	if err != nil {
		return err
	}
	defer root.Close()
	folder, err := openFolder(root, drafts)
	if missing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := removeAbandoned(root, path.Join(drafts, name)); err != nil && !missing(err) {
			return err
		}
	}
	return folder.Sync()
}

func removeAbandoned(root *os.Root, name string) error {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if locked, err := tryLock(file); !locked {
		return err
	}
	return root.Remove(name)
}
