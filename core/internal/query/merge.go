package query

import (
	"cmp"
	"slices"
	"strings"

	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
)

// A Pick is a scope's Candidate among those of other scopes.
type Pick struct {
	Candidate
	Scope string
	Leg   int
	// Fetched is the caller's, to keep what it has read of the section.
	Fetched any `json:"-"`
}

// comparePicks breaks ties as one scope does, and then by the scope's name.
func comparePicks(a, b *Pick) int {
	return cmp.Or(strings.Compare(a.Source, b.Source), strings.Compare(a.Section, b.Section), strings.Compare(a.Scope, b.Scope))
}

// A Merger joins the Rankings of one request, in any order. It keeps no more of a
// leg than the request's depth.
type Merger struct {
	request  Request
	legs     [rank.Legs][]*Pick
	sections int
	byField  []map[string]int
}

// NewMerger reads neither the views nor the words of r.
func NewMerger(r Request) *Merger {
	m := &Merger{request: r}
	for range r.Facets {
		m.byField = append(m.byField, map[string]int{})
	}
	return m
}

// Add takes in a scope's ranking, and returns its picks that are still in the running.
func (m *Merger) Add(scope string, r Ranking) (kept []*Pick) {
	m.count(r.Sort, r.Sections, r.Facets)
	for leg, found := range r.Legs {
		compare, earlier := m.order(leg), m.legs[leg]
		merged := make([]*Pick, min(len(earlier)+len(found), m.request.Depth))
		var next *Pick
		for i := range merged {
			if next == nil && len(found) > 0 {
				next, found = &Pick{Candidate: found[0], Scope: scope, Leg: leg}, found[1:]
			}
			if next == nil || len(earlier) > 0 && compare(earlier[0], next) < 0 {
				merged[i], earlier = earlier[0], earlier[1:]
			} else {
				merged[i], kept, next = next, append(kept, next), nil
			}
		}
		m.legs[leg] = merged
	}
	return kept
}

func (m *Merger) count(sort Sort, sections int, facets [][]KeyCount) {
	m.request.Sort = sort
	m.sections += sections
	for i, counts := range facets {
		for _, c := range counts {
			m.byField[i][string(c.Key)] += c.Count
		}
	}
}

func (m *Merger) order(leg int) func(a, b *Pick) int {
	if m.request.Sort.By != "" && leg == rank.Lexical {
		return m.byKey
	}
	return byScore
}

func byScore(a, b *Pick) int { return cmp.Or(cmp.Compare(b.Score, a.Score), comparePicks(a, b)) }

func (m *Merger) byKey(a, b *Pick) int {
	return cmp.Or(m.request.Sort.compareKeys(a.Key, b.Key), comparePicks(a, b))
}

// Merged is a hit among several scopes. One that was sorted has only its Picks.
type Merged struct {
	Score float64
	Share [rank.Legs]float64
	Rank  [rank.Legs]int
	// Picks has nil for a leg that did not find it.
	Picks [rank.Legs]*Pick
}

// Best returns the pick that the hit shows.
func (m *Merged) Best() *Pick { return cmp.Or(m.Picks[rank.Lexical], m.Picks[rank.Semantic]) }

// Page fuses or sorts the legs, and returns the hits that were asked for.
func (m *Merger) Page() []Merged {
	r := &m.request
	var all []Merged
	if r.Sort.By == "" {
		all = m.fuse()
	} else {
		for _, pick := range slices.SortedFunc(slices.Values(slices.Concat(m.legs[:]...)), m.byKey) {
			all = append(all, Merged{})
			all[len(all)-1].Picks[pick.Leg] = pick
		}
	}
	return all[min(len(all), r.Offset):min(len(all), r.Offset+r.Limit)]
}

// fuse is rank.Fuser's work on sections that are known by their ids.
func (m *Merger) fuse() (all []Merged) {
	var entries [rank.Legs][]rank.Entry
	for leg, picks := range m.legs {
		for _, pick := range picks {
			entries[leg] = append(entries[leg], pick.Entry)
		}
	}
	m.request.setFloors(entries)
	how, index := &m.request.Fusion, map[[3]string]int{}
	for leg, picks := range m.legs {
		for i, pick := range picks {
			key := [3]string{pick.Scope, pick.Source, pick.Section}
			if how.Group == rank.BySource {
				key[2] = ""
			}
			if _, seen := index[key]; !seen {
				index[key], all = len(all), append(all, Merged{})
			}
			hit := &all[index[key]]
			hit.Share[leg], hit.Rank[leg], hit.Picks[leg] = how.Share(leg, entries[leg], i), i+1, pick
			hit.Score += hit.Share[leg]
		}
	}
	if len(m.legs[rank.Lexical]) > 0 && len(m.legs[rank.Semantic]) > 0 {
		slices.SortFunc(all, func(a, b Merged) int { return cmp.Or(cmp.Compare(b.Score, a.Score), comparePicks(a.Best(), b.Best())) })
	}
	return all
}

// Tally returns the counts over all the scopes.
func (m *Merger) Tally() (t Tally, err error) {
	err = segment.Guard(func() error {
		t = Tally{Sections: m.sections}.with(m.byField, m.request.FacetLimit)
		return nil
	})
	return t, err
}
