package core

import (
	"context"
	"time"

	"searchd/core/internal/fault"
	"searchd/core/internal/search"
)

// Search returns the scope's best sections. It sees one committed state, and
// waits for no write. A scope that does not exist has no hits.
func (s *Scope) Search(ctx context.Context, q Query) (Answer, error) {
	start := time.Now()
	request, err := q.plan(s.settings())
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
	err = search.Local(ctx, s.handle(), &request, func(found *search.Answer) {
		state := searchedScope(s.name, found.States[0])
		answer = Answer{Results: q.hits(found, nil), Version: state.Version, IndexedThrough: state.IndexedThrough, Mark: state.Mark}
		answer.Total, answer.Facets = q.counts(found)
	})
	switch {
	case err != nil:
		return Answer{}, publicError(err)
	case answer.Mark.Position < q.MinPosition:
		return Answer{}, publicError(fault.Unavailable("behind", "min_position: scope %q is indexed through %d, not yet %d: try again", s.name, answer.Mark.Position, q.MinPosition))
	case answer.Version > 0:
		answer.TookUS = time.Since(start).Microseconds()
	}
	return answer, nil
}
