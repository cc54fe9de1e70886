package sparse

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"searchd/internal/testkit/check"
)

// An object is a stored object of random bytes, which notes the requests for it.
type object struct {
	data []byte
	sums Checksums

	mu       sync.Mutex
	requests []Range
}

func newObject(seed byte, size int) *object {
	o := &object{data: make([]byte, size), sums: Checksums{BlockSize: diskBlock, Size: size}}
	check.Must(rand.NewChaCha8([32]byte{seed}).Read(o.data))
	for block := range slices.Chunk(o.data, diskBlock) {
		o.sums.Sums = append(o.sums.Sums, crc32.Checksum(block, castagnoli))
	}
	return o
}

func (o *object) read(_ context.Context, offset, length int64) (io.ReadCloser, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.requests = append(o.requests, Range{int(offset), int(offset + length)})
	return io.NopCloser(bytes.NewReader(o.data[offset : offset+length])), nil
}

func (o *object) takeRequests() []Range {
	o.mu.Lock()
	defer o.mu.Unlock()
	taken := o.requests
	o.requests = nil
	slices.SortFunc(taken, func(a, b Range) int { return a.From - b.From })
	return taken
}

func (o *object) copyOn(d *Disk, name string) *File {
	f := check.Must(d.Acquire(filepath.Join(d.dir, "scope", name), len(o.data), o.read, false))
	f.Expect(o.sums)
	return f
}

func withDisk(t *testing.T, maxBytes int64, test func(*testing.T, *Disk)) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		d := check.Must(NewDisk(dir, maxBytes))
		defer d.Close()
		test(t, d)
	})
}

func contentOf(f *File, r Range) []byte {
	file := check.Must(f.Open())
	defer file.Close()
	data := make([]byte, r.To-r.From)
	check.Must(file.ReadAt(data, int64(r.From)))
	return data
}

// roomTaken asks the file system, and not the disk's own count.
func roomTaken(t *testing.T, d *Disk) (room int64) {
	check.NoError(t, filepath.WalkDir(d.dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			room += 512 * check.Must(entry.Info()).Sys().(*syscall.Stat_t).Blocks
		}
		return err
	}))
	return room
}

func TestHasAllAgreesWithAskingForEachBlock(t *testing.T) {
	const blocks = 200
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		set := NewBlockSet(blocks)
		for block := range blocks {
			if random.IntN(60) > 0 {
				set.Add(block)
			}
		}
		for first := range blocks {
			all := true
			for last := first; last < blocks; last++ {
				if all = all && set.Has(last); set.HasAll(first, last) != all {
					t.Fatalf("blocks %d to %d: want %v", first, last, all)
				}
			}
		}
	}
}

func TestNearRangesShareARequestAndNothingIsFetchedTwice(t *testing.T) {
	withDisk(t, 0, func(t *testing.T, d *Disk) {
		const near, far = diskBlock + joinGap, 3*diskBlock + 2*joinGap
		o := newObject(1, 1<<20)
		f := o.copyOn(d, "a")
		wanted := []Range{{far, far + 1}, {10, 20}, {near, near + 1}}
		fetches := f.Start(wanted)
		check.NoError(t, Await(nil, append(fetches, f.Start(wanted)...)))
		check.Equal(t, o.takeRequests(), []Range{{0, near + diskBlock}, {far, far + diskBlock}})
		check.Equal(t, len(f.Start(wanted)), 0)
	})
}

func TestACopyGetsItsNameOnlyOnceTheRestHasFollowed(t *testing.T) {
	withDisk(t, 0, func(t *testing.T, d *Disk) {
		o := newObject(2, 3<<20+17)
		f := o.copyOn(d, "a")
		check.NoError(t, f.Load(nil, Range{1 << 20, 1<<20 + 1}))
		_, err := os.Stat(f.name)
		check.Equal(t, errors.Is(err, fs.ErrNotExist), true)

		time.Sleep(2 * maxHeadStart)
		check.Equal(t, bytes.Equal(check.Must(os.ReadFile(f.name)), o.data), true)
		check.Equal(t, len(d.Partial(filepath.Dir(f.name))), 0)
	})
}

func TestAPartialCopyGoesWithItsLastUser(t *testing.T) {
	withDisk(t, 0, func(t *testing.T, d *Disk) {
		o := newObject(3, 1<<20)
		first, second := o.copyOn(d, "a"), o.copyOn(d, "a")
		check.NoError(t, first.Load(nil, Range{0, 1}))
		first.Release()
		check.Equal(t, roomTaken(t, d) > 0, true)
		second.Release()
		check.Equal(t, roomTaken(t, d), 0)
	})
}

func TestABlockThatFailsItsChecksumIsNeverWritten(t *testing.T) {
	withDisk(t, 0, func(t *testing.T, d *Disk) {
		o, bad := newObject(4, 1<<20), Range{512 << 10, 512<<10 + diskBlock}
		o.data[bad.From+7]++
		f := o.copyOn(d, "a")
		check.NoError(t, f.Load(nil, bad))
		time.Sleep(2 * maxHeadStart)
		check.Equal(t, f.Has(bad), false)
		check.Equal(t, contentOf(f, bad), make([]byte, diskBlock))
		_, err := f.Download(nil, bad)
		check.Equal(t, errors.Is(err, ErrDamaged), true)
	})
}

func TestRandomReadsUnderACapGetTheObjectsBytesAndNeverPassIt(t *testing.T) {
	const limit, size = 4 << 20, 10<<20 + 123
	withDisk(t, limit, func(t *testing.T, d *Disk) {
		objects := []*object{newObject(5, size), newObject(6, size)}
		files := []*File{objects[0].copyOn(d, "a"), objects[1].copyOn(d, "b")}
		random := rand.New(rand.NewPCG(7, 8))
		for range 300 {
			i, from := random.IntN(len(files)), random.IntN(size)
			r := Range{from, min(from+1+random.IntN(200<<10), size)}
			check.NoError(t, files[i].Load(nil, r))
			synctest.Wait()
			if !files[i].Has(r) || !bytes.Equal(contentOf(files[i], r), objects[i].data[r.From:r.To]) {
				t.Fatalf("object %d lacks %v", i, r)
			}
			if room := roomTaken(t, d); room > limit {
				t.Fatalf("the copies take %d bytes", room)
			}
		}
	})
}

func TestTheCapCountsTheFileSystemsMapOfScatteredBlocks(t *testing.T) {
	const limit, size = 1 << 20, 512 << 10
	withDisk(t, limit, func(t *testing.T, d *Disk) {
		o := newObject(9, size)
		for name := range 40 {
			f := o.copyOn(d, strconv.Itoa(name))
			for from := 0; from < size; from += 64 << 10 {
				check.NoError(t, Await(nil, f.Start([]Range{{from, from + 1}})))
			}
			// A file system may lay out blocks only once it writes them.
			file := check.Must(f.Open())
			check.NoError(t, errors.Join(file.Sync(), file.Close()))
			if room := roomTaken(t, d); room > limit {
				t.Fatalf("%d copies take %d bytes", name+1, room)
			}
		}
	})
}
