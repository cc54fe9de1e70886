package query

// The values of a joint search may come from another process, and are then checked
// before anything is indexed by them.

import (
	"errors"
	"slices"

	"searchd/core/internal/lexical"
	"searchd/core/internal/rank"
	"searchd/core/internal/spelling"
)

// ErrForeign says that a value cannot have come from a step of the same request.
var ErrForeign = errors.New("the value belongs to another search")

const (
	// A word has its completions, and a few stems and near spellings.
	mostStandIns = 2 * starCompletions
	// mostDistance is two typos in an unfinished word.
	mostDistance = 3
)

func soundTotals(t lexical.Totals) bool {
	for _, n := range t.Chunks {
		if n < 0 {
			return false
		}
	}
	return min(t.Live.Sources, t.Live.Chunks, slices.Min(t.Live.Words[:])) >= 0
}

// Sound reports whether Survey could have given the census.
func (c *Census) Sound() bool {
	return soundTotals(c.Totals) && len(c.Loose) <= mostLoose && !slices.ContainsFunc(c.Loose, func(loose spelling.Candidates) bool {
		return loose.Word.Completions < 0 || loose.Word.Completions > starCompletions
	})
}

// Sound reports whether a Census could have given the statistics.
func (s *Statistics) Sound() bool {
	far := func(t spelling.Term) bool { return t.Distance < 1 || t.Distance > mostDistance }
	return soundTotals(s.Totals) && !slices.ContainsFunc(s.StandIns, func(terms []spelling.Term) bool {
		return len(terms) > mostStandIns || slices.ContainsFunc(terms, far)
	})
}

// A Standing is what one Merger has taken in, for another to go on from.
type Standing struct {
	// Picks are those still in the running, in both legs.
	Picks    []*Pick
	Sort     Sort
	Sections int
	Facets   [][]KeyCount
}

// Standing shares its picks with the Merger.
func (m *Merger) Standing() Standing {
	return Standing{slices.Concat(m.legs[:]...), m.request.Sort, m.sections, keyCounts(m.byField)}
}

// Join takes in the Standing of other scopes.
func (m *Merger) Join(s Standing) error {
	if len(s.Facets) != len(m.byField) {
		return ErrForeign
	}
	m.count(s.Sort, s.Sections, s.Facets)
	for _, pick := range s.Picks {
		if pick.Leg < 0 || pick.Leg >= rank.Legs {
			return ErrForeign
		}
		m.legs[pick.Leg] = append(m.legs[pick.Leg], pick)
	}
	for leg, picks := range m.legs {
		slices.SortFunc(picks, m.order(leg))
		m.legs[leg] = picks[:min(len(picks), m.request.Depth)]
	}
	return nil
}
