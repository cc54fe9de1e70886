package main

import (
	"context"
	"fmt"
	"runtime/pprof"
	"slices"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/vectors"
)

// profiledPerCase is the least time for which each case is profiled.
const profiledPerCase = 2 * time.Second

// alone times each of searchd's cases with no peer, under the profile's label "case".
func (r *vectorRun) alone() error {
	type profiled struct {
		label   string
		side    vectors.Side
		clients int
	}
	cases := []profiled{
		{"recall95", r.compacted[vectors.Usual], 1}, {"recall99", r.compacted[vectors.High], 1},
		{"service", r.inService, 1}, {"threads", r.compacted[vectors.Usual], r.Threads},
	}
	if r.onAVX2 != nil {
		cases = append(cases, profiled{"avx2", *r.onAVX2, 1})
	}
	for _, goal := range r.set.Goals() {
		if goal.Share != vectors.Unfiltered {
			cases = append(cases, profiled{fmt.Sprintf("filter%g%%", float64(goal.Share)/10), r.compacted[goal], 1})
		}
	}
	for _, c := range cases {
		var times bench.Latencies
		var err error
		pprof.Do(context.Background(), pprof.Labels("case", c.label), func(context.Context) {
			times, err = repeatFor(profiledPerCase, c.side, r.set.Queries, c.clients)
		})
		if err != nil {
			return err
		}
		r.Report(aloneRow(r.set.Name+", "+c.label, times, effortOf(c.side)))
	}
	return nil
}

// repeatFor times rounds of count queries until span has passed.
func repeatFor(span time.Duration, side vectors.Side, count, clients int) (times bench.Latencies, _ error) {
	for start := time.Now(); time.Since(start) < span; {
		round, err := vectors.TimeInTurns([]vectors.Side{side}, 1, count, clients)
		if err != nil {
			return nil, err
		}
		times = append(times, round[0].Microseconds...)
	}
	return times, nil
}

func aloneRow(name string, microseconds bench.Latencies, note string) bench.Row {
	all := slices.Concat(microseconds...)
	return bench.Row{
		Name: name, Ours: bench.Median(all), OursP99: bench.Percentile99(all), Unit: "µs",
		Note: fmt.Sprintf("%s; %.0f µs on average, of %d", note, bench.Mean(all), len(all)),
	}
}
