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
	name   string
	etcd   links
	bucket *testnet.Link
	// client stays valid when the node restarts, since the address stays.
	client Service

	mu       sync.Mutex
	admitted bool
	// requests is read-locked by each request of the balancer's.
	requests sync.RWMutex
}

// links lead to the members of etcd, in their order.
type links []*testnet.Link

func (ls links) Cut() {
	for _, l := range ls {
		l.Cut()
	}
}

func (ls links) Restore() {
	for _, l := range ls {
		l.Restore()
	}
}

func startCluster(t testing.TB, settings string, env ...string) *testCluster {
	return startClusterOn(t, testbucket.New(t), testetcd.StartMembers(t, 1), settings, env...)
}

func startClusterOn(t testing.TB, bucket *testbucket.Bucket, etcd []*testetcd.Server, settings string, env ...string) *testCluster {
	f := &testCluster{t: t, bucket: bucket, store: bucket.Open(t)}
	ports, err := testnet.Ports(3)
	if err != nil {
		t.Fatal(err)
	}
	for i, name := range []string{"a", "b", "c"} {
		n := &node{name: name, bucket: testnet.NewLink(t, strings.TrimPrefix(f.bucket.Endpoint, "http://"))}
		var urls []string
		for _, member := range etcd {
			link := testnet.NewLink(t, member.Address)
			n.etcd, urls = append(n.etcd, link), append(urls, "'http://"+link.Address+"'")
		}
		linked := *f.bucket
		linked.Endpoint = "http://" + n.bucket.Address
		n.Server = New(t, Options{
			Storage: linked.Options().URL, Env: append(linked.Env(), env...), Listen: fmt.Sprint("127.0.0.1:", ports[i]),
			Config: fmt.Sprintf("[cluster]\nname = %q\netcd = [%s]\nlease = %q\n%s", name, strings.Join(urls, ", "), lease, settings),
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

// membershipChanges counts how often the nodes have seen one come or go.
func (f *testCluster) membershipChanges() (count int) {
	f.t.Helper()
	for _, n := range f.nodes {
		count += strings.Count(n.Log(), "the cluster has changed")
	}
	if count == 0 {
		f.t.Fatal("the logs do not even have the nodes' joining")
	}
	return count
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
