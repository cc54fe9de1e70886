package analysis

import (
	"math/bits"
	"math/rand/v2"
	"strings"
)

const (
	keyBytes   = 16
	firstSlots = 256 // enough for a paragraph
)

// A stringTable maps non-empty strings to numbers. One of up to keyBytes, as nearly
// every word is, lies in its slot, so finding it follows no pointer.
type stringTable struct {
	slots []slot // open addressing; a power of two, at most half full
	used  int
	seed  key // random, so that no text can be written to collide
	long  map[string]uint32
}

// A key is a short string padded with zeros.
type key struct{ low, high uint64 }

type slot struct {
	key    key
	length uint32 // 0 in a free slot
	value  uint32
}

func newStringTable(expected int) stringTable {
	return stringTable{slots: make([]slot, max(firstSlots, 1<<bits.Len(uint(2*expected)))), seed: key{rand.Uint64(), rand.Uint64()}}
}

// keyMasks[n] keeps the first n bytes of a key.
var keyMasks = func() (masks [keyBytes + 1]key) {
	for n := range masks {
		masks[n] = key{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

func keyOf(s string) (k key) {
	if len(s) >= 8 {
		return key{load64(s, 0), load64(s, len(s)-8) >> (8 * (keyBytes - len(s)))}
	}
	for i := range len(s) {
		k.low |= uint64(s[i]) << (8 * i)
	}
	return k
}

// get looks up text[from:to]. It takes the whole text because reading past the
// word and masking is quicker than a branch on its length.
func (t *stringTable) get(text string, from, to int) (value uint32, ok bool) {
	var k key
	switch length := to - from; {
	case length > keyBytes:
		value, ok = t.long[text[from:to]]
		return value, ok
	case from+keyBytes <= len(text):
		mask := keyMasks[length]
		k = key{load64(text, from) & mask.low, load64(text, from+8) & mask.high}
	default:
		k = keyOf(text[from:to])
	}
	s := t.find(k, uint32(to-from))
	return s.value, s.length != 0
}

// put adds a string that is not yet in the table.
func (t *stringTable) put(s string, value uint32) {
	if len(s) > keyBytes {
		if t.long == nil {
			t.long = map[string]uint32{}
		}
		t.long[strings.Clone(s)] = value
		return
	}
	t.used++
	if 2*t.used > len(t.slots) {
		t.grow()
	}
	k, length := keyOf(s), uint32(len(s))
	*t.find(k, length) = slot{key: k, length: length, value: value}
}

// find returns the slot that holds the key, or the free one where it belongs.
func (t *stringTable) find(k key, length uint32) *slot {
	high, low := bits.Mul64(k.low^t.seed.low, k.high^t.seed.high)
	for i := (high ^ low) * 0x9e3779b97f4a7c15 >> 32; ; i++ {
		s := &t.slots[i&uint64(len(t.slots)-1)]
		if s.key == k && s.length == length || s.length == 0 {
			return s
		}
	}
}

func (t *stringTable) grow() {
	old := t.slots
	t.slots = make([]slot, 2*len(old))
	for _, s := range old {
		if s.length != 0 {
			*t.find(s.key, s.length) = s
		}
	}
}
