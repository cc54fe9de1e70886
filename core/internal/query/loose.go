package query

import (
	"context"
	"slices"
	"strings"

	"searchd/core/internal/analysis"
	"searchd/core/internal/lexical"
	"searchd/core/internal/spelling"
)

const (
	// mostLoose is how many words of a query may stand for other terms. The
	// unfinished ones come first.
	mostLoose = 32
	// The words with a star share starCompletions, and the last word of a search
	// while typing has typedCompletions.
	starCompletions  = 1024
	typedCompletions = 16
)

// A looseWord may stand for terms other than its own.
type looseWord struct {
	spelling.Word
	starred bool
}

// unfinished reports whether the last token of a clause may go on. Scripts without
// spaces are found by any part of a word anyway. The last word is never taken for
// a beginning to exclude, which would hide too much while it is typed.
func (s *search) unfinished(c clause, last analysis.Word) bool {
	return (c.starred || s.Prefix && c.last && c.role != excluded) && last.Kind != analysis.Gram &&
		strings.TrimRight(c.text[last.To:], "_") == ""
}

// loosen notes which tokens of a clause may be misspelt or unfinished.
func (s *search) loosen(c clause, tokens []analysis.Word, unfinished bool) {
	for i, token := range tokens {
		if token.Kind == analysis.Gram || i > 0 && token.From == tokens[i-1].From && token.To == tokens[i-1].To {
			continue
		}
		word := looseWord{Word: spelling.Word{Term: token.Term}}
		if unfinished && token.To == len(c.text) {
			word.Completions, word.starred = typedCompletions, c.starred
		}
		word.Typos = s.Typos && c.role == optional && !token.Stop && !word.starred
		if word.Completions > 0 || word.Typos {
			word.Folded = s.Analyser.Fold(c.text[token.From:token.To])
			s.loose = append(s.loose, word)
		}
	}
}

// addBeginning takes a required or excluded clause whose last token is unfinished.
func (s *search) addBeginning(c clause, tokens []analysis.Word) {
	last := tokens[len(tokens)-1]
	b := lexical.Beginning{Prefix: s.Analyser.Fold(c.text[last.From:last.To]), In: c.in, Excluded: c.role == excluded}
	b.Stems = s.Analyser.StemsOfCompletions([]string{last.Term}, b.Prefix)
	for _, token := range tokens[:len(tokens)-1] {
		b.Before = append(b.Before, token.Term)
	}
	s.beginnings = append(s.beginnings, b)
	if c.role == required {
		for _, token := range tokens {
			s.addWord(token.Term)
		}
		s.loosen(c, tokens, true)
	}
}

// widen narrows the leaves to what the beginnings allow, and puts after each loose
// word the other terms that it may stand for.
func (s *search) widen(ctx context.Context) error {
	for i := range s.beginnings {
		for p := range s.leaves {
			if err := s.beginnings[i].Narrow(ctx, &s.leaves[p], s.Params); err != nil {
				return err
			}
		}
	}
	return s.addStandIns(ctx)
}

func (s *search) addStandIns(ctx context.Context) error {
	if len(s.loose) == 0 {
		return nil
	}
	if s.Joint != nil {
		chosen := s.chooseLoose()
		if len(chosen) != len(s.Joint.StandIns) {
			return ErrForeign
		}
		for i, word := range chosen {
			s.addNear(word, s.Joint.StandIns[i])
		}
		return nil
	}
	s.spelling.Reset(s.leaves, s.Analyser)
	defer s.spelling.Reset(nil, nil)
	for _, word := range s.chooseLoose() {
		if err := ctx.Err(); err != nil {
			return err
		}
		s.addNear(word, s.spelling.Find(word.Word))
	}
	return nil
}

// chooseLoose returns one loose word for each term, within the limits.
func (s *search) chooseLoose() []looseWord {
	slices.SortStableFunc(s.loose, func(a, b looseWord) int { return b.Completions - a.Completions })
	chosen, stars := s.loose[:0], 0
	for _, word := range s.loose {
		same := func(w looseWord) bool {
			return w.Term == word.Term && (word.Completions == 0 || w.Folded == word.Folded)
		}
		if len(chosen) < mostLoose && !slices.ContainsFunc(chosen, same) {
			chosen = append(chosen, word)
			if word.starred {
				stars++
			}
		}
	}
	for i := range chosen {
		if chosen[i].starred {
			chosen[i].Completions = starCompletions / stars
		}
	}
	return chosen
}

func (s *search) addNear(word looseWord, terms []spelling.Term) {
	if len(terms) == 0 {
		return
	}
	words := s.words.Words
	head := slices.IndexFunc(words, func(w lexical.Word) bool { return w.Term == word.Term && w.Distance == 0 })
	if head < 0 { // a stop word, which counts only by its completions
		head, words = len(words), append(words, lexical.Word{Times: 1})
	}
	rest := len(words)
	words = slices.Grow(words, len(terms))[:rest+len(terms)]
	copy(words[head+1+len(terms):], words[head+1:rest])
	for i, term := range terms {
		words[head+1+i] = lexical.Word{Term: term.Text, Distance: term.Distance, Typed: word.Folded}
	}
	s.words.Words = words
}
