package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/shop"
	"searchd/core"
)

func init() {
	setUp := func(r *shopRun) error {
		_, _, err := r.luceneIndex()
		return err
	}
	bench.Register(bench.Suite{Name: "shop-facets", Order: 121, FullOnly: true, Profiles: true, Setup: onShop(setUp), Run: onShop(runFacets)})
}

const facetsRow = "count, facets and sort in process"

// sortedRequest uses only what release 1 had, so that older builds can answer it too.
func sortedRequest(s shop.Search) object {
	filter, order := object{}, "asc"
	if s.Prices != [2]int{} {
		filter = priceFilter(s)
	}
	if s.Descending {
		order = "desc"
	}
	request := object{"filter": filter, "count": true, "facets": shop.Facets, "sort": object{"field": s.SortBy, "order": order}, "bare": true}
	if len(s.Words) == 0 {
		filter["category"] = s.Category
	} else {
		request["syntax"], request["q"] = "web", "+"+strings.Join(s.Words, " +")
	}
	return request
}

func runFacets(r *shopRun) error {
	searches := r.records.Sorted(shopSearches)
	queries, err := queriesOf(searches, sortedRequest)
	if err != nil {
		return err
	}
	return r.openShop(func(scope *core.Scope) error {
		answers, totals, err := describeAnswers(scope, queries)
		if err != nil {
			return err
		}
		ours := inProcess(scope, queries)
		if r.Profile != "" {
			return r.Profiled(func() error { return r.alone(facetsRow, ours, os.Getpid()) })
		}
		return r.withLucene(func(lucene luceneShop) error {
			if err := r.checkAndWarm(lucene, searches, answers); err != nil {
				return err
			}
			times, err := inTurns(15, ours, lucene.searcher("bulk", searches), lucene.searcher("module", searches))
			if err != nil {
				return err
			}
			ways := []string{"a collector that reads doc values in bulk", "its facet module"}
			if times[2].Median() < times[1].Median() {
				times[1], times[2], ways[0], ways[1] = times[2], times[1], ways[1], ways[0]
			}
			note := fmt.Sprintf("Lucene %s, with %s; %.0f matches at the median, %.0f on average", lucene.version, ways[0], bench.Median(totals), bench.Mean(totals))
			r.compare(facetsRow, "Lucene", 1.5, times[0], times[1], note)
			r.compare(facetsRow, "Lucene with "+ways[1], 0, times[0], times[2], "")
			return nil
		})
	})
}

// describeAnswers writes each answer's total, hits and facets as Lucene's side does.
func describeAnswers(scope *core.Scope, queries []core.Query) (answers []string, totals []float64, err error) {
	for _, q := range queries {
		found, err := scope.Search(context.Background(), q)
		if err != nil {
			return nil, nil, err
		}
		text := fmt.Append(nil, *found.Total)
		for _, hit := range found.Results {
			text = fmt.Append(text, " ", hit.Source)
		}
		for _, field := range shop.Facets {
			for _, facet := range found.Facets[field] {
				text = fmt.Appendf(text, " %v=%d", facet.Value, facet.Count)
			}
		}
		answers, totals = append(answers, string(text)), append(totals, float64(*found.Total))
	}
	return answers, totals, nil
}

// checkAndWarm fails unless both of Lucene's ways give exactly searchd's answers. Then it gives
// Java's compiler its time.
func (r *shopRun) checkAndWarm(lucene luceneShop, searches []shop.Search, ours []string) error {
	ways := []string{"bulk", "module"}
	for _, way := range ways {
		_, theirs, err := lucene.search(way, "answers", searches)
		if err != nil {
			return err
		}
		for i := range ours {
			if ours[i] != theirs[i] {
				return fmt.Errorf("the answers to %+v differ:\nsearchd: %.300s\nLucene, %s: %.300s", searches[i], ours[i], way, theirs[i])
			}
		}
	}
	for start := time.Now(); time.Since(start) < r.span(15*time.Second); {
		for _, way := range ways {
			if _, _, err := lucene.search(way, "times", searches); err != nil {
				return err
			}
		}
	}
	return nil
}
