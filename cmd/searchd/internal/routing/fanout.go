package routing

import (
	"context"
	"slices"

	"searchd/cmd/searchd/internal/cluster"
	"searchd/cmd/searchd/internal/service"
	"searchd/core"
)

// SearchScopes has each scope searched where it is owned.
func (s routed) SearchScopes(ctx context.Context, q core.JointQuery) (answer core.JointAnswer, err error) {
	if q.CheckScopes() != nil || s.ref != "" && s.ref != core.MainRef {
		return s.local.SearchScopes(ctx, q) // It says what is wrong.
	}
	shares := s.router.share(q.Scopes)
	if len(shares) == 1 {
		err = s.try(ctx, q.Scopes[0], read, func(ctx context.Context, svc service.Service) (err error) {
			answer, err = svc.SearchScopes(ctx, q)
			return err
		})
		return answer, err
	}
	parts := make([]core.Part, len(shares))
	for i, scopes := range shares {
		parts[i] = core.Part{Scopes: scopes, Ask: s.step}
	}
	return s.node.SearchParts(ctx, q, parts)
}

// step goes to the node that serves the first of a part's scopes. If that one has
// just failed, its successor there searches them all.
func (s routed) step(ctx context.Context, q core.JointQuery, step []byte) (reply []byte, err error) {
	err = s.router.route(ctx, q.Scopes[0], read, func(ctx context.Context, p service.Peer) (err error) {
		var member service.Member = s.node
		if p != nil {
			member = p
		}
		reply, err = member.SearchStep(ctx, q, step)
		return err
	})
	return reply, err
}

// share groups scopes by the node that serves them now.
func (r *Router) share(scopes []string) (shares [][]string) {
	view, places := r.opts.Members.View(), map[cluster.Node]int{}
	for _, scope := range scopes {
		node := view.Owner(scope)
		if !r.Serves(node) {
			rank := view.Rank(scope)
			node = rank[max(0, slices.IndexFunc(rank, r.Serves))]
		}
		if _, ok := places[node]; !ok {
			places[node], shares = len(shares), append(shares, nil)
		}
		shares[places[node]] = append(shares[places[node]], scope)
	}
	return shares
}
