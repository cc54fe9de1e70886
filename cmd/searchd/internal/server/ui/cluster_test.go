package ui_test

import (
	"fmt"
	"testing"

	"searchd/cmd/searchd/internal/endtoend"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
	"searchd/internal/testkit/testetcd"
)

func TestThePageShowsNodesAndOwners(t *testing.T) {
	s := site{browser: chromium(t)}
	bucket, etcd := testbucket.New(t), testetcd.Start(t)
	for _, name := range []string{"a", "b"} {
		s.Server = endtoend.New(t, endtoend.Options{Storage: bucket.Options().URL, Env: bucket.Env(), Config: fmt.Sprintf(`
defaults = { embedder = "none", read_replicas = 1, k1 = %d }
cluster = { name = %q, etcd = ["http://%s"] }`, name[0]-'a'+1, name, etcd.Address)})
		s.Start()
	}
	_, err := s.Upsert(t.Context(), "recipes", *note("tea", "Tea", "Tea", "Steep it.", nil))
	check.NoError(t, err)
	p := s.open(t, endtoend.Token, "/health")
	for _, text := range []string{"b (this one)", "defaults", "recipes"} {
		p.see(".cluster", text)
	}
	p.inspect("cluster")
	etcd.Kill()
	p.see(".cluster .failure", "etcd did not answer")
}
