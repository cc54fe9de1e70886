package segment

import (
	"bytes"
	"cmp"
	"sort"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
)

// hashColumns is the region of chunk hashes. It has none if the segment has no vectors
// and all are zero, and the rows in the order of their hashes only beside vectors.
//
// With packs the hashes are a region of their own, and a last column has how each starts, in
// their order. So a look-up seldom reads a hash that is not the one.
type hashColumns struct {
	hashes         []byte
	sorted, starts packed.Column
}

var zeroHash Hash

func startOf(hash []byte) uint32 { return uint32(hash[0])<<16 | uint32(hash[1])<<8 | uint32(hash[2]) }

func (s *Segment) hashes() *hashColumns {
	return s.decoded.hashes.get(s, tagHashes, func(r *packed.Reader) hashColumns {
		c := hashColumns{hashes: r.Bytes(), sorted: r.Column()}
		if s.HasPacks() {
			c.starts = r.Column()
		}
		return c
	})
}

// hashesToStore returns each row's hash, and for how many rows they are stored.
func (b *builder) hashesToStore() (hash func(uint32) []byte, stored int) {
	hash = byRow(b, func(row freshRow) []byte { return row.Hash[:] }, (*Segment).hash)
	for row := range uint32(b.rows) {
		if b.params.Dimensions > 0 || Hash(hash(row)) != zeroHash {
			return hash, b.rows
		}
	}
	return hash, 0
}

func writeHashBytes(b *builder) {
	hash, stored := b.hashesToStore()
	b.writeValues(stored, hash)
}

func writeHashes(b *builder) {
	hash, stored := b.hashesToStore()
	if b.hasPacks() {
		stored = 0
	}
	b.writeJoined(stored, uint64(stored*len(zeroHash)), hash)
	var sorted []uint32
	if b.params.Dimensions > 0 {
		sorted = order(b.rows, hash)
	}
	writeColumn(b, sorted)
	if b.hasPacks() {
		for i, row := range sorted {
			sorted[i] = startOf(hash(row))
		}
		writeColumn(b, sorted)
	}
}

func eraseHashOrder(b *builder) {
	old := b.erasure.hashes()
	var sorted, starts []uint32
	for i := range old.sorted.Len() {
		if row := uint32(old.sorted.At(i)); b.erasure.IsLive(row) {
			sorted, starts = append(sorted, row), append(starts, uint32(old.starts.At(i)))
		}
	}
	b.writeJoined(0, 0, nil)
	writeColumn(b, sorted)
	writeColumn(b, starts)
}

func hashValues(s *Segment, visit visitor) {
	for row := range uint32(s.Rows()) {
		if hash := s.hash(row); Hash(hash) != zeroHash {
			visit(Value{"hash", int(s.SourceOf(s.SectionOf(row))), hash})
		}
	}
}

// hash returns a row's hash in place.
func (s *Segment) hash(row uint32) []byte {
	if s.regions[tagHashBytes].size > 0 {
		return s.readRange(tagHashBytes, int(row)*len(zeroHash), (int(row)+1)*len(zeroHash))
	}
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
	c, start := v.hashes(), uint64(startOf(h[:]))
	compare := func(i int) int {
		if i < c.starts.Len() && c.starts.At(i) != start {
			return cmp.Compare(c.starts.At(i), start)
		}
		return bytes.Compare(v.hash(uint32(c.sorted.At(i))), h[:])
	}
	first := sort.Search(c.sorted.Len(), func(i int) bool { return compare(i) >= 0 })
	for i := first; i < c.sorted.Len() && compare(i) == 0; i++ {
		if row := uint32(c.sorted.At(i)); v.IsLive(row) && !v.IsOwed(row) {
			return v.Vectors(int(row), int(row)+1), true
		}
	}
	return nil, false
}
