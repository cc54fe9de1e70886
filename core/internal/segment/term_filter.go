package segment

import (
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// A signature summarises a term, so that most terms are known to be far from a word
// without being read. From the lowest bit, it is the set of the term's letters, the set
// of its first headLetters, and its length. Letters may share a bit.
type signature uint64

const (
	headLetters = 5
	letterBits  = 28
)

func signatureOf[T string | []byte](term T) signature {
	var all, head, length signature
	for _, r := range string(term) {
		all |= 1 << (uint32(r) % letterBits)
		length++
		if length <= headLetters {
			head = all
		}
	}
	return all | head<<letterBits | length<<(2*letterBits)
}

func (s signature) letters() signature { return s & (1<<letterBits - 1) }

func (s signature) length() int { return int(s >> (2 * letterBits)) }

// A termSummary is what searches for misspelt and unfinished words keep in memory of a
// dictionary, at about eight bytes a term. The first such search builds it.
type termSummary struct {
	mu         sync.Mutex
	built      atomic.Bool
	signatures []signature // by term
	most       []uint32    // by block, the highest count of postings
}

func (s *Segment) summary() *termSummary {
	o := &s.termSummary
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.built.Load() {
		blocks := len(s.termIndex().prefixes)
		o.signatures, o.most = make([]signature, blocks*termsPerBlock), make([]uint32, blocks)
		var t Terms
		t.Reset(s.Waiting(nil)) // A search must not give up its turn while it holds the lock.
		for i := 0; i < len(o.signatures) && t.Next(); i++ {
			o.signatures[i] = signatureOf(t.Term())
			o.most[i/termsPerBlock] = max(o.most[i/termsPerBlock], uint32(t.count))
		}
		o.built.Store(true)
	}
	return o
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

// A TermFilter rules out terms by their signatures. It may pass a term that is no match,
// but never rejects one that is.
type TermFilter struct {
	// A term lacks at most edits, which is 1 or 2, of the bits of needed.
	needed signature
	// It has at most extra of the bits of foreign.
	foreign           signature
	edits, extra      int
	shortest, longest int
	// starts, if set, has the letters of each start of a word, in place of foreign.
	starts []signature
}

// NearFilter returns a filter that passes every term within edits of a word.
func NearFilter(word string, edits int) TermFilter {
	s := signatureOf(word)
	return TermFilter{s.letters(), (^s).letters(), edits, edits, s.length() - edits, s.length() + edits, nil}
}

// PrefixFilter returns a filter that passes every term whose start is within one
// edit of a word.
func PrefixFilter(word string) TermFilter {
	s := signatureOf(word)
	extra := max(1, headLetters+1-s.length())
	return TermFilter{s.letters(), (^s).letters() << letterBits, 1, extra, s.length() - 1, 255, nil}
}

// StemFilter returns a filter that passes every term of three letters or more that,
// but for a last e or i, is within one edit of a start of a word.
func StemFilter(word string) TermFilter {
	starts := []signature{0}
	for _, r := range word {
		starts = append(starts, starts[len(starts)-1]|signatureOf(string(r)).letters())
	}
	return TermFilter{needed: starts[min(3, len(starts)-1)] << letterBits, edits: 1, shortest: 3, longest: len(starts), starts: starts}
}

// stemEndLetters has the letters that a stemmer may put at the end of a stem.
var stemEndLetters = signatureOf("ei")

// passes makes the slower checks, on the few signatures that get through those of next.
func (v *TermFilter) passes(s signature) bool {
	n := s.length()
	if n < v.shortest || n > v.longest {
		return false
	}
	if v.starts == nil {
		return bits.OnesCount64(uint64(s&v.foreign)) <= v.extra
	}
	lacking, foreign := v.starts[n-2]&^s, s.letters()&^stemEndLetters&^v.starts[min(n+1, len(v.starts)-1)]
	return lacking&(lacking-1)|foreign&(foreign-1) == 0
}

// next returns the index of the first signature that passes, or len(signatures).
func (v *TermFilter) next(signatures []signature) int {
	needed, second := v.needed, signature(v.edits-1)
	for i, s := range signatures {
		lacking := needed &^ s
		lacking &= lacking - 1
		if lacking&(lacking-second) != 0 {
			continue
		}
		if v.passes(s) {
			return i
		}
	}
	return len(signatures)
}

// EachPassing puts t on each term that has a prefix and passes a filter, and
// calls visit.
func (t *Terms) EachPassing(prefix string, filter TermFilter, visit func()) {
	from, to := t.segment.blocksWith(prefix)
	signatures := t.segment.summary().signatures[:to*termsPerBlock]
	at := -1 // the term that t is on
	for i := from * termsPerBlock; ; i++ {
		i += filter.next(signatures[i:])
		if i == len(signatures) {
			return
		}
		if block := i / termsPerBlock; at < block*termsPerBlock {
			t.nextBlock, t.rest, at = block, nil, block*termsPerBlock-1
		}
		for ; at < i; at++ {
			if !t.Next() {
				return
			}
		}
		if t.hasPrefix(prefix) {
			visit()
		}
	}
}

// EachOfLength puts t on each term that has a prefix and so many letters, for as long as visit
// returns true. If it never returns false, longer is a length that no longer term with the
// prefix is below, or 0 if there is no such term.
func (t *Terms) EachOfLength(prefix string, letters int, visit func() bool) (longer int) {
	from, to := t.segment.blocksWith(prefix)
	signatures := t.segment.summary().signatures
	beyond := uint(math.MaxUint) // the least number of letters between a longer term and this length
	for block := from; block < to; block++ {
		found := false
		for _, s := range signatures[block*termsPerBlock:][:termsPerBlock] {
			found = found || s.length() == letters
			beyond = min(beyond, uint(s.length()-letters-1))
		}
		if !found {
			continue
		}
		t.nextBlock, t.rest = block, nil
		for i := 0; i < termsPerBlock && t.Next(); i++ {
			if signatures[block*termsPerBlock+i].length() == letters && t.hasPrefix(prefix) && !visit() {
				return 0
			}
		}
	}
	if beyond > math.MaxUint8 { // Shorter terms wrap around.
		return 0
	}
	return letters + 1 + int(beyond)
}
