package query

import (
	"context"

	"searchd/core/internal/rank"
	"searchd/core/internal/timing"
	"searchd/core/internal/vector"
)

// rankLegs runs one leg after the other. Side by side they were no faster, since waking
// a second thread costs about as much as the shorter leg.
func (s *search) rankLegs(ctx context.Context, legs *[rank.Legs][]rank.Entry) (err error) {
	if s.Lexical && s.Sort.By == "" {
		legs[rank.Lexical], err = s.rankWords(ctx)
	}
	if s.Vector != nil && err == nil {
		legs[rank.Semantic], err = s.rankMeaning(ctx)
	}
	return err
}

func (s *search) rankWords(ctx context.Context) ([]rank.Entry, error) {
	top := s.top(rank.Lexical, 1)
	if err := s.Observer.Time(timing.LexicalLeg, func() error { return s.lexical.Search(ctx, top) }); err != nil {
		return nil, err
	}
	return top.Sorted(), nil
}

func (s *search) rankMeaning(ctx context.Context) ([]rank.Entry, error) {
	top := s.top(rank.Semantic, vector.Least)
	if err := s.Observer.Time(timing.SemanticLeg, func() error { return s.vector.Search(ctx, s.leaves, s.Vector, s.Effort, top) }); err != nil {
		return nil, err
	}
	return top.Sorted(), nil
}

func (s *search) top(leg int, least int32) *rank.Top {
	top := &s.tops[leg]
	top.Group = s.Fusion.Group
	top.Reset(s.leaves, s.Depth, least)
	return top
}
