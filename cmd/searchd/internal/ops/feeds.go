package ops

import (
	"context"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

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
