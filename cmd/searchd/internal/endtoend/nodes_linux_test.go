package endtoend

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/client"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
	"searchd/internal/testkit/testetcd"
	"searchd/internal/testkit/testnet"
)

const readerToken = "reader-" + Token

func TestAnyNodeTakesAnyRequest(t *testing.T) {
	t.Parallel()
	journal := t.TempDir()
	f := startCluster(t, clusterSettings+fmt.Sprintf(`
[[keys]]
token = { env = "READER" }
scopes = ["open-*"]
access = "read"

[[feeds]]
url = %q
scope_prefix = "chat-"
`, journal), "READER="+readerToken)
	// The order matters, since the last two kill nodes.
	for _, test := range []struct {
		name string
		run  func(*testCluster)
	}{
		{"only the owner holds a scope", onlyTheOwnerHoldsAScope},
		{"a caller keeps its rights", aCallerKeepsItsRights},
		{"a joint search equals one scope", aJointSearchEqualsOneScope},
		{"a shop gets the answers of one server", aShopGetsTheAnswersOfOneServer},
		{"replicas share joint searches", replicasShareJointSearches},
		{"a repair runs on the owner", aRepairRunsOnTheOwner},
		{"status shows differing settings", statusShowsDifferingSettings},
		{"the next owner follows the feed", func(f *testCluster) { theNextOwnerFollowsTheFeed(f, journal) }},
		{"a joint search fails whole", aJointSearchFailsWhole},
	} {
		t.Log(test.name)
		if !t.Failed() {
			test.run(f)
		}
	}
}

func onlyTheOwnerHoldsAScope(f *testCluster) {
	for _, owner := range f.nodes {
		name := f.scopeOf(owner, "one")
		for _, n := range f.nodes {
			n.put(name, n.name)
		}
		for _, n := range f.nodes {
			n.wantSources(name, "a", "b", "c")
			if n.hasCopies(name) != (n == owner) {
				f.t.Errorf("%s owns %s; %s has copies: %t", owner.name, name, n.name, n.hasCopies(name))
			}
		}
	}
}

func aCallerKeepsItsRights(f *testCluster) {
	a, ctx := f.nodes[0], f.t.Context()
	open := []string{f.scopeOf(f.nodes[1], "open"), f.scopeOf(f.nodes[2], "open")}
	for _, name := range open {
		for _, user := range []string{"ada", "bob"} {
			source := note(user, "r1", "tea")
			source.Fields = core.Fields{"user": user}
			_, err := a.Upsert(ctx, name, source)
			a.must(err)
		}
	}
	reader, err := connect(a.URL, readerToken)
	a.must(err)
	_, wrote := reader.Upsert(ctx, open[0], note("x", "r1", "tea"))
	_, searched := reader.Search(ctx, f.scopeOf(f.nodes[1], "one"), core.Query{Q: "tea"})
	_, askedAsNode := ops.NodeState.Call(ctx, client.NewPeer(a.URL, Token, http.DefaultTransport), "", ops.None{})
	for _, err := range []error{wrote, searched, askedAsNode} {
		if !errors.Is(err, wire.ErrForbidden) {
			f.t.Errorf("got %v, want a refusal", err)
		}
	}

	token, err := ops.Mint.Call(ctx, reader, "", wire.NewToken{Scopes: open, Filter: core.Filter{"user": "ada"}})
	a.must(err)
	ada, err := connect(a.URL, token.Token)
	a.must(err)
	q := core.Query{Q: "tea", Count: true}
	one, err := ada.Search(ctx, open[0], q)
	a.must(err)
	whole, err := ada.SearchScopes(ctx, core.JointQuery{Scopes: open[:1], Query: q})
	a.must(err)
	joint, err := ada.SearchScopes(ctx, core.JointQuery{Scopes: open, Query: q})
	a.must(err)
	hits := slices.Concat(one.Results, whole.Results, joint.Results)
	if len(hits) != 4 || *joint.Total != 2 || slices.ContainsFunc(hits, func(h core.Hit) bool { return h.Source != "ada" }) {
		f.t.Errorf("ada's token found %+v", hits)
	}
}

