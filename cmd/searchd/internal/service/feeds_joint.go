package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// parallelChecks is how many scopes of a joint search are checked at once.
const parallelChecks = 8

// searchCovered runs a search of several scopes, and refuses it if any of them is not covered.
func (l local) searchCovered(ctx context.Context, q core.JointQuery, search func() ([]core.Searched, error)) error {
	if err := q.CheckScopes(); err != nil {
		return err
	}
	confirms := make([]func(error) error, len(q.Scopes))
	err := checkEach(q.Scopes, func(i int) (err error) {
		_, confirms[i], err = l.cover(ctx, q.Scopes[i])
		return err
	})
	if err != nil {
		return err
	}
	searched, failed := search()
	err = checkEach(q.Scopes, func(i int) error {
		name := q.Scopes[i]
		switch {
		case l.follows(name) && errors.Is(failed, core.ErrCorrupt) && strings.Contains(failed.Error(), fmt.Sprintf("scope %q", name)):
			return confirms[i](failed) // This has it rebuilt.
		case failed == nil && !l.follows(name) && i < len(searched) && searched[i].Mark != core.Mark{}:
			return &core.Error{Code: core.ErrUnavailable, Reason: core.ReasonNoFeed}
		}
		return confirms[i](nil)
	})
	return cmp.Or(err, failed)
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
	first := slices.IndexFunc(reasons, func(reason string) bool { return reason != "" })
	if first < 0 {
		return nil
	}
	var names, described []string
	for i, reason := range reasons {
		if reason != "" {
			names, described = append(names, scopes[i]), append(described, fmt.Sprintf("%q (%s)", scopes[i], reason))
		}
	}
	e := wire.Errorf(core.ErrUnavailable, "scopes: these are not covered, so there is no answer: %s; try again, or leave them out", strings.Join(described, ", "))
	e.Reason, e.Scopes = reasons[first], names
	return e
}
