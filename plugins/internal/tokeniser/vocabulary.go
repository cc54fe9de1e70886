package tokeniser

import (
	"math/bits"
)

// A vocabulary is a hash table of pieces. It is not a map, since a hash that
// grows by the byte gives those of all prefixes of a word in one pass, and a
// table without pointers costs the collector nothing.
type vocabulary struct {
	slots   []slot
	text    []byte
	size    int32
	maxSize int // of a piece, in bytes
	hashes  []uint32
}

type slot struct {
	hash     uint32
	from, to uint32 // in text; to is 0 in a free slot
	id       int32
}

const hashSeed = 2166136261

func hashByte(h uint32, b byte) uint32 { return (h ^ uint32(b)) * 16777619 }

func hashString(s string) uint32 {
	h := uint32(hashSeed)
	for i := range len(s) {
		h = hashByte(h, s[i])
	}
	return h
}

// newVocabulary makes room for at most the given number of pieces.
func newVocabulary(pieces int) vocabulary {
	return vocabulary{slots: make([]slot, 1<<bits.Len(uint(2*pieces))), text: make([]byte, 0, 8*pieces)}
}

// add lets a later id win over an earlier one.
func (v *vocabulary) add(piece string, id int32) {
	v.size = max(v.size, id+1)
	if piece == "" {
		return
	}
	from, hash := len(v.text), hashString(piece)
	v.text = append(v.text, piece...)
	*v.slot(hash, "", v.text[from:]) = slot{hash, uint32(from), uint32(len(v.text)), id}
	v.maxSize = max(v.maxSize, len(piece))
}

// slot returns the slot of prefix+rest, or the free one where it belongs.
func (v *vocabulary) slot(hash uint32, prefix string, rest []byte) *slot {
	for i := hash ^ hash>>15; ; i++ {
		s := &v.slots[i&uint32(len(v.slots)-1)]
		if s.to == 0 {
			return s
		}
		if s.hash == hash && int(s.to-s.from) == len(prefix)+len(rest) {
			piece := v.text[s.from:s.to]
			if string(piece[len(prefix):]) == string(rest) && string(piece[:len(prefix)]) == prefix {
				return s
			}
		}
	}
}

func (v *vocabulary) find(piece string) (id int32, ok bool) {
	s := v.slot(hashString(piece), piece, nil)
	return s.id, s.to != 0
}

// longest finds the longest piece that is prefix and then a start of word. The size of that
// start is 0 if there is none.
func (v *vocabulary) longest(prefix string, word []byte) (id int32, size int) {
	word = word[:min(len(word), v.maxSize)]
	if len(v.hashes) < len(word) {
		v.hashes = make([]uint32, 2*len(word))
	}
	hashes, hash := v.hashes[:len(word)], hashString(prefix)
	for i, b := range word {
		hash = hashByte(hash, b)
		hashes[i] = hash
	}
	// Pieces are whole characters, so a cut inside one matches nothing.
	for size = len(word); size > 0; size-- {
		if s := v.slot(hashes[size-1], prefix, word[:size]); s.to != 0 {
			return s.id, size
		}
	}
	return 0, 0
}
