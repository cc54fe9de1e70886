package query

import (
	"cmp"
	"context"
	"slices"

	"searchd/core/internal/rank"
	"searchd/core/internal/timing"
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
	// GroupValue, if set, is the key of the value that the hit stands for, in any scope.
	GroupValue []byte `json:",omitempty"`
	// Digest, with Dedupe, is the same for all chunks that have the same words, in any scope.
	Digest []byte `json:",omitempty"`
	// Chunk is the row's number in its source, if the request groups by chunk or reads neighbours.
	Chunk int `json:",omitzero"`
	// Cosine is set on a match that was sorted, if it reaches MinSimilarity. OnlyNear says that no word matched.
	Cosine   *float64 `json:",omitzero"`
	OnlyNear bool     `json:",omitzero"`
	// Boost is the product of the Factors, or 0 without any. Those are set only for an explanation.
	Boost   float64   `json:",omitzero"`
	Factors []float64 `json:",omitempty"`
	// Owed says that the semantic leg ran, but could not see the chunk for lack of its vector.
	Owed bool `json:",omitzero"`
	// LegScore is BM25F or the cosine, without the boost.
	LegScore float64
	// SectionScore and SectionLegScore are Score and LegScore for the whole section.
	SectionScore    int32   `json:",omitzero"`
	SectionLegScore float64 `json:",omitzero"`
	// Source and Section are "" until ReadIDs.
	Source, Section string
	// SortKey sorts as the values of the request's Sort do.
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
	// Listed says that no leg ran. Sorted is then set, even if the request has no Sort.
	Listed, Sorted bool
	// Unit is the BM25F that one of the lexical leg's integer scores stands for.
	Unit float64 `json:",omitzero"`
	// Coverage is higher the fewer words the matches lack, and 0 if no Match has narrowed them. Of
	// several scopes, only those with the highest have any match.
	Coverage int `json:",omitzero"`
	// Total is the number of matching sections, if the request Counts.
	Total int
	// Facets, Stats and Ranges have an entry for each of the request's.
	Facets []FacetCounts `json:"-"`
	Stats  []Stats       `json:",omitempty"`
	Ranges [][]int       `json:",omitempty"`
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
		if err := s.addBoosts(ctx); err != nil {
			return err
		}
		if s.request.matchesNear() {
			if err := s.findNear(ctx); err != nil {
				return err
			}
		}
		// Side by side the legs were no faster, since waking a second thread costs about
		// as much as the shorter leg.
		byWords, err := s.distinct(func() ([]rank.Entry, error) {
			out.Summary = Summary{Listed: s.listing, Sorted: s.request.Sort != nil, Coverage: s.coverage}
			return s.lexicalLeg(ctx, &out.Summary)
		})
		if err != nil {
			return err
		}
		byMeaning, err := s.distinct(func() ([]rank.Entry, error) { return s.semanticLeg(ctx) })
		if err != nil {
			return err
		}
		both := len(byWords) > 0 && len(byMeaning) > 0
		for leg, entries := range [rank.Legs][]rank.Entry{byWords, byMeaning} {
			out.Legs[leg] = s.candidates(out.Legs[leg], int32(leg), entries, both)
			if err := s.addSortKeys(out.Legs[leg]); err != nil {
				return err
			}
		}
		if len(byWords) > 0 && !out.Sorted {
			out.Unit = s.lexical.Score(1)
		}
		return s.scoreSections(ctx, byWords, out.Legs[rank.Lexical])
	})
}

// lexicalLeg returns the best matches, or the first in the order of a Sort. What must visit every
// match does so in one walk, which also counts.
func (s *Searcher) lexicalLeg(ctx context.Context, out *Summary) ([]rank.Entry, error) {
	r := &s.request
	if r.SortsMatches() {
		return s.firstSorted(ctx, out)
	}
	if r.Counts() && !s.walksWords() {
		if err := s.visitAndCount(ctx, out, func(*batch) error { return nil }); err != nil {
			return nil, err
		}
	}
	if !r.Lexical {
		return nil, nil
	}
	top := s.top(rank.Lexical, 1)
	err := s.index.Observer.Time(timing.LexicalLeg, func() error {
		if !r.Counts() || !s.walksWords() {
			return s.lexical.Search(ctx, top)
		}
		return s.visitAndCount(ctx, out, func(b *batch) error {
			offerBatch(top, &s.leaves[b.leaf], b)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return top.Sorted(), nil
}

// visitAndCount is eachMatch, which also fills in what the request Counts.
func (s *Searcher) visitAndCount(ctx context.Context, out *Summary, visit func(*batch) error) error {
	if !s.request.Counts() {
		return s.eachMatch(ctx, visit)
	}
	c := s.newCounter(out)
	if err := s.eachMatch(ctx, func(b *batch) error { return cmp.Or(visit(b), c.visit(b)) }); err != nil {
		return err
	}
	return c.finish()
}

func offerBatch(top *rank.Top, leaf *rank.Leaf, b *batch) {
	least := top.Least()
	if leaf.Boost != nil {
		least = rank.LeastUnboosted(least, leaf.Boost.Bound(b.rows[0], b.rows[len(b.rows)-1]+1))
	}
	for i, score := range b.scores {
		if score < least {
			continue
		}
		if leaf.Boost != nil {
			score = rank.Boosted(score, leaf.Boost.Of(b.rows[i]))
		}
		top.Offer(rank.Entry{Score: score, Leaf: b.leaf, Row: b.rows[i]})
	}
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
	if s.request.Vector == nil || s.request.SortsMatches() {
		return nil, nil
	}
	top := s.top(rank.Semantic, s.request.LeastCosine())
	if s.request.matchesNear() { // So it has no hit that was not counted.
		for _, e := range s.near {
			top.Offer(e)
		}
		return top.Sorted(), nil
	}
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
	for i, e := range entries {
		c, leaf := &found[i], &s.leaves[e.Leaf]
		*c = Candidate{Entry: e, Leg: leg, LegScore: s.lexical.Score(e.Score)}
		if leg == rank.Semantic {
			c.LegScore = cosineOf(e.Score)
		} else if s.request.Sort != nil && s.request.matchesNear() {
			s.describeNear(c)
		} else if s.request.Vector != nil {
			c.Owed = leaf.IsOwed(e.Row)
		}
		if grouped {
			c.Group = s.request.Group.Of(leaf, e.Row)
		}
		if s.request.Dedupe {
			c.Digest = s.digests[rowKey{e.Leaf, e.Row}]
		}
		if s.request.Group == rank.ByChunk || s.request.Read.Around != nil {
			first, _ := leaf.SourceRows(rank.BySource.Of(leaf, e.Row))
			c.Chunk = int(e.Row) - first
		}
		if leaf.Values != nil {
			c.GroupValue = slices.Clone(leaf.GroupValue(rank.BySource.Of(leaf, e.Row)))
		}
		if leaf.Boost != nil {
			s.describeBoost(c, leaf.Boost)
		}
	}
	return found
}
