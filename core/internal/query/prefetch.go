package query

import (
	"context"
	"slices"

	"searchd/core/internal/filter"
	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
	"searchd/core/internal/vector"
)

// A search of a scope that is not hydrated asks ahead for what it will read, so that it waits for
// a few rounds of requests and not for hundreds in turn. Opening the scope has fetched the heads,
// and then come
//
//  1. the blocks of the dictionary for its words, and the nearest lists of vectors;
//  2. the words' postings, and the vectors to score;
//  3. the text of its hits.
//
// Fields, and the whole dictionary for words that may be misspelt, each take a round before those.

// waitWithoutTurn has the Searcher give up its turn on the processor whenever it waits for blocks.
func (s *Searcher) waitWithoutTurn() {
	s.cold = slices.ContainsFunc(s.index.Views, func(v *segment.View) bool { return !v.Hydrated() })
	if !s.cold {
		return
	}
	s.index.Views = slices.Clone(s.index.Views)
	for i, v := range s.index.Views {
		s.index.Views[i] = v.Waiting(s.task.Await)
	}
}

// prefetchEach runs one round, for what add wants of each segment.
func (s *Searcher) prefetchEach(add func(*segment.Prefetch, *segment.Segment)) {
	var p segment.Prefetch
	for _, v := range s.index.Views {
		add(&p, v.Segment)
	}
	p.Run()
}

func (s *Searcher) prefetchColumns(f *filter.Filter) {
	r := &s.request
	fields := len(f.Fields) > 0 || f.Where != nil || r.Within != nil || r.countsSources() || r.Sort != nil || r.Boost != nil || r.Group == rank.ByValue
	s.prefetchEach(func(p *segment.Prefetch, in *segment.Segment) {
		p.Columns(in)
		if fields {
			p.Fields(in)
		}
	})
}

// prefetchLegs runs the first two rounds. Without semantic, it leaves the vectors out.
func (s *Searcher) prefetchLegs(ctx context.Context, semantic bool) error {
	r := &s.request
	semantic = semantic && r.Vector != nil
	terms := make([]string, 0, len(s.words.Words))
	for _, word := range s.words.Words {
		terms = append(terms, word.Term)
	}
	for _, term := range slices.Concat(s.words.Excluded...) {
		terms = append(terms, term.Term)
	}
	for _, a := range s.alternatives {
		for _, term := range a.terms {
			terms = append(terms, term.Term)
		}
	}

	var p segment.Prefetch
	for _, leaf := range s.leaves {
		for _, term := range terms {
			p.Term(leaf.Segment, term)
		}
	}
	if semantic && s.index.Effort != vector.Exact {
		s.vector.PrefetchLists(&p, s.leaves, r.Vector, s.index.Effort, r.Depth)
	}
	p.Run()

	for _, leaf := range s.leaves {
		for _, term := range terms {
			if err := s.hold(p.Postings(leaf.Segment, term)); err != nil {
				return err
			}
		}
	}
	if semantic {
		if err := s.vector.PrefetchVectors(ctx, &p, s.leaves, r.Vector, s.index.Effort, r.Depth, r.Group); err != nil {
			return err
		}
	}
	p.Run()
	return nil
}

func (s *Searcher) prefetchHits(candidates []*Candidate) {
	var p segment.Prefetch
	for _, c := range candidates {
		for row, end := s.neighbours(c.Entry); row < end; row++ {
			p.Hit(s.leaves[c.Leaf].Segment, row)
		}
		if s.request.Read.needsFields() {
			p.FieldsOf(s.leaves[c.Leaf].Segment, c.Row)
		}
	}
	p.Run()
}

// prefetchText is for what dedupe compares.
func (s *Searcher) prefetchText(entries []rank.Entry) {
	var p segment.Prefetch
	for _, e := range entries {
		p.Hit(s.leaves[e.Leaf].Segment, e.Row)
	}
	p.Run()
}

// prefetchExample is for the rows that the hits are to resemble.
func prefetchExample(leaf *rank.Leaf, rows []uint32) {
	var p segment.Prefetch
	for _, row := range rows {
		p.Hit(leaf.Segment, row)
		if leaf.Dimensions() > 0 {
			p.Vectors(leaf.Segment, int(row), int(row)+1)
		}
	}
	p.Run()
}
