package segment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"

	"searchd/core/internal/corrupt"
)

// OpenDamaged maps a damaged file that should have the given size, so that what is sound in
// it can be read. It never changes the file, and returns ErrCorrupt if nothing verifies.
//
// Checksums cover blocks and not regions, so one flipped bit among the postings can fail the
// block that has every id. But a CRC also locates a single flipped bit, and that bit is put
// right in memory. Any block that still fails is made unreadable. A read then faults only if
// it needs a damaged byte, and Guard reports that as it does for a truncated file.
func OpenDamaged(file *os.File, size int64) (*Segment, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() < size || size < trailerSize {
		return nil, fmt.Errorf("%w: the file is cut short, and its checksums were at its end", ErrCorrupt)
	}
	// The mapping is private, so a corrected bit stays in this process.
	data, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return nil, &os.PathError{Op: "mmap", Path: file.Name(), Err: err}
	}
	var s *Segment
	err = Guard(func() (err error) {
		s, err = openCorrectingTail(data)
		if err != nil {
			return err
		}
		return s.isolateDamage()
	})
	if err != nil {
		unmap(data)
		return nil, err
	}
	s.mapped = true
	return s, nil
}

// openCorrectingTail is FromBytes for a file whose tail may have one flipped bit.
func openCorrectingTail(data []byte) (*Segment, error) {
	s, damage := FromBytes(data)
	if !errors.Is(damage, ErrCorrupt) {
		return s, damage
	}
	// The trailer says where the checksum applies, so each of its own bits is tried instead.
	end := len(data) - trailerSize
	var suspects []int
	for bit := 8 * end; bit < 8*len(data); bit++ {
		suspects = append(suspects, bit)
	}
	const maxFooter = 4096
	if start := binary.LittleEndian.Uint64(data[end:]); start <= uint64(end) && end-int(start) <= 4*len(data)/checkedBlock+maxFooter {
		if bit, ok := corrupt.FlippedBit(data[start:end+12], binary.LittleEndian.Uint32(data[end+12:])); ok {
			suspects = append(suspects, 8*int(start)+bit)
		}
	}
	for _, bit := range suspects {
		if err := flipBits(data, bit); err != nil {
			return nil, err
		}
		if s, err := FromBytes(data); err == nil {
			return s, nil
		}
		if err := flipBits(data, bit); err != nil {
			return nil, err
		}
	}
	return nil, damage
}

// isolateDamage corrects the blocks that fail their checksums, or else makes them unreadable.
func (s *Segment) isolateDamage() error {
	var damaged []int
	for block := range s.verified {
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
		s.unreadable[block] = true
		s.verified[block].Store(false)
		if err := unix.Mprotect(blockOf(s.data, block), unix.PROT_NONE); err != nil {
			return os.NewSyscallError("mprotect", err)
		}
	}
	return nil
}

// correctBits reports whether it could put all the blocks right, by one bit in each.
//
// Two flipped bits never look like one, but wider damage does in one block of 8,192. So
// nothing is corrected in a file that shows wider damage anywhere, and a correction stands
// only if the whole segment then makes sense.
func (s *Segment) correctBits(blocks []int) (bool, error) {
	bits := make([]int, len(blocks))
	for i, block := range blocks {
		var found bool
		if !succeeds(func() { bits[i], found = corrupt.FlippedBit(blockOf(s.checked, block), s.sums[block]) }) || !found {
			return false, nil
		}
		bits[i] += 8 * block * checkedBlock
	}
	if err := flipBits(s.data, bits...); err != nil {
		return false, err
	}
	// A second Segment does the reading, so that s keeps nothing of a wrong correction.
	trial, err := FromBytes(s.data)
	return err == nil && succeeds(trial.checkSense), nil
}

// checkSense fails unless every source decodes, the ids are in order, and vectors have unit length.
func (s *Segment) checkSense() {
	var text TextReader
	var previous []byte
	for i := range int(s.counts.Sources) {
		id := s.IDBytes(uint32(s.ids().sorted.At(i)))
		if i > 0 && bytes.Compare(previous, id) >= 0 {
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
// OpenDamaged found damage beyond the text and the vectors, since it reads the rest whole.
func (s *Segment) CanMerge() bool {
	for block := range s.unreadable {
		inside := func(e extent) bool {
			return e.offset <= block*checkedBlock && (block+1)*checkedBlock <= e.offset+e.size
		}
		if !inside(s.regions[tagText]) && !inside(s.regions[tagVectors]) && !inside(s.regions[tagHalfVectors]) {
			return false
		}
	}
	return true
}

// flipBits changes a private mapping.
func flipBits(data []byte, bits ...int) error {
	for _, bit := range bits {
		if err := unix.Mprotect(blockOf(data, bit/8/checkedBlock), unix.PROT_READ|unix.PROT_WRITE); err != nil {
			return os.NewSyscallError("mprotect", err)
		}
		data[bit/8] ^= 1 << (bit % 8)
	}
	return nil
}

// blockOf returns one checked block. In a mapping it starts on a page, as no page is larger.
func blockOf(data []byte, block int) []byte {
	return data[block*checkedBlock : min((block+1)*checkedBlock, len(data))]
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
