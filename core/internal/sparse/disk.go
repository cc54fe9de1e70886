package sparse

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// The folders, within a Disk's, of the copies that have no name.
const (
	// UnfinishedFolder has those that Create is writing.
	UnfinishedFolder = ".unfinished"
	partialFolder    = ".partial"
)

// A Disk holds the copies of one cache. It is safe for concurrent use.
type Disk struct {
	dir string
	// max is the cap on the room that copies take, or 0.
	max int64

	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup
	traffic
	// clock orders the uses of blocks.
	clock atomic.Int64

	mu sync.Mutex
	// files has the copies with a user, by the folder of their names. Under a cap it has all.
	files map[string]map[string]*File
	// used is the room that copies take, and reserved the part of it that cannot be evicted.
	used, reserved int64
}

// NewDisk removes the copies that an earlier process left without a name.
func NewDisk(dir string, maxBytes int64) (*Disk, error) {
	d := &Disk{dir: dir, max: maxBytes, files: map[string]map[string]*File{}}
	d.foreground, d.background = semaphore.NewWeighted(foregroundBytes), semaphore.NewWeighted(backgroundRequests)
	d.repeats = semaphore.NewWeighted(maxRepeats)
	if err := errors.Join(os.RemoveAll(filepath.Join(dir, UnfinishedFolder)), os.RemoveAll(filepath.Join(dir, partialFolder))); err != nil {
		return nil, err
	}
	if maxBytes > 0 {
		if err := checkPunching(dir); err != nil {
			return nil, fmt.Errorf("its file system cannot free a part of a file, which a cap on its size needs: move it, or remove the cap: %w", err)
		}
	}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	return d, nil
}

// Close ends all fetches.
func (d *Disk) Close() {
	d.mu.Lock() // It orders the start of a task with the wait.
	d.cancel()
	d.mu.Unlock()
	d.tasks.Wait()
}

func (d *Disk) find(name string) *File { return d.files[filepath.Dir(name)][name] }

func (d *Disk) register(f *File) {
	folder := filepath.Dir(f.name)
	if d.files[folder] == nil {
		d.files[folder] = map[string]*File{}
	}
	d.files[folder][f.name] = f
}

// forget leaves a copy's file where it is. A mapping holds on to the room until it ends.
func (d *Disk) forget(f *File) {
	if f.path == "" {
		return
	}
	folder := filepath.Dir(f.name)
	delete(d.files[folder], f.name)
	if len(d.files[folder]) == 0 {
		delete(d.files, folder)
	}
	if f.stopFilling != nil {
		f.stopFilling()
	}
	f.path = ""
	f.recharge()
}

func (d *Disk) remove(f *File) error {
	path := f.path
	d.forget(f)
	return os.RemoveAll(path)
}

// Acquire returns the copy of an object, which is empty if there was none. It is kept if there
// is no cap, or if that is wanted and there is room. The caller releases it.
func (d *Disk) Acquire(name string, size int, source Source, wantKept bool) (*File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch f := d.find(name); {
	case f == nil:
	case f.users == 0:
		d.forget(f)
	case hasSize(f.path, size):
		f.users++
		return f, nil
	default:
		f.discard()
	}
	f := &File{disk: d, name: name, path: name, size: size, source: source, users: 1, present: NewBlockSet(blocksIn(size))}
	f.usedAt = make([]atomic.Int64, size/spanSize+1)
	f.since = d.clock.Add(1)
	found := hasSize(name, size)
	f.Found.Store(found)
	if !found {
		f.path = d.asidePath(partialFolder)
		// The folder shows that the scope has copies.
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.RemoveAll(name), createEmpty(f.path, size)); err != nil {
			return nil, err
		}
	}
	f.kept.Store(d.max == 0 || wantKept && d.mayKeep(roomFor(size)) && d.makeRoom(roomFor(size)))
	d.register(f)
	f.recharge()
	if found {
		f.notePresent(Range{0, size})
		if err := f.nameIfWhole(); err != nil {
			f.discard()
		}
		d.makeRoom(0)
	}
	return f, nil
}

func (d *Disk) release(f *File) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f.users--
	if f.users > 0 {
		return
	}
	switch {
	case f.path != f.name:
		_ = d.remove(f) // The next process removes what stays.
	case d.max == 0:
		d.forget(f)
	}
	f.since = d.clock.Add(1)
	f.recharge()
}

// Has reports whether an object has a copy, be it only of some blocks.
func (d *Disk) Has(name string, size int) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if f := d.find(name); f != nil {
		name = f.path
	}
	return hasSize(name, size)
}

// Create makes a whole copy from what write puts into a file, and reports whether it did. Under
// a cap it does not even call write if there is no room for size bytes.
func (d *Disk) Create(name string, size int, write func(*os.File) error) (created bool, err error) {
	room := roomFor(size)
	if d.max > 0 && !d.reserve(room) {
		return false, nil
	}
	aside := d.asidePath(UnfinishedFolder)
	defer os.Remove(aside) // It has another name by then, if all went well.
	file, err := create(aside)
	if err == nil {
		err = errors.Join(write(file), file.Close())
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.max > 0 {
		d.used, d.reserved = d.used-room, d.reserved-room
	}
	if old := d.find(name); err != nil || old != nil && old.users > 0 {
		return true, err
	} else if old != nil {
		d.forget(old)
	}
	if err := rename(aside, name); err != nil {
		return true, err
	}
	d.addClosed(name, size)
	return true, nil
}

// Partial returns the path of each copy in a folder that lacks blocks, by the last element of its name.
func (d *Disk) Partial(folder string) map[string]string {
	d.mu.Lock()
	defer d.mu.Unlock()
	paths := map[string]string{}
	for name, f := range d.files[folder] {
		if f.path != name {
			paths[filepath.Base(name)] = f.path
		}
	}
	return paths
}

// Remove removes an object's copy, whole or not. Its users fetch from then on what it lacked.
func (d *Disk) Remove(name string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var err error
	if f := d.find(name); f != nil {
		err = d.remove(f)
	}
	return errors.Join(err, os.RemoveAll(name))
}

// MoveFolder renames a folder of copies, and no longer counts them.
func (d *Disk) MoveFolder(folder, to string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := os.Rename(folder, to); err != nil {
		return err
	}
	for _, f := range d.files[folder] {
		_ = d.remove(f) // Only a partial one is still where it was.
	}
	return nil
}

func (d *Disk) asidePath(folder string) string {
	return filepath.Join(d.dir, folder, fmt.Sprintf("%016x", rand.Uint64()))
}

func hasSize(path string, size int) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() == int64(size)
}

// inFolder runs a step that makes a file, and again once it has made the file's folder.
func inFolder(path string, step func() error) error {
	if err := step(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return step()
}

func rename(from, to string) error { return inFolder(to, func() error { return os.Rename(from, to) }) }

func create(path string) (file *os.File, err error) {
	err = inFolder(path, func() error {
		file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		return err
	})
	return file, err
}

func createEmpty(path string, size int) error {
	file, err := create(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(size)), file.Close())
}
