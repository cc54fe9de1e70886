package query

import (
	"context"

	"searchd/core/internal/boost"
	"searchd/core/internal/rank"
)

// addBoosts gives each leaf its factors, if the request has any.
func (s *Searcher) addBoosts(ctx context.Context) (err error) {
	r := &s.request
	for i := 0; r.Boost != nil && i < len(s.leaves) && err == nil; i++ {
		s.leaves[i].Boost, err = boost.New(ctx, r.Boost, r.Now, s.leaves[i].View, s.hold)
	}
	return err
}

// describeBoost notes a candidate's factors. Only in a ranked lexical leg does its Score have them
// already: the semantic leg is reordered once the nearest of all scopes are known.
func (s *Searcher) describeBoost(c *Candidate, factors *boost.Factors) {
	c.Boost = factors.Of(c.Row)
	if s.request.Read.Explain {
		c.Factors = factors.Each(c.Row)
	}
	if c.Leg == rank.Lexical && s.request.Sort == nil {
		c.LegScore = s.lexical.Score(1) * float64(rank.ToFloat(c.Score)) / c.Boost
	}
}
