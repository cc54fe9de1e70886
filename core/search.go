package core

import (
	"context"
	"errors"
	"time"

	"searchd/core/internal/embedding"
	"searchd/core/internal/query"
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
	if err := s.awaitVersion(ctx, q.MinVersion); err != nil {
		return Answer{}, err
	}
	request.Scopes = []string{s.name}
	var answer Answer
	err = search.Local(ctx, (*searchable)(s), &request, func(found *search.Answer) {
		state := searchedScope(s.name, found.States[0])
		answer = Answer{Results: q.hits(found, nil), Version: state.Version, IndexedThrough: state.IndexedThrough, Mark: state.Mark}
		answer.Total, answer.Facets = q.counts(found)
	})
	switch {
	case err != nil:
		return Answer{}, publicError(err)
	case answer.Mark.Position < q.MinPosition:
		return Answer{}, s.behindError(answer.Mark, q.MinPosition)
	case answer.Version > 0:
		answer.TookUS = time.Since(start).Microseconds()
	}
	return answer, nil
}

// searchable is the search.Engine that reads every scope as this handle reads its own.
// A joint search has a handle with no name.
type searchable Scope

func (e *Engine) searchable() *searchable { return &searchable{engine: e} }

func (s *searchable) scope(name string) *Scope {
	if name == s.name {
		return (*Scope)(s)
	}
	return &Scope{engine: s.engine, name: name}
}

func (s *searchable) Snapshot(ctx context.Context, name string) (search.Snapshot, error) {
	scope := s.scope(name)
	snap, err := scope.snapshot(ctx)
	if snap == nil {
		return search.Snapshot{}, err
	}
	if err := scope.unlock(snap); err != nil {
		snap.release()
		return search.Snapshot{}, err
	}
	s.engine.scopes.Searched()
	ref := snap.Ref()
	mark := markOf(ref, snap.key)
	return search.Snapshot{
		Index: query.Index{
			Views: snap.Views, Analyser: snap.Analyser, Key: snap.key, Observer: s.engine.options.Observe,
			Effort: scope.settings().effort(),
		},
		Pins: &ref.Pins, Held: snap.whole,
		State: search.State{Version: ref.Version, Position: mark.Position, MarkState: []byte(mark.State)},
	}, nil
}

func (s *searchable) Failure(name string, err error) error {
	err = s.scope(name).failure(err)
	if e, ok := errors.AsType[*Error](err); ok && e.Code == ErrCorrupt && s.name == "" {
		listed := *e
		listed.Scopes = []string{name}
		return &listed
	}
	return err
}

func (s *searchable) Repair(ctx context.Context, name string, err error) bool {
	return s.engine.scopes.IsDamagedCopy(err) && s.scope(name).repair(ctx) == nil
}

func (s *searchable) Embedders() *embedding.Embedders { return &s.engine.embedders }

func (s *searchable) OpenScopes() int { return s.engine.scopes.OpenScopes }

func (s *searchable) MakeRoom() { s.engine.scopes.MakeRoom() }
