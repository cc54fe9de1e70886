package cluster

import (
	"context"
	"math/rand/v2"
	"slices"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A share is the scopes of a joint search that one node is to search.
type share struct {
	node   Node
	scopes []string
}

// searchJointly has each scope of a joint search searched by its owner or a replica.
//
// The choice holds for all steps of the search, since two copies of a scope may be at
// different versions. For the same reason, if a chosen node cannot serve its share, the
// whole search starts again on the owners.
func (r *Router) searchJointly(ctx context.Context, c ops.Call) error {
	q := c.JointQuery()
	if err := q.CheckScopes(); err != nil {
		return err
	}
	shares, usesReplicas := r.divide(q.Scopes, rand.Int())
	if usesReplicas {
		err := r.searchShares(ctx, c, shares, r.onChosenNode)
		if !ownerMayServe(err) {
			return err
		}
		shares, _ = r.divide(q.Scopes, 0)
	}
	// If an owner has just failed, its successor for the first scope searches the whole share.
	return r.searchShares(ctx, c, shares, func(ctx context.Context, s share, t task) error { return r.onOwner(ctx, s.scopes[0], t) })
}

func (r *Router) onChosenNode(ctx context.Context, s share, t task) error {
	final, err := r.attempt(ctx, s.node, t)
	if !final {
		return wire.Unavailable("unreachable", "the scope's node did not answer")
	}
	return err
}

// searchShares sends a lone share the whole search, and several its steps.
func (r *Router) searchShares(ctx context.Context, c ops.Call, shares []share, send func(context.Context, share, task) error) (err error) {
	if len(shares) == 1 {
		return send(ctx, shares[0], taskOf(c))
	}
	parts := make([]core.Part, len(shares))
	for i, s := range shares {
		parts[i].Scopes = s.scopes
		parts[i].Ask = func(ctx context.Context, q core.JointQuery, step []byte) ([]byte, error) {
			var answer wire.StepReply
			call := ops.Call{Op: ops.SearchStep.Operation, In: &wire.Step[core.JointQuery]{Query: q, Step: step}, Out: &answer}
			err := send(ctx, share{s.node, q.Scopes}, taskOf(call))
			return answer.Reply, err
		}
	}
	*c.Out.(*core.JointAnswer), err = r.opts.SearchParts(ctx, *c.JointQuery(), parts)
	return err
}

// divide groups scopes by node. Each goes to its holder number turn, counting round
// from the owner at 0, so that one search is spread as evenly as the owners are.
func (r *Router) divide(scopes []string, turn int) (shares []share, usesReplicas bool) {
	view := r.opts.Members.View()
	for _, scope := range scopes {
		node := r.actingOwner(view, scope)
		if replicas := r.opts.Replicas(scope); replicas > 0 {
			holders := view.Holders(scope, replicas)
			if chosen := holders[turn%len(holders)]; chosen != node && r.Serves(chosen) {
				node, usesReplicas = chosen, true
			}
		}
		i := slices.IndexFunc(shares, func(s share) bool { return s.node == node })
		if i < 0 {
			i = len(shares)
			shares = append(shares, share{node: node})
		}
		shares[i].scopes = append(shares[i].scopes, scope)
	}
	return shares, usesReplicas
}

// actingOwner returns the first node in a scope's rank that serves calls.
func (r *Router) actingOwner(view *View, scope string) Node {
	if owner := view.Owner(scope); r.Serves(owner) {
		return owner
	}
	rank := view.Rank(scope)
	return rank[max(0, slices.IndexFunc(rank, r.Serves))]
}
