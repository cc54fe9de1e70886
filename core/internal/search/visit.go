package search

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"searchd/core/internal/analysis"
	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/query"
)

// A scopeStep is one scope's share of a step, run while it has a snapshot.
type scopeStep func(l *local, ctx context.Context, scope int) error

// visitAll runs a step on the wanted scopes, several at a time.
func (l *local) visitAll(ctx context.Context, wanted func(scope int) bool, step scopeStep) error {
	if len(l.scopes) == 1 {
		if !wanted(0) {
			return nil
		}
		return l.visit(ctx, 0, step)
	}
	var scopes []int
	for scope := range l.scopes {
		if wanted(scope) {
			scopes = append(scopes, scope)
		}
	}
	workers := max(min(Workers, l.base.Scopes.OpenScopes/4), 1)
	return inParallel(ctx, workers, scopes, func(ctx context.Context, scope int) error { return l.visit(ctx, scope, step) })
}

// visit runs a step on a scope, if that exists.
func (l *local) visit(ctx context.Context, scope int, step scopeStep) error {
	s := &l.scopes[scope]
	defer l.leave(s)
	err := l.takeSnapshot(ctx, scope)
	if err == nil && s.snapshot != nil {
		err = step(l, ctx, scope)
	}
	return l.failure(scope, err)
}

// leave lets go of what a scope does not keep between steps.
func (l *local) leave(s *localScope) {
	if !l.d.alone {
		s.closeSearcher()
	}
	if !s.keepsSnapshot {
		s.releaseSnapshot()
	}
	if l.d.Joint {
		l.base.Scopes.MakeRoom()
	}
}

// failure explains a scope's error, unless that asks for a restart.
func (l *local) failure(scope int, err error) error {
	if _, restart := errors.AsType[restartError](err); restart || err == nil {
		return err
	}
	return l.handle(scope).Explain(err)
}

// takeSnapshot gives a scope its snapshot unless it has kept one, and notes or compares
// its pins.
func (l *local) takeSnapshot(ctx context.Context, scope int) (err error) {
	s, known := &l.scopes[scope], &l.d.scopes[scope]
	if s.snapshot != nil {
		return nil
	}
	if l.d.Joint && ctx.Err() != nil { // Do not open the rest of a long list in vain.
		return ctx.Err()
	}
	h := l.handle(scope)
	s.snapshot, err = h.Snapshot(ctx)
	if s.snapshot != nil {
		known.Settings, err = Stamp(s.snapshot.Whole.Settings), l.d.noteSettings(scope, s.snapshot)
		if s.snapshot.Pins.Provisional { // It is empty, and its pins must not keep it from a search with others.
			s.releaseSnapshot()
		}
	}
	if err != nil || s.snapshot == nil && !known.Exists {
		return err
	}
	if s.snapshot == nil || known.Exists && !known.match(s.snapshot.Pins) {
		return l.d.changed(scope)
	}
	*known = pinsOf(s.snapshot)
	h.Scopes.Searched()
	if err := h.Unlock(s.snapshot); err != nil {
		return err
	}
	return l.d.checkAnswerable(h.Name, s.snapshot)
}

// checkAnswerable refuses a search that needs what the snapshot does not store.
func (r *Request) checkAnswerable(scope string, snapshot *handle.Snapshot) error {
	refuse := func(path, what string) error {
		return fault.Invalid(path, "scope %q has keyed terms, and so %s", scope, what)
	}
	switch {
	case snapshot.Key == nil:
	case r.Typos:
		return refuse("typos", "cannot find near spellings: leave typos out")
	case r.Prefix:
		return refuse("prefix", "cannot find a word by its beginning: leave prefix out")
	case r.Web && query.HasStar(r.Text):
		return refuse("q", "cannot find a word by its beginning: write the whole word, with no star")
	case r.NeedsSemantic:
		return refuse("mode", "no vectors: search by words")
	case r.Vector != nil:
		return refuse("vector", "no vectors: search by words")
	case r.Rerank > 0:
		return refuse("rerank", "no text for a reranker to read: leave rerank out")
	case r.Like != nil:
		return refuse("like", "no text or vector to go by: search by words")
	case r.Dedupe:
		return refuse("dedupe", "no text to compare: leave dedupe out")
	case r.Read.Around != nil:
		return refuse("around", "no text: leave around out")
	case r.titleUser() != "":
		return refuse(r.titleUser(), "no titles: keep a copy in a field, and use that in place of $title")
	case r.Read.Text:
		return refuse("include", `no text: leave "text" out`)
	}
	for _, name := range r.Weighed {
		if !r.Joint && snapshot.Pins.Searchable.Own(name) < 0 {
			return fault.Invalid("weights.fields", `scope %q does not name %.80q among its searchable fields: add it to that setting`, scope, name)
		}
	}
	if snapshot.Pins.Analysis < analysis.FirstVersion && r.readsTerms() {
		return fault.Unavailable("stale_analysis", `an earlier release cut the words of scope %q by other rules: rebuild it with "searchd reindex"; semantic search and writes still work`, scope)
	}
	return nil
}

// inParallel stops at the first failure, and returns it. A panic is raised on the
// caller's goroutine, where a server can recover from it.
func inParallel[T any](ctx context.Context, workers int, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	var bug atomic.Value
	for _, item := range items {
		group.Go(func() error {
			defer func() {
				if v := recover(); v != nil {
					bug.Store(fmt.Sprintf("%v\n%s", v, debug.Stack()))
				}
			}()
			return work(ctx, item)
		})
	}
	err := group.Wait()
	if v := bug.Load(); v != nil {
		panic(v)
	}
	return err
}
