package query

// A search of several scopes goes in steps, and all that passes between them is a
// plain value that JSON can carry:
//
//	each scope            one place
//	Survey → Census  →    Census.Add, Census.Statistics
//	Rank   → Ranking →    Merger.Add, Merger.Page
//	Fetch  → Hits

import (
	"bytes"
	"context"
	"errors"
	"maps"

	"searchd/core/internal/filter"
	"searchd/core/internal/lexical"
	"searchd/core/internal/rank"
	"searchd/core/internal/spelling"
)

// A Census is what some scopes add to the Statistics of one query.
type Census struct {
	lexical.Totals
	// Loose has an entry for each word that may stand for others.
	Loose []spelling.Candidates
}

// Statistics make every scope score a query as one that held them all would.
type Statistics struct {
	lexical.Totals
	// StandIns has the terms that each loose word stands for.
	StandIns [][]spelling.Term
}

// Survey counts the query's words in the request's views.
func Survey(ctx context.Context, r *Request) (c Census, err error) {
	err = with(ctx, r, func(s *search) error {
		if err := s.parseUnfiltered(ctx); err != nil {
			return err
		}
		for _, leaf := range s.leaves {
			c.Live = c.Live.Plus(leaf.Live())
		}
		c.Chunks = make(map[string]int, len(s.words.Words))
		for _, word := range s.words.Words {
			c.Chunks[s.plainTerm(word.Term)] = s.chunksWith(word.Term)
		}
		s.spelling.Reset(s.leaves, s.Analyser)
		defer s.spelling.Reset(nil, nil)
		for _, word := range s.chooseLoose() {
			if err := ctx.Err(); err != nil {
				return err
			}
			c.Loose = append(c.Loose, s.spelling.Gather(word.Word))
		}
		return nil
	})
	return c, err
}

func (s *search) parseUnfiltered(ctx context.Context) error {
	if err := s.addLeaves(ctx, new(filter.Filter)); err != nil {
		return err
	}
	s.parse()
	return nil
}

// plainTerm undoes Stored. Scopes share statistics by plain terms, as each has its
// own stored forms.
func (s *search) plainTerm(stored string) string {
	if s.Stored == nil {
		return stored
	}
	return s.plain[stored]
}

// jointTotals returns the joint statistics, if any, by the terms as they are stored.
func (s *search) jointTotals() *lexical.Totals {
	switch {
	case s.Joint == nil:
		return nil
	case s.Stored == nil:
		return &s.Joint.Totals
	}
	own := &lexical.Totals{Live: s.Joint.Live, Chunks: make(map[string]int, len(s.plain))}
	for stored, plain := range s.plain {
		own.Chunks[stored] = s.Joint.Chunks[plain]
	}
	return own
}

func (s *search) chunksWith(term string) (n int) {
	for _, leaf := range s.leaves {
		list := leaf.Postings(term)
		n += leaf.LivePostings(term, &list)
	}
	return n
}

// Add takes in the census of other scopes, which analyse text in the same way.
func (c *Census) Add(other Census) error {
	if c.Chunks == nil {
		c.Chunks, c.Loose = map[string]int{}, make([]spelling.Candidates, len(other.Loose))
	}
	if len(c.Loose) != len(other.Loose) {
		return ErrForeign
	}
	c.Live = c.Live.Plus(other.Live)
	for term, n := range other.Chunks {
		c.Chunks[term] += n
	}
	for i := range c.Loose {
		c.Loose[i].Add(other.Loose[i])
	}
	return nil
}

// Statistics chooses the words' stand-ins.
func (c *Census) Statistics() *Statistics {
	joint := &Statistics{Totals: lexical.Totals{Live: c.Live, Chunks: maps.Clone(c.Chunks)}}
	for i := range c.Loose {
		joint.StandIns = append(joint.StandIns, c.Loose[i].Choose(joint.Chunks))
	}
	return joint
}

// ErrOutdated says that the views have a word which the Statistics know of no
// chunk with, so that a search by them would miss it.
var ErrOutdated = errors.New("the statistics are out of date")

// A Ranking is one scope's best sections, before fusion.
type Ranking struct {
	// Legs are in their own order. What is sorted or listed without a vector is in
	// the lexical leg's place.
	Legs [rank.Legs][]Candidate
	// Sort is the order of the hits, which a listing has without asking for it.
	Sort Sort
	// Sections and Facets are a Tally with every value, each as its field's key.
	Sections int
	Facets   [][]KeyCount
}

// A Candidate is a section in one leg.
type Candidate struct {
	// Entry's leaf and row have a meaning only in the views that were ranked.
	rank.Entry
	Source, Section string
	// Key sorts as the value of the request's Sort does.
	Key []byte
}

// A KeyCount is the number of sources that have a field's key.
type KeyCount struct {
	Key   []byte
	Count int
}

// Rank runs the legs of a search, and leaves them unfused.
func Rank(ctx context.Context, r *Request) (out Ranking, err error) {
	err = with(ctx, r, func(s *search) error {
		legs, err := s.runLegs(ctx)
		if err != nil {
			return err
		}
		for _, word := range s.words.Words {
			if s.Joint != nil && s.Joint.Chunks[s.plainTerm(word.Term)] == 0 && s.chunksWith(word.Term) > 0 {
				return ErrOutdated
			}
		}
		out.Sort, out.Sections = s.Sort, s.tally.Sections
		if s.Sort.By != "" && s.Vector == nil {
			first, err := s.sorted(ctx, nil)
			if err != nil {
				return err
			}
			for _, hit := range first {
				legs[rank.Lexical] = append(legs[rank.Lexical], hit.Best())
			}
		}
		for leg, entries := range legs {
			out.Legs[leg] = s.candidates(entries)
		}
		out.Facets = keyCounts(s.byField)
		return nil
	})
	return out, err
}

func keyCounts(byField []map[string]int) (facets [][]KeyCount) {
	for _, counts := range byField {
		keys := make([]KeyCount, 0, len(counts))
		for key, n := range counts {
			keys = append(keys, KeyCount{[]byte(key), n})
		}
		facets = append(facets, keys)
	}
	return facets
}

func (s *search) candidates(entries []rank.Entry) []Candidate {
	found, keys := make([]Candidate, len(entries)), sorter{search: s, leaf: -1}
	s.ids.Find(s.leaves, entries)
	for i, e := range entries {
		found[i] = Candidate{Entry: e, Source: string(s.ids.Sources[i]), Section: string(s.ids.Sections[i])}
		if s.Sort.By != "" {
			section := s.leaves[e.Leaf].SectionOf(e.Row)
			found[i].Key = bytes.Clone(keys.keyOf(&candidate{Entry: e, source: s.leaves[e.Leaf].SourceOf(section), section: section}))
		}
	}
	return found
}

// Fetch calls use with a hit for each of some picks from the Ranking of the same
// request. Each is as its own leg found it, with no rank or share.
func Fetch(ctx context.Context, r *Request, picks []*Pick, use func(Hits)) error {
	return with(ctx, r, func(s *search) error {
		if err := s.parseUnfiltered(ctx); err != nil {
			return err
		}
		if err := s.addStandIns(ctx); err != nil {
			return err
		}
		listing := s.browse()
		s.prepare()
		hits := make([]*rank.Fused, len(picks))
		for i, pick := range picks {
			hits[i] = (&rank.Fused{Entry: [rank.Legs]rank.Entry{pick.Entry, pick.Entry}})
			if !listing {
				hits[i].Rank[pick.Leg] = 1
			}
		}
		use(Hits{search: s, fused: hits})
		return nil
	})
}
