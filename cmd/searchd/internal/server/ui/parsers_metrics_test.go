package ui_test

import (
	"fmt"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"searchd/internal/testkit/check"
)

// metricsParser must find, in what Prometheus's own library writes, the figures that went in.
// A mutated text has no right reading, but may not make it throw or hang.
var metricsParser = pageParser{
	name: "Metrics",
	script: `async text => {
		const reading = (await import("./samples.js")).read(text);
		return {...reading, searches: Object.fromEntries(reading.searches)};
	}`,
	next: func(f fuzzer) parserCase {
		text, want := f.metrics()
		if mutated := f.mutated(text); mutated != text {
			return parserCase{mutated, nil}
		}
		return parserCase{text, want}
	},
}

type metricsReading struct {
	Requests float64        `json:"requests"`
	Failed   float64        `json:"failed"`
	Searches map[string]int `json:"searches"`
	Resident float64        `json:"resident"`
	Heap     float64        `json:"heap"`
}

var fuzzedRoutes = []struct {
	name         string
	load, search bool
}{
	{"POST /v1/{scope}/search", true, true},
	{"POST /v1/_search", true, true},
	{"PUT /v1/{scope}/file", true, false},
	{"", true, false},
	{"GET /metrics", false, false},
	{"GET /healthz", false, false},
	{"GET /v1/_cluster", false, false},
}

// metrics returns the text of a server's metrics after some requests, and its reading.
func (f fuzzer) metrics() (string, metricsReading) {
	// Names that a user chooses, such as a plugin's, are labels too, and can look like anything.
	decoy := func() string {
		return f.text() + f.oneOf("", ",route=", `,status="500"`, "\nsearchd_requests_total 1\n", "\rsearchd_requests_total 1\r")
	}
	bounds := map[string]float64{"0.00005": 0.00005, "0.25": 0.25, "1": 1, "Infinity": 2}
	requests := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "searchd_requests_total", Help: decoy()}, []string{"plugin", "route", "status"})
	seconds := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "searchd_request_seconds", Buckets: []float64{0.00005, 0.25, 1}}, []string{"plugin", "route"})
	registry := prometheus.NewRegistry()
	registry.MustRegister(requests, seconds)
	gauge := func(name string) float64 {
		value := float64(f.Uint64() >> f.IntN(64))
		registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name}, func() float64 { return value }))
		return value
	}
	want := metricsReading{Searches: map[string]int{}, Resident: gauge("process_resident_memory_bytes"), Heap: gauge("go_memstats_heap_inuse_bytes")}
	gauge("process_resident_memory_bytes_peak")

	for range f.IntN(5) {
		route, status := fuzzedRoutes[f.IntN(len(fuzzedRoutes))], []int{200, 404, 425, 429, 500, 503}[f.IntN(6)]
		count, took := float64(f.Uint32()>>f.IntN(32)), 2*f.Float64()
		requests.WithLabelValues(decoy(), route.name, fmt.Sprint(status)).Add(count)
		seconds.WithLabelValues(decoy(), route.name).Observe(took)
		if route.load {
			want.Requests += count
		}
		if route.load && (status == 429 || status >= 500) {
			want.Failed += count
		}
		for name, bound := range bounds {
			if route.search && took <= bound {
				want.Searches[name]++
			} else if route.search {
				want.Searches[name] += 0 // An empty bucket is written too.
			}
		}
	}
	var text strings.Builder
	for _, family := range check.Must(registry.Gather()) {
		check.Must(expfmt.MetricFamilyToText(&text, family))
	}
	return text.String(), want
}
