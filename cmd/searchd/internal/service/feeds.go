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
	// Search runs a search of a followed scope, or refuses it.
	Search(ctx context.Context, scope string, minPosition uint64, search func() (core.Answer, error)) (core.Answer, error)
	// Admit comes before any other read of its content. Confirm takes the read's
	// error, and returns the one for the caller.
	Admit(ctx context.Context, scope string) (confirm func(error) error, err error)
}

// Following returns the Service of an engine that loader configures, and feeds write to.
func Following(engine *core.Engine, loader Loader, feeds Feeds) Node {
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

func (l local) checkFollowedRef(scope string) error {
	if l.ref == "" || l.ref == core.MainRef {
		return nil
	}
	return wire.Errorf(core.ErrInvalid, "ref: scope %q follows a journal, which only main is kept true to; leave ref out", scope)
}

// cover returns the service through which a scope's content may be read now, and
// the confirm of Feeds.Admit.
func (l local) cover(ctx context.Context, scope string) (_ local, confirm func(error) error, err error) {
	if !l.follows(scope) {
		return l, func(err error) error { return err }, nil
	}
	if err = l.checkFollowedRef(scope); err == nil {
		confirm, err = l.feeds.Admit(ctx, scope)
	}
	return l.unguarded(), confirm, err
}

// covered is with, for a method that reads content.
func covered[In, Out any](ctx context.Context, l local, name string, method func(*core.Scope, context.Context, In) (Out, error), in In) (none Out, err error) {
	l, confirm, err := l.cover(ctx, name)
	if err != nil {
		return none, err
	}
	out, err := with(ctx, l, name, method, in)
	if err := confirm(err); err != nil {
		return none, err
	}
	return out, nil
}

func (l local) coveredSearch(ctx context.Context, scope string, q core.Query) (core.Answer, error) {
	if err := l.checkFollowedRef(scope); err != nil {
		return core.Answer{}, err
	}
	// The feed also knows the position of a scope that was removed.
	minPosition := q.MinPosition
	q.MinPosition = 0
	return l.feeds.Search(ctx, scope, minPosition, func() (core.Answer, error) {
		return with(ctx, l.unguarded(), scope, (*core.Scope).Search, q)
	})
}

// coveredExport confirms once the export has its snapshot, before anything is shown.
func (l local) coveredExport(ctx context.Context, name string, yield func(core.Upsert, error) bool) error {
	l, confirm, err := l.cover(ctx, name)
	if err != nil {
		return err
	}
	scope, err := l.scope(name)
	if err != nil {
		return err
	}
	begun := false
	for source, err := range scope.Export(ctx) {
		if !begun || err != nil {
			if err := confirm(err); err != nil {
				return err
			}
		}
		if begun = true; !yield(source, nil) {
			break
		}
	}
	if begun {
		return nil
	}
	return confirm(nil)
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
	coverage := wire.Coverage{State: "unavailable", IndexedThrough: marks.Main.Position, Reason: new(core.ReasonNoFeed)}
	return Status{Status: status, Coverage: &coverage}, err
}

func lacksFeed(err error) bool {
	e, ok := errors.AsType[*core.Error](err)
	return ok && e.Reason == core.ReasonNoFeed
}
