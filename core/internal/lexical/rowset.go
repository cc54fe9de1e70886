package lexical

import (
	"math/bits"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/postings"
	"searchd/core/internal/rank"
	"searchd/internal/kernel"
)

// A rowSet gathers the rows that have any of some terms in a field with any weight. It has a
// plain bit for each row, since a roaring bitmap is slow to take them out of order.
type rowSet struct {
	bits    []uint64
	weights postings.Weights
	// anyField says that every field counts, so that no frequency need be read.
	anyField bool

	block postings.Block
	rows  kernel.Rows
}

// open makes s an empty set of a leaf's rows.
func (s *rowSet) open(leaf *rank.Leaf, weights postings.Weights) {
	s.bits, s.weights, s.anyField = zeroBits(s.bits, (leaf.Rows()+63)/64), weights, true
	for f, words := range leaf.Counts().Words {
		s.anyField = s.anyField && (words == 0 || weights[f] > 0)
	}
}

func (s *rowSet) add(pace *pace, list postings.List) { s.addAmong(pace, &list, nil) }

// addAmong may pass over the blocks that have none of the wanted rows, unless those are nil.
func (s *rowSet) addAmong(pace *pace, list *postings.List, wanted []uint64) {
	// Reading a short list costs less than looking through the wanted rows.
	skips := wanted != nil && list.Count > len(wanted)/4
	for i := 0; i < list.Blocks() && pace.goesOn(1); i++ {
		if skips && i > 0 {
			if i = list.Seek(i, nextBit(wanted, list.Last[i-1]+1)); i == list.Blocks() {
				return
			}
		}
		s.block.Load(list, i)
		s.addBlock()
	}
}

func (s *rowSet) addBlock() {
	s.block.Rows(&s.rows)
	set, anyField := s.bits, s.anyField
	for at, row := range s.rows[:s.block.N] {
		if int(row/64) >= len(set) {
			corrupt.Fail("a list of postings names a row that is not there")
		}
		if anyField || s.weights.Sum(s.block.Freqs(at)) > 0 {
			set[row/64] |= 1 << (row % 64)
		}
	}
}

// take returns the rows, and empties the set.
func (s *rowSet) take() *roaring.Bitmap {
	defer clear(s.bits)
	return roaring.FromDense(s.bits, true)
}

// nextBit returns the first row of a set from row on, or kernel.NoRow.
func nextBit(set []uint64, row uint32) uint32 {
	mask := ^uint64(0) << (row % 64)
	for i := int(row / 64); i < len(set); i, mask = i+1, ^uint64(0) {
		if word := set[i] & mask; word != 0 {
			return uint32(64*i + bits.TrailingZeros64(word))
		}
	}
	return kernel.NoRow
}

// zeroBits returns n empty words, in the memory of buffer if it has room.
func zeroBits(buffer []uint64, n int) []uint64 {
	buffer = slices.Grow(buffer[:0], n)[:n]
	clear(buffer)
	return buffer
}
