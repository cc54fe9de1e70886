package core

import (
	"cmp"

	"searchd/core/internal/query"
	"searchd/core/internal/rank"
	"searchd/core/internal/search"
)

// hits returns the page of a search. With scopes, each hit names its own.
func (q *Query) hits(found *search.Answer, scopes []string) []Hit {
	hits := make([]Hit, len(found.Hits))
	signals := make([]Mode, 0, len(hits))
	scores, explain := q.includes(IncludeScores), q.includes(IncludeExplain)
	for i, from := range found.Hits {
		hit, best, first := &hits[i], from.Best, len(signals)
		byWords, byMeaning := from.Found[rank.Lexical], from.Found[rank.Semantic]
		if byWords != nil {
			signals = append(signals, Lexical)
		}
		if byMeaning != nil {
			signals = append(signals, Semantic)
		}
		hit.Rank, hit.Score, hit.Source, hit.Section = q.Offset+i+1, from.Score, best.Source, best.Section
		hit.Signals = signals[first:len(signals):len(signals)]
		if scopes != nil {
			hit.Scope = scopes[best.Scope]
		}
		if !q.Bare {
			q.addContent(hit, best.Content)
		}
		if scores {
			hit.Scores = &Scores{Lexical: legScore(byWords), Semantic: legScore(byMeaning)}
		}
		if explain {
			hit.Explain = q.explanation(from, found.Sorted)
		}
	}
	return hits
}

func (q *Query) addContent(hit *Hit, c *query.Content) {
	hit.Revision, hit.Title, hit.Location, hit.Snippet = c.Revision, c.Title, c.Location, c.Snippet
	hit.Context, hit.Fields, hit.Highlights = c.Context, c.Fields, c.Highlights
	if c.At != "" {
		hit.At = &c.At
	}
	if c.Heading != "" {
		hit.Heading = &c.Heading
	}
	if hit.Context == nil {
		hit.Context = []string{}
	}
	if hit.Fields == nil && q.includes(IncludeFields) {
		hit.Fields = Fields{}
	}
	if q.includes(IncludeText) {
		hit.Text = &c.Text
	}
}

func legScore(c *query.Candidate) *float64 {
	if c == nil {
		return nil
	}
	return new(c.LegScore)
}

func (q *Query) explanation(hit *search.Hit, sorted bool) *Explanation {
	var legs [rank.Legs]*LegShare
	for leg, c := range hit.Found {
		if c != nil {
			legs[leg] = &LegShare{Rank: hit.Rank[leg], Section: c.Section, Score: c.LegScore, Weight: q.Weights.legs()[leg], Share: hit.Share[leg]}
		}
	}
	e := &Explanation{Lexical: legs[rank.Lexical], Semantic: legs[rank.Semantic]}
	if !sorted {
		e.Fusion = cmp.Or(q.Fusion, FuseRanks)
	}
	if e.Lexical != nil {
		for _, s := range hit.Best.Content.Words {
			e.Lexical.Words = append(e.Lexical.Words, WordShare{
				Word: s.Typed, Term: s.Term, Score: s.Score, IDF: s.IDF,
				Counts: FieldCounts{s.Counts[0], s.Counts[1], s.Counts[2], s.Counts[3]},
			})
		}
	}
	return e
}

// counts returns the total and the facets, each nil unless the query asks for it.
func (q *Query) counts(found *search.Answer) (total *int, facets map[string][]Facet) {
	if q.Count {
		total = new(found.Total)
	}
	if len(q.Facets) > 0 {
		facets = make(map[string][]Facet, len(q.Facets))
	}
	for i, name := range q.Facets {
		values := make([]Facet, len(found.Facets[i]))
		for j, facet := range found.Facets[i] {
			values[j] = Facet(facet)
		}
		facets[name] = values
	}
	return total, facets
}

func searchedScope(name string, state search.State) Searched {
	s := Searched{Scope: name, Version: state.Version, Mark: Mark{Position: state.Position, State: string(state.MarkState)}}
	if s.Mark != (Mark{}) {
		s.IndexedThrough = new(state.Position)
	}
	return s
}

func searchedScopes(names []string, states []search.State) (all []Searched) {
	for i, state := range states {
		all = append(all, searchedScope(names[i], state))
	}
	return all
}
