package access

import (
	"cmp"
	"context"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/limits"
)

// Limited is a Service as far as one grant may use it.
type Limited struct {
	inner ops.Service
	grant *Grant
}

// Limit returns svc, which must be at main, as far as a grant may use it.
func Limit(svc ops.Service, g *Grant) Limited { return Limited{svc, g} }

// Do refuses a call whose need the grant does not meet, and keeps from the answer of
// any other what the grant may not see.
func (l Limited) Do(ctx context.Context, c ops.Call) (err error) {
	if err := l.grant.allowCall(c); err != nil {
		return err
	}
	if err := l.grant.forceFilter(c); err != nil {
		return err
	}
	if request, token, ok := ops.Mint.Match(c); ok {
		*token, err = l.grant.Mint(*request)
		return err
	}
	if q, page, ok := ops.Scopes.Match(c); ok && !l.grant.coversAllScopes() && q.Limit >= 0 {
		*page, err = l.visibleScopes(ctx, *q)
		return err
	}
	err = l.inner.Do(ctx, c)
	if _, plugins, ok := ops.Plugins.Match(c); ok && !l.grant.operator() {
		*plugins = withoutMachineDetails(*plugins)
	}
	return err
}

// allowCall checks the operation's need on every scope that a call names.
func (g *Grant) allowCall(c ops.Call) error {
	if joint := c.JointQuery(); joint != nil && !g.operator() {
		if err := joint.CheckScopes(); err != nil {
			return err
		}
		for _, scope := range joint.Scopes {
			if err := g.Allow(c.Op.Need, scope); err != nil {
				return err
			}
		}
	}
	if c.Op.Scoped() {
		// To Allow, an empty name means that there is no scope to check.
		if err := core.CheckScopeName(c.Scope); err != nil {
			return err
		}
	}
	return g.Allow(c.Op.Need, c.Scope)
}

// forceFilter puts a token's filter on the call's query, and refuses what would see past it.
func (g *Grant) forceFilter(c ops.Call) error {
	forced, q := g.Filter(), c.Query()
	switch {
	case forced == nil || q == nil:
		return nil
	case !ops.IsMain(c.Ref()):
		// An older ref may hold a source with the fields that it had before it was hidden.
		return g.refuse("has a filter, and so searches only main; leave ref out")
	}
	q.Within = forced.And(q.Within)
	return nil
}

// visibleScopes fills a page with visible names alone, so that not even Next tells of another.
func (l Limited) visibleScopes(ctx context.Context, q ops.ScopesQuery) (core.ScopesPage, error) {
	limit := cmp.Or(q.Limit, limits.Page)
	visible := core.ScopesPage{Scopes: []string{}}
	for next := &q.After; next != nil; {
		page, err := ops.Scopes.Call(ctx, l.inner, "", ops.ScopesQuery{After: *next, Limit: max(limit, limits.Page)})
		if err != nil {
			return core.ScopesPage{}, err
		}
		for _, scope := range page.Scopes {
			if !l.grant.Sees(scope) {
				continue
			}
			if len(visible.Scopes) == limit {
				visible.Next = &visible.Scopes[limit-1]
				return visible, nil
			}
			visible.Scopes = append(visible.Scopes, scope)
		}
		next = page.Next
	}
	return visible, nil
}

// withoutMachineDetails leaves what a writer needs: the names that it may use.
func withoutMachineDetails(all wire.Plugins) wire.Plugins {
	shown := wire.Plugins{LoadedAt: all.LoadedAt}
	for _, p := range all.Plugins {
		shown.Plugins = append(shown.Plugins, wire.Plugin{Name: p.Name, Kind: p.Kind, ABI: p.ABI, SHA256: p.SHA256})
	}
	return shown
}
