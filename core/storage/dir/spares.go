package dir

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"

	"searchd/core/internal/reserve"
	"searchd/core/storage"
	"searchd/internal/filestore"
	"searchd/internal/limits"
)

// reserveFolder is the folder of the spare files.
const reserveFolder = ".reserve"

// spares is the reserve: files that hold blocks and inodes for the commits of removals.
//
//  1. An object with a claim is written over a spare, which then takes its name. Freeing
//     the spare first would not do, since another program may get the room.
//  2. Whatever is freed goes to the spares first: while they are short, an object with no
//     claim is refused.
//  3. The spares are numbered, and the lowest are filled first and kept for reserve.All.
type spares struct {
	folder string
	count  int
	size   int64

	// whole says that no spare was short when they were last looked at.
	whole atomic.Bool
	// mu is held by whoever changes the spares.
	mu sync.Mutex
}

// sparesIn returns a reserve that suits the directory's disk. It makes no file.
func sparesIn(root string) *spares {
	const page, fewest = 4096, 2
	count, size := uint64(limits.ReserveFiles), uint64(limits.ReserveFileSize)
	var disk syscall.Statfs_t
	err := syscall.Statfs(root, &disk)
	if err == nil && disk.Files > 0 { // Not every file system counts its inodes, or its blocks.
		count = max(fewest, min(count, disk.Files/limits.ReserveShare))
	}
	if err == nil && disk.Blocks > 0 {
		pages := max(fewest, disk.Blocks*uint64(disk.Bsize)/limits.ReserveShare/page)
		count = min(count, pages)
		size = min(size, pages/count*page)
	}
	return &spares{folder: filepath.Join(root, reserveFolder), count: int(count), size: int64(size)}
}

// createInSpare is Create for an object with a claim.
func (s *Store) createInSpare(claim reserve.Claim, aside, path string, write func(io.Writer) error) error {
	var object bytes.Buffer // It may have to be written several times, and write may wait for other objects.
	if err := write(&object); err != nil {
		return filestore.WithoutEffect(err)
	}
	size := int64(object.Len())
	overwrite := func(w io.Writer) error {
		if _, err := w.Write(object.Bytes()); err != nil {
			return err
		}
		return os.Truncate(aside, size)
	}

	r := s.spares
	r.mu.Lock()
	defer r.mu.Unlock()
	r.whole.Store(false)
	defer r.fill() //nolint:errcheck // It takes back what it can, and the next Create reports the rest.
	if os.Rename(r.bestFit(claim, size), aside) == nil {
		// Otherwise a loss of power could bring the spare back with the object's bytes in it.
		if err := s.syncChange(r.folder); err != nil {
			return discard(aside, filestore.WithoutEffect(err))
		}
	}
	for {
		err := s.writeAndPublish(aside, path, overwrite)
		if !errors.Is(err, storage.ErrFull) {
			return discard(aside, err)
		}
		// The object is larger than its spare, a folder must grow, or the file system never writes in place.
		if os.Remove(r.bestFit(claim, r.size)) != nil {
			return discard(aside, err)
		}
	}
}

// bestFit returns the smallest spare within a claim that has size bytes, or else the
// largest, or "", which names no file, if there is none.
func (r *spares) bestFit(claim reserve.Claim, size int64) (best string) {
	first := 0
	if claim != reserve.All {
		first = max(1, r.count/limits.ReserveForDrops)
	}
	bestSize := int64(-1)
	for n := r.count - 1; n >= first; n-- {
		has := r.sizeOf(n)
		if bestSize < size && has > bestSize || size <= has && has < bestSize {
			best, bestSize = r.path(n), has
		}
	}
	return best
}

func (r *spares) path(n int) string { return filepath.Join(r.folder, strconv.Itoa(n)) }

// sizeOf returns the size of a spare, or -1 if it is missing. It removes one that has a second
// name, as after "cp -al", since writing to that would change another directory's file.
func (r *spares) sizeOf(n int) int64 {
	info, err := os.Lstat(r.path(n))
	if err != nil {
		return -1
	}
	if !info.Mode().IsRegular() || info.Sys().(*syscall.Stat_t).Nlink > 1 {
		_ = os.Remove(r.path(n)) // If it stays, it is still never written to.
		return -1
	}
	return info.Size()
}

// refill makes the spares whole if they are known to be short. It fails only for lack of room.
func (r *spares) refill() error {
	if r.whole.Load() {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.fill()
}

// inspect is refill for spares that seem whole, but that another program may have removed.
func (r *spares) inspect() {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.fill() // The next Create reports a lack of room.
}

// fill takes as much of the spares' room as the disk has. Any other failure is no reason to
// refuse a write, so it only leaves the spares short.
func (r *spares) fill() (lack error) {
	err := os.Mkdir(r.folder, 0o700)
	if filestore.IsFull(err) {
		r.whole.Store(false)
		return err
	}
	for n := range r.count {
		err := r.grow(n)
		switch {
		case filestore.IsFull(err):
			lack = err // The next may lack only an inode, or only blocks.
		case err != nil:
			r.whole.Store(false)
			return lack
		}
	}
	r.whole.Store(lack == nil)
	return lack
}

func (r *spares) grow(n int) error {
	has, flags := r.sizeOf(n), os.O_WRONLY|os.O_APPEND
	if has >= r.size {
		return nil
	}
	if has < 0 {
		has, flags = 0, flags|os.O_CREATE|os.O_EXCL
	}
	file, err := openFile(r.path(n), flags)
	if err != nil {
		return err
	}
	_, err = file.Write(padding()[has:r.size])
	return errors.Join(err, file.Close())
}

// padding is random, since a file system that compresses would keep no blocks for zeros.
// It has no ASCII, so that a search of the disk for a word finds none in it.
var padding = sync.OnceValue(func() []byte {
	data := make([]byte, limits.ReserveFileSize)
	for i := range data {
		data[i] = byte(rand.Uint32()) | 0x80
	}
	return data
})
