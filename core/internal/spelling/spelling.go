// Package spelling finds the terms that a misspelt or unfinished word may stand for.
//
// What it finds depends on the live content alone: terms are chosen by their
// distance, then their live chunks in all the leaves, then their bytes. It reads
// segments, and so runs under segment.Guard.
package spelling

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"searchd/core/internal/analysis"
	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
)

const (
	// A word may have one typo from oneTypo letters, and two from twoTypos.
	oneTypo, twoTypos = 4, 8
	// commonChunks is the number of chunks from which a word is taken to be spelt
	// right.
	commonChunks = 100
	// maxNear is the number of near spellings that a word gets.
	maxNear = 6
)

// A Word is a word of a query, and what is asked for it.
type Word struct {
	// Folded is the word before stemming, and Term after.
	Folded, Term string
	Typos        bool
	// Completions is how many to find. It is zero for a finished word.
	Completions int
}

// A Term is another term that a word may stand for.
type Term struct {
	Text string
	// Distance is 1 for a completion. Otherwise it is the number of typos, and
	// one more if the word is unfinished.
	Distance int
	chunks   int
}

// A Finder keeps its memory from one search to the next. Its zero value is ready
// for Reset.
type Finder struct {
	leaves       []rank.Leaf
	analyser     *analysis.Analyser
	terms        segment.Terms
	editDistance editDistance
	found        []Term
	stems        []string
}

// Reset points f at the leaves of a search. With nil it drops its hold on them.
func (f *Finder) Reset(leaves []rank.Leaf, a *analysis.Analyser) {
	f.leaves, f.analyser = leaves, a
	f.terms.Reset(nil)
}

// Find returns the live terms, other than its own, that a word may stand for.
// They are valid until the next call.
func (f *Finder) Find(w Word) []Term {
	f.found = f.found[:0]
	if w.Completions > 0 {
		f.complete(w)
	}
	if edits := allowedTypos(w.Folded); w.Typos && edits > 0 {
		if chunks := rank.ChunksWith(f.leaves, w.Term); chunks < commonChunks {
			from := len(f.found)
			f.correct(w, edits, presenceOf(chunks, from))
			f.keepBest(from, w.Term, maxNear)
		}
	}
	return f.found
}

// allowedTypos returns how many typos a word may have. A number one digit off is
// another number.
func allowedTypos(word string) int {
	switch n := utf8.RuneCountInString(word); {
	case n < oneTypo || strings.ContainsFunc(word, unicode.IsDigit):
		return 0
	case n < twoTypos:
		return 1
	}
	return 2
}

// complete finds the commonest and the shortest terms that begin with the word, and
// the stems that are shorter than what has been typed of their words.
//
// A term in n chunks has n/len(leaves) postings in some leaf. So once enough
// terms are known to be in n chunks, rarer postings need no look.
func (f *Finder) complete(w Word) {
	least := 1
	for _, leaf := range f.leaves {
		least = max(least, leaf.GuessCount(w.Folded, w.Completions))
	}
	for ; ; least = max(least/4, 1) {
		f.findFrequent(w.Folded, (least+len(f.leaves)-1)/len(f.leaves), w.Completions+1) // One may be the word's own.
		f.keepBest(0, w.Term, w.Completions)
		if n := len(f.found); least == 1 || n == w.Completions && f.found[n-1].chunks >= least {
			break
		}
	}
	if len(f.found) == w.Completions {
		f.addShortest(w)
	}
	from := len(f.found)
	f.addStems(f.analyser.StemsOfCompletions(f.stems[:0], w.Folded), 1)
	f.keepBest(from, w.Term, maxNear)
}

// A presence says how a word, as it was typed, occurs in the index.
type presence int

const (
	asWord       presence = iota // some chunk has it
	onlyAsPrefix                 // it only begins other terms
	absent
	presences
)

func presenceOf(chunks, completions int) presence {
	switch {
	case chunks > 0:
		return asWord
	case completions > 0:
		return onlyAsPrefix
	}
	return absent
}

