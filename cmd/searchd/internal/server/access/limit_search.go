package access

import (
	"context"

	"searchd/core"
	"searchd/internal/limits"
)

func (l limited) Search(ctx context.Context, scope string, q core.Query) (core.Answer, error) {
	if err := l.confine(&q); err != nil {
		return core.Answer{}, err
	}
	return with(ctx, l, ToSearch, scope, l.inner.Search, q)
}

func (l limited) SearchScopes(ctx context.Context, q core.JointQuery) (core.JointAnswer, error) {
	if err := q.CheckScopes(); err != nil {
		return core.JointAnswer{}, err
	}
	for _, scope := range q.Scopes {
		if err := l.allow(ToSearch, scope); err != nil {
			return core.JointAnswer{}, err
		}
	}
	if err := l.confine(&q.Query); err != nil {
		return core.JointAnswer{}, err
	}
	return l.inner.SearchScopes(ctx, q)
}

// confine puts the token's filter on a query, and refuses what would see past it.
func (l limited) confine(q *core.Query) error {
	forced := l.grant.Filter()
	switch {
	case forced == nil:
		return nil
	case l.ref != "" && l.ref != core.MainRef:
		// An older ref may hold a source with the fields that it had before it was hidden.
		return l.grant.refuse("has a filter, and so searches only main; leave ref out")
	}
	q.Within = forced.And(q.Within)
	return nil
}

// Scopes fills a page with visible names alone, so that not even Next tells of another.
func (l limited) Scopes(ctx context.Context, after string, limit int) (core.ScopesPage, error) {
	if l.grant.everywhere() || limit < 0 {
		return l.inner.Scopes(ctx, after, limit)
	}
	if limit == 0 {
		limit = limits.Page
	}
	seen := core.ScopesPage{Scopes: []string{}}
	for next := &after; next != nil; {
		page, err := l.inner.Scopes(ctx, *next, max(limit, limits.Page))
		if err != nil {
			return core.ScopesPage{}, err
		}
		for _, scope := range page.Scopes {
			if !l.grant.Sees(scope) {
				continue
			}
			if len(seen.Scopes) == limit {
				seen.Next = &seen.Scopes[limit-1]
				return seen, nil
			}
			seen.Scopes = append(seen.Scopes, scope)
		}
		next = page.Next
	}
	return seen, nil
}
