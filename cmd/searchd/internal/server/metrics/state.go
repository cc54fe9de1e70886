package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"searchd/cmd/searchd/internal/feed"
	"searchd/core"
)

// A reading is a metric that is taken from an S at each scrape.
type reading[S any] struct {
	name, help string
	kind       prometheus.ValueType
	value      func(S) float64
}

var engineReadings = []reading[core.Stats]{
	{"searchd_open_scopes", "Scopes that are open.", prometheus.GaugeValue,
		func(s core.Stats) float64 { return float64(s.OpenScopes) }},
	{"searchd_erasures_pending", "Scopes that hold removed bytes.", prometheus.GaugeValue,
		func(s core.Stats) float64 { return float64(s.ErasuresPending) }},
	{"searchd_erasure_lag_seconds", "How far the most overdue erasure is past its deadline.", prometheus.GaugeValue, erasureLag},
	{"searchd_cache_bytes", "Size of the copies of a remote store's segments.", prometheus.GaugeValue,
		func(s core.Stats) float64 { return float64(s.CacheBytes) }},
	{"searchd_cache_hydrations_total", "Openings of a scope that led to a download.", prometheus.CounterValue,
		func(s core.Stats) float64 { return float64(s.Hydrations) }},
	{"searchd_cache_evictions_total", "Scopes whose copies were evicted.", prometheus.CounterValue,
		func(s core.Stats) float64 { return float64(s.Evictions) }},
	{"searchd_cache_rehydrations_total", "Hydrations soon after the scope's eviction.", prometheus.CounterValue,
		func(s core.Stats) float64 { return float64(s.Rehydrations) }},
}

func erasureLag(s core.Stats) float64 {
	if s.ErasureDue.IsZero() {
		return 0
	}
	return max(0, time.Since(s.ErasureDue).Seconds())
}

var feedReadings = []reading[feed.Stats]{
	{"searchd_feed_waiting_partitions", "Partitions that wait for a worker.", prometheus.GaugeValue,
		func(s feed.Stats) float64 { return float64(s.Dirty) }},
	{"searchd_feed_degraded", "1 while notifications may have been lost since the last whole sweep.", prometheus.GaugeValue,
		func(s feed.Stats) float64 { return oneIf(s.Degraded) }},
}

func oneIf(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

func send[S any](to chan<- prometheus.Metric, readings []reading[S], state S, labels prometheus.Labels) {
	for _, r := range readings {
		to <- prometheus.MustNewConstMetric(prometheus.NewDesc(r.name, r.help, nil, labels), r.kind, r.value(state))
	}
}

// collectorFunc is a collector that describes nothing, so that registering it reads
// nothing: measuring a large cache would delay every start.
type collectorFunc func(chan<- prometheus.Metric)

func (collectorFunc) Describe(chan<- *prometheus.Desc)      {}
func (s collectorFunc) Collect(to chan<- prometheus.Metric) { s(to) }

// Load is what a server has in hand.
type Load struct{ Connections, Requests int }

var loadReadings = []reading[Load]{
	{"searchd_connections", "Connections that are open.", prometheus.GaugeValue,
		func(l Load) float64 { return float64(l.Connections) }},
	{"searchd_requests_in_hand", "Requests that have arrived and are being served.", prometheus.GaugeValue,
		func(l Load) float64 { return float64(l.Requests) }},
}

// WatchLoad adds a server's load. Call it once.
func (m *Metrics) WatchLoad(load func() Load) {
	m.registry.MustRegister(collectorFunc(func(to chan<- prometheus.Metric) { send(to, loadReadings, load(), nil) }))
}

// Cluster is what a node knows of its cluster.
type Cluster struct {
	Nodes, Differing int
	Registered       bool
	Forwarded        uint64
}

var clusterReadings = []reading[Cluster]{
	{"searchd_cluster_nodes", "Nodes among which this one shares out the scopes.", prometheus.GaugeValue,
		func(c Cluster) float64 { return float64(c.Nodes) }},
	{"searchd_cluster_differing_nodes", "Nodes whose plugins or settings differ from this one's.", prometheus.GaugeValue,
		func(c Cluster) float64 { return float64(c.Differing) }},
	{"searchd_cluster_registered", "1 while etcd has this node.", prometheus.GaugeValue,
		func(c Cluster) float64 { return oneIf(c.Registered) }},
	{"searchd_cluster_forwarded_total", "Calls sent to other nodes.", prometheus.CounterValue,
		func(c Cluster) float64 { return float64(c.Forwarded) }},
}

// WatchCluster adds a node's state. Call it once.
func (m *Metrics) WatchCluster(state func() Cluster) {
	m.registry.MustRegister(collectorFunc(func(to chan<- prometheus.Metric) { send(to, clusterReadings, state(), nil) }))
}

// WatchEngine adds an engine's state. Call it once.
func (m *Metrics) WatchEngine(stats func() core.Stats) {
	m.registry.MustRegister(collectorFunc(func(to chan<- prometheus.Metric) {
		send(to, engineReadings, stats(), nil)
	}))
}

// WatchFeed adds a feed's state, labelled by a scope_prefix that no other has.
func (m *Metrics) WatchFeed(prefix string, stats func() feed.Stats) {
	labels := prometheus.Labels{"feed": prefix}
	events := prometheus.NewDesc("searchd_feed_events_total", "A feed's passes, searches, sweeps, rebuilds and degradings.",
		[]string{"kind", "outcome", "reason"}, labels)
	m.registry.MustRegister(collectorFunc(func(to chan<- prometheus.Metric) {
		now := stats()
		send(to, feedReadings, now, labels)
		for c, n := range now.Counts {
			to <- prometheus.MustNewConstMetric(events, prometheus.CounterValue, float64(n), c.Kind, c.Outcome, c.Reason)
		}
	}))
}
