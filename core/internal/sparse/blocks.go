package sparse

import (
	"hash/crc32"
	"sync/atomic"
)

// A Range is the bytes of a file from one offset up to another.
type Range struct{ From, To int }

// A BlockSet has a bit for each block of a file. It is safe for concurrent use.
type BlockSet []atomic.Uint64

// NewBlockSet returns an empty set with room for n blocks.
func NewBlockSet(n int) BlockSet { return make(BlockSet, n/64+1) }

// Has reports whether a block is in the set.
func (s BlockSet) Has(block int) bool { return s[block/64].Load()>>(block%64)&1 != 0 }

// HasAll reports whether the set has the blocks from first to last, both included.
func (s BlockSet) HasAll(first, last int) bool {
	mask := ^uint64(0) << (first & 63)
	for word := first >> 6; word < last>>6; word++ {
		if mask&^s[word].Load() != 0 {
			return false
		}
		mask = ^uint64(0)
	}
	return mask&(^uint64(0)>>(63-last&63))&^s[last>>6].Load() == 0
}

// Add puts a block into the set, and reports whether it is new there.
func (s BlockSet) Add(block int) bool { return s[block/64].Or(1<<(block%64))>>(block%64)&1 == 0 }

// Remove takes a block out of the set, and reports whether it was there.
func (s BlockSet) Remove(block int) bool { return s[block/64].And(^(1<<(block%64)))>>(block%64)&1 != 0 }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksums cover the first Size bytes of a file, with a CRC-32C for each block.
type Checksums struct {
	// BlockSize is a multiple of the disk's block.
	BlockSize, Size int
	Sums            []uint32
}

// Hold reports whether data, which is whole blocks from an offset, has its checksums.
func (c *Checksums) Hold(from int, data []byte) bool {
	for at := from; at < min(from+len(data), c.Size); at += c.BlockSize {
		if crc32.Checksum(data[at-from:min(at+c.BlockSize, c.Size)-from], castagnoli) != c.Sums[at/c.BlockSize] {
			return false
		}
	}
	return true
}
