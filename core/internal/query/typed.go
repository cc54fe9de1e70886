package query

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"searchd/core/internal/analysis"
	"searchd/core/internal/lexical"
)

// A typedWord is an optional word of the query in its place, be it a stop word or a repeat. One with
// no Term stands for a required or excluded clause, and keeps its neighbours apart.
type typedWord struct {
	analysis.Word
	text string
	// otherSpelling is a second term for all of the word, such as its stem without accents.
	otherSpelling string
	// tied says that it is a later part of one written word. joiner is then the sign before it, as
	// in "wi-fi", or "" for the unit of "64GB".
	tied                bool
	joiner              string
	unfinished, starred bool
}

// noteTyped adds a clause to s.typed.
func (s *Searcher) noteTyped(c clause, tokens []analysis.Word, unfinished bool) {
	if c.role != optional {
		s.typed = append(s.typed, typedWord{})
		return
	}
	var last *typedWord
	for _, token := range tokens {
		if token.Kind == analysis.Subword {
			if last != nil && token.Restates(&last.Word, c.text) {
				last.otherSpelling = token.Term
			}
			continue
		}
		word := typedWord{Word: token, text: c.text[token.From:token.To]}
		if last != nil && last.Kind == analysis.Whole && token.Kind == analysis.Whole && last.To <= token.From {
			word.joiner = c.text[last.To:token.From]
			word.tied = isJoiner(word.joiner)
		}
		s.typed = append(s.typed, word)
		last = &s.typed[len(s.typed)-1]
	}
	if last != nil && unfinished {
		last.unfinished, last.starred = true, c.starred
	}
}

func isJoiner(gap string) bool {
	sign, size := utf8.DecodeRuneInString(gap)
	return size == len(gap) && !unicode.IsSpace(sign) && !strings.ContainsRune(",;，；、", sign)
}

func (w *typedWord) isOneCharacter() bool { return utf8.RuneCountInString(w.text) == 1 }

// inARow returns the phrase of two terms, which lie as far apart as two typed neighbours do.
func inARow(first, second string, a, b *typedWord) lexical.Phrase {
	return lexical.Phrase{{Term: first}, {Term: second, Offset: b.Position - a.Position}}
}

// headOf returns the index in s.words of a typed word, after which come the terms that it stands
// for, or -1. A stop word has a place only once it stands for some.
func (s *Searcher) headOf(term string) int {
	return slices.IndexFunc(s.words.Words, func(w lexical.Word) bool {
		return w.Distance == 0 && (w.Term == term || w.Term == "" && w.Typed == term)
	})
}

// ensureHead is headOf, but gives a stop word a place, in which it does not count itself.
func (s *Searcher) ensureHead(term string) int {
	if head := s.headOf(term); head >= 0 {
		return head
	}
	s.words.Words = append(s.words.Words, lexical.Word{Times: 1, Typed: term})
	return len(s.words.Words) - 1
}
