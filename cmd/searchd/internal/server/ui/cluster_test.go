package ui_test

import (
	"fmt"
	"testing"

	"searchd/cmd/searchd/internal/endtoend"
	"searchd/cmd/searchd/internal/ops"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
	"searchd/internal/testkit/testetcd"
)

func TestThePageShowsNodesAndOwners(t *testing.T) {
	s := site{browser: chromium(t)}
	bucket, etcd := testbucket.New(t), testetcd.Start(t)
	var nodes []*endtoend.Server
	for _, name := range []string{"a", "b"} {
		s.Server = endtoend.New(t, endtoend.Options{Storage: bucket.Options().URL, Env: bucket.Env(), Config: fmt.Sprintf(`
defaults = { embedder = "none", read_replicas = 1, k1 = %d }
cluster = { name = %q, etcd = ["http://%s"] }`, name[0]-'a'+1, name, etcd.Address)})
		s.Start()
		nodes = append(nodes, s.Server)
	}
	_, err := s.Upsert(t.Context(), "recipes", *note("tea", "Tea", "Tea", "Steep it.", nil))
	check.NoError(t, err)
	p := s.open(t, endtoend.Token, "/health")
	const nodeCells, scopeCells = ".cluster .scroll:nth-of-type(1) td", ".cluster .scroll:nth-of-type(2) td"
	p.seeAll(nodeCells, "a", nodes[0].URL, "up", "defaults", "b (this one)", nodes[1].URL, "up", "Nothing")
	cluster, err := ops.Cluster.Call(t.Context(), s.Service, "", ops.ClusterQuery{Scopes: []string{"recipes"}})
	check.NoError(t, err)
	p.seeAll(scopeCells, "recipes", cluster.Scopes[0].Owner, cluster.Scopes[0].Replicas[0])
	p.inspect("cluster")
	p.inspectOnPhone("phone-cluster")

	nodes[0].Stop()
	p.seeAll(nodeCells, "b (this one)", nodes[1].URL, "up", "Nothing")
	p.seeAll(scopeCells, "recipes", "b", "None")
	etcd.Kill()
	p.see(".cluster .failure", "etcd did not answer")
}
