package segment

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"searchd/core/internal/sparse"
)

// A Segment is an open segment. It is safe for concurrent use.
type Segment struct {
	*opened
	// wait is how a read waits for blocks that are being fetched.
	wait sparse.Wait
	// overlay is nil unless the handle reads through patches.
	overlay *overlay
}

// opened is what all the handles of a Segment share.
type opened struct {
	tail
	// data is the packs and then the head, and checked the start of it that has checksums.
	data, checked []byte
	// mapping contains data, or is nil for a segment in memory.
	mapping []byte
	// parts are in order, with the head last.
	parts []part
	// size is that of all its objects.
	size int64
	// inHugePages is how much of that preferHugePages has counted.
	inHugePages int64
	refs        atomic.Int64
	// serial tells it from every other that this process has opened.
	serial uint64
	fileState

	// verified has the blocks that may be used in place.
	verified sparse.BlockSet
	// unreadable holds the blocks that fault when read. It is nil unless OpenDamaged set it.
	unreadable map[int]bool
	// hydrated says that no read will have to fetch.
	hydrated atomic.Bool

	decoded decoded

	// These are derived from regions on first use, and never stored.
	sourcesByVersion lazy[[]uint32]
	idFilter         bloomFilter
	termSummary      termSummary
	weighted         atomic.Pointer[[]weightedLengths]
	cache            Cache
	vectorCache      Cache
	pairings         pairings
}

var lastSerial atomic.Uint64

// A part is where a pack or the head lies in a segment's data.
type part struct {
	extent
	// object is 0 for the head, counts the stored packs from 1, and is noObject for a hole.
	object int
	// file is nil for a hole, and unless Map opened the segment.
	file *sparse.File
}

const noObject = -1

func newSegment(t *tail, headSize int) *Segment {
	s := &Segment{opened: &opened{tail: *t, size: int64(headSize), serial: lastSerial.Add(1), verified: sparse.NewBlockSet(len(t.sums.Sums))}}
	s.refs.Store(1)
	s.cache.sources, s.vectorCache.sources = int(t.counts.Sources), int(t.counts.Chunks)/rowsPerVectorSource
	offset, objects := 0, 0
	for _, entry := range t.packs {
		p := part{extent: extent{offset, entry.size}, object: noObject}
		if !entry.hole {
			objects++
			p.object, s.size = objects, s.size+int64(p.size)
		}
		s.parts, offset = append(s.parts, p), offset+entry.size
	}
	s.parts = append(s.parts, part{extent: extent{offset, headSize}})
	return s
}

func (s *Segment) setData(data []byte) { s.data, s.checked = data, data[:s.sums.Size] }

func (s *Segment) head() *part { return &s.parts[len(s.parts)-1] }

// FromBytes opens a segment of one object that is in memory.
func FromBytes(data []byte) (s *Segment, err error) {
	err = Guard(func() error {
		t, err := readTail(data, len(data))
		if err != nil {
			return err
		}
		if len(t.packs) > 0 {
			return ErrHasPacks
		}
		s = newSegment(t, len(data))
		s.setData(data)
		return nil
	})
	return s, err
}

// Open is Map for a segment of one local file.
func Open(path string) (*Segment, error) {
	file, err := sparse.Local(path)
	if err != nil {
		return nil, err
	}
	return Map([]*sparse.File{file}, nil)
}

// Map maps a segment's files, the head first, and returns it with one reference. Unless it fails,
// that holds the files. It keeps no descriptor. Of a file that was not Found it reads and
// verifies only the head's tail. It discards the copies that it finds damaged.
func Map(files []*sparse.File, wait sparse.Wait) (*Segment, error) {
	t, err := fetchTail(files[0].Size(), func(r sparse.Range) ([]byte, error) {
		if !files[0].Has(r) {
			r.From -= r.From % (1 << wideBlockShift)
			return files[0].Download(wait, r)
		}
		file, err := files[0].Open()
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return readAt(file, r)
	})
	if err == nil && t.storedPacks() != len(files)-1 {
		err = fmt.Errorf("%w: the segment has %d packs, and not %d", ErrCorrupt, t.storedPacks(), len(files)-1)
	}
	if errors.Is(err, ErrCorrupt) {
		files[0].Discard()
	}
	if err != nil {
		return nil, err
	}
	s := newSegment(t, files[0].Size())
	if err := s.mapParts(unix.MAP_SHARED, func(object int) (*os.File, error) { return files[object].Open() }); err != nil {
		return nil, err
	}
	if err := s.attach(files); err != nil {
		unmap(s.mapping)
		return nil, err
	}
	s.preferHugePages()
	return s, nil
}

func (s *Segment) attach(files []*sparse.File) (damage error) {
	s.size = 0
	for i := range s.parts {
		p := &s.parts[i]
		if p.object == noObject {
			continue
		}
		p.file = files[p.object]
		s.size += int64(p.file.Size())
		if p.file.Found.Load() {
			err := s.verifyPart(p)
			p.file.Found.Store(err != nil)
			damage = errors.Join(damage, err)
		}
	}
	for _, p := range s.parts {
		if p.file != nil && damage == nil {
			p.file.Expect(s.sumsOf(p.offset, p.size))
		}
	}
	return damage
}

