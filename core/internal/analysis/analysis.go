// Package analysis turns text into terms. It breaks text into words by Unicode
// Standard Annex 29, folds each word (compatibility forms, case, accents and
// apostrophes), and stems it if the language has a stemmer. An identifier also
// gives its subwords. Scripts that have no spaces give characters and their pairs.
//
// What always holds:
//   - A word's terms depend on its spelling and the language alone, so a
//     spelling can be looked up in place of being analysed again.
//   - A term is valid UTF-8 of 1 to 128 bytes, whatever the text holds.
//   - No word is dropped: stop words are only flagged.
//   - Positions and starts never decrease. Several terms may share a position,
//     and their ranges may overlap.
//   - Case and accents move no position, so they cannot break a phrase.
//   - Words, Vocabulary and Finder agree on every text.
package analysis

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Version names the mapping from text to terms. Segments hold terms, so it must
// rise with any change, here or in a library, that gives a text other terms.
// TestThisVersionGivesThePinnedTerms notices such a change.
const Version = 1

// An Analyser analyses text in one language. It is safe for concurrent use.
type Analyser struct {
	language *language // nil leaves words unstemmed and flags none
	endings  []string
}

// Languages lists what New takes.
var Languages = append(slices.Sorted(maps.Keys(languages)), "none")

// New returns the analyser for one of Languages.
func New(language string) (*Analyser, error) {
	if language == "none" {
		return &Analyser{}, nil
	}
	if load, ok := languages[language]; ok {
		return &Analyser{language: load(), endings: endingsOf(language)}, nil
	}
	return nil, fmt.Errorf("unknown language %q: use one of %s", language, strings.Join(Languages, ", "))
}

// A Word is a term and the place in a text that it came from.
type Word struct {
	Term     string
	From, To int // text[From:To] is the word as it was written
	Position uint32
	Stop     bool // judged before stemming: "does" is a stop word, "doe" is not
	Kind     Kind
}

// A Kind says how a word was cut from its text.
type Kind uint8

const (
	// Whole is a word from one break to the next.
	Whole Kind = iota
	// Subword is another way to find the Whole before it: a piece of an identifier, or
	// the stem that it has without its accents. A query may score it, but must not
	// require it, since another spelling of the same word has other subwords.
	Subword
	// Gram is a character of a script that has no spaces, or a pair of them.
	Gram
)

// Words appends the words of text to dst.
func (a *Analyser) Words(dst []Word, text string) []Word {
	var position uint32
	for from, to := nextWord(text, 0); from < to; from, to = nextWord(text, to) {
		dst, position = a.appendWord(dst, text, from, to, position)
	}
	return dst
}

// appendWord appends all that text[from:to] gives, and returns the next position.
func (a *Analyser) appendWord(dst []Word, text string, from, to int, position uint32) ([]Word, uint32) {
	var buf [maxTermBytes]byte
	taken := split(text, from, to, func(w Word) {
		w.Position += position
		spelling := text[w.From:w.To]
		s := a.stemOf(spelling, fold(buf[:0], spelling), w.Kind)
		w.Term, w.Stop = s.term, w.Stop || s.stop
		dst = append(dst, w)
		if s.bare != "" {
			w.Term, w.Kind = s.bare, Subword
			dst = append(dst, w)
		}
	})
	return dst, position + taken
}

// split cuts what nextWord found into words, which have no terms yet and whose
// positions start at 0. It returns how many positions they take.
func split(text string, from, to int, emit func(Word)) uint32 {
	if startsRun(text[from:to]) {
		return splitRun(text, from, to, emit)
	}
	emit(Word{From: from, To: to})
	return splitIdentifier(text, from, to, emit)
}

// stemOf returns the terms of a word, given also in its folded form.
func (a *Analyser) stemOf(spelling string, folded []byte, kind Kind) stem {
	// Numbers have no endings, and there are enough of them to flush the cache.
	if a.language == nil || kind == Gram || classes[folded[len(folded)-1]]&digit != 0 {
		return stem{term: string(folded)}
	}
	if a.language.readsAccents && !isASCII(spelling) {
		return *a.language.lookUp([]byte(truncate(spelling, maxWordBytes)))
	}
	return *a.language.lookUp(folded)
}
