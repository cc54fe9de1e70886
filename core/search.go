package core

import (
	"context"
	"time"

	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/search"
)

// Search returns the scope's best sections. It sees one committed state, and
// waits for no write. A scope that does not exist has no hits.
func (s *Scope) Search(ctx context.Context, q Query) (Answer, error) {
	start := time.Now()
	answer, err := s.search(ctx, q, storedSettings{Settings: s.engine.shared.Scopes.LoadedSettings(s.name)})
	if found, ok := otherSettings(err); ok {
		answer, err = s.search(ctx, q, found)
	}
	if answer.Version > 0 {
		answer.TookUS = time.Since(start).Microseconds()
	}
	return answer, err
}

func (s *Scope) search(ctx context.Context, q Query, stored storedSettings) (Answer, error) {
	request, err := s.engine.planWith(&q, s.name, stored)
	if err != nil {
		return Answer{}, err
	}
	if err := s.checkRef(); err != nil {
		return Answer{}, err
	}
	if err := s.awaitVersion(ctx, q.MinVersion); err != nil {
		return Answer{}, err
	}
	request.Scopes = []string{s.name}
	var answer Answer
	err = searchLocally(ctx, s.handle(), &request, func(found *search.Answer) {
		state := searchedScope(s.name, found.States[0])
		answer = Answer{Results: q.hits(found, nil), Version: state.Version, IndexedThrough: state.IndexedThrough, Mark: state.Mark}
		answer.Total, answer.Facets = q.counts(found)
		answer.Stats, answer.Ranges = q.numbers(found)
		answer.PendingVectors = pendingVectors(found)
	})
	switch {
	case err != nil:
		return Answer{}, publicError(err)
	case answer.Mark.Position < q.MinPosition:
		return Answer{}, publicError(fault.Unavailable("behind", "min_position: scope %q is indexed through %d, not yet %d: try again", s.name, answer.Mark.Position, q.MinPosition))
	}
	return answer, nil
}

// searchLocally is search.Local, which starts again after it has met a damaged copy.
func searchLocally(ctx context.Context, base handle.Scope, r *search.Request, use func(*search.Answer)) error {
	return base.WithRefetch(ctx, len(r.Scopes), func() error { return search.Local(ctx, base, r, use) })
}

// An Answer is the result of a Query.
type Answer struct {
	Results []Hit `json:"results"`
	// Total is set with Query.Count. Without a lexical leg or a MinSimilarity it counts all that pass the filters.
	Total *int `json:"total,omitzero" doc:"The number of sections that match."`
	// Facets has the 1,000 commonest values of each field that was asked for, among
	// the sources of those sections: by count, and then by value.
	Facets         map[string][]Facet    `json:"facets,omitzero"`
	Stats          map[string]FieldStats `json:"stats,omitzero"`
	Ranges         map[string][]int      `json:"ranges,omitzero" doc:"The number of matching sources in each range, from the lowest."`
	PendingVectors int                   `json:"pending_vectors,omitzero" doc:"How many of the scope's chunks still wait for their vectors."`
	// Version is that of the snapshot searched.
	Version uint64 `json:"version"`
	// IndexedThrough is the Position of Mark, and nil for a ref that has none.
	IndexedThrough *uint64 `json:"indexed_through,omitzero" doc:"The watermark of a followed scope."`
	// Mark is that of the snapshot searched.
	Mark   Mark  `json:"-"`
	TookUS int64 `json:"took_us"`
}

// A Facet is one value of a field, and the number of matching sources that have
// it. A whole number is an int64 wherever it fits one.
type Facet struct {
	Value any `json:"value" schema:"is=Value"`
	Count int `json:"count"`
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

func pendingVectors(found *search.Answer) (sum int) {
	for _, state := range found.States {
		sum += state.PendingVectors
	}
	return sum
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
