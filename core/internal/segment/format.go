// Package segment owns the segment: immutable, checksummed and columnar, mapped
// read-only and used in place. It is one object, or a head and packs.
//
// Sources, sections and chunks are each numbered from 0 in the order written,
// so a source's sections and a section's chunks are contiguous. A chunk's
// number is its row. Deletes are not in the segment: a View adds them, until
// Erase or Merge takes their bytes away.
//
// No byte is used before its checksum has been verified, and one that is not on this
// machine is fetched by the read that needs it. Every method that reads must run
// under Guard, and a slice that it returns is valid until the last Release.
package segment

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
	"searchd/core/internal/postings"
)

// A segment is its packs, if it has any, and then its head. Offsets count through all of
// them. A pack is a multiple of 64 KiB, and holds regions or a piece of one. The head is as
// follows, with all numbers little-endian:
//
//	regions    each starts on a multiple of 64; regions.go has their table
//	slack      64 zero bytes, which kernels may read past the last region
//	packs      only in format 2, uvarints: log2 of the size of a block, the number of packs,
//	           and each one's size in 32 KiB, plus 1 if it is all zeros and has no object
//	checksums  a CRC-32C for each block of the packs, the regions and the slack; in format 1
//	           a block is 64 KiB
//	footer     uvarints: sources, sections, chunks, 4 × words, the most chunks
//	           in a section, dimensions, 5 × float32 bits of the score bounds,
//	           the number of regions, and each one's tag, offset and size;
//	           with searchable fields, their number, and each one's words and weight
//	trailer    u64 offset in the head of the end of the slack | u32 format version |
//	           u32 CRC-32C from there to here | "SRCHDSEG"
//
// The trailer is the same in every version. In format 1 a reader skips the tags that it
// does not know. In format 2 a tag is doubled, and one is added if the region is needed:
// a reader that does not know it then refuses the segment as too new. A merge leaves out
// a region that it skips, since that may hold an erased row, so whoever knows it must be
// able to derive it again. A segment with no needed region is written in format 1.
const (
	firstFormat = 1
	lastFormat  = 2
	magic       = "SRCHDSEG"
	trailerSize = 24
	alignment   = 64
	maxFooter   = 4096

	// packUnit is no less than any system's page, so that packs can be mapped side by side.
	packUnit = 64 << 10
	// A block is what one checksum covers, and so the least that is fetched. It is narrow in
	// a segment with packs, where a search wants hundreds of single vectors.
	wideBlockShift, narrowBlockShift = 16, 12
)

// MaxPacks is the most packs that a segment has.
const MaxPacks = 1 << 16

// MaxChunks is the most chunks, sections or sources that a segment holds.
const MaxChunks = postings.MaxRows

var (
	// ErrCorrupt marks damaged bytes.
	ErrCorrupt = corrupt.Err
	// ErrTooNew marks a segment written in a later format.
	ErrTooNew = errors.New("the segment's format is too new")

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Guard runs f, which may read segments, and returns ErrCorrupt if it meets
// damaged bytes or a truncated mapping.
func Guard(f func() error) error { return corrupt.Guard(f) }

type extent struct{ offset, size int }

func (e extent) end() int { return e.offset + e.size }

type footer struct {
	counts     Counts
	sections   int
	mostChunks int
	dimensions int
	bounds     postings.Bounds
	regions    [tagCount]extent
}

// format returns the earliest that holds all of the regions.
func (f *tail) format() uint32 {
	for t, e := range f.regions {
		if len(f.packs) > 0 || e.size > 0 && tag(t).needed() {
			return lastFormat
		}
	}
	return firstFormat
}

func (f *tail) appendFooter(dst []byte) []byte {
	put := func(values ...int64) {
		for _, v := range values {
			dst = binary.AppendUvarint(dst, uint64(v))
		}
	}
	put(f.counts.Sources, int64(f.sections), f.counts.Chunks)
	put(f.counts.Words[:postings.BaseFields]...)
	put(int64(f.mostChunks), int64(f.dimensions))
	for _, w := range f.bounds.Weights[:postings.BaseFields] {
		put(int64(math.Float32bits(w)))
	}
	format, listed := f.format(), f.regions[:]
	for len(listed) > int(firstFormatTags) && listed[len(listed)-1].size == 0 {
		listed = listed[:len(listed)-1]
	}
	put(int64(math.Float32bits(f.bounds.Ratio)), int64(len(listed)))
	for t, e := range listed {
		stored := int64(t)
		if format > firstFormat {
			stored = 2*stored + int64(boolByte(e.size > 0 && tag(t).needed()))
		}
		put(stored, int64(e.offset), int64(e.size))
	}
	if fields := f.bounds.Fields(); fields > postings.BaseFields {
		put(int64(fields - postings.BaseFields))
		for i := postings.BaseFields; i < fields; i++ {
			put(f.counts.Words[i], int64(math.Float32bits(f.bounds.Weights[i])))
		}
	}
	return dst
}

func (f *footer) readFooter(r *packed.Reader, format uint32, limit int) error {
	f.counts.Sources = int64(r.Count(MaxChunks))
	f.sections = r.Count(MaxChunks)
	f.counts.Chunks = int64(r.Count(MaxChunks))
	for i := range postings.BaseFields {
		f.counts.Words[i] = int64(r.Count(packed.MaxValue))
	}
	f.mostChunks = r.Count(MaxChunks)
	f.dimensions = r.Count(1 << 16)
	positive := func() float32 {
		v := math.Float32frombits(uint32(r.Uvarint()))
		if !(v > 0) {
			corrupt.Fail("the segment's score bounds are malformed")
		}
		return v
	}
	for i := range postings.BaseFields {
		f.bounds.Weights[i] = positive()
	}
	f.bounds.Ratio = positive()
	for range r.Count(len(*r)) {
		t, offset := r.Uvarint(), r.Count(limit)
		size, needed := r.Count(limit-offset), false
		if format > firstFormat {
			t, needed = t/2, t%2 == 1
		}
		switch {
		case t < uint64(tagCount):
			f.regions[t] = extent{offset, size}
		case needed:
			return fmt.Errorf("%w: it needs region %d, which this searchd does not know, so upgrade searchd", ErrTooNew, t)
		}
	}
	if f.regions[tagFieldLengths].size > 0 {
		for i := range r.Count(postings.Fields - postings.BaseFields) {
			f.counts.Words[postings.BaseFields+i] = int64(r.Count(packed.MaxValue))
			f.bounds.Weights[postings.BaseFields+i] = positive()
		}
	}
	return nil
}