// MapFiles maps a segment whose objects are whole files, numbered as for Map. It closes each.
func MapFiles(open func(object int) (*os.File, error)) (*Segment, error) {
	head, err := open(0)
	if err != nil {
		return nil, err
	}
	defer head.Close()
	info, err := head.Stat()
	if err != nil {
		return nil, err
	}
	t, err := fetchTail(int(info.Size()), func(r sparse.Range) ([]byte, error) { return readAt(head, r) })
	if err != nil {
		return nil, err
	}
	s := newSegment(t, int(info.Size()))
	return s, s.mapParts(unix.MAP_SHARED, withHead(head, open))
}

// withHead returns open, but for a head that is open already.
func withHead(head *os.File, open func(object int) (*os.File, error)) func(int) (*os.File, error) {
	return func(object int) (*os.File, error) {
		if object == 0 {
			return head, nil
		}
		return open(object)
	}
}

// fetchTail reads the tail of a head of that size. Without packs, one read does.
func fetchTail(size int, read func(sparse.Range) ([]byte, error)) (t *tail, err error) {
	err = Guard(func() error {
		end, err := read(sparse.Range{From: max(0, size-4*size>>wideBlockShift-maxFooter), To: size})
		if err != nil {
			return err
		}
		if start := tailStart(end, size); size-start > len(end) {
			if end, err = read(sparse.Range{From: start, To: size}); err != nil {
				return err
			}
			if tailStart(end, size) != start {
				return fmt.Errorf("%w: the file changed while it was read", ErrCorrupt)
			}
		}
		t, err = readTail(end, size)
		return err
	})
	return t, err
}

func readAt(file *os.File, r sparse.Range) ([]byte, error) {
	data := make([]byte, r.To-r.From)
	_, err := file.ReadAt(data, int64(r.From))
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: the file is cut short", ErrCorrupt)
	}
	return data, err
}

func (t *tail) storedPacks() (n int) {
	for _, p := range t.packs {
		if !p.hole {
			n++
		}
	}
	return n
}

// mapParts maps the objects side by side, so that a region reads the same however it is cut into
// packs. Where open returns no file, the data is zeros.
func (s *Segment) mapParts(flags int, open func(object int) (*os.File, error)) (err error) {
	if len(s.parts) == 1 {
		file, err := open(0)
		if err != nil {
			return err
		}
		defer file.Close()
		if s.mapping, err = unix.Mmap(int(file.Fd()), 0, s.head().size, unix.PROT_READ, flags); err != nil {
			return mmapError(file.Name(), err)
		}
		s.setData(s.mapping)
		return nil
	}
	size := s.head().end()
	if s.mapping, err = unix.Mmap(-1, 0, size+hugePage, unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANON); err != nil {
		return mmapError("a segment", err)
	}
	s.setData(s.mapping[-uintptr(unsafe.Pointer(&s.mapping[0]))%hugePage:][:size])
	for _, p := range s.parts {
		if p.object == noObject {
			continue
		}
		if err := mapAt(s.data[p.offset:p.end()], p.object, flags, open); err != nil {
			unmap(s.mapping)
			return err
		}
	}
	return nil
}

func mapAt(place []byte, object, flags int, open func(object int) (*os.File, error)) error {
	file, err := open(object)
	if file == nil {
		return err
	}
	defer file.Close()
	if _, err := unix.MmapPtr(int(file.Fd()), 0, unsafe.Pointer(&place[0]), uintptr(len(place)), unix.PROT_READ, flags|unix.MAP_FIXED); err != nil {
		return mmapError(file.Name(), err)
	}
	return nil
}

func mmapError(path string, err error) error {
	if errors.Is(err, unix.ENOMEM) {
		err = fmt.Errorf("%w (on Linux, raise vm.max_map_count)", err)
	}
	return &os.PathError{Op: "mmap", Path: path, Err: err}
}

// Retain adds a reference. The caller must hold one already.
func (s *Segment) Retain() { s.refs.Add(1) }

// Release drops a reference; the last one unmaps the files.
func (s *Segment) Release() {
	switch refs := s.refs.Add(-1); {
	case refs < 0:
		panic("segment: released more often than retained")
	case refs == 0 && s.mapping != nil:
		unmap(s.mapping)
		s.releaseHugePages()
		for _, p := range s.parts {
			if p.file != nil {
				p.file.Release()
			}
		}
	}
}

func unmap(data []byte) {
	if err := unix.Munmap(data); err != nil {
		panic("segment: unmapping what was not mapped: " + err.Error())
	}
}

// Size returns the length of all its objects.
func (s *Segment) Size() int64 { return s.size }

// Mappings returns the number of mappings that the segment takes.
func (s *Segment) Mappings() int { return len(s.parts) }

// HasPacks reports whether the segment is several objects.
func (s *Segment) HasPacks() bool { return len(s.packs) > 0 }

// Counts returns the totals of everything written, deleted or not. Erased rows have no words.
func (s *Segment) Counts() Counts { return s.counts }

// Rows returns the number of chunks.
func (s *Segment) Rows() int { return int(s.counts.Chunks) }
