package analysis

import (
	"math/bits"
	"slices"
)

// maskBytes is how many bytes at the start of a word the shift-or search looks at.
const maskBytes = 4

// A Match is a word whose term was sought.
type Match struct {
	Term     int // indexes the terms given to NewFinder
	From, To int
}

// A Finder finds the words that have one of a few terms, and skips most other words
// without breaking, folding or stemming them.
//
// That works because a folded word begins with its term's prefix: all of the term but
// the bytes that the stemmer may have rewritten. An ASCII word folds to its lower case,
// so a shift-or search can look for the prefixes in the text itself. A word with a
// character outside ASCII is always analysed in full.
type Finder struct {
	analyser *Analyser
	terms    []string
	prefixes []string
	// Terms are dealt into four groups. Bit g of byte i of masks[b] is set if no prefix in
	// group g has b as its i-th byte. Byte 0 is the one before the word. Bit 4+g is the
	// same for a subword that follows a letter or a digit, and so begins with a capital
	// or a digit.
	masks [256]uint64
}

// NewFinder returns a finder for distinct terms.
func (a *Analyser) NewFinder(terms []string) *Finder {
	f := &Finder{analyser: a, terms: terms, prefixes: make([]string, len(terms))}
	var anything uint64 // places past the end of a short prefix
	for t, prefix := range terms {
		if l := a.language; l != nil && l.rewritten == 0 {
			prefix = ""
		} else if l != nil && prefix != "" {
			prefix = prefix[:max(1, len(prefix)-l.rewritten)]
		}
		if !a.first && prefix != "" && classes[prefix[0]] == digit {
			prefix = prefix[:1] // The mark between a number's groups may come next.
		}
		f.prefixes[t] = prefix
		for i := range maskBytes {
			bit := uint64(0x11) << (8*(i+1) + t%4)
			if i >= len(prefix) {
				anything |= bit
				continue
			}
			b := prefix[i]
			f.masks[b&^(classes[b]&letter*0x20)] |= bit
			if i == 0 {
				bit &= 0x0f00
			}
			f.masks[b] |= bit
		}
	}
	for b, allowed := range &f.masks {
		allowed |= 0xf0
		if classes[b] != letter && (classes[b] != digit || !a.first) { // A unit follows its number.
			allowed |= 0x0f
		}
		f.masks[b] = ^(allowed | anything) & (1<<(8*(maskBytes+1)) - 1)
	}
	return f
}

// Find appends the matches in text to dst, in the order of Words.
func (f *Finder) Find(dst []Match, text string) []Match {
	var buf [maxTermBytes]byte
	for at := 0; at < len(text); {
		candidate := f.nextCandidate(text, at)
		if candidate >= len(text) {
			break
		}
		// No word holds a space, so breaking can start after one.
		start := candidate
		for start > at && text[start-1] > ' ' {
			start--
		}
		for at = start; at <= candidate; {
			from, to := f.analyser.nextWord(text, at)
			if from == to {
				return dst
			}
			f.analyser.split(text, from, to, func(w Word) {
				spelling := w.spelling(text)
				dst = f.match(dst, w, spelling, f.analyser.fold(buf[:0], spelling))
			})
			at = to
		}
	}
	return dst
}

// match appends a match for each of a word's terms that is sought.
func (f *Finder) match(dst []Match, w Word, spelling string, folded []byte) []Match {
	for _, prefix := range f.prefixes {
		if len(folded) < len(prefix) || string(folded[:len(prefix)]) != prefix {
			continue
		}
		s := f.analyser.stemOf(spelling, folded, w.Kind)
		for _, term := range [...]string{s.term, s.bare} {
			if t := slices.Index(f.terms, term); t >= 0 && term != "" {
				dst = append(dst, Match{Term: t, From: w.From, To: w.To})
			}
		}
		break
	}
	return dst
}

// nextCandidate returns the next place worth a close look: any match before it, from at
// on, reaches it without a space between. It is a shift-or search that takes
// four bytes at a step, and returns len(text) or more if no match is left.
func (f *Finder) nextCandidate(text string, at int) int {
	state := uint64(0xffffffff00) // as after a space, with no word begun
	for i := at; i < len(text)+maskBytes; i += 4 {
		var b0, b1, b2, b3 byte
		if i+4 <= len(text) {
			s := text[i : i+4]
			b0, b1, b2, b3 = s[0], s[1], s[2], s[3]
		} else {
			var padded [4]byte
			copy(padded[:], text[min(i, len(text)):])
			b0, b1, b2, b3 = padded[0], padded[1], padded[2], padded[3]
		}
		state = state<<32 | (f.masks[b0]<<24 | f.masks[b1]<<16 | f.masks[b2]<<8 | f.masks[b3])
		if passed := ^uint32(state >> 32); passed != 0 {
			return max(at, i+bits.LeadingZeros32(passed)/8-(maskBytes-1))
		}
		if (b0|b1|b2|b3)&0x80 != 0 {
			return max(at, i-(maskBytes-1)) // a prefix may have begun in the step before
		}
	}
	return len(text)
}
