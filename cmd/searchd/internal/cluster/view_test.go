package cluster

import (
	"fmt"
	"slices"
	"testing"
)

func nodes(n int) (all []Node) {
	for i := range n {
		all = append(all, Node{Name: fmt.Sprint("node", i)})
	}
	return all
}

func TestAJoinMovesOnlyTheNewNodesShareAndALeaveGoesToTheNextInRank(t *testing.T) {
	const scopes = 20_000
	for n := 1; n <= 12; n++ {
		all := nodes(n + 1)
		before, after, moved := NewView(all[0], all[:n]), NewView(all[0], all), 0
		for i := range scopes {
			scope := fmt.Sprint("tenant-", i)
			rank := after.Rank(scope)
			if rank[0] != after.Owner(scope) {
				t.Fatalf("%s: the owner is %v, and the rank %v", scope, after.Owner(scope), rank)
			}
			if rank[0] == all[n] {
				moved++
			}
			if others := slices.DeleteFunc(rank, func(node Node) bool { return node == all[n] }); !slices.Equal(others, before.Rank(scope)) {
				t.Fatalf("%s: a join reordered the other nodes", scope)
			}
		}
		if share := scopes / (n + 1); moved < share*9/10 || moved > share*11/10 {
			t.Errorf("node %d took %d scopes, and its share is %d", n+1, moved, share)
		}
	}
}

func TestNamesThatDifferInOneDigitGetEvenShares(t *testing.T) {
	view, shares := NewView(Node{}, []Node{{Name: "127.0.0.1:8081"}, {Name: "127.0.0.1:8082"}, {Name: "127.0.0.1:8083"}}), map[Node]int{}
	for i := range 300 {
		shares[view.Owner(fmt.Sprint("corpus-", i))]++
	}
	for _, node := range view.Nodes {
		if shares[node] < 75 || shares[node] > 125 {
			t.Errorf("the shares are %v", shares)
		}
	}
}

// During a rolling upgrade, nodes of two versions must agree.
func TestOwnersAreThoseOfEveryVersion(t *testing.T) {
	view, got := NewView(Node{}, nodes(5)), ""
	for i := range 12 {
		got += view.Owner(fmt.Sprint("s", i)).Name[len("node"):]
	}
	if want := "132021241141"; got != want {
		t.Errorf("the owners are %s, want %s", got, want)
	}
}
