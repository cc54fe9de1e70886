package segment

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"

	"searchd/core/internal/corrupt"
)

// OpenDamaged maps a damaged segment whose head should have the given size, so that what is
// sound in it can be read. It numbers objects as MapFiles does, and open returns no file for a
// pack that is lost. It never changes a file, and returns ErrCorrupt if nothing verifies.
//
// Checksums cover blocks and not regions, so one flipped bit among the postings can fail the
// block that has every id. But a CRC also locates a single flipped bit, and that bit is put
// right in memory. Any block that still fails is made unreadable. A read then faults only if
// it needs a damaged byte, and Guard reports that as it does for a truncated file.
func OpenDamaged(size int64, open func(object int) (*os.File, error)) (*Segment, error) {
	head, err := open(0)
	if err != nil {
		return nil, err
	}
	defer head.Close()
	info, err := head.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() < size || size < trailerSize {
		return nil, fmt.Errorf("%w: the file is cut short, and its checksums were at its end", ErrCorrupt)
	}
	t, flipped, err := readCorrectedTail(head, int(size))
	if err != nil {
		return nil, err
	}
	// The mapping is private, so a corrected bit stays in this process.
	s := newSegment(t, int(size))
	if err := s.mapParts(unix.MAP_PRIVATE, withHead(head, open)); err != nil {
		return nil, err
	}
	err = Guard(func() error { return cmp.Or(flipBits(s.data[s.packed:], flipped...), s.isolateDamage()) })
	if err != nil {
		s.Release()
		return nil, err
	}
	return s, nil
}

// readCorrectedTail is readTail for a tail that may have one flipped bit, which it returns.
func readCorrectedTail(head *os.File, size int) (t *tail, flipped []int, err error) {
	data, err := unix.Mmap(int(head.Fd()), 0, size, unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return nil, nil, mmapError(head.Name(), err)
	}
	defer unmap(data)
	read := func() (err error) {
		t, err = readTail(data, size)
		return err
	}
	err = Guard(func() error {
		damage := Guard(read)
		if !errors.Is(damage, ErrCorrupt) {
			return damage
		}
		for _, bit := range suspectsInTail(data) {
			if err := flipBits(data, bit); err != nil {
				return err
			}
			if Guard(read) == nil {
				flipped = []int{bit}
				return nil
			}
			if err := flipBits(data, bit); err != nil {
				return err
			}
		}
		return damage
	})
	return t, flipped, err
}

// suspectsInTail returns the bits of which one may be flipped. The trailer says where the checksum
// applies, so each of its own is a suspect.
func suspectsInTail(data []byte) (bits []int) {
	end := len(data) - trailerSize
	for bit := 8 * end; bit < 8*len(data); bit++ {
		bits = append(bits, bit)
	}
	const maxTail = 8 << 20
	if start := binary.LittleEndian.Uint64(data[end:]); start <= uint64(end) && end-int(start) <= maxTail {
		if bit, ok := corrupt.FlippedBit(data[start:end+12], binary.LittleEndian.Uint32(data[end+12:])); ok {
			bits = append(bits, 8*int(start)+bit)
		}
	}
	return bits
}

// isolateDamage corrects the blocks that fail their checksums, or else makes them unreadable.
func (s *Segment) isolateDamage() error {
	var damaged []int
	for block := range s.sums.Sums {
		if !succeeds(func() { s.verify(block) }) {
			damaged = append(damaged, block)
		}
	}
	corrected, err := s.correctBits(damaged)
	if corrected || err != nil {
		return err
	}
	s.unreadable = make(map[int]bool, len(damaged))
	for _, block := range damaged {
		// Where a page is larger than a block, its other blocks go too.
		size := max(s.sums.BlockSize, os.Getpagesize())
		from := block << s.blockShift &^ (size - 1)
		for lost := from >> s.blockShift; lost < min(s.blocksTo(from+size), len(s.sums.Sums)); lost++ {
			s.unreadable[lost] = true
			s.verified.Remove(lost)
		}
		if err := unix.Mprotect(s.data[from:min(from+size, len(s.data))], unix.PROT_NONE); err != nil {
			return os.NewSyscallError("mprotect", err)
		}
	}
	return nil
}

// correctBits reports whether it could put all the blocks right, by one bit in each.
//
// Two flipped bits never look like one, but wider damage does in one wide block of 8,192. So
// nothing is corrected in a file that shows wider damage anywhere, and a correction stands
// only if the whole segment then makes sense.
func (s *Segment) correctBits(blocks []int) (bool, error) {
	bits := make([]int, len(blocks))
	for i, block := range blocks {
		var found bool
		from := block << s.blockShift
		data := s.checked[from:min(from+s.sums.BlockSize, len(s.checked))]
		if !succeeds(func() { bits[i], found = corrupt.FlippedBit(data, s.sums.Sums[block]) }) || !found {
			return false, nil
		}
		bits[i] += 8 * from
	}
	if err := flipBits(s.data, bits...); err != nil {
		return false, err
	}
	// A second Segment does the reading, so that s keeps nothing of a wrong correction.
	trial := newSegment(&s.tail, s.head().size)
	trial.setData(s.data)
	return succeeds(trial.checkSense), nil
}

// checkSense fails unless every source decodes, the ids are in order, and vectors have unit length.
func (s *Segment) checkSense() {
	var text TextReader
	var previous []byte
	for i := range int(s.counts.Sources) {
		id := s.IDBytes(uint32(s.ids().sorted.At(i)))
		if len(previous) > 0 && bytes.Compare(previous, id) >= 0 {
			corrupt.Fail("the ids are out of order")
		}
		previous = id
		text.Source(s, uint32(i))
	}
	for row := range s.Rows() {
		var square float64
		for _, x := range s.Vectors(row, row+1) {
			square += float64(x) * float64(x)
		}
		if square != 0 && !(math.Abs(square-1) < halfTolerance) {
			corrupt.Fail("a vector is not of unit length")
		}
	}
}

// CanMerge reports whether Merge can take the sources that are readable. It cannot if
// OpenDamaged found damage beyond the records and the vectors, since it reads the rest whole.
func (s *Segment) CanMerge() bool {
	for block := range s.unreadable {
		inside := func(e extent) bool {
			return e.offset <= block<<s.blockShift && (block+1)<<s.blockShift <= e.end()
		}
		if !inside(s.regions[tagText]) && !inside(s.regions[tagFieldRecords]) && !inside(s.regions[tagVectors]) && !inside(s.regions[tagHalfVectors]) {
			return false
		}
	}
	return true
}

// flipBits changes a private mapping.
func flipBits(data []byte, bits ...int) error {
	for _, bit := range bits {
		page := bit / 8 &^ (os.Getpagesize() - 1)
		if err := unix.Mprotect(data[page:bit/8+1], unix.PROT_READ|unix.PROT_WRITE); err != nil {
			return os.NewSyscallError("mprotect", err)
		}
		data[bit/8] ^= 1 << (bit % 8)
	}
	return nil
}

// succeeds reports whether read meets no damage.
func succeeds(read func()) bool {
	return Guard(func() error {
		read()
		return nil
	}) == nil
}

// SoundSource is Source, or nil if any of the source is damaged.
func (t *TextReader) SoundSource(s *Segment, source uint32) (sound *Source) {
	succeeds(func() { sound = t.Source(s, source) })
	return sound
}

// SoundID is ID, or "" if that is damaged.
func (s *Segment) SoundID(source uint32) (id string) {
	succeeds(func() { id = s.ID(source) })
	return id
}
