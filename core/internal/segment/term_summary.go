package segment

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// A termSummary is what searches for misspelt and unfinished words keep in memory of a
// dictionary, at about twelve bytes a term. The first such search builds it.
type termSummary struct {
	mu    sync.Mutex
	built atomic.Bool
	// byLength is by the number of letters.
	byLength []signatures
	most     []uint32 // by block, the highest count of postings
}

// signatures summarise some terms in order, so that most are known to be far from a word without being read.
type signatures struct {
	// numbers has each term's place in the dictionary.
	numbers []uint32
	letters []letterSet
	heads   []uint32 // the first headLetters of each spelling
}

func (s *Segment) summary() *termSummary {
	o := &s.termSummary
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.built.Load() {
		o.build(s.Waiting(nil)) // A search must not give up its turn while it holds the lock.
		o.built.Store(true)
	}
	return o
}

func (o *termSummary) build(s *Segment) {
	o.byLength, o.most = nil, make([]uint32, len(s.termIndex().prefixes))
	var t Terms
	t.Reset(s)
	for i := 0; i < len(o.most)*termsPerBlock && t.Next(); i++ {
		term := signatureOf(t.Term())
		for len(o.byLength) <= term.length {
			o.byLength = append(o.byLength, signatures{})
		}
		to := &o.byLength[term.length]
		to.numbers, to.letters, to.heads = append(to.numbers, uint32(i)), append(to.letters, term.letters), append(to.heads, uint32(term.spelling))
		o.most[i/termsPerBlock] = max(o.most[i/termsPerBlock], uint32(t.count))
	}
	for n, grown := range o.byLength { // The copies have no room to spare.
		o.byLength[n] = signatures{slices.Clone(grown.numbers), slices.Clone(grown.letters), slices.Clone(grown.heads)}
	}
}

// inBlocks returns those of the terms that lie in a range of blocks.
func (s *signatures) inBlocks(from, to int) signatures {
	first, _ := slices.BinarySearch(s.numbers, uint32(from*termsPerBlock))
	n, _ := slices.BinarySearch(s.numbers[first:min(len(s.numbers), first+(to-from)*termsPerBlock)], uint32(to*termsPerBlock))
	return signatures{s.numbers[first:][:n], s.letters[first:][:n], s.heads[first:][:n]}
}

// moveTo puts t on a term by its place in the dictionary, given that of the term that it is on, or -1.
func (t *Terms) moveTo(number, at int) bool {
	if block := number / termsPerBlock; at < block*termsPerBlock || at > number {
		t.nextBlock, t.rest, at = block, nil, block*termsPerBlock-1
	}
	for at < number && t.Next() {
		at++
	}
	return at == number
}

// blocksWith returns a range of blocks that holds every term with a prefix.
func (s *Segment) blocksWith(prefix string) (from, to int) {
	prefixes, low := s.termIndex().prefixes, prefixOf(prefix)
	high := low | ^uint64(0)>>(8*len(prefix))
	from, _ = slices.BinarySearch(prefixes, low)
	to, _ = slices.BinarySearchFunc(prefixes[from:], high, func(p, high uint64) int {
		if p <= high {
			return -1
		}
		return 1
	})
	return max(from-1, 0), from + to
}

func (t *Terms) hasPrefix(prefix string) bool {
	return t.length >= len(prefix) && string(t.term[:len(prefix)]) == prefix
}

// EachFrequent puts t on each term that has a prefix and at least least
// postings, and calls visit.
func (t *Terms) EachFrequent(prefix string, least int, visit func()) {
	most := t.segment.summary().most
	for block, to := t.segment.blocksWith(prefix); block < to; block++ {
		if int(most[block]) < least {
			continue
		}
		t.nextBlock, t.rest = block, nil
		for i := 0; i < termsPerBlock && t.Next(); i++ {
			if t.count >= least && t.hasPrefix(prefix) {
				visit()
			}
		}
	}
}

// GuessCount returns a count of postings that about n terms with a prefix reach.
func (s *Segment) GuessCount(prefix string, n int) int {
	var byBits [33]int
	from, to := s.blocksWith(prefix)
	for _, most := range s.summary().most[from:to] {
		byBits[bits.Len32(most)]++
	}
	for b := len(byBits) - 1; b > 1; b-- {
		n -= byBits[b]
		if n <= 0 {
			return 1 << (b - 1)
		}
	}
	return 1
}

// EachOfLength puts t on each term that has a prefix and so many letters, for as long as visit
// returns true. If it never returns false, longer is a length that no longer term with the
// prefix is below, or 0 if there is no such term.
func (t *Terms) EachOfLength(prefix string, letters int, visit func() bool) (longer int) {
	from, to := t.segment.blocksWith(prefix)
	byLength, at := t.segment.summary().byLength, -1
	for length := letters; length < len(byLength); length++ {
		for _, number := range byLength[length].inBlocks(from, to).numbers {
			if length > letters {
				return length
			}
			if !t.moveTo(int(number), at) || t.hasPrefix(prefix) && !visit() {
				return 0
			}
			at = int(number)
		}
	}
	return 0
}