func aJointSearchEqualsOneScope(f *testCluster) {
	a, ctx, random := f.nodes[0], f.t.Context(), rand.New(rand.NewPCG(1, 1))
	words := func(n int) string {
		var text strings.Builder
		for range n {
			fmt.Fprintf(&text, "w%d ", int(random.ExpFloat64()*20))
		}
		return text.String()
	}
	var scopes []string
	for _, n := range f.nodes {
		scopes = append(scopes, f.scopeOf(n, "some"), f.scopeOf(n, "more"))
	}
	ops := map[string][]core.Op{}
	for i := range 300 {
		source := note(fmt.Sprintf("s%03d", i), "r1", words(3+random.IntN(30)))
		source.Title, source.Fields = words(2), core.Fields{"n": int64(i % 7)}
		for _, name := range []string{"whole", scopes[random.IntN(1+random.IntN(len(scopes)))]} {
			ops[name] = append(ops[name], core.Op{Upsert: &source})
		}
	}
	for name, ops := range ops {
		_, err := a.Batch(ctx, name, core.Batch{Ops: ops})
		a.must(err)
	}
	for i := range 60 {
		q := core.Query{Q: words(1 + random.IntN(3)), Limit: 15, Offset: i % 3, Count: true, Facets: []string{"n"}, Prefix: i%4 == 0}
		want, err := a.Search(ctx, "whole", q)
		a.must(err)
		got, err := f.nodes[i%3].SearchScopes(ctx, core.JointQuery{Scopes: scopes, Query: q})
		a.must(err)
		for i := range got.Results {
			got.Results[i].Scope = ""
		}
		if !reflect.DeepEqual([]any{got.Results, got.Total, got.Facets}, []any{want.Results, want.Total, want.Facets}) {
			f.t.Fatalf("%q: got %+v, want %+v", q.Q, got, want)
		}
	}
	for i, name := range scopes {
		if f.nodes[(i/2+1)%3].hasCopies(name) {
			f.t.Errorf("%s was searched by a node that does not own it", name)
		}
	}
}

// One node owns both scopes, so only as replicas can the others run a leg.
func replicasShareJointSearches(f *testCluster) {
	const legs = `searchd_leg_seconds_count{leg="lexical"}`
	owner := f.nodes[0]
	scopes := []string{f.scopeOf(owner, "hot-left"), f.scopeOf(owner, "hot-right")}
	for _, name := range scopes {
		_, err := owner.Upsert(f.t.Context(), name, note("a", "r1", "green tea"))
		owner.must(err)
	}
	before := map[*node]float64{}
	for _, n := range f.nodes {
		before[n] = n.scrape()[legs]
	}
	for range 60 {
		answer, err := owner.SearchScopes(f.t.Context(), core.JointQuery{Scopes: scopes, Query: core.Query{Q: "tea"}})
		owner.must(err)
		if len(answer.Results) != len(scopes) {
			f.t.Fatalf("got %+v", answer)
		}
	}
	for _, n := range f.nodes {
		if n.scrape()[legs] == before[n] {
			f.t.Errorf("%s ran no leg of the joint searches", n.name)
		}
	}
}

func statusShowsDifferingSettings(f *testCluster) {
	a, b := f.nodes[0], f.nodes[1]
	same := b.Config
	for _, step := range []struct{ config, differs string }{{strings.Replace(same, "read_replicas = 2", "read_replicas = 1", 1), "[scopes]"}, {same, "[]"}} {
		b.writeFile("searchd.toml", step.config)
		_, err := b.Reload(f.t.Context())
		b.must(err)
		check.Eventually(a.t, func() error {
			if got := fmt.Sprint(a.cluster().Nodes[1].Differs); got != step.differs {
				return fmt.Errorf("b differs in %s, want %s", got, step.differs)
			}
			return nil
		})
	}
	if log := a.Log(); !strings.Contains(log, "node=b differs=[scopes]") {
		f.t.Errorf("a did not warn: %s", log)
	}
	name := f.scopeOf(b, "one")
	a.run(0, "status --cluster", "up (answering)", b.URL, name)
	a.run(0, "status --cluster --scope "+name, name+"  b")
}

