package query

import (
	"context"
	"slices"

	"searchd/core/internal/rank"
	"searchd/core/internal/timing"
	"searchd/core/internal/vector"
)

// A Candidate is a section that one leg found.
type Candidate struct {
	// Entry has a meaning only in the index that was ranked.
	rank.Entry
	Leg int32
	// Scope is for the caller to set.
	Scope int32
	// Group is the number, within the leaf, of the section or the source. Two legs
	// have found the same hit if it and the leaf agree. It is set only if both ran.
	Group uint32
	// Owed says that the semantic leg ran, but could not see the chunk for lack of its vector.
	Owed bool `json:",omitzero"`
	// LegScore is BM25F or the cosine.
	LegScore float64
	// SectionScore and SectionLegScore are Score and LegScore for the whole section.
	SectionScore    int32   `json:",omitzero"`
	SectionLegScore float64 `json:",omitzero"`
	// Source and Section are "" until ReadIDs.
	Source, Section string
	// SortKey sorts as the value of the request's Sort does.
	SortKey []byte `json:",omitempty"`
	// Content is nil until Fetch, and after it if the request reads nothing.
	Content *Content `json:",omitzero"`
}

// A Ranking is one scope's best sections, before fusion.
type Ranking struct {
	// Legs are each in their own order. What is sorted or listed without a vector takes
	// the lexical leg's place.
	Legs [rank.Legs][]Candidate
	Summary
}

// A Summary describes all that matches, and how it is ordered.
type Summary struct {
	// Listed says that no leg ran. Sort is then set, even if the request has none.
	Listed bool
	Sort   Sort
	// Unit is the BM25F that one of the lexical leg's integer scores stands for.
	Unit float64 `json:",omitzero"`
	// Coverage is higher the fewer words the matches lack, and 0 if no Match has narrowed them. Of
	// several scopes, only those with the highest have any match.
	Coverage int `json:",omitzero"`
	// Total is the number of matching sections, if the request asks for it or for facets.
	Total int
	// Facets has an entry for each of the request's.
	Facets []FacetCounts `json:"-"`
}

// Rank filters, runs the legs and counts. It reuses the memory of out.
func (s *Searcher) Rank(out *Ranking) error {
	return s.guard(func(ctx context.Context) error {
		if err := s.prepare(ctx, &s.request.Filter, true); err != nil {
			return err
		}
		if s.outdated() {
			return ErrOutdated
		}
		// Side by side the legs were no faster, since waking a second thread costs about
		// as much as the shorter leg.
		byWords, err := s.lexicalLeg(ctx)
		if err != nil {
			return err
		}
		byMeaning, err := s.semanticLeg(ctx)
		if err != nil {
			return err
		}
		both := len(byWords) > 0 && len(byMeaning) > 0
		out.Legs[rank.Lexical] = s.candidates(out.Legs[rank.Lexical], rank.Lexical, byWords, both)
		out.Legs[rank.Semantic] = s.candidates(out.Legs[rank.Semantic], rank.Semantic, byMeaning, both)
		if err := s.scoreSections(ctx, byWords, out.Legs[rank.Lexical]); err != nil {
			return err
		}
		out.Summary = Summary{Listed: s.listing, Sort: s.request.Sort, Coverage: s.coverage}
		if len(byWords) > 0 && s.request.Sort.By == "" {
			out.Unit = s.lexical.Score(1)
		}
		return s.count(ctx, &out.Summary)
	})
}

func (s *Searcher) lexicalLeg(ctx context.Context) ([]rank.Entry, error) {
	switch r := &s.request; {
	case r.Sort.By != "" && r.Vector == nil:
		return s.firstSorted(ctx)
	case !r.Lexical:
		return nil, nil
	}
	top := s.top(rank.Lexical, 1)
	if err := s.index.Observer.Time(timing.LexicalLeg, func() error { return s.lexical.Search(ctx, top) }); err != nil {
		return nil, err
	}
	return top.Sorted(), nil
}

func (s *Searcher) scoreSections(ctx context.Context, entries []rank.Entry, candidates []Candidate) error {
	if s.request.WholeSections == 0 || s.listing {
		return nil
	}
	scores, err := s.lexical.SectionScores(ctx, entries[:min(len(entries), s.request.WholeSections)])
	for i, score := range scores {
		candidates[i].SectionScore, candidates[i].SectionLegScore = score, s.lexical.Score(score)
	}
	return err
}

func (s *Searcher) semanticLeg(ctx context.Context) ([]rank.Entry, error) {
	if s.request.Vector == nil {
		return nil, nil
	}
	top := s.top(rank.Semantic, vector.Least)
	err := s.index.Observer.Time(timing.SemanticLeg, func() error {
		return s.vector.Search(ctx, s.leaves, s.request.Vector, s.index.Effort, top)
	})
	if err != nil {
		return nil, err
	}
	return top.Sorted(), nil
}

func (s *Searcher) top(leg int, least int32) *rank.Top {
	top := &s.tops[leg]
	top.Group = s.request.Group
	top.Reset(s.leaves, s.request.Depth, least)
	return top
}

// candidates describes a leg's entries, in the memory of buffer.
func (s *Searcher) candidates(buffer []Candidate, leg int32, entries []rank.Entry, grouped bool) []Candidate {
	found := slices.Grow(buffer[:0], len(entries))[:len(entries)]
	keys := sorter{Searcher: s, leaf: -1}
	for i, e := range entries {
		c := &found[i]
		*c = Candidate{Entry: e, Leg: leg, LegScore: s.lexical.Score(e.Score)}
		if leg == rank.Semantic {
			c.LegScore = min(max(float64(rank.ToFloat(e.Score)), -1), 1)
		} else if s.request.Vector != nil {
			c.Owed = s.leaves[e.Leaf].IsOwed(e.Row)
		}
		if grouped {
			c.Group = s.request.Group.Of(&s.leaves[e.Leaf], e.Row)
		}
		if s.request.Sort.By != "" {
			c.SortKey = slices.Clone(keys.row(e, s.leaves[e.Leaf].SectionOf(e.Row)).key)
		}
	}
	return found
}
