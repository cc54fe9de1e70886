package segment

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
	"searchd/internal/kernel"
)

// A Segment is an open segment file. It is safe for concurrent use.
type Segment struct {
	footer
	data   []byte
	mapped bool
	refs   atomic.Int64
	file   fileState

	checked  []byte // the start of data, which sums covers
	sums     []uint32
	verified []atomic.Bool // for each checked block
	// unreadable holds the blocks that fault when read. It is nil unless OpenDamaged set it.
	unreadable map[int]bool

	decoded decoded

	// These are derived from regions on first use, and never stored.
	sourcesByVersion lazy[[]uint32]
	idFilter         bloomFilter
	termSummary      termSummary
	weighted         atomic.Pointer[[]weightedLengths]
}

// Open maps a segment file and returns it with one reference. It keeps no descriptor. It
// reads and verifies only the tail: the trailer, the footer, and the checksums, which
// take 4 bytes for each 64 KiB of the file.
func Open(path string) (*Segment, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 {
		return FromBytes(nil)
	}
	data, err := unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, &os.PathError{Op: "mmap", Path: path, Err: err}
	}
	s, err := FromBytes(data)
	if err != nil {
		unmap(data)
		return nil, err
	}
	s.mapped, s.file.path, s.file.info = true, path, info
	return s, nil
}

// FromBytes opens a segment that is in memory.
func FromBytes(data []byte) (*Segment, error) {
	s := &Segment{data: data}
	s.refs.Store(1)
	if err := Guard(s.readTail); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Segment) readTail() error {
	end := len(s.data) - trailerSize
	if end < 0 || string(s.data[len(s.data)-len(magic):]) != magic {
		corrupt.Fail("the file does not end as a segment does")
	}
	trailer := s.data[end:]
	start := binary.LittleEndian.Uint64(trailer)
	if start < kernel.Slack || start > uint64(end) ||
		crc32.Checksum(s.data[start:end+12], castagnoli) != binary.LittleEndian.Uint32(trailer[12:]) {
		corrupt.Fail("the segment's footer fails its checksum")
	}
	format := binary.LittleEndian.Uint32(trailer[8:])
	if format > lastFormat {
		return fmt.Errorf("%w: it has format %d and this searchd reads up to %d, so upgrade searchd", ErrTooNew, format, lastFormat)
	}
	s.checked = s.data[:start]
	s.verified = make([]atomic.Bool, (len(s.checked)+checkedBlock-1)/checkedBlock)
	r := packed.Reader(s.data[start:end])
	s.sums = slices.Clone(packed.As[uint32](r.Take(4 * len(s.verified))))
	return s.readFooter(&r, format, len(s.checked)-kernel.Slack)
}

// Retain adds a reference. The caller must hold one already.
func (s *Segment) Retain() { s.refs.Add(1) }

// Release drops a reference; the last one unmaps the file.
func (s *Segment) Release() {
	switch refs := s.refs.Add(-1); {
	case refs < 0:
		panic("segment: released more often than retained")
	case refs == 0 && s.mapped:
		unmap(s.data)
	}
}

func unmap(data []byte) {
	if err := unix.Munmap(data); err != nil {
		panic("segment: unmapping what was not mapped: " + err.Error())
	}
}

// Size returns the file's length.
func (s *Segment) Size() int64 { return int64(len(s.data)) }

// Counts returns the totals of everything written, deleted or not.
func (s *Segment) Counts() Counts { return s.counts }

// Rows returns the number of chunks.
func (s *Segment) Rows() int { return int(s.counts.Chunks) }

// Verify checks every checksum now, whatever was verified before. It passes over the blocks
// that OpenDamaged made unreadable.
func (s *Segment) Verify() error {
	return Guard(func() error {
		if _, err := FromBytes(s.data); err != nil {
			return err
		}
		for i := range s.verified {
			if !s.unreadable[i] {
				s.verify(i)
			}
		}
		return nil
	})
}

func (s *Segment) verify(block int) {
	from := block * checkedBlock
	ok := crc32.Checksum(s.checked[from:min(from+checkedBlock, len(s.checked))], castagnoli) == s.sums[block]
	s.verified[block].Store(ok)
	if !ok {
		corrupt.Fail(fmt.Sprintf("the segment's bytes from %d fail their checksum", from))
	}
}

// wholeRegion is readRange for all of a region. Where damaged blocks fault by themselves,
// it verifies nothing, so that they spoil only the values that lie in them.
func (s *Segment) wholeRegion(t tag) []byte {
	e := s.regions[t]
	if s.unreadable != nil {
		return s.checked[e.offset : e.offset+e.size]
	}
	return s.readRange(t, 0, e.size)
}

// readRange returns a range of a region, in place, having verified each block that it touches.
// At least kernel.Slack more bytes may be read after it.
func (s *Segment) readRange(t tag, from, to int) []byte {
	e := s.regions[t]
	if from < 0 || from > to || to > e.size {
		corrupt.Fail("an offset lies outside its region")
	}
	from, to = from+e.offset, to+e.offset
	for block := from / checkedBlock; block*checkedBlock < to; block++ {
		if !s.verified[block].Load() {
			s.verify(block)
		}
	}
	return s.checked[from:to]
}
