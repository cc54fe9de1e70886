package cluster

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
)

// routesOf runs a joint search many times, and returns each distinct series of nodes that it went to.
func (r *routerFixture) routesOf(t *testing.T, scopes ...string) []string {
	t.Helper()
	var routes []string
	for range 64 {
		before := len(r.called())
		if _, err := ops.SearchScopes.Call(t.Context(), r.routed, "", core.JointQuery{Scopes: scopes, Query: core.Query{Q: "tea"}}); err != nil {
			t.Fatal(err)
		}
		routes = append(routes, strings.Join(r.called()[before:], " "))
	}
	slices.Sort(routes)
	return slices.Compact(routes)
}

// inTwoSteps stands in for an engine's SearchParts, and asks the parts one after another.
func inTwoSteps(ctx context.Context, q core.JointQuery, parts []core.Part) (core.JointAnswer, error) {
	for _, part := range parts {
		q.Scopes = part.Scopes
		for range 2 {
			if _, err := part.Ask(ctx, q, []byte("{}")); err != nil {
				return core.JointAnswer{}, err
			}
		}
	}
	return core.JointAnswer{}, nil
}

func TestAJointSearchKeepsToOneHolderOfEachScopeOrStartsAgainOnTheOwners(t *testing.T) {
	const onOwners = "owner owner self self"
	for name, c := range map[string]struct {
		replicas        int
		next            http.HandlerFunc
		whole, spanning []string
	}{
		"no replicas":       {0, serves, []string{"owner"}, []string{onOwners}},
		"a replica serves":  {1, serves, []string{"next", "owner"}, []string{"next next owner owner", onOwners}},
		"a replica is old":  {1, refuses(503, "unavailable", core.ReasonStale), []string{"next owner", "owner"}, []string{"next " + onOwners, onOwners}},
		"a replica is lost": {1, hangsUp, []string{"next owner", "owner"}, []string{"next " + onOwners, onOwners}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRouterFixture(t, c.replicas, serves, c.next)
			r.routed.opts.SearchParts = inTwoSteps
			if got := r.routesOf(t, r.scope); !slices.Equal(got, c.whole) {
				t.Errorf("one node's scopes went to %q, want %q", got, c.whole)
			}
			other := scopeRanked(r.routed.opts.Members.View(), "self", "owner")
			if got := r.routesOf(t, r.scope, other); !slices.Equal(got, c.spanning) {
				t.Errorf("two nodes' scopes went to %q, want %q", got, c.spanning)
			}
		})
	}
}
