package config

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"searchd/host"
	"searchd/internal/testkit/check"
)

const (
	oneEtcd      = "[cluster]\netcd = ['http://etcd']\n"
	clusterToken = "0123456789-0123456789-0123456789"
)

func TestABadClusterIsRefusedWithItsCause(t *testing.T) {
	for file, want := range map[string]string{
		"[cluster]\nname = 'a'":                             "needs etcd",
		"[cluster]\netcd = ['http://me:hunter2@etcd']":      "no user",
		"[cluster]\netcd = ['http://a', 'https://b']":       "mixes http and https",
		oneEtcd + "advertise = 'http://0.0.0.0:8080'":       "other nodes cannot call",
		oneEtcd + "name = 'a/b'":                            "cannot name a node",
		oneEtcd + "lease = '1s'":                            "cluster.lease",
		oneEtcd + "lease = '301s'":                          "cluster.lease",
		oneEtcd + "lease = '2500ms'":                        "whole seconds",
		oneEtcd + "etcd_user = 'me'":                        "set both",
		oneEtcd + "etcd_ca = 'ca.pem'":                      "plain HTTP",
		oneEtcd + "[defaults]\nread_replicas = 1001":        "read_replicas",
		oneEtcd + "secret = { env = 'SHORT' }":              "cluster.secret",
		oneEtcd + "[[scopes]]\nmatch='a'\nread_replicas=-1": "read_replicas",
	} {
		inFolder(t, file)
		refused(t, Flags{}, env{"SHORT": "hunter2"}, want)
	}
}

func TestANodeNeedsABucketATokenAndAnAddress(t *testing.T) {
	inFolder(t, oneEtcd+"lease = '2s'")
	e := env{"SEARCH_LISTEN": "0.0.0.0:8080"}
	for _, step := range [][3]string{
		{"share a bucket", "SEARCH_STORAGE", "s3://bucket"},
		{"share a token", "SEARCH_TOKEN", clusterToken},
		{"cluster.advertise", "SEARCH_CLUSTER_ADVERTISE", "http://10.0.0.7:8080"},
	} {
		if err := mustLoad(t, Flags{}, e).CheckNode(); err == nil || !strings.Contains(err.Error(), step[0]) {
			t.Errorf("got %v, want %q", err, step[0])
		}
		e[step[1]] = step[2]
	}
	c := mustLoad(t, Flags{}, e)
	check.Equal(t, c.CheckNode(), nil)
	check.Equal(t, []string{c.Cluster.Etcd[0], c.Cluster.Secret}, []string{"http://etcd:2379", clusterToken})
}

func TestDigestsDifferInJustThePartThatDoes(t *testing.T) {
	digests := func(file, module string) map[string]string {
		inFolder(t, file)
		write(t, "terms.key", clusterToken)
		write(t, "other.key", clusterToken+"2")
		return mustLoad(t, Flags{}, env{}).Digests("secret", []host.Info{{Name: "p", SHA256: module}})
	}
	const base = "[plugins.p]\nmodule = './p.wasm'\n[[scopes]]\nmatch = 'k'\nterms = 'keyed'\nkey_file = 'terms.key'\n"
	same := digests(base, "1")
	for _, c := range []struct{ file, module, want string }{
		{base + "[server]\nlisten = '127.0.0.1:1'", "1", ""},
		{base, "2", "plugins.p"},
		{base + "[plugins.p.options]\nsize = 1", "1", "plugins.p"},
		{strings.Replace(base, "terms.key", "other.key", 1), "1", "scopes"},
		{base + "[defaults]\nk1 = 2", "1", "defaults scopes"},
	} {
		other := digests(c.file, c.module)
		maps.DeleteFunc(other, func(name, digest string) bool { return same[name] == digest })
		check.Equal(t, strings.Join(slices.Sorted(maps.Keys(other)), " "), c.want)
	}
}
