package query

import (
	"math"
	"slices"

	"searchd/core/internal/analysis"
	"searchd/core/internal/spelling"
)

// StatisticsOfBoth is Statistics for scopes of which some have the first rules for words and
// others the newest. Each kind is asked in its own terms, and weighs them by all the scopes.
func StatisticsOfBoth(first, newest *TermCounts) (*Statistics, error) {
	ofFirst, err := first.beside(newest)
	if err != nil {
		return nil, err
	}
	joint, err := newest.beside(first)
	if err != nil {
		return nil, err
	}
	joint.ByFirstRules = ofFirst
	return joint, nil
}

// beside returns the statistics of c's terms in its own scopes and in others. A term that the
// others were not asked for is taken to be as common there, or it would seem rarer than it is.
func (c *TermCounts) beside(others *TermCounts) (*Statistics, error) {
	same := *others
	same.Chunks, same.Expansions = make(map[string]int, len(c.Chunks)), make([]spelling.Candidates, len(c.Expansions))
	for term, own := range c.Chunks {
		n, asked := others.Chunks[term]
		if !asked {
			n = int(math.Round(float64(own) / float64(max(c.Live.Chunks, 1)) * float64(others.Live.Chunks)))
		}
		same.Chunks[term] = n
	}
	for i, own := range c.Expansions {
		same.Expansions[i].Word = own.Word
		if at := slices.IndexFunc(others.Expansions, func(e spelling.Candidates) bool { return e.Word == own.Word }); at >= 0 {
			same.Expansions[i] = others.Expansions[at]
		}
	}
	var sum TermCounts
	for _, counts := range []*TermCounts{c, &same} {
		if err := sum.Add(counts); err != nil {
			return nil, err
		}
	}
	return sum.Statistics(), nil
}

// of returns the statistics for the scopes that have an analyser's rules.
func (s *Statistics) of(a *analysis.Analyser) *Statistics {
	if s != nil && s.ByFirstRules != nil && a.Version() < analysis.Version {
		return s.ByFirstRules
	}
	return s
}
