package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"searchd/cmd/searchd/internal/wire"
)

// Options say which cluster to join, and as which node.
type Options struct {
	Self Node
	// Storage is the URL of the bucket. A node that has another is never a member.
	Storage string
	// Digests are those of the settings that nodes should share, by name.
	Digests map[string]string

	Etcd []string
	// TLS is nil for plain HTTP.
	TLS            *tls.Config
	User, Password string
	Prefix         string
	Lease          time.Duration

	// SavedMembers is a file that keeps the membership for a start without etcd.
	SavedMembers string
	Logger       *slog.Logger
}

// A record is the value of a node's key in etcd. Nodes of every version read it.
type record struct {
	URL     string            `json:"url"`
	Storage string            `json:"storage"`
	Aside   bool              `json:"aside,omitzero"`
	Digests map[string]string `json:"digests,omitzero"`
}

// A Membership holds the newest View that this node knows.
type Membership struct {
	opts Options
	view atomic.Pointer[View]
	// changed asks for a round with etcd now.
	changed chan struct{}
	stop    context.CancelFunc
	done    chan struct{}

	mu   sync.Mutex
	own  record
	left bool
	// records is what etcd last had, by name, with the lost nodes that still count.
	records map[string]record
	// lastRound is the time of the last round that succeeded, and trouble what has
	// been wrong since.
	lastRound time.Time
	trouble   error
	// waiters are told how the next round to begin ends.
	waiters []chan error
}

func newMembership(opts Options) *Membership {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	m := &Membership{
		opts: opts, changed: make(chan struct{}, 1), done: make(chan struct{}),
		own: record{URL: opts.Self.URL, Storage: opts.Storage, Digests: opts.Digests},
	}
	if saved, err := os.ReadFile(opts.SavedMembers); err != nil || json.Unmarshal(saved, &m.records) != nil {
		m.records = nil // A node that believes that it is alone is safe too.
	}
	m.view.Store(NewView(opts.Self, m.members()))
	return m
}

// View returns the newest view. To follow changes, wait on its Replaced and ask again.
func (m *Membership) View() *View { return m.view.Load() }

// Withdraw gives this node's scopes to the others while it cannot serve them, as
// when it is cut off from the bucket, and with false takes them back. It does not wait.
func (m *Membership) Withdraw(withdrawn bool) { m.change(func() { m.own.Aside = withdrawn }) }

// Describe replaces the digests of this node's settings.
func (m *Membership) Describe(digests map[string]string) {
	m.change(func() {
		before := m.differences()
		m.own.Digests = digests
		m.warnOfDifferences(before)
	})
}

// Leave gives this node's scopes to the others for good. It returns once etcd has
// that, or with an error. Either way this node's own view no longer has it.
func (m *Membership) Leave(ctx context.Context) error {
	return m.await(ctx, func() { m.left = true })
}

// Close stops following etcd. Without a Leave, the node stays a member until its lease ends.
func (m *Membership) Close() error {
	m.stop()
	<-m.done
	return nil
}

func (m *Membership) change(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
	m.publish(false)
	m.requestRound()
}

func (m *Membership) requestRound() {
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// await is change, and returns the outcome of the round that takes it to etcd.
func (m *Membership) await(ctx context.Context, do func()) error {
	outcome := make(chan error, 1)
	m.change(func() {
		do()
		m.waiters = append(m.waiters, outcome)
	})
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// members needs the mutex. This node counts itself in whatever etcd says, unless
// another has its name.
func (m *Membership) members() (nodes []Node) {
	all := map[string]record{}
	maps.Copy(all, m.records)
	self := m.opts.Self
	if r, ok := all[self.Name]; !ok || r.URL == self.URL {
		all[self.Name] = m.own
		if m.left {
			delete(all, self.Name)
		}
	}
	for name, r := range all {
		if !r.Aside && r.Storage == m.opts.Storage {
			nodes = append(nodes, Node{name, r.URL})
		}
	}
	return nodes
}

// publish needs the mutex. It replaces the view if the nodes have changed, or if always is set.
func (m *Membership) publish(always bool) {
	old, next := m.View(), NewView(m.opts.Self, m.members())
	same := slices.Equal(next.Nodes, old.Nodes)
	if same && !always {
		return
	}
	m.view.Store(next)
	close(old.replaced)
	if !same {
		m.opts.Logger.Info("the cluster has changed", "nodes", next.Names())
	}
}

// apply puts what etcd has into effect.
func (m *Membership) apply(records map[string]record, rejoined bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastRound = time.Now()
	before, old := m.differences(), m.records
	m.records = records
	// After a lapse, other nodes may have written this one's scopes.
	m.publish(rejoined)
	m.warnOfDifferences(before)
	if m.opts.SavedMembers != "" && !maps.EqualFunc(old, records, record.equal) {
		saved, _ := json.Marshal(records) // Strings always encode.
		// A torn file reads as none.
		if err := os.WriteFile(m.opts.SavedMembers, saved, 0o600); err != nil {
			m.opts.Logger.Warn("a start without etcd will not know the other nodes", "error", err)
		}
	}
}

func (r record) equal(other record) bool {
	return r.URL == other.URL && r.Storage == other.Storage && r.Aside == other.Aside && maps.Equal(r.Digests, other.Digests)
}

// A Report is what a node knows of its cluster.
type Report struct {
	// Nodes has this one and every other in etcd, member or not, in the order of their names.
	Nodes []NodeReport
	// AsOf is when etcd last gave the membership. It is zero if it never has.
	AsOf time.Time
	// Trouble is nil while this node is registered.
	Trouble error
}

// A NodeReport describes one node.
type NodeReport struct {
	Node
	// Differs names the settings in which the node is unlike this one.
	Differs []string
}

// Report asks etcd nothing.
func (m *Membership) Report() Report {
	m.mu.Lock()
	defer m.mu.Unlock()
	report, differences := Report{AsOf: m.lastRound, Trouble: m.trouble}, m.differences()
	urls := map[string]string{m.opts.Self.Name: m.opts.Self.URL}
	for name, r := range m.records {
		urls[name] = r.URL
	}
	for _, name := range slices.Sorted(maps.Keys(urls)) {
		report.Nodes = append(report.Nodes, NodeReport{Node{name, urls[name]}, differences[name]})
	}
	return report
}

// differences needs the mutex. It leaves out the nodes that have none.
func (m *Membership) differences() map[string][]string {
	all := map[string][]string{}
	for name, r := range m.records {
		if name == m.opts.Self.Name && r.URL == m.own.URL {
			continue
		}
		if differs := m.own.differences(r); len(differs) > 0 {
			all[name] = differs
		}
	}
	return all
}

func (r record) differences(other record) (names []string) {
	switch {
	case r.Storage != other.Storage:
		return []string{"storage"}
	case r.Digests[wire.SecretDigest] != other.Digests[wire.SecretDigest]:
		return []string{wire.SecretDigest}
	}
	for _, digests := range []map[string]string{r.Digests, other.Digests} {
		for name := range digests {
			if r.Digests[name] != other.Digests[name] {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// warnOfDifferences needs the mutex, and logs those that are new.
func (m *Membership) warnOfDifferences(before map[string][]string) {
	for name, differs := range m.differences() {
		if !slices.Equal(differs, before[name]) {
			m.opts.Logger.Warn("a node's settings differ from this one's; give every node the same", "node", name, "differs", differs)
		}
	}
}
