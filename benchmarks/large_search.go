package main

import (
	"context"
	"fmt"
	"slices"
)

// A hit is what a search says of one section, as far as answers are compared.
type hit struct {
	Source  string   `json:"source"`
	Section string   `json:"section"`
	Snippet string   `json:"snippet"`
	Score   float64  `json:"score"`
	Signals []string `json:"signals"`
}

// searchEach sends searches one after another, and returns the hits and milliseconds of each.
func (s *server) searchEach(bodies [][]byte) (hits [][]hit, times []float64, err error) {
	for _, body := range bodies {
		var answer struct {
			Results []hit `json:"results"`
		}
		took, err := s.exchange("search", body, decodeInto(&answer))
		if err != nil {
			return nil, nil, err
		}
		hits, times = append(hits, answer.Results), append(times, took.Seconds()*1e3)
	}
	return hits, times, nil
}

// keepSearching searches without pause until ctx ends, and returns the milliseconds, sorted.
func (s *server) keepSearching(ctx context.Context, bodies [][]byte) (times []float64, err error) {
	for i := 0; i == 0 || ctx.Err() == nil; i++ {
		took, err := s.post("search", bodies[i%len(bodies)], `"snippet"`)
		if err != nil {
			return nil, fmt.Errorf("search %d: %w", i, err)
		}
		times = append(times, took.Seconds()*1e3)
	}
	slices.Sort(times)
	return times, nil
}

// recallOf returns the share of the wanted sections that were found for the same queries.
func recallOf(found, wanted [][]hit) float64 {
	var shared, total float64
	for query, hits := range wanted {
		for _, want := range hits {
			total++
			if slices.ContainsFunc(found[query], func(h hit) bool { return h.Source == want.Source && h.Section == want.Section }) {
				shared++
			}
		}
	}
	return shared / max(1, total)
}
