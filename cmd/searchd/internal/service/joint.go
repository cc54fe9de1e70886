package service

import (
	"context"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

func (l local) SearchScopes(ctx context.Context, q core.JointQuery) (core.JointAnswer, error) {
	if err := checkJointRef(l.ref); err != nil {
		return core.JointAnswer{}, err
	}
	var answer core.JointAnswer
	err := l.searchCovered(ctx, q, func() (_ []core.Searched, err error) {
		answer, err = l.engine.Search(ctx, q)
		return answer.Scopes, err
	})
	if err != nil {
		return core.JointAnswer{}, err
	}
	return answer, nil
}

func (r *remote) SearchScopes(ctx context.Context, q core.JointQuery) (core.JointAnswer, error) {
	if err := checkJointRef(r.ref); err != nil {
		return core.JointAnswer{}, err
	}
	r, err := r.confined(q.Within)
	if err != nil {
		return core.JointAnswer{}, err
	}
	return ask[core.JointAnswer](ctx, r, call{"POST", "", "/_search", q, false})
}

func checkJointRef(ref string) error {
	if ref != "" && ref != core.MainRef {
		return wire.Errorf(core.ErrInvalid, "ref: a search of several scopes reads main of each; leave it out, or search one scope")
	}
	return nil
}
