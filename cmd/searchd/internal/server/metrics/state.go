package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"searchd/cmd/searchd/internal/feed"
	"searchd/core"
)

// A scrape takes the metrics that are read when they are asked for, and not counted.
type scrape struct {
	metrics chan<- prometheus.Metric
	labels  prometheus.Labels
}

func (s scrape) gauge(name, help string, value float64) {
	s.metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, s.labels), prometheus.GaugeValue, value)
}

func (s scrape) counter(name, help string, value float64) {
	s.metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, s.labels), prometheus.CounterValue, value)
}

// collectorFunc is a collector that describes nothing, so that registering it reads
// nothing: measuring a large cache would delay every start.
type collectorFunc func(scrape)

func (collectorFunc) Describe(chan<- *prometheus.Desc)      {}
func (f collectorFunc) Collect(to chan<- prometheus.Metric) { f(scrape{metrics: to}) }

// WatchLoad adds what a server has in hand. Call it once.
func (m *Metrics) WatchLoad(load func() (connections, requests int)) {
	m.registry.MustRegister(collectorFunc(func(to scrape) {
		connections, requests := load()
		to.gauge("searchd_connections", "Connections that are open.", float64(connections))
		to.gauge("searchd_requests_in_hand", "Requests that have arrived and are being served.", float64(requests))
	}))
}

// Cluster is what a node knows of its cluster.
type Cluster struct {
	Nodes, Differing int
	Registered       bool
	Forwarded        uint64
}

// WatchCluster adds a node's state. Call it once.
func (m *Metrics) WatchCluster(state func() Cluster) {
	m.registry.MustRegister(collectorFunc(func(to scrape) {
		c := state()
		to.gauge("searchd_cluster_nodes", "Nodes among which this one shares out the scopes.", float64(c.Nodes))
		to.gauge("searchd_cluster_differing_nodes", "Nodes whose plugins or settings differ from this one's.", float64(c.Differing))
		to.gauge("searchd_cluster_registered", "1 while etcd has this node.", oneIf(c.Registered))
		to.counter("searchd_cluster_forwarded_total", "Calls sent to other nodes.", float64(c.Forwarded))
	}))
}

// WatchEngine adds an engine's state. Call it once.
func (m *Metrics) WatchEngine(stats func() core.Stats) {
	m.registry.MustRegister(collectorFunc(func(to scrape) {
		s := stats()
		to.gauge("searchd_open_scopes", "Scopes that are open.", float64(s.OpenScopes))
		to.gauge("searchd_erasures_pending", "Scopes that hold removed bytes.", float64(s.ErasuresPending))
		to.gauge("searchd_erasure_lag_seconds", "How far the most overdue erasure is past its deadline.", erasureLag(s))
		to.gauge("searchd_cache_bytes", "Size of the copies of a remote store's segments.", float64(s.CacheBytes))
		to.counter("searchd_cache_hydrations_total", "Openings of a scope that led to a download.", float64(s.Hydrations))
		to.counter("searchd_cache_evictions_total", "Scopes whose copies were evicted.", float64(s.Evictions))
		to.counter("searchd_cache_rehydrations_total", "Hydrations soon after the scope's eviction.", float64(s.Rehydrations))
	}))
}

// WatchFeed adds a feed's state, labelled by a scope_prefix that no other has.
func (m *Metrics) WatchFeed(prefix string, stats func() feed.Stats) {
	m.registry.MustRegister(collectorFunc(func(to scrape) {
		s := stats()
		to.labels = prometheus.Labels{"feed": prefix}
		to.gauge("searchd_feed_waiting_partitions", "Partitions that wait for a worker.", float64(s.Dirty))
		to.gauge("searchd_feed_degraded", "1 while notifications may have been lost since the last whole sweep.", oneIf(s.Degraded))
		for c, n := range s.Counts {
			to.labels = prometheus.Labels{"feed": prefix, "kind": c.Kind, "outcome": c.Outcome, "reason": c.Reason}
			to.counter("searchd_feed_events_total", "A feed's passes, searches, sweeps, rebuilds and degradings.", float64(n))
		}
	}))
}

func erasureLag(s core.Stats) float64 {
	if s.ErasureDue.IsZero() {
		return 0
	}
	return max(0, time.Since(s.ErasureDue).Seconds())
}

func oneIf(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
