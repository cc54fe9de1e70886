package segment

import (
	"math"
	"math/bits"
)

// A signature summarises a term or a word. Each letter has a code of codeBits, which others may share.
type signature struct {
	letters letterSet
	// spelling has the codes of the first letters, from the lowest bits up.
	spelling uint64
	length   int
}

// A letterSet has a bit for each code.
type letterSet uint32

const (
	codeBits = 5
	codeMask = 1<<codeBits - 1
	// headLetters is how many codes fit 32 bits.
	headLetters = 6
)

func signatureOf[T string | []byte](term T) (s signature) {
	for _, r := range string(term) {
		s.letters |= 1 << (r & codeMask)
		s.spelling |= uint64(r&codeMask) << (codeBits * s.length)
		s.length++
	}
	return s
}

// beginsNear reports whether the first n codes of a spelling are within one edit of a start of another.
func beginsNear(a, b uint64, n int) bool {
	compared := uint64(1)<<(codeBits*n) - 1
	same := uint(bits.TrailingZeros64((a^b)&compared)) / codeBits * codeBits
	a, b, rest := a>>same, b>>same, compared>>same>>codeBits
	afterA, afterB := a>>codeBits, b>>codeBits
	changed, added, dropped := (afterA^afterB)&rest == 0, (afterA^b)&rest == 0, (a^afterB)&(compared>>same) == 0
	return changed || added || dropped || (a^afterB)&codeMask == 0 && (afterA^afterB)&rest>>codeBits == 0
}

// A TermFilter rules out terms by their signatures. It may pass a term that is no match,
// but never rejects one that is.
type TermFilter struct {
	spelling          uint64
	shortest, longest int
	// edits is 1 or 2.
	edits  int
	ruleOf func(length int) letterRule
}

// A letterRule is what a TermFilter asks of the terms of one length. They lack at most edits of the needed
// letters, and have at most edits of the foreign ones. So many of their first are within one edit of the word's.
type letterRule struct {
	needed, foreign letterSet
	first           int
}

// NearFilter returns a filter that passes every term within edits of a word.
func NearFilter(word string, edits int) TermFilter {
	s := signatureOf(word)
	return TermFilter{s.spelling, s.length - edits, s.length + edits, edits, func(length int) letterRule {
		if edits > 1 {
			length = 0
		}
		return letterRule{s.letters, ^s.letters, length}
	}}
}

// PrefixFilter returns a filter that passes every term whose start is within one
// edit of a word.
func PrefixFilter(word string) TermFilter {
	s := signatureOf(word)
	return TermFilter{s.spelling, s.length - 1, math.MaxInt, 1, func(int) letterRule {
		return letterRule{needed: s.letters, first: s.length - 1}
	}}
}

// StemFilter returns a filter that passes every term of three letters or more that,
// but for a last e or i, is within one edit of a start of a word.
func StemFilter(word string) TermFilter {
	starts := []letterSet{0}
	for _, r := range word {
		starts = append(starts, starts[len(starts)-1]|1<<(r&codeMask))
	}
	return TermFilter{signatureOf(word).spelling, 3, len(starts), 1, func(length int) letterRule {
		return letterRule{starts[length-2], ^(stemEndLetters | starts[min(length+1, len(starts)-1)]), length - 1}
	}}
}

// stemEndLetters has the letters that a stemmer may put at the end of a stem.
var stemEndLetters = signatureOf("ei").letters

// next returns the index of the first set of letters that obeys a rule, or len(sets).
func (f *TermFilter) next(sets []letterSet, rule letterRule) int {
	needed, foreign, second := rule.needed, rule.foreign, letterSet(f.edits-1)
	for i, letters := range sets {
		lacking, extra := needed&^letters, foreign&letters
		lacking, extra = lacking&(lacking-1), extra&(extra-1) // Each of these drops a letter.
		if lacking&(lacking-second)|extra&(extra-second) == 0 {
			return i
		}
	}
	return len(sets)
}

// EachPassing puts t on each term that has a prefix and passes a filter, the shortest first, and
// calls visit.
func (t *Terms) EachPassing(prefix string, filter TermFilter, visit func()) {
	from, to := t.segment.blocksWith(prefix)
	byLength, at := t.segment.summary().byLength, -1
	for length := max(filter.shortest, 1); length <= min(filter.longest, len(byLength)-1); length++ {
		terms, rule := byLength[length].inBlocks(from, to), filter.ruleOf(length)
		for i := filter.next(terms.letters, rule); i < len(terms.letters); i += 1 + filter.next(terms.letters[i+1:], rule) {
			if !beginsNear(uint64(terms.heads[i]), filter.spelling, min(rule.first, headLetters)) {
				continue
			}
			if !t.moveTo(int(terms.numbers[i]), at) {
				return
			}
			if at = int(terms.numbers[i]); t.hasPrefix(prefix) {
				visit()
			}
		}
	}
}
