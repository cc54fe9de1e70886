package segment

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
	"searchd/core/internal/sparse"
	"searchd/internal/kernel"
)

// ErrHasPacks says that an object is the head of a segment, and not all of it.
var ErrHasPacks = errors.New("the segment has packs")

// A tail is the end of a segment's head, decoded: all that follows the regions.
type tail struct {
	footer
	packs []packEntry
	// packed is the length of all packs, and so where the head begins.
	packed int
	// sums covers the packs and the head.
	sums       sparse.Checksums
	blockShift uint
}

// A packEntry is one pack in a tail. A hole is all zeros, and has no object.
type packEntry struct {
	size int
	hole bool
}

// tailStart returns where the tail begins in a head of that size, given at least its trailer.
func tailStart(end []byte, size int) int {
	if len(end) < trailerSize || string(end[len(end)-len(magic):]) != magic {
		corrupt.Fail("the file does not end as a segment does")
	}
	start := binary.LittleEndian.Uint64(end[len(end)-trailerSize:])
	if start < kernel.Slack || start > uint64(size-trailerSize) {
		corrupt.Fail("the segment's footer fails its checksum")
	}
	return int(start)
}

// readTail decodes the tail of a head of that size, from bytes that end with it. It keeps none of them.
func readTail(end []byte, size int) (*tail, error) {
	start := tailStart(end, size)
	data := end[len(end)-(size-start):]
	trailer := data[len(data)-trailerSize:]
	if crc32.Checksum(data[:len(data)-trailerSize+12], castagnoli) != binary.LittleEndian.Uint32(trailer[12:]) {
		corrupt.Fail("the segment's footer fails its checksum")
	}
	format := binary.LittleEndian.Uint32(trailer[8:])
	if format > lastFormat {
		return nil, fmt.Errorf("%w: it has format %d and this searchd reads up to %d, so upgrade searchd", ErrTooNew, format, lastFormat)
	}
	t, r := &tail{blockShift: wideBlockShift}, packed.Reader(data[:len(data)-trailerSize])
	if format > firstFormat {
		t.readPacks(&r)
	}
	t.sums = sparse.Checksums{BlockSize: 1 << t.blockShift, Size: t.packed + start}
	t.sums.Sums = slices.Clone(packed.As[uint32](r.Take(4 * t.blocksTo(t.sums.Size))))
	return t, t.readFooter(&r, format, t.sums.Size-kernel.Slack)
}

func (t *tail) readPacks(r *packed.Reader) {
	t.blockShift = uint(r.Count(wideBlockShift))
	if t.blockShift < narrowBlockShift {
		corrupt.Fail("the segment's blocks are too small")
	}
	t.packs = make([]packEntry, r.Count(min(len(*r), MaxPacks)))
	for i := range t.packs {
		stored := r.Count(math.MaxUint16)
		t.packs[i] = packEntry{stored / 2 * packUnit, stored%2 == 1}
		t.packed += t.packs[i].size
		if t.packs[i].size == 0 {
			corrupt.Fail("a pack is empty")
		}
	}
}

func (t *tail) appendPacks(dst []byte) []byte {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(t.blockShift)), uint64(len(t.packs)))
	for _, p := range t.packs {
		dst = binary.AppendUvarint(dst, uint64(2*p.size/packUnit)+uint64(boolByte(p.hole)))
	}
	return dst
}

// blocksTo returns the number of checked blocks that reach an offset.
func (t *tail) blocksTo(offset int) int { return (offset + t.sums.BlockSize - 1) >> t.blockShift }

// sumsOf returns the checksums of the object that holds a range of the segment.
func (t *tail) sumsOf(offset, size int) sparse.Checksums {
	end := min(offset+size, t.sums.Size)
	return sparse.Checksums{BlockSize: t.sums.BlockSize, Size: end - offset, Sums: t.sums.Sums[offset>>t.blockShift : t.blocksTo(end)]}
}

// VerifyHead checks every checksum of one object, which is a segment or the head of one.
func VerifyHead(data []byte) (counts Counts, err error) {
	err = Guard(func() error {
		t, err := readTail(data, len(data))
		if err != nil {
			return err
		}
		if sums := t.sumsOf(t.packed, len(data)); !sums.Hold(0, data) {
			corrupt.Fail("the segment's bytes fail a checksum")
		}
		counts = t.counts
		return nil
	})
	return counts, err
}
