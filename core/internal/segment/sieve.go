package segment

import (
	"hash/maphash"
	"math/bits"
	"sync/atomic"
)

// An idSieve is a Bloom filter of a segment's ids, of two bytes a source. A new
// source is sought in every segment, so bulk writes are mostly misses. It is
// built in memory once searching has cost about as much as building will.
type idSieve struct {
	searches atomic.Int64
	words    atomic.Pointer[[]uint64]
}

const (
	idsPerWord   = 4
	idsPerSearch = 32
)

var sieveSeed = maphash.MakeSeed()

// sieveBits returns the word that a hash falls in, and its bits there.
func sieveBits(words []uint64, hash uint64) (word *uint64, mask uint64) {
	i, _ := bits.Mul64(hash, uint64(len(words)))
	return &words[i], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}

// mayHave is false only if no source, live or dead, has the id.
func (s *Segment) mayHave(id string) bool {
	if words := s.sieve.words.Load(); words != nil {
		word, mask := sieveBits(*words, maphash.String(sieveSeed, id))
		return *word&mask == mask
	}
	if s.sieve.searches.Add(1) == s.counts.Sources/idsPerSearch+8 {
		ids := &s.ids().ids
		words := make([]uint64, ids.Len()/idsPerWord+1)
		for i := range ids.Len() {
			word, mask := sieveBits(words, maphash.Bytes(sieveSeed, ids.At(i)))
			*word |= mask
		}
		s.sieve.words.Store(&words)
	}
	return true
}
