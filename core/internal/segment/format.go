// Package segment owns the segment file: one immutable, checksummed, columnar
// file that is mapped read-only and used in place.
//
// Sources, sections and chunks are each numbered from 0 in the order written,
// so a source's sections and a section's chunks are contiguous. A chunk's
// number is its row. Deletes are not in the file: a View adds them.
//
// No byte is used before its checksum has been verified. Every method that
// reads must run under Guard, and a slice into the mapping is valid until the
// last Release.
package segment

import (
	"errors"
	"hash/crc32"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/postings"
)

// The file, with all numbers little-endian:
//
//	regions    each starts on a multiple of 64
//	slack      64 zero bytes, which kernels may read past the last region
//	checksums  a CRC-32C for each 64 KiB of all the above
//	footer     uvarints: sources, sections, chunks, 4 × words, the most chunks
//	           in a section, dimensions, 5 × float32 bits of the score bounds,
//	           the number of regions, and each one's tag, offset and size
//	trailer    u64 offset of the checksums | u32 format version |
//	           u32 CRC-32C from the checksums to here | "SRCHDSEG"
//
// The trailer is the same in every version. Readers skip tags they do not know.
const (
	formatVersion = 1
	magic         = "SRCHDSEG"
	trailerSize   = 24
	alignment     = 64
	checkedBlock  = 64 << 10
)

// A tag names a region. The numbers are stored, so they never change.
type tag int

const (
	tagText       tag = iota // zstd blocks of records (records.go)
	tagTextIndex             // each block's first record and offset
	tagVectors               // rows × dimensions float32, unit length or zero
	tagPostings              // a list for each term, in the dictionary's order
	tagTerms                 // front-coded blocks of terms (dictionary.go)
	tagTermIndex             // each block's first eight bytes and offset
	tagShape                 // which sections and chunks belong to what (columns.go)
	tagIDs                   // source ids, and the sources in their order
	tagSectionIDs            // section ids
	tagRevisions             // revisions and chunkers
	tagVersions              // versions
	tagTimes                 // at, of sources and of sections
	tagFields                // field values to sources, and back (fields.go)
	tagLengths               // each field's words in each chunk
	tagHashes                // chunk hashes, and the rows in their order
	tagIndex                 // the index of the vectors (package ivf), or nothing
	tagCount
)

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

type footer struct {
	counts     Counts
	sections   int
	mostChunks int
	dimensions int
	bounds     postings.Bounds
	regions    [tagCount]extent
}
