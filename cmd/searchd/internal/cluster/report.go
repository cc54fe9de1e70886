package cluster

import (
	"maps"
	"slices"
	"time"

	"searchd/cmd/searchd/internal/wire"
)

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
