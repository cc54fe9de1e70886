package segment

import (
	"bytes"
	"sort"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
)

// hashColumns is the region of chunk hashes. It has none if the segment has no vectors
// and all are zero, and the rows in the order of their hashes only beside vectors.
type hashColumns struct {
	hashes []byte
	sorted packed.Column
}

var zeroHash Hash

func (s *Segment) hashes() *hashColumns {
	return s.decoded.hashes.get(s, tagHashes, func(r *packed.Reader) hashColumns { return hashColumns{r.Bytes(), r.Column()} })
}

func writeHashes(b *builder) {
	hash := byRow(b, func(row freshRow) []byte { return row.Hash[:] }, (*Segment).hash)
	hasVectors, stored := b.params.Dimensions > 0, 0
	for row := 0; row < b.rows && stored == 0; row++ {
		if hasVectors || Hash(hash(uint32(row))) != zeroHash {
			stored = b.rows
		}
	}
	b.writeJoined(stored, uint64(stored*len(zeroHash)), hash)
	var sorted []uint32
	if hasVectors {
		sorted = order(b.rows, hash)
	}
	writeColumn(b, sorted)
}

func hashValues(s *Segment, visit visitor) {
	for row := range uint32(s.Rows()) {
		visit(Value{"hash", int(s.SourceOf(s.SectionOf(row))), s.hash(row)})
	}
}

// hash returns a row's hash in place.
func (s *Segment) hash(row uint32) []byte {
	hashes := s.hashes().hashes
	if len(hashes) == 0 {
		return zeroHash[:]
	}
	if int(row) >= len(hashes)/len(zeroHash) {
		corrupt.Fail("a chunk has no hash")
	}
	return hashes[int(row)*len(zeroHash):][:len(zeroHash)]
}

// VectorOf returns, as Vectors does, the vector of a live chunk with this hash.
func (v *View) VectorOf(h Hash) ([]float32, bool) {
	sorted := &v.hashes().sorted
	first := sort.Search(sorted.Len(), func(i int) bool { return bytes.Compare(v.hash(uint32(sorted.At(i))), h[:]) >= 0 })
	for i := first; i < sorted.Len(); i++ {
		row := uint32(sorted.At(i))
		if Hash(v.hash(row)) != h {
			break
		}
		if v.IsLive(row) {
			return v.Vectors(int(row), int(row)+1), true
		}
	}
	return nil, false
}
