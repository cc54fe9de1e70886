// Package sparse owns the local copies of remote objects, which are fetched a block at a time
// and may be evicted in the same way.
//
//  1. A copy is a file of its object's size. It has its name only while it has every block.
//     Until then it lies aside, and it goes with its last user.
//  2. A fetched block is verified before it is written.
//  3. A copy is either kept or evictable, for as long as it has a user. A kept one is filled in
//     the background and never loses a block, so a mapping of it can be used in place.
//  4. An evictable one may lose a block at any moment, which then reads as zeros. Its readers
//     copy what they need and verify that, so eviction waits for nobody.
package sparse

import (
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
)

// diskBlock is the unit in which room is counted, and in which holes are punched.
const diskBlock = 4 << 10

// ErrDamaged says that the stored object is short, or fails a checksum.
var ErrDamaged = errors.New("the stored object is damaged")

// A Source reads a range of the object that a file is a copy of.
type Source func(ctx context.Context, offset, length int64) (io.ReadCloser, error)

// A File is the copy of one object, or else the object itself. It is safe for concurrent use.
type File struct {
	// disk is nil if the file is the object itself.
	disk   *Disk
	name   string
	size   int
	source Source
	// Found says that the copy was whole before it got its present users, so that nothing has
	// verified it. Whoever does that clears it.
	Found atomic.Bool

	present BlockSet
	// usedAt has the disk's clock at the last use of each span, or 0 if that has no block.
	usedAt    []atomic.Int64
	kept      atomic.Bool
	whole     atomic.Pointer[os.FileInfo]
	sums      atomic.Pointer[Checksums]
	discarded atomic.Bool

	// The rest is guarded by the disk's mutex.

	// path is "" once the file has been removed.
	path          string
	users, blocks int
	// charged and reserved are its shares of the disk's totals.
	charged, reserved int64
	// since is the disk's clock when it got its first user, or lost its last.
	since   int64
	fetches []*Fetch
	// ahead is what the last miss fetched, and window how far that went past its need.
	ahead       Range
	window      int
	stopFilling context.CancelFunc
}

// Local returns the File for an object that lies at a path.
func Local(path string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	f := &File{name: path, path: path, size: int(info.Size())}
	f.kept.Store(true)
	f.whole.Store(&info)
	return f, nil
}

// Size returns the object's length.
func (f *File) Size() int { return f.size }

// Kept reports whether the file never loses a block.
func (f *File) Kept() bool { return f.kept.Load() }

// Whole returns the file's path, and its state when it got its last block. That is nil unless it
// is kept and has them all.
func (f *File) Whole() (path string, info os.FileInfo) {
	if state := f.whole.Load(); state != nil {
		return f.name, *state
	}
	return "", nil
}

// Open opens the file, to be mapped.
func (f *File) Open() (*os.File, error) {
	if f.disk != nil {
		f.disk.mu.Lock()
		defer f.disk.mu.Unlock()
	}
	return os.Open(f.path)
}

// Has reports whether the file has all of a range now, and counts that as a use.
func (f *File) Has(r Range) bool {
	if r.From >= r.To || f.whole.Load() != nil {
		return true
	}
	if !f.present.HasAll(r.From/diskBlock, (r.To-1)/diskBlock) {
		return false
	}
	f.touch(r)
	return true
}

// Expect gives the file its checksums. Only then can it fetch blocks, and a kept one starts to fill.
func (f *File) Expect(sums Checksums) {
	if f.disk == nil || !f.sums.CompareAndSwap(nil, &sums) {
		return
	}
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if f.Kept() && f.whole.Load() == nil && f.path != "" {
		f.startFilling()
	}
}

// Discard removes a copy that is damaged, so that the next user gets a new one.
func (f *File) Discard() {
	if f.disk == nil {
		return
	}
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	f.discard()
}

func (f *File) discard() {
	f.discarded.Store(true)
	_ = f.disk.remove(f) // A file that stays is verified by its next user.
}

// Discarded reports whether the copy was found damaged or lost.
func (f *File) Discarded() bool { return f.discarded.Load() }

// Release ends one use of the file.
func (f *File) Release() {
	if f.disk != nil {
		f.disk.release(f)
	}
}

func blocksIn(size int) int { return (size + diskBlock - 1) / diskBlock }

func roomFor(size int) int64 { return roomOfBlocks(blocksIn(size)) }

// roomOfBlocks includes the file system's map of them. Each may be an extent of its own, of which
// ext4 keeps four in the inode and 340 in a block.
func roomOfBlocks(n int) int64 {
	if n > 4 {
		n += 1 + n/256
	}
	return int64(n) * diskBlock
}

// put writes verified blocks, unless the file has been removed or the cap leaves no room.
func (f *File) put(from int, data []byte) error {
	d, r := f.disk, Range{from, from + len(data)}
	d.mu.Lock()
	defer d.mu.Unlock()
	if f.path == "" || f.Has(r) || !f.Kept() && !d.makeRoom(roomOfBlocks(f.blocks+blocksIn(len(data)))-f.charged) {
		return nil
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY, 0)
	if errors.Is(err, os.ErrNotExist) {
		f.discard()
	}
	if err != nil {
		return err
	}
	// Only a write that eviction could meet needs the mutex.
	kept := f.Kept()
	if kept {
		d.mu.Unlock()
	}
	_, err = file.WriteAt(data, int64(from))
	err = errors.Join(err, file.Close())
	if kept {
		d.mu.Lock()
	}
	if err != nil || f.path == "" {
		return err
	}
	f.notePresent(r)
	return f.nameIfWhole()
}

func (f *File) notePresent(r Range) {
	for block := r.From / diskBlock; block < blocksIn(r.To); block++ {
		if f.present.Add(block) {
			f.blocks++
		}
	}
	f.disk.clock.Add(1)
	f.touch(r)
	f.recharge()
}

// nameIfWhole gives the file its name if it has every block.
func (f *File) nameIfWhole() error {
	if f.blocks < blocksIn(f.size) {
		return nil
	}
	if err := f.moveTo(f.name); err != nil {
		return err
	}
	info, err := os.Stat(f.name)
	if err == nil && f.Kept() {
		f.whole.Store(&info)
	}
	return err
}

func (f *File) moveTo(path string) error {
	if path == f.path {
		return nil
	}
	if err := rename(f.path, path); err != nil {
		return err
	}
	f.path = path
	return nil
}
