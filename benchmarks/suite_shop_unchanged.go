package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/shop"
)

func init() {
	setUp := func(env *bench.Env) error {
		_, err := buildEarlier(env)
		return err
	}
	bench.Register(bench.Suite{Name: "shop-unchanged", Order: 124, FullOnly: true, Setup: setUp, Run: onShop(runUnchanged)})
}

// earlierCommit is the last that had no match, boost or patch.
const earlierCommit = "97946d4"

func buildEarlier(env *bench.Env) (string, error) {
	return buildCommit(env, earlierCommit, earlierCommit)
}

func runUnchanged(r *shopRun) error {
	today, todayErr := r.Binary()
	earlier, earlierErr := buildEarlier(r.Env)
	if err := errors.Join(todayErr, earlierErr); err != nil {
		return err
	}
	sides := [2]side{{"today", today}, {earlierCommit, earlier}}
	if err := r.compareIndexing(sides); err != nil {
		return err
	}
	return r.serve(sides[0], r.homeOf(sides[0]), "", func(ours *server) error {
		return r.serve(sides[1], r.homeOf(sides[1]), "", settled(func(theirs *server) error { return r.compareSearches(ours, theirs) }))
	})
}

func (r *shopRun) homeOf(who side) string { return filepath.Join(r.scratch, who.name) }

// compareIndexing leaves each side with a compacted scope that has no searchable field.
func (r *shopRun) compareIndexing(sides [2]side) error {
	var batches [][]byte
	for from := 0; from < r.records.Count(); from += shopBatch {
		body, err := json.Marshal(r.batchFrom(from))
		if err != nil {
			return err
		}
		batches = append(batches, body)
	}
	var seconds, processor [2][]float64
	for _, i := range []int{0, 1, 1, 0, 0, 1} {
		if err := os.RemoveAll(r.homeOf(sides[i])); err != nil {
			return err
		}
		err := r.serve(sides[i], r.homeOf(sides[i]), "", func(s *server) error {
			start := time.Now()
			if err := s.loadAndCompact(batches); err != nil {
				return err
			}
			ticks, err := s.processorTicks()
			seconds[i], processor[i] = append(seconds[i], time.Since(start).Seconds()), append(processor[i], float64(ticks)/100)
			return err
		})
		if err != nil {
			return err
		}
	}
	note := fmt.Sprintf("processor time %.1f and %.1f s", bench.Median(processor[0]), bench.Median(processor[1]))
	r.report(timeRow("indexing and compacting, against "+earlierCommit, "s", 1, seconds[0], seconds[1], note))
	return nil
}

func (s *server) loadAndCompact(batches [][]byte) error {
	var senders errgroup.Group
	senders.SetLimit(2)
	for _, body := range batches {
		senders.Go(func() error {
			_, err := s.post("batch", body, `"committed"`)
			return err
		})
	}
	if err := senders.Wait(); err != nil {
		return err
	}
	_, err := s.post("compact", nil, `"segments"`)
	return err
}

func (r *shopRun) compareSearches(ours, theirs *server) error {
	plain := r.records.Plain(shopSearches)
	for _, kind := range []struct {
		name   string
		bodies [][]byte
	}{
		{"a plain top 10", bodiesOf(plain, func(s shop.Search) object { return object{"q": s.Text()} })},
		{"a filtered top 10", bodiesOf(plain, func(s shop.Search) object { return object{"q": s.Text(), "filter": priceFilter(s)} })},
		{"count, facets and sort", bodiesOf(r.records.Sorted(shopSearches), sortedRequest)},
	} {
		if err := sameAnswers(ours, theirs, kind.bodies); err != nil {
			return err
		}
		times, err := inTurns(9, overHTTP(ours, kind.bodies), overHTTP(theirs, kind.bodies))
		if err != nil {
			return err
		}
		r.compare(kind.name+" over HTTP", earlierCommit, 1, times[0], times[1], "")
	}
	return nil
}

// sameAnswers fails unless both servers give the same hits, totals and facets.
func sameAnswers(ours, theirs *server, bodies [][]byte) error {
	for _, body := range bodies {
		var answers [2]struct {
			Results []hit `json:"results"`
			Total   int   `json:"total"`
			Facets  any   `json:"facets"`
		}
		for i, s := range []*server{ours, theirs} {
			if _, err := s.exchange("search", body, decodeInto(&answers[i])); err != nil {
				return err
			}
		}
		if !reflect.DeepEqual(answers[0], answers[1]) {
			return fmt.Errorf("the answers to %s differ:\n%.600s\n%.600s", body, fmt.Sprint(answers[0]), fmt.Sprint(answers[1]))
		}
	}
	return nil
}
