package service

import (
	"context"
	"net/url"
	"strings"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// Referrer is the part of a Service that looks after branches and tags.
type Referrer interface {
	// At returns the same Service with every scope read and written at a ref,
	// where "" is main. Drop, End and Promote are refused at any other.
	At(ref string) Service
	Refs(ctx context.Context, scope string) ([]core.Ref, error)
	Ref(ctx context.Context, scope, name string) (core.Ref, error)
	CreateRef(ctx context.Context, scope, name string, r core.NewRef) (core.Ref, error)
	DeleteRef(ctx context.Context, scope, name string) (deleted bool, err error)
	Promote(ctx context.Context, scope string, p core.Promote) (core.PromoteResult, error)
}

func (l local) At(ref string) Service {
	l.ref = ref
	return l
}

// scope returns the named scope at the service's ref.
func (l local) scope(name string) (*core.Scope, error) {
	scope, err := l.engine.Scope(name)
	if err == nil {
		scope, err = l.guard(name, scope)
	}
	if err == nil && l.ref != "" {
		return scope.At(l.ref), core.CheckRefName(l.ref)
	}
	return scope, err
}

// onlyAtMain keeps a request that names one ref from destroying what others hold.
func (l local) onlyAtMain(why string) error {
	if l.ref == "" || l.ref == core.MainRef {
		return nil
	}
	return wire.Errorf(core.ErrInvalid, "ref: %s; leave ref out", why)
}

func (l local) Refs(ctx context.Context, scope string) ([]core.Ref, error) {
	return on(ctx, l.unguarded(), scope, (*core.Scope).Refs)
}

func (l local) Ref(ctx context.Context, scope, name string) (core.Ref, error) {
	return with(ctx, l.unguarded(), scope, (*core.Scope).Ref, name)
}

func (l local) CreateRef(ctx context.Context, scope, name string, r core.NewRef) (core.Ref, error) {
	return on(ctx, l, scope, func(s *core.Scope, ctx context.Context) (core.Ref, error) { return s.CreateRef(ctx, name, r) })
}

func (l local) DeleteRef(ctx context.Context, scope, name string) (bool, error) {
	if name != core.RebuildRef { // A ref from before the feed would hold up erasure.
		l = l.unguarded()
	}
	return with(ctx, l, scope, (*core.Scope).DeleteRef, name)
}

func (l local) Promote(ctx context.Context, scope string, p core.Promote) (core.PromoteResult, error) {
	if err := l.onlyAtMain(`a promotion always changes main, and takes the other ref as "from"`); err != nil {
		return core.PromoteResult{}, err
	}
	return with(ctx, l, scope, (*core.Scope).Promote, p)
}

func (r *remote) At(ref string) Service {
	at := *r
	at.ref = ref
	return &at
}

// withRef adds the service's ref to the path of a call to a scope.
func (r *remote) withRef(path string) string {
	switch {
	case r.ref == "":
		return path
	case strings.Contains(path, "?"):
		return path + "&ref=" + url.QueryEscape(r.ref)
	}
	return path + "?ref=" + url.QueryEscape(r.ref)
}

// askRef makes a call to the path of one ref.
func askRef[T any](ctx context.Context, r *remote, c call, name string) (answer T, err error) {
	if err := core.CheckRefName(name); err != nil {
		return answer, err
	}
	c.path = "/refs/" + url.PathEscape(name)
	return ask[T](ctx, r, c)
}

func (r *remote) Refs(ctx context.Context, scope string) ([]core.Ref, error) {
	answer, err := ask[wire.Refs](ctx, r, call{"GET", scope, "/refs", nil, false})
	return answer.Refs, err
}

func (r *remote) Ref(ctx context.Context, scope, name string) (core.Ref, error) {
	return askRef[core.Ref](ctx, r, call{method: "GET", scope: scope}, name)
}

func (r *remote) CreateRef(ctx context.Context, scope, name string, n core.NewRef) (core.Ref, error) {
	return askRef[core.Ref](ctx, r, call{method: "PUT", scope: scope, body: n, writes: true}, name)
}

func (r *remote) DeleteRef(ctx context.Context, scope, name string) (bool, error) {
	answer, err := askRef[wire.RefDeleted](ctx, r, call{method: "DELETE", scope: scope, writes: true}, name)
	return answer.Deleted, err
}

func (r *remote) Promote(ctx context.Context, scope string, p core.Promote) (core.PromoteResult, error) {
	return ask[core.PromoteResult](ctx, r, call{"POST", scope, "/promote", p, true})
}
