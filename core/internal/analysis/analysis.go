// Package analysis turns text into terms. It breaks text into words by Unicode
// Standard Annex 29, folds each word (compatibility forms, case, accents and
// apostrophes), and stems it if the language has a stemmer.
//
// What always holds:
//   - A word's term depends on its spelling and the language alone, so a
//     spelling can be looked up in place of being analysed again.
//   - A term is valid UTF-8 of 1 to 128 bytes, whatever the text holds.
//   - No word is dropped: stop words are only flagged.
//   - Positions never decrease. Callers must allow for several terms at one.
//   - Words, Vocabulary and Finder agree on every text.
package analysis

import "fmt"

// Version names the mapping from text to terms. Segments hold terms, so it must
// rise with any change, here or in a library, that gives a text other terms.
const Version = 1

// An Analyser analyses text in one language. It is safe for concurrent use.
type Analyser struct {
	language *language // nil leaves words unstemmed and flags none
}

// Languages lists what New takes.
var Languages = []string{"english", "none"}

// New returns the analyser for "english" or "none".
func New(language string) (*Analyser, error) {
	switch language {
	case "english":
		return &Analyser{language: english()}, nil
	case "none":
		return &Analyser{}, nil
	}
	return nil, fmt.Errorf(`unknown language %q: use "english" or "none"`, language)
}

// A Word is a term and the place in a text that it came from.
type Word struct {
	Term     string
	From, To int // text[From:To] is the word as it was written
	Position uint32
	Stop     bool // judged before stemming: "does" is a stop word, "doe" is not
}

// Words appends the words of text to dst.
func (a *Analyser) Words(dst []Word, text string) []Word {
	var buf [maxTermBytes]byte
	var position uint32
	for from, to := nextWord(text, 0); from < to; from, to = nextWord(text, to) {
		term, stop := a.term(fold(buf[:0], text[from:to]))
		dst = append(dst, Word{Term: term, From: from, To: to, Position: position, Stop: stop})
		position++
	}
	return dst
}

// term returns the term of a folded word, and whether it is a stop word.
func (a *Analyser) term(folded []byte) (term string, stop bool) {
	// Numbers have no endings, and there are enough of them to flush the cache.
	if a.language == nil || classes[folded[len(folded)-1]]&digit != 0 {
		return string(folded), false
	}
	s := a.language.lookUp(folded)
	return s.term, s.stop
}