// correct adds near spellings. It tries harder for a word that is absent.
func (f *Finder) correct(w Word, edits int, p presence) {
	unfinished := min(w.Completions, 1)
	_, size := utf8.DecodeRuneInString(w.Folded)
	initial, known, missing := w.Folded[:size], p == asWord, p == absent
	if !missing {
		edits = 1
	}
	// A short stem is within two edits of too much.
	n := utf8.RuneCountInString(w.Term)
	byStem := w.Term != w.Folded && n >= 3
	if byStem {
		f.scan(w.Term, initial, min(edits, n/3), false, unfinished)
	}
	if !byStem || !known {
		f.scan(w.Folded, initial, edits, false, unfinished)
	}
	f.addStems(f.analyser.StemsWithEndingFixed(f.stems[:0], w.Folded), 1+unfinished)
	if missing {
		f.scanStems(w.Folded, initial, 1+unfinished)
		f.addStems(f.analyser.StemsWithOtherFirstLetter(f.analyser.StemsOfDeletesAndSwaps(f.stems[:0], w.Folded), w.Folded), 1+unfinished)
		if unfinished > 0 {
			f.scan(w.Folded, initial, 1, true, unfinished)
		}
	}
}

// scanStems adds the terms that start with initial and that a word misspells.
func (f *Finder) scanStems(word, initial string, distance int) {
	termFilter := segment.StemFilter(word)
	for _, leaf := range f.leaves {
		f.terms.Reset(leaf.Segment)
		f.terms.EachPassing(initial, termFilter, func() {
			if f.analyser.Misspells(word, string(f.terms.Term())) {
				f.addCurrent(leaf, distance)
			}
		})
	}
}

// scan adds the terms that start with initial and are within edits of a word, or
// with asPrefix whose start is.
func (f *Finder) scan(word, initial string, edits int, asPrefix bool, penalty int) {
	termFilter := segment.NearFilter(word, edits)
	if asPrefix {
		termFilter = segment.PrefixFilter(word)
	}
	f.editDistance.word = appendRunes(f.editDistance.word[:0], word)
	for _, leaf := range f.leaves {
		f.terms.Reset(leaf.Segment)
		f.terms.EachPassing(initial, termFilter, func() {
			if d := f.editDistance.distance(f.terms.Term(), edits, asPrefix); d <= edits {
				f.addCurrent(leaf, max(d, 1)+penalty)
			}
		})
	}
}

// uncounted marks a Term whose chunks keepBest must count.
const uncounted = -1

func (f *Finder) addCurrent(leaf rank.Leaf, distance int) {
	term := Term{string(f.terms.Term()), distance, uncounted}
	if len(f.leaves) == 1 && leaf.DeadRows().IsEmpty() {
		term.chunks = f.terms.Count()
	}
	f.found = append(f.found, term)
}

func (f *Finder) addStems(stems []string, distance int) {
	f.stems = stems
	for _, stem := range stems {
		f.found = append(f.found, Term{stem, distance, uncounted})
	}
}

// keepBest keeps the best most of f.found[from:] that are live, and are neither
// the word's own term nor among the earlier ones.
func (f *Finder) keepBest(from int, own string, most int) {
	earlier, found := f.found[:from], f.found[from:]
	slices.SortFunc(found, func(a, b Term) int { return cmp.Or(strings.Compare(a.Text, b.Text), a.Distance-b.Distance) })
	found = slices.CompactFunc(found, func(a, b Term) bool { return a.Text == b.Text })
	for _, leaf := range f.leaves {
		for _, term := range found {
			if term.chunks == uncounted {
				leaf.PrefetchTerm(term.Text)
			}
		}
	}
	kept := found[:0]
	for _, term := range found {
		if term.Text == own || slices.ContainsFunc(earlier, func(t Term) bool { return t.Text == term.Text }) {
			continue
		}
		if term.chunks == uncounted {
			term.chunks = rank.ChunksWith(f.leaves, term.Text)
		}
		if term.chunks > 0 {
			kept = append(kept, term)
		}
	}
	slices.SortFunc(kept, func(a, b Term) int {
		if d := cmp.Or(a.Distance-b.Distance, b.chunks-a.chunks); d != 0 {
			return d
		}
		return strings.Compare(a.Text, b.Text)
	})
	f.found = f.found[:from+min(len(kept), most)]
}
