package ops

import (
	"context"

	"searchd/cmd/searchd/internal/ingest/files"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/host"
)

// Local is the Service that runs operations on an engine in this process. Its owner
// closes the engine.
type Local struct {
	Engine *core.Engine
	// Feeds is nil if no scope follows a journal.
	Feeds Feeds
	// Process is nil for an engine that no file configures.
	Process Process
	// Plugins, unless nil, has the readers and chunkers that uploads are sent to.
	Plugins *host.Host

	uploads files.Uploads
	losses  losses
}

// Do runs the operation's body under its FeedRule.
func (l *Local) Do(ctx context.Context, c Call) error {
	t := target{local: l, scope: c.Scope, ref: c.ref, pastFeed: c.Op.Feed == FeedIgnores}
	if c.Op.Feed != FeedCovers {
		return c.Op.run(ctx, t, c)
	}
	t, confirm, err := t.cover(ctx)
	if err != nil {
		return err
	}
	if err := confirm(c.Op.run(ctx, t, c)); err != nil {
		c.ClearAnswer()
		return err
	}
	return nil
}

// A target is what a body works on: the engine, and the call's scope and ref.
type target struct {
	local      *Local
	scope, ref string
	// pastFeed lets open reach a scope that follows a journal.
	pastFeed bool
}

// open returns the scope at the ref. It refuses one that follows a journal unless the
// row or the body has dealt with the feed, so that no operation gets past it by omission.
func (t target) open() (*core.Scope, error) {
	scope, err := t.local.Engine.Scope(t.scope)
	switch {
	case err != nil:
		return nil, err
	case t.pastFeed:
	case t.followed():
		return nil, wire.Errorf(core.ErrReadOnly, "scope %q follows a journal, and only its feed changes it: append an event to the journal, or use another scope", t.scope)
	default:
		scope = scope.Unmarked()
	}
	if t.ref == "" {
		return scope, nil
	}
	return scope.At(t.ref), core.CheckRefName(t.ref)
}

// method makes a body of a method of core.Scope, or of a function of that shape.
func method[In, Out any](call func(*core.Scope, context.Context, In) (Out, error)) body[In, Out] {
	return func(ctx context.Context, t target, in In) (Out, error) { return callScope(ctx, t, call, in) }
}

// getter is method, for one that takes no request.
func getter[Out any](call func(*core.Scope, context.Context) (Out, error)) body[None, Out] {
	return method(func(s *core.Scope, ctx context.Context, _ None) (Out, error) { return call(s, ctx) })
}

func callScope[In, Out any](ctx context.Context, t target, call func(*core.Scope, context.Context, In) (Out, error), in In) (none Out, _ error) {
	scope, err := t.open()
	if err != nil {
		return none, err
	}
	return call(scope, ctx, in)
}

// Feeds is what Local asks about the scopes that follow journals.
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

// followed reports whether the scope follows a journal.
func (t target) followed() bool {
	return t.local.Feeds != nil && core.CheckScopeName(t.scope) == nil && t.local.Feeds.Follows(t.scope)
}

func (t target) ignoringFeed() target {
	t.pastFeed = true
	return t
}

func (t target) checkFollowedRef() error {
	if IsMain(t.ref) {
		return nil
	}
	return wire.Errorf(core.ErrInvalid, "ref: scope %q follows a journal, which only main is kept true to; leave ref out", t.scope)
}

// cover returns the target through which the scope's content may be read now, and
// the confirm of Feeds.Admit.
func (t target) cover(ctx context.Context) (_ target, confirm func(error) error, err error) {
	if !t.followed() {
		return t, func(err error) error { return err }, nil
	}
	if err := t.checkFollowedRef(); err != nil {
		return t, nil, err
	}
	confirm, err = t.local.Feeds.Admit(ctx, t.scope)
	return t.ignoringFeed(), confirm, err
}
