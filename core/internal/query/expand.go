package query

import (
	"context"
	"slices"
	"strings"

	"searchd/core/internal/analysis"
	"searchd/core/internal/lexical"
	"searchd/core/internal/segment"
	"searchd/core/internal/spelling"
)

const (
	// maxExpandable is how many words of a query may stand for other terms. The
	// unfinished ones come first.
	maxExpandable = 32
	// The words with a star share starCompletions, and the last word of a search
	// while typing has typedCompletions.
	starCompletions  = 1024
	typedCompletions = 16
)

// An expandableWord may be misspelt or unfinished, and so stand for terms other than its own.
type expandableWord struct {
	spelling.Word
	starred bool
}

// unfinished reports whether the last token of a clause may go on. Scripts without
// spaces are found by any part of a word anyway. The last word is never taken for
// a beginning to exclude, which would hide too much while it is typed.
func (s *Searcher) unfinished(c clause, last analysis.Word) bool {
	return (c.starred || s.request.Prefix && c.last && c.role != excluded) && last.Kind != analysis.Gram &&
		strings.TrimRight(c.text[last.To:], "_") == ""
}

// noteExpandable notes which tokens of a clause may be misspelt or unfinished.
func (s *Searcher) noteExpandable(c clause, tokens []analysis.Word, unfinished bool) {
	for i, token := range tokens {
		if token.Kind == analysis.Gram || i > 0 && token.From == tokens[i-1].From && token.To == tokens[i-1].To {
			continue
		}
		word := expandableWord{Word: spelling.Word{Term: token.Term}}
		if unfinished && token.To == len(c.text) {
			word.Completions, word.starred = typedCompletions, c.starred
		}
		word.Typos = s.request.Typos && c.role == optional && !token.Stop && !word.starred
		if word.Completions > 0 || word.Typos {
			word.Folded = s.index.Analyser.Fold(c.text[token.From:token.To])
			s.expandable = append(s.expandable, word)
		}
	}
}

// addPrefix takes a required or excluded clause whose last token is unfinished.
func (s *Searcher) addPrefix(c clause, tokens []analysis.Word) {
	last := tokens[len(tokens)-1]
	b := lexical.Prefix{Text: s.index.Analyser.Fold(c.text[last.From:last.To]), In: c.in, Excluded: c.role == excluded}
	b.Stems = s.index.Analyser.StemsOfCompletions([]string{last.Term}, b.Text)
	for _, token := range tokens[:len(tokens)-1] {
		b.Before = append(b.Before, token.Term)
	}
	if !slices.ContainsFunc(s.prefixes, b.Equal) {
		s.prefixes = append(s.prefixes, b)
	}
	if c.role == required {
		for _, token := range tokens {
			s.addWord(token.Term)
		}
		s.noteExpandable(c, tokens, true)
	}
}

// addStandIns puts after each expandable word the other terms that it may stand for.
func (s *Searcher) addStandIns(ctx context.Context) error {
	joint := s.request.Statistics
	if joint == nil {
		return s.eachExpandable(ctx, func(word expandableWord) error {
			s.insertStandIns(word, s.spelling.Find(word.Word))
			return nil
		})
	}
	chosen := s.chooseExpandable()
	if len(chosen) != len(joint.StandIns) {
		return ErrOtherRequest
	}
	for i, word := range chosen {
		s.insertStandIns(word, joint.StandIns[i])
	}
	return nil
}

// eachExpandable visits the chosen words, with s.spelling ready to look them up.
func (s *Searcher) eachExpandable(ctx context.Context, visit func(expandableWord) error) error {
	if len(s.expandable) == 0 {
		return nil
	}
	if s.cold {
		s.prefetchEach((*segment.Prefetch).Dictionary)
	}
	s.spelling.Reset(s.leaves, s.index.Analyser)
	defer s.spelling.Reset(nil, nil)
	for _, word := range s.chooseExpandable() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visit(word); err != nil {
			return err
		}
	}
	return nil
}

// chooseExpandable returns one expandable word for each term, within the limits.
func (s *Searcher) chooseExpandable() []expandableWord {
	slices.SortStableFunc(s.expandable, func(a, b expandableWord) int { return b.Completions - a.Completions })
	chosen, stars := s.expandable[:0], 0
	for _, word := range s.expandable {
		same := func(w expandableWord) bool {
			return w.Term == word.Term && (word.Completions == 0 || w.Folded == word.Folded)
		}
		if len(chosen) < maxExpandable && !slices.ContainsFunc(chosen, same) {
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

func (s *Searcher) insertStandIns(word expandableWord, terms []spelling.Term) {
	if len(terms) == 0 {
		return
	}
	head := s.ensureHead(word.Term)
	words := s.words.Words
	rest := len(words)
	words = slices.Grow(words, len(terms))[:rest+len(terms)]
	copy(words[head+1+len(terms):], words[head+1:rest])
	for i, term := range terms {
		words[head+1+i] = lexical.Word{Term: term.Text, Distance: term.Distance, Typed: word.Folded}
	}
	s.words.Words = words
}
