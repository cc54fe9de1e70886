package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/benchmarks/internal/bench"
	"searchd/core"
)

const (
	shopSearches = 300
	// turnLength searches go to one side before the next has them, so all sides meet the same machine.
	turnLength  = 20
	roundsSpan  = 20 * time.Second
	profileSpan = 5 * time.Second
)

// A searcher runs a range of a suite's searches on one side, and returns the milliseconds of each.
type searcher func(from, to int) ([]float64, error)

// oneByOne makes a searcher of a function that times one search.
func oneByOne(search func(i int) (time.Duration, error)) searcher {
	return func(from, to int) (times []float64, err error) {
		for i := from; i < to; i++ {
			took, err := search(i)
			if err != nil {
				return nil, err
			}
			times = append(times, took.Seconds()*1e3)
		}
		return times, nil
	}
}

func overHTTP(s *server, bodies [][]byte) searcher {
	return oneByOne(func(i int) (time.Duration, error) { return s.post("search", bodies[i], `"results"`) })
}

func inProcess(scope *core.Scope, queries []core.Query) searcher {
	return oneByOne(func(i int) (time.Duration, error) {
		start := time.Now()
		_, err := scope.Search(context.Background(), queries[i])
		return time.Since(start), err
	})
}

// inTurns times every search on every side in each round. The sides must be warm. Slow
// searches get fewer rounds, but at least two.
func inTurns(rounds int, sides ...searcher) ([]bench.Latencies, error) {
	all, start := make([]bench.Latencies, len(sides)), time.Now()
	for round := 0; round < rounds && (round < 2 || time.Since(start) < roundsSpan); round++ {
		for i := range all {
			all[i] = append(all[i], nil)
		}
		for from := 0; from < shopSearches; from += turnLength {
			for turn := range sides {
				// The order moves on, so that no side always goes first.
				i := (round + from/turnLength + turn) % len(sides)
				times, err := sides[i](from, from+turnLength)
				if err != nil {
					return nil, err
				}
				all[i][round] = append(all[i][round], times...)
			}
		}
	}
	return all, nil
}

func (r *shopRun) compare(name, against string, target float64, ours, theirs bench.Latencies, note string) {
	row := bench.Compare(ours, theirs, "ms")
	row.Name, row.Target, row.Note = name+", against "+against, target, note
	r.report(row)
}

// alone reports the processor time of a search, which a busy machine changes less than its latency.
func (r *shopRun) alone(name string, side searcher, pid int) error {
	before, err := processorTicksOf(pid)
	if err != nil {
		return err
	}
	var rounds bench.Latencies
	for start := time.Now(); time.Since(start) < profileSpan; {
		times, err := side(0, shopSearches)
		if err != nil {
			return err
		}
		rounds = append(rounds, times)
	}
	after, err := processorTicksOf(pid)
	const tickMilliseconds = 10
	r.Report(bench.Row{
		Name: name + ", processor time", Ours: float64(after-before) * tickMilliseconds / float64(len(rounds)*shopSearches), Unit: "ms",
		Note: fmt.Sprintf("by the clock: median %.3g ms, p99 %.3g ms", rounds.Median(), bench.Percentile99(slices.Concat(rounds...))),
	})
	return err
}

// profile writes the server's profile for the first span of do to a file.
func (s *server) profile(file string, span time.Duration, do func() error) error {
	var both errgroup.Group
	both.Go(do)
	both.Go(func() error {
		path := fmt.Sprintf("/debug/pprof/profile?seconds=%.0f", span.Seconds())
		_, err := s.send(http.MethodGet, path, nil, func(profile []byte) error { return os.WriteFile(file, profile, 0o644) })
		return err
	})
	return both.Wait()
}
