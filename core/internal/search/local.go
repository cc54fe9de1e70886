package search

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"searchd/core/internal/handle"
	"searchd/core/internal/query"
	"searchd/core/internal/rank"
	"searchd/core/internal/vector"
)

// A joint search works on Workers scopes at once, and keeps the snapshots of the first
// maxKept from step to step. Neither exceeds a quarter of the scopes that may be open.
const (
	Workers = 8
	maxKept = 32
)

// local is the executor for this engine's scopes.
type local struct {
	d      *driver
	base   handle.Scope
	scopes []localScope
	// ranking is the memory of the candidates of a scope that is searched alone.
	ranking query.Ranking
}

type localScope struct {
	// keepsSnapshot says that one snapshot serves every step. Otherwise each step takes the
	// newest, so that the scope can close in between.
	keepsSnapshot bool
	snapshot      *handle.Snapshot
	// searcher is open during a step, and between steps only for a scope that is alone.
	searcher *query.Searcher
}

func (l *local) init(d *driver, base handle.Scope) {
	l.d, l.base, l.scopes = d, base, zeroed(l.scopes, len(d.Scopes))
	for i := range l.scopes {
		l.scopes[i].keepsSnapshot = !d.Joint || i < min(maxKept, base.Scopes.OpenScopes/4)
	}
}

func (l *local) handle(scope int) handle.Scope {
	h := l.base
	h.Name = l.d.Scopes[scope]
	return h
}

// letGo frees the scopes' snapshots, and their turns on the processor. The candidates stay.
func (l *local) letGo() {
	for i := range l.scopes {
		l.scopes[i].closeSearcher()
		l.scopes[i].releaseSnapshot()
	}
}

func (l *local) release() {
	l.letGo()
	for _, candidates := range l.ranking.Legs {
		clear(candidates)
	}
	l.base, l.scopes, l.ranking.Summary = handle.Scope{}, l.scopes[:0], query.Summary{}
}

func (s *localScope) closeSearcher() {
	if s.searcher != nil {
		s.searcher.Close()
		s.searcher = nil
	}
}

func (s *localScope) releaseSnapshot() {
	if s.snapshot != nil {
		s.snapshot.Release()
		s.snapshot = nil
	}
}

func (l *local) survey(ctx context.Context) error {
	return l.visitAll(ctx, func(int) bool { return true }, (*local).surveyScope)
}

func (l *local) surveyScope(ctx context.Context, scope int) error {
	if l.d.alone {
		return nil // Taking the snapshot has found the pins, and the statistics are its own.
	}
	searcher, err := l.searcher(ctx, scope)
	if err != nil {
		return err
	}
	counts, err := searcher.Survey()
	if err != nil {
		return err
	}
	return cmp.Or(l.d.addCounts(l.d.scopes[scope].rules(), &counts), l.d.chargeSums(ctx))
}

func (l *local) embed(ctx context.Context, scope int) (embedded []float32, err error) {
	err = l.visit(ctx, scope, func(l *local, ctx context.Context, scope int) error {
		embedded, err = l.base.Embedders.EmbedQuery(ctx, l.d.Scopes[scope], l.scopes[scope].snapshot.Pins, l.d.textToEmbed())
		return l.d.naming(scope, err)
	})
	return embedded, err
}

func (l *local) rank(ctx context.Context) error {
	return l.visitAll(ctx, func(scope int) bool { return l.d.scopes[scope].Exists }, (*local).rankScope)
}

// rankScope also fetches what the page may come to need, unless the snapshot is kept.
func (l *local) rankScope(ctx context.Context, scope int) error {
	d, s, ranking := l.d, &l.scopes[scope], &l.ranking
	if !d.alone {
		ranking = new(query.Ranking)
		if d.embedded { // Another scope's embedder may have made the vector.
			if _, err := l.base.Embedders.Pinned(ctx, s.snapshot.Pins); err != nil {
				return d.naming(scope, err)
			}
		}
	}
	searcher, err := l.searcher(ctx, scope)
	if err != nil {
		return err
	}
	err = searcher.Rank(ranking)
	if errors.Is(err, query.ErrOutdated) {
		return d.changed(scope)
	} else if err != nil {
		return mixedVersions(err)
	}
	ref := s.snapshot.Ref()
	mark := handle.MarkOf(ref, s.snapshot.Key)
	d.answer.States[scope] = State{Version: ref.Version, Position: mark.Position, MarkState: []byte(mark.State), PendingVectors: int(s.snapshot.Owed())}
	if d.alone {
		d.adopt(ranking)
		if d.Read.Explain { // An explanation names the section that each leg found.
			return searcher.ReadIDs(d.legs[rank.Semantic])
		}
		return nil
	}
	var all []*query.Candidate
	for _, candidates := range ranking.Legs {
		for i := range candidates {
			candidates[i].Scope = int32(scope)
			all = append(all, &candidates[i])
		}
	}
	if err := searcher.ReadIDs(all); err != nil {
		return err
	}
	kept := d.merge(ranking)
	if err := d.chargeSums(ctx); err != nil || s.keepsSnapshot {
		return err
	}
	return searcher.Fetch(kept)
}

func (l *local) identify(ctx context.Context, candidates []*query.Candidate) error {
	if !l.d.alone || !slices.ContainsFunc(candidates, func(c *query.Candidate) bool { return c.Source == "" }) {
		return nil
	}
	return l.failure(0, l.scopes[0].searcher.ReadIDs(candidates))
}

func (l *local) fetch(ctx context.Context, candidates []*query.Candidate) error {
	if len(candidates) == 0 {
		return nil
	}
	if err := l.identify(ctx, candidates); err != nil {
		return err
	}
	if l.d.alone {
		return l.visit(ctx, 0, func(l *local, ctx context.Context, _ int) error { return l.fetchScope(ctx, 0, candidates) })
	}
	unread := map[int][]*query.Candidate{}
	for _, c := range candidates {
		if l.scopes[c.Scope].keepsSnapshot {
			unread[int(c.Scope)] = append(unread[int(c.Scope)], c)
		}
	}
	return l.visitAll(ctx, func(scope int) bool { return unread[scope] != nil }, func(l *local, ctx context.Context, scope int) error {
		return l.fetchScope(ctx, scope, unread[scope])
	})
}

func (l *local) fetchScope(ctx context.Context, scope int, candidates []*query.Candidate) error {
	searcher, err := l.searcher(ctx, scope)
	if err != nil {
		return err
	}
	return searcher.Fetch(candidates)
}

// searcher returns the scope's Searcher, and opens one if it has none.
func (l *local) searcher(ctx context.Context, scope int) (_ *query.Searcher, err error) {
	s := &l.scopes[scope]
	if s.searcher == nil {
		index := query.Index{Views: s.snapshot.SourceViews(), Analyser: s.snapshot.Analyser, Key: s.snapshot.Key, Effort: vector.Exact, Observer: l.base.Scopes.Observer}
		index.Searchable, index.Language = s.snapshot.Pins.Searchable, s.snapshot.Pins.Language
		if len(l.scopes) == 1 { // Searches of several scopes share one account, or each would get a share for every scope.
			index.Account = l.d.Scopes[scope]
		}
		if l.d.Vector != nil && !l.d.Exact {
			index.Effort = cmp.Or(l.d.Effort, l.base.Settings(l.d.Scopes[scope]).Effort)
		}
		s.searcher, err = query.Open(ctx, l.base.Processor, &l.d.Request.Request, &index)
	}
	return s.searcher, err
}
