package service

import (
	"context"
	"errors"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// Feeds is what a local Service asks about the scopes that follow journals.
type Feeds interface {
	// Follows reports whether a scope's name is a feed's, whether or not it exists.
	Follows(scope string) bool
	Coverage(ctx context.Context, scope string) (wire.Coverage, error)
	// Cover refuses a followed scope unless it may be read now, and is indexed
	// through minPosition.
	Cover(ctx context.Context, scope string, minPosition uint64) error
}

// Following is Configured for an engine that feeds write to.
func Following(engine *core.Engine, loader Loader, feeds Feeds) Service {
	return local{Loader: loader, engine: engine, feeds: feeds}
}

func (l local) follows(scope string) bool {
	return l.feeds != nil && core.CheckScopeName(scope) == nil && l.feeds.Follows(scope)
}

// guard lets no call reach a followed scope unless it went through cover or
// unguarded, so a new route is refused until someone has thought about it.
func (l local) guard(name string, scope *core.Scope) (*core.Scope, error) {
	switch {
	case l.trusted:
		return scope, nil
	case l.follows(name):
		return nil, wire.Errorf(core.ErrReadOnly, "scope %q follows a journal, and only its feed changes it: append an event to the journal, or use another scope", name)
	}
	return scope.Unmarked(), nil
}

// unguarded is for calls that neither show a scope's content nor change it.
func (l local) unguarded() local {
	l.trusted = true
	return l
}

// cover returns the service through which a scope's content may be read now.
func (l local) cover(ctx context.Context, scope string, minPosition uint64) (local, error) {
	switch {
	case !l.follows(scope) && minPosition > 0:
		return l, wire.Errorf(core.ErrInvalid, "min_position: no feed follows scope %q; leave it out", scope)
	case !l.follows(scope):
		return l, nil
	case l.ref != "" && l.ref != core.MainRef:
		return l, wire.Errorf(core.ErrInvalid, "ref: scope %q follows a journal, which only main is kept true to; leave ref out", scope)
	}
	return l.unguarded(), l.feeds.Cover(ctx, scope, minPosition)
}

// covered is with, for a method that reads content.
func covered[In, Out any](ctx context.Context, l local, name string, method func(*core.Scope, context.Context, In) (Out, error), in In) (out Out, err error) {
	if l, err = l.cover(ctx, name, 0); err != nil {
		return out, err
	}
	return with(ctx, l, name, method, in)
}

// coveredStatus adds a followed scope's coverage, which says why if the scope is
// damaged.
func (l local) coveredStatus(ctx context.Context, scope string) (Status, error) {
	coverage, err := l.feeds.Coverage(ctx, scope)
	if err != nil {
		return Status{}, err
	}
	status, err := on(ctx, l.unguarded(), scope, (*core.Scope).Status)
	if errors.Is(err, core.ErrCorrupt) && coverage.Reason != nil {
		return Status{Status: core.Status{Exists: true, Semantic: "off", Erasure: core.Erasure{HeldBy: []string{}}}, Coverage: &coverage}, nil
	}
	return Status{Status: status, Coverage: &coverage}, err
}

// feedlessStatus describes a scope whose feed is not in the configuration.
func (l local) feedlessStatus(ctx context.Context, scope string) (Status, error) {
	status, err := on(ctx, l.unguarded(), scope, (*core.Scope).Status)
	if err != nil {
		return Status{}, err
	}
	marks, err := on(ctx, l.unguarded(), scope, (*core.Scope).Marks)
	coverage := wire.Coverage{State: "unavailable", IndexedThrough: marks.Main.Position, Reason: new(core.NoFeed)}
	return Status{Status: status, Coverage: &coverage}, err
}

func lacksFeed(err error) bool {
	e, ok := errors.AsType[*core.Error](err)
	return ok && e.Reason == core.NoFeed
}
