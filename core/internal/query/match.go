package query

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/analysis"
	"searchd/core/internal/lexical"
	"searchd/internal/limits"
)

// A Match says how many of a query's words a chunk must have.
type Match int

// With MatchAll and MatchMost, the matches are found once, before any is ranked. They become the
// leaves' allowed rows, which both legs, the count and the facets then share.
const (
	MatchAny Match = iota
	MatchAll
	// MatchMost asks for as many as any chunk has that passes the filters.
	MatchMost
)

// markCounted marks the words that a Match counts. Those that are required need no counting.
func (s *Searcher) markCounted() {
	for i := range s.typed {
		word := &s.typed[i]
		head := s.headOf(word.Term)
		if head < 0 && s.neighbourOfWeak(i) >= 0 {
			head = len(s.words.Words)
			s.addWord(word.Term)
		}
		if head >= 0 && !s.bridgesWords(i) {
			s.words.Words[head].Counted = true
		}
	}
}

// bridgesWords reports whether typed word i is a pair of characters whose second has a meaning of
// its own. It may then lie across two words, which a chunk need not have side by side.
func (s *Searcher) bridgesWords(i int) bool {
	if s.typed[i].Kind != analysis.Gram || i+1 == len(s.typed) {
		return false
	}
	pair, next := &s.typed[i], &s.typed[i+1]
	return next.Kind == analysis.Gram && next.From > pair.From && next.To == pair.To && !next.Stop
}

// narrow has the leaves allow only the rows that the request's Match asks for. They must allow none
// that the query's text rules out.
func (s *Searcher) narrow(ctx context.Context) error {
	counted, least := s.words.Counted(), 1
	if s.request.Match == MatchAll {
		least = counted
	}
	if err := s.hold(lexical.NarrowingMemory(&s.words, s.leaves)); err != nil {
		return err
	}
	words, err := s.lexical.Narrow(ctx, least)
	switch {
	case words > 0:
		s.narrowed, s.coverage = true, fullCoverage-(counted-words)
	case s.request.Match == MatchAll:
		for i := range s.leaves {
			s.leaves[i].Allowed = roaring.New()
		}
	}
	return err
}

// fullCoverage is the Coverage of matches that lack no word. It is above any number of words. Scopes
// compare what their matches lack, since their rules for words may cut a query into more or fewer.
const fullCoverage = 2 * limits.Query
