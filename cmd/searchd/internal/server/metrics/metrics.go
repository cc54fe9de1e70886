// Package metrics owns what /metrics shows. Every label takes its values from the
// program or from the configuration, so none grows with scopes or requests, and
// none holds a scope's name or a user's text.
package metrics

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"searchd/cmd/searchd/internal/feed"
	"searchd/core"
)

// The bounds of histograms, in seconds.
var (
	quick = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 30}
	slow  = []float64{.001, .005, .025, .1, .5, 2.5, 10, 60, 300, 1800}
)

// Metrics are those of one server. They are safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry

	requests, pluginFailures *prometheus.CounterVec
	requestTime, pluginTime  *prometheus.HistogramVec
	work                     map[core.Work]workMetrics
}

type workMetrics struct {
	time prometheus.Observer
	// failures is nil where they show as failed requests.
	failures prometheus.Counter
}

// New returns Metrics that have counted nothing, beside those of Go and the process.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.requests = m.counter("searchd_requests_total", "Requests answered.", "route", "status")
	m.requestTime = m.histogram("searchd_request_seconds", "Time from a request's header to its answer.", quick, "route")
	m.pluginTime = m.histogram("searchd_plugin_call_seconds", "Time of a plugin's call, with its wait for an instance.", quick, "plugin")
	m.pluginFailures = m.counter("searchd_plugin_failures_total", "Calls of a plugin that failed.", "plugin")

	legs := m.histogram("searchd_leg_seconds", "Time of one leg of a search in one scope.", quick, "leg")
	upkeep := m.histogram("searchd_upkeep_seconds", "Time of a merge, an erasure or a collection.", slow, "work")
	upkeepFailures := m.counter("searchd_upkeep_failures_total", "Merges, erasures and collections that failed.", "work")
	m.work = map[core.Work]workMetrics{core.WorkCommit: {
		m.histogram("searchd_commit_seconds", "Time to build and store a commit.", quick).WithLabelValues(),
		m.counter("searchd_commit_failures_total", "Attempts to commit that failed.").WithLabelValues(),
	}}
	for _, leg := range []core.Work{core.WorkLexicalLeg, core.WorkSemanticLeg} {
		m.work[leg] = workMetrics{time: legs.WithLabelValues(string(leg))}
	}
	for _, work := range []core.Work{core.WorkMerge, core.WorkErasure, core.WorkCollection} {
		m.work[work] = workMetrics{upkeep.WithLabelValues(string(work)), upkeepFailures.WithLabelValues(string(work))}
	}
	return m
}

func (m *Metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	m.registry.MustRegister(c)
	return c
}

func (m *Metrics) histogram(name, help string, bounds []float64, labels ...string) *prometheus.HistogramVec {
	h := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: bounds}, labels)
	m.registry.MustRegister(h)
	return h
}

// Handler answers in Prometheus's formats.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true})
}

// Route returns what counts the requests to one route, which has no series until
// its first.
func (m *Metrics) Route(name string) func(status int, took time.Duration) {
	times := sync.OnceValue(func() prometheus.Observer { return m.requestTime.WithLabelValues(name) })
	ok := sync.OnceValue(func() prometheus.Counter { return m.requests.WithLabelValues(name, "200") })
	return func(status int, took time.Duration) {
		times().Observe(took.Seconds())
		if status == http.StatusOK {
			ok().Inc()
		} else {
			m.requests.WithLabelValues(name, strconv.Itoa(status)).Inc()
		}
	}
}

// Work is for core.Options.Observe.
func (m *Metrics) Work(work core.Work, took time.Duration, err error) {
	t, known := m.work[work]
	if !known {
		return
	}
	t.time.Observe(took.Seconds())
	if t.failures != nil && failed(err) {
		t.failures.Inc()
	}
}

// PluginCall is for host.Options.Observe.
func (m *Metrics) PluginCall(plugin string, took time.Duration, err error) {
	m.pluginTime.WithLabelValues(plugin).Observe(took.Seconds())
	// The series starts at zero, or a rate would miss the first failure.
	if failures := m.pluginFailures.WithLabelValues(plugin); failed(err) {
		failures.Inc()
	}
}

// failed reports an error other than a cancellation.
func failed(err error) bool { return err != nil && !errors.Is(err, context.Canceled) }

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
		to.gauge("searchd_pending_vectors", "Chunks that wait for their vectors.", float64(s.PendingVectors))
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