func theNextOwnerFollowsTheFeed(f *testCluster, journal string) {
	a, c := f.nodes[0], f.nodes[2]
	name := f.scopeOf(c, "chat")
	file, err := os.Create(filepath.Join(journal, strings.TrimPrefix(name, "chat-")+".jsonl"))
	a.must(err)
	defer file.Close()
	indexes := func(id string) {
		_, err := fmt.Fprintf(file, `{"type": "message", "id": %q, "text": "tea"}`+"\n", id)
		a.must(err)
		check.Eventually(a.t, func() error {
			if len(a.objectsWith(f.store, "data/"+name+"/", id)) == 0 {
				return fmt.Errorf("%s is not in the bucket", id)
			}
			return nil
		})
	}
	indexes("first-message")
	if a.hasCopies(name) || f.nodes[1].hasCopies(name) {
		f.t.Error("a node followed a scope that it does not own")
	}
	c.Kill()
	indexes("second-message")
	answer, err := a.Search(f.t.Context(), name, core.Query{Q: "tea", MinPosition: 2})
	if err != nil || len(answer.Results) != 2 {
		f.t.Errorf("got %+v, %v", answer, err)
	}
}

// With a's cache warm and the bucket gone, b's cold scope has no node that can serve it.
func aJointSearchFailsWhole(f *testCluster) {
	a, b := f.nodes[0], f.nodes[1]
	f.awaitMembers(a, b)
	q := core.JointQuery{Scopes: []string{f.scopeOf(a, "warm"), f.scopeOf(b, "cold")}, Query: core.Query{Q: "tea"}}
	a.put(q.Scopes[0], "x")
	b.put(q.Scopes[1], "x")
	b.Kill()
	a.bucket.Cut()
	if answer, err := a.SearchScopes(f.t.Context(), q); !errors.Is(err, core.ErrUnavailable) {
		f.t.Errorf("got %+v, %v", answer, err)
	}
}

func TestEveryExampleSucceedsThroughANodeThatForwardsIt(t *testing.T) {
	t.Parallel()
	f := startCluster(t, wordsOnly)
	nonOwner := f.nodes[slices.IndexFunc(f.nodes, func(n *node) bool { return n.cluster("notes").Scopes[0].Owner != n.name })]
	sendExamples(t, nonOwner.Server)
	if nonOwner.hasCopies("notes") {
		t.Error("the node served a scope that it does not own")
	}
}

func TestNodesCallEachOtherByTLS(t *testing.T) {
	t.Parallel()
	folder, bucket := t.TempDir(), testbucket.New(t)
	authority, etcd := testnet.Certify(t, folder), testetcd.StartTLS(t, folder)
	var servers []*Server
	for range 2 {
		s := New(t, Options{Storage: bucket.Options().URL, Env: append(bucket.Env(), "SEARCH_CA="+authority), Config: wordsOnly + fmt.Sprintf(`
[server]
tls_cert = "%[1]s/cert.pem"
tls_key = "%[1]s/key.pem"
[cluster]
etcd = ["https://%[2]s"]
etcd_ca = "%[1]s/cert.pem"
etcd_cert = "%[1]s/cert.pem"
etcd_key = "%[1]s/key.pem"
`, folder, etcd.Address)})
		s.Start()
		servers = append(servers, s)
	}
	first := servers[0]
	first.writeFile("tea/a.txt", "kettle")
	for i := 0; ; i++ {
		name := fmt.Sprint("s", i)
		first.run(0, "index tea --scope "+name)
		first.run(0, "search kettle --scope "+name, "a.txt")
		if second := (&node{Server: servers[1]}); second.hasCopies(name) || t.Failed() {
			return
		} else if i == 40 {
			t.Fatal("no scope went to the second node")
		}
	}
}
