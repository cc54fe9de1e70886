package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/damage"
)

// parallelChecks is how many scopes of a joint search are checked with their feeds at once.
const parallelChecks = 8

func search(ctx context.Context, t target, q core.Query) (core.Answer, error) {
	if t.followed() {
		return searchFollowed(ctx, t, q)
	}
	if q.MinPosition > 0 {
		return core.Answer{}, wire.Errorf(core.ErrInvalid, "min_position: no feed follows scope %s; leave it out", wire.Quote(t.scope))
	}
	return callScope(ctx, t, (*core.Scope).Search, q)
}

// searchFollowed leaves min_position to the feed, which also knows the position of a
// scope that was removed.
func searchFollowed(ctx context.Context, t target, q core.Query) (core.Answer, error) {
	if err := t.checkFollowedRef(); err != nil {
		return core.Answer{}, err
	}
	minPosition := q.MinPosition
	q.MinPosition = 0
	return t.local.Feeds.Search(ctx, t.scope, minPosition, func() (core.Answer, error) {
		return callScope(ctx, t.ignoringFeed(), (*core.Scope).Search, q)
	})
}

func searchScopes(ctx context.Context, t target, q core.JointQuery) (core.JointAnswer, error) {
	var answer core.JointAnswer
	err := t.local.whileCovered(ctx, q, func() (_ []core.Searched, err error) {
		answer, err = t.local.Engine.Search(ctx, q)
		return answer.Scopes, err
	})
	if err != nil {
		return core.JointAnswer{}, err
	}
	return answer, nil
}

func searchStep(ctx context.Context, t target, in wire.Step[core.JointQuery]) (wire.StepReply, error) {
	var result core.StepResult
	err := t.local.whileCovered(ctx, in.Query, func() (_ []core.Searched, err error) {
		result, err = t.local.Engine.SearchStep(ctx, in.Query, in.Step)
		return result.Scopes, err
	})
	if err != nil {
		return wire.StepReply{}, err
	}
	return wire.StepReply{Reply: result.Reply}, nil
}

// whileCovered runs a joint search, and refuses it unless its followed scopes are
// covered by their feeds both before and after.
func (l *Local) whileCovered(ctx context.Context, q core.JointQuery, search func() ([]core.Searched, error)) error {
	if err := q.CheckScopes(); err != nil {
		return err
	}
	confirms := make([]func(error) error, len(q.Scopes))
	err := checkEach(q.Scopes, func(i int) (err error) {
		_, confirms[i], err = target{local: l, scope: q.Scopes[i]}.cover(ctx)
		return err
	})
	if err != nil {
		return err
	}
	searched, failure := search()
	err = checkEach(q.Scopes, func(i int) error {
		followed := target{local: l, scope: q.Scopes[i]}.followed()
		switch {
		case followed && q.Scopes[i] == damage.Scope(failure):
			return confirms[i](failure) // The feed then rebuilds it.
		case !followed && failure == nil && i < len(searched) && searched[i].Mark != core.Mark{}:
			return &core.Error{Code: core.ErrUnavailable, Reason: core.ReasonNoFeed}
		}
		return confirms[i](nil)
	})
	return cmp.Or(err, failure)
}

// checkEach returns one refusal that names every unavailable scope.
func checkEach(scopes []string, check func(i int) error) error {
	reasons := make([]string, len(scopes))
	var group errgroup.Group
	group.SetLimit(parallelChecks)
	for i := range scopes {
		group.Go(func() error {
			err := check(i)
			if e, ok := errors.AsType[*core.Error](err); ok && e.Code == core.ErrUnavailable && e.Reason != "" {
				reasons[i] = e.Reason
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	first := cmp.Or(reasons...)
	if first == "" {
		return nil
	}
	var names, described []string
	for i, reason := range reasons {
		if reason != "" {
			names, described = append(names, scopes[i]), append(described, fmt.Sprintf("%q (%s)", scopes[i], reason))
		}
	}
	e := wire.Unavailable(first, "scopes: these are not covered, so there is no answer: %s; try again, or leave them out", strings.Join(described, ", "))
	e.Scopes = names
	return e
}
