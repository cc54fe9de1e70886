package query

import (
	"context"
	"errors"
	"maps"
	"slices"

	"searchd/core/internal/filter"
	"searchd/core/internal/lexical"
	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
	"searchd/core/internal/spelling"
)

// TermCounts are what some scopes add to the Statistics of one query. Scopes share them
// by plain terms, since each keyed scope has its own stored forms.
type TermCounts struct {
	lexical.Totals
	// Expansions has an entry for each word that may stand for others.
	Expansions []spelling.Candidates
}

// Statistics make every scope score a query as one scope that held them all would.
type Statistics struct {
	lexical.Totals
	// StandIns has the terms that each expandable word stands for.
	StandIns [][]spelling.Term
	// ByFirstRules is for the scopes with the first rules for words, if others have the newest.
	ByFirstRules *Statistics `json:",omitzero"`
}

var (
	// ErrOtherRequest says that a value cannot have come from a step of the same request.
	ErrOtherRequest = errors.New("the value belongs to another search")
	// ErrOutdated says that the index has a word which the Statistics know of no chunk
	// with, so that a search by them would miss it.
	ErrOutdated = errors.New("the statistics are out of date")
)

// Survey counts the query's words in the index.
func (s *Searcher) Survey() (c TermCounts, err error) {
	err = s.guard(func(ctx context.Context) error {
		if err := s.addLeaves(ctx, new(filter.Filter)); err != nil {
			return err
		}
		s.parse()
		if s.cold {
			if err := s.prefetchLegs(ctx, false); err != nil {
				return err
			}
		}
		var live segment.Counts
		for _, leaf := range s.leaves {
			live = live.Plus(leaf.Live())
		}
		c.AddLive(live, s.request.Params)
		c.Chunks = make(map[string]int, len(s.words.Words))
		for _, word := range s.words.Words {
			c.Chunks[s.plainTerm(word.Term)] = rank.ChunksWith(s.leaves, word.Term)
		}
		if err := s.countAlternatives(ctx, c.Chunks); err != nil {
			return err
		}
		return s.eachExpandable(ctx, func(word expandableWord) error {
			found := s.spelling.Gather(word.Word)
			c.Expansions = append(c.Expansions, found)
			return s.hold(found.Len() * entryBytes)
		})
	})
	return c, err
}

// Add takes in the counts of other scopes, which analyse text in the same way.
func (c *TermCounts) Add(other *TermCounts) error {
	if c.Chunks == nil {
		c.Chunks, c.Expansions = map[string]int{}, make([]spelling.Candidates, len(other.Expansions))
	}
	if len(c.Expansions) != len(other.Expansions) {
		return ErrOtherRequest
	}
	c.Live, c.PinnedWords = c.Live.Plus(other.Live), c.PinnedWords+other.PinnedWords
	for term, n := range other.Chunks {
		c.Chunks[term] += n
	}
	for i := range c.Expansions {
		c.Expansions[i].Add(other.Expansions[i])
	}
	return nil
}

// Memory returns about what the counts take.
func (c *TermCounts) Memory() int {
	terms := len(c.Chunks)
	for i := range c.Expansions {
		terms += c.Expansions[i].Len()
	}
	return terms * entryBytes
}

// Statistics chooses the words' stand-ins.
func (c *TermCounts) Statistics() *Statistics {
	joint := &Statistics{Totals: lexical.Totals{Live: c.Live, PinnedWords: c.PinnedWords, Chunks: maps.Clone(c.Chunks)}}
	for i := range c.Expansions {
		joint.StandIns = append(joint.StandIns, c.Expansions[i].Choose(joint.Chunks))
	}
	return joint
}

func (s *Searcher) plainTerm(stored string) string {
	if s.hash == nil {
		return stored
	}
	return s.plain[stored]
}

// jointTotals returns the request's statistics, if any, by the terms as they are stored.
func (s *Searcher) jointTotals() *lexical.Totals {
	joint := s.request.Statistics
	switch {
	case joint == nil:
		return nil
	case s.hash == nil:
		return &joint.Totals
	}
	own := &lexical.Totals{Live: joint.Live, PinnedWords: joint.PinnedWords, Chunks: make(map[string]int, len(s.plain))}
	for stored, plain := range s.plain {
		own.Chunks[stored] = joint.Chunks[plain]
	}
	return own
}

// outdated reports whether a write has added a word since the statistics were taken.
func (s *Searcher) outdated() bool {
	joint := s.request.Statistics
	return joint != nil && slices.ContainsFunc(s.words.Words, func(word lexical.Word) bool {
		return joint.Chunks[s.plainTerm(word.Term)] == 0 && (word.Phrase != nil && word.Phrase.Chunks > 0 || rank.ChunksWith(s.leaves, word.Term) > 0)
	})
}

// Counts and statistics may come from another node, and are then checked against these
// bounds before anything is sized or indexed by them.
const (
	// A word has its completions, and a few stems and near spellings.
	maxStandIns = 2 * starCompletions
	// maxDistance is two typos in an unfinished word.
	maxDistance = 3
)

// Valid reports whether Survey could have given the counts.
func (c *TermCounts) Valid() bool {
	return validTotals(c.Totals) && len(c.Expansions) <= maxExpandable && !slices.ContainsFunc(c.Expansions, func(e spelling.Candidates) bool {
		return e.Word.Completions < 0 || e.Word.Completions > starCompletions
	})
}

// Valid reports whether TermCounts could have given the statistics.
func (s *Statistics) Valid() bool {
	if first := s.ByFirstRules; first != nil && (first.ByFirstRules != nil || !first.Valid()) {
		return false
	}
	tooFar := func(t spelling.Term) bool { return t.Distance < 1 || t.Distance > maxDistance }
	return validTotals(s.Totals) && !slices.ContainsFunc(s.StandIns, func(terms []spelling.Term) bool {
		return len(terms) > maxStandIns || slices.ContainsFunc(terms, tooFar)
	})
}

func validTotals(t lexical.Totals) bool {
	for _, n := range t.Chunks {
		if n < 0 {
			return false
		}
	}
	return min(t.Live.Sources, t.Live.Chunks, slices.Min(t.Live.Words[:])) >= 0 && t.PinnedWords >= 0
}
