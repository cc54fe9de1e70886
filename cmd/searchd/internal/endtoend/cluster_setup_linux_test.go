package endtoend

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core/storage"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
	"searchd/internal/testkit/testetcd"
	"searchd/internal/testkit/testnet"
)

const eraseWithin = 12 * time.Second

var clusterSettings = fmt.Sprintf(`
[defaults]
embedder = "none"
erase_within = %q

[[scopes]]
match = "hot-*"
read_replicas = 2
`, eraseWithin)

func replicated(scope string) bool { return strings.HasPrefix(scope, "hot-") }

// A testCluster is three nodes on one bucket, behind a load balancer that the test controls.
type testCluster struct {
	t      testing.TB
	nodes  []*node
	bucket *testbucket.Bucket
	store  storage.Store
}

// A node reaches etcd and the bucket through links of its own, and keeps its address.
type node struct {
	*Server
	name         string
	etcd, bucket *testnet.Link
	// client stays valid when the node restarts, since the address stays.
	client Service

	mu       sync.Mutex
	admitted bool
	// requests is read-locked by each request of the balancer's.
	requests sync.RWMutex
}

func startCluster(t testing.TB, settings string, env ...string) *testCluster {
	f := &testCluster{t: t, bucket: testbucket.New(t)}
	f.store = f.bucket.Open(t)
	etcd := testetcd.Start(t)
	ports, err := testnet.Ports(3)
	if err != nil {
		t.Fatal(err)
	}
	for i, name := range []string{"a", "b", "c"} {
		n := &node{name: name, etcd: testnet.NewLink(t, etcd.Address), bucket: testnet.NewLink(t, strings.TrimPrefix(f.bucket.Endpoint, "http://"))}
		linked := *f.bucket
		linked.Endpoint = "http://" + n.bucket.Address
		n.Server = New(t, Options{
			Storage: linked.Options().URL, Env: append(linked.Env(), env...), Listen: fmt.Sprint("127.0.0.1:", ports[i]),
			Config: fmt.Sprintf("[cluster]\nname = %q\netcd = ['http://%s']\nlease = %q\n%s", name, n.etcd.Address, lease, settings),
		})
		n.start()
		n.client = n.Service
		f.nodes = append(f.nodes, n)
	}
	f.awaitMembers(f.nodes...)
	return f
}

func (n *node) start() {
	n.Start()
	n.admit()
}

func (n *node) signal(s os.Signal) { n.must(n.process.Process.Signal(s)) }

// admit and withdraw say whether the balancer sends the node new requests.
func (n *node) admit()    { n.setAdmitted(true) }
func (n *node) withdraw() { n.setAdmitted(false) }

func (n *node) setAdmitted(admitted bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.admitted = admitted
}

func (f *testCluster) throughAny(r *rand.Rand, request func(*node)) {
	for {
		n := f.nodes[r.IntN(len(f.nodes))]
		n.requests.RLock()
		n.mu.Lock()
		admitted := n.admitted
		n.mu.Unlock()
		if admitted {
			request(n)
		}
		n.requests.RUnlock()
		if admitted {
			return
		}
	}
}

// awaitRequests returns once those that the balancer has sent are answered.
func (n *node) awaitRequests() {
	n.requests.Lock()
	defer n.requests.Unlock()
}

func (f *testCluster) awaitRequests() {
	for _, n := range f.nodes {
		n.awaitRequests()
	}
}

func (n *node) cluster(scopes ...string) wire.Cluster {
	n.t.Helper()
	c, err := ops.Cluster.Call(n.t.Context(), n.client, "", ops.ClusterQuery{Scopes: scopes})
	n.must(err)
	return c
}

// awaitMembers returns once each of some nodes is registered, and sees exactly those nodes as up.
func (f *testCluster) awaitMembers(nodes ...*node) {
	f.t.Helper()
	for _, n := range nodes {
		check.Eventually(n.t, func() error {
			c := n.cluster()
			if c.Trouble != "" || !slices.EqualFunc(c.Nodes, nodes, func(got wire.ClusterNode, want *node) bool { return got.Name == want.name && got.State == wire.NodeUp }) {
				return fmt.Errorf("%s has the cluster as %+v", n.name, c)
			}
			return nil
		})
	}
}

// scopeOf returns a name with a prefix that a node owns now.
func (f *testCluster) scopeOf(owner *node, prefix string) string {
	for i := 0; ; i++ {
		if name := fmt.Sprint(prefix, "-", i); owner.cluster(name).Scopes[0].Owner == owner.name {
			return name
		}
	}
}

// hasCopies reports whether a node has a copy of any of a scope's segments.
func (n *node) hasCopies(scope string) bool {
	files, _ := os.ReadDir(n.copies(scope)) // There may be no such folder.
	return len(files) > 0
}

func (n *node) copies(scope string) string {
	return filepath.Join(n.cache(), "copies", "segments", scope)
}
