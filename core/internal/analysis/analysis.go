// Package analysis turns text into terms. It breaks text into words by Unicode
// Standard Annex 29, folds each word (compatibility forms, case, accents and
// apostrophes), and stems it if the language has a stemmer. An identifier also
// gives its subwords. Scripts that have no spaces give characters and their pairs.
//
// That is version 1 of the rules, which the scopes that pinned it keep. Version 2 adds
// names with symbols (symbols.go), the forms of a number (numbers.go), more folding
// (variants.go) and elisions in every language (elisions.go).
//
// What always holds:
//   - A word's terms depend on its spelling, the language and the version alone,
//     so a spelling can be looked up in place of being analysed again.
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
	"unicode"
	"unicode/utf8"
)

// Version names the mapping from text to terms. Segments hold terms, so it must
// rise with any change, here or in a library, that gives a text other terms.
// TestEachVersionGivesItsPinnedTerms notices such a change.
const Version = 2

// FirstVersion is the earliest whose rules are kept.
const FirstVersion = 1

// An Analyser analyses text in one language. It is safe for concurrent use.
type Analyser struct {
	language *language // nil leaves words unstemmed and flags none
	endings  []string
	// first is set for the rules of FirstVersion.
	first bool
	// groupMark divides thousands, where it could also be a decimal mark.
	groupMark byte
}

// Languages lists what New takes.
var Languages = append(slices.Sorted(maps.Keys(languages)), "none")

// New returns the analyser for one of Languages, with the newest rules.
func New(language string) (*Analyser, error) { return NewOfVersion(language, Version) }

// NewOfVersion is New with the rules that a scope has pinned.
func NewOfVersion(language string, version uint64) (*Analyser, error) {
	a := &Analyser{first: version <= FirstVersion, groupMark: groupMarkOf(language)}
	if load, ok := languages[language]; ok {
		a.language, a.endings = load(), endingsOf(language)
	} else if language != "none" {
		return nil, fmt.Errorf("unknown language %q: use one of %s", language, strings.Join(Languages, ", "))
	}
	return a, nil
}

// Version returns that of the analyser's rules.
func (a *Analyser) Version() uint64 {
	if a.first {
		return FirstVersion
	}
	return Version
}

// Rules are equal for analysers that give the same terms.
type Rules struct {
	language *language
	first    bool
}

// Rules returns a key for what has been analysed by a.
func (a *Analyser) Rules() Rules { return Rules{a.language, a.first} }

// A Word is a term and the place in a text that it came from.
type Word struct {
	Term     string
	From, To int // text[From:To] is the word as it was written
	Position uint32
	Stop     bool // judged before stemming: "does" is a stop word, "doe" is not
	Kind     Kind
	// Half is set on the words that version 2 makes of what was one, such as 12, mm and 12mm.
	// In a query each counts half, or they would outweigh the words beside them.
	Half bool
}

// A Kind says how a word was cut from its text.
type Kind uint8

const (
	// Whole is a word from one break to the next.
	Whole Kind = iota
	// Subword is another way to find the Whole before it: a piece of an identifier, the
	// stem that it has without its accents, or a number as it was written. A query may score
	// it, but must not require it, since another spelling of the same word has other subwords.
	Subword
	// Gram is a character of a script that has no spaces, or a pair of them.
	Gram
)

// Words appends the words of text to dst.
func (a *Analyser) Words(dst []Word, text string) []Word {
	var position uint32
	for from, to := a.nextWord(text, 0); from < to; from, to = a.nextWord(text, to) {
		dst, position = a.appendWord(dst, text, from, to, position)
	}
	return dst
}

// appendWord appends all that text[from:to] gives, and returns the next position.
func (a *Analyser) appendWord(dst []Word, text string, from, to int, position uint32) ([]Word, uint32) {
	var buf [maxTermBytes]byte
	taken := a.split(text, from, to, func(w Word) {
		w.Position += position
		spelling := w.spelling(text)
		s := a.stemOf(spelling, a.fold(buf[:0], spelling), w.Kind)
		w.Term, w.Stop, w.Half = s.term, w.Stop || s.stop, w.Half || s.grouped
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
func (a *Analyser) split(text string, from, to int, emit func(Word)) uint32 {
	word := text[from:to]
	if classes[word[0]] == letter && isSimple(word) {
		emit(Word{From: from, To: to})
		return 1
	}
	if startsRun(word) {
		return splitRun(text, from, to, emit)
	}
	if a.first || isPlain(word) {
		emit(Word{From: from, To: to})
		return splitIdentifier(text, from, to, emit)
	}
	if first, _ := utf8.DecodeRuneInString(word); unicode.IsDigit(first) {
		return splitNumber(text, from, to, emit)
	}
	if positions := splitSign(text, from, to, emit); positions > 0 {
		return positions
	}
	return a.splitName(text, from, to, emit)
}

// isPlain reports whether a word is only ASCII letters and digits, and no number with a unit.
// Every version cuts such a word alike.
func isPlain(word string) bool {
	var all uint8
	for i := range len(word) {
		all |= classes[word[i]]
	}
	return all == digit || all&^(letter|digit) == 0 && classes[word[0]] == letter
}

// spelling returns what to make the term of, for a word that split has emitted.
func (w *Word) spelling(text string) string {
	if w.Term != "" {
		return w.Term
	}
	return text[w.From:w.To]
}

// fold writes the folded form of a word over buf. By the first rules it equals foldText, cut
// to a term's size and without apostrophes at its ends.
func (a *Analyser) fold(buf []byte, word string) []byte {
	if buf, ascii := foldASCII(buf, word); ascii {
		return trimFolded(buf)
	}
	buf = trimFolded(foldCharacters(buf[:0], truncate(word, maxWordBytes)))
	if a.first {
		return buf
	}
	return inCommonForms(buf)
}

// stemOf returns the terms of a word, given also in its folded form.
func (a *Analyser) stemOf(spelling string, folded []byte, kind Kind) stem {
	last := classes[folded[len(folded)-1]]
	// Numbers have no endings, and there are enough of them to flush the cache.
	if last == digit {
		number := string(folded)
		if !a.first && kind == Whole {
			if plain := withoutGroups(number, a.groupMark); plain != "" {
				return stem{term: plain, bare: number, grouped: true}
			}
		}
		return stem{term: number}
	}
	if a.language == nil || kind == Gram || !a.first && (last == symbol || string(folded) == dotNet) {
		return stem{term: string(folded)}
	}
	if a.language.readsAccents && !isASCII(spelling) {
		if !a.first && strings.ContainsFunc(spelling, isVariant) {
			return a.language.stemInCommonForms(truncate(spelling, maxWordBytes))
		}
		return *a.language.lookUp([]byte(truncate(spelling, maxWordBytes)))
	}
	return *a.language.lookUp(folded)
}
