package main

import (
	"fmt"
	"slices"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/shop"
)

func init() {
	setUp := func(r *shopRun) error { return r.withMeilisearch(func(meilisearch) error { return nil }) }
	bench.Register(bench.Suite{Name: "shop-page", Order: 120, FullOnly: true, Profiles: true, Setup: onShop(setUp), Run: onShop(runPage)})
}

const (
	pageRow  = "a results page over HTTP while typing"
	pageHits = 20
)

// A page is what is checked of either side's answer.
type page struct {
	prices      []float64
	highlighted bool
	// unmarkedStart says that every hit has the search's one short word, in a place that this side never highlights.
	unmarkedStart bool
	// matches is the sum of the counts of colours, and facets the number of facets.
	matches, facets int
}

// A pageSource asks one side for the page of a search. Its time leaves out decoding the answer.
type pageSource func(i int) (page, time.Duration, error)

func (pages pageSource) searcher() searcher {
	return oneByOne(func(i int) (time.Duration, error) {
		_, took, err := pages(i)
		return took, err
	})
}

func pageRequest(s shop.Search) object {
	return object{
		"q": s.Text(), "match": "most", "typos": true, "prefix": true, "limit": pageHits, "filter": priceFilter(s),
		"count": true, "facets": shop.Facets, "include": []string{"fields", "highlights", "marks"},
	}
}

func (s *server) pages(bodies [][]byte) pageSource {
	return func(i int) (p page, took time.Duration, err error) {
		var answer struct {
			Results []struct {
				Fields     shop.Fields `json:"fields"`
				Highlights [][2]int    `json:"highlights"`
				Marks      object      `json:"marks"`
			} `json:"results"`
			Total  int `json:"total"`
			Facets map[string][]struct {
				Count int `json:"count"`
			} `json:"facets"`
		}
		took, err = s.exchange("search", bodies[i], decodeInto(&answer))
		for _, hit := range answer.Results {
			p.prices = append(p.prices, hit.Fields.Price)
			p.highlighted = p.highlighted || len(hit.Highlights) > 0 || len(hit.Marks) > 0
		}
		for _, facet := range answer.Facets["color"] {
			p.matches += facet.Count
		}
		if p.facets = len(answer.Facets); err == nil && p.matches != answer.Total {
			err = fmt.Errorf("%s: the total is %d, and the colours add up to %d", bodies[i], answer.Total, p.matches)
		}
		return p, took, err
	}
}

func runPage(r *shopRun) error {
	searches := r.records.Typed(shopSearches)
	bodies := bodiesOf(searches, pageRequest)
	return r.serveShop("", func(s *server) error {
		matches, err := checkPages(s.pages(bodies), searches)
		if err != nil {
			return err
		}
		if r.Profile != "" {
			return s.profile(r.Profile, profileSpan, func() error { return r.alone(pageRow, overHTTP(s, bodies), s.cmd.Process.Pid) })
		}
		return r.withMeilisearch(func(m meilisearch) error { return r.comparePages(m, searches, s.pages(bodies), matches) })
	})
}

// comparePages holds the target against the faster of Meilisearch's two ways to fall back on fewer words.
func (r *shopRun) comparePages(m meilisearch, searches []shop.Search, ours pageSource, ourMatches []float64) error {
	names := []string{`"all", then "last" if nothing is found`, `"last"`}
	theirs := []pageSource{m.pages(searches, "all", "last"), m.pages(searches, "last")}
	facets, err := m.tune(theirs[0])
	if err != nil {
		return err
	}
	var notes []string
	for i, pages := range theirs {
		matches, err := checkPages(pages, searches)
		if err != nil {
			return fmt.Errorf("from Meilisearch: %w", err)
		}
		notes = append(notes, fmt.Sprintf("Meilisearch %s, matching %s, with %s; %s", meilisearchVersion, names[i], facets, describeMatches(ourMatches, matches)))
	}
	times, err := inTurns(9, theirs[0].searcher(), theirs[1].searcher(), ours.searcher())
	if err != nil {
		return err
	}
	faster := 0
	if times[1].Median() < times[0].Median() {
		faster = 1
	}
	r.compare(pageRow, "Meilisearch", 2, times[2], times[faster], notes[faster])
	r.compare(pageRow, "Meilisearch's slower strategy", 0, times[2], times[1-faster], notes[1-faster])
	return nil
}

// checkPages returns how many records each search matches. It fails unless every page is full, filtered,
// counted and highlighted, and nearly all have hits.
func checkPages(pages pageSource, searches []shop.Search) (matches []float64, err error) {
	withHits := 0
	for i, s := range searches {
		p, _, err := pages(i)
		if err != nil {
			return nil, err
		}
		outside := func(price float64) bool { return price < float64(s.Prices[0]) || price >= float64(s.Prices[1]) }
		if len(p.prices) != min(p.matches, pageHits) || slices.ContainsFunc(p.prices, outside) || p.matches > 0 && p.facets != len(shop.Facets) {
			return nil, fmt.Errorf("the page of %+v is %+v", s, p)
		}
		if matches = append(matches, float64(p.matches)); p.matches == 0 {
			continue
		}
		if withHits++; !p.highlighted && !p.unmarkedStart {
			return nil, fmt.Errorf("the page of %+v has no highlight", s)
		}
	}
	if withHits < len(searches)*9/10 {
		return nil, fmt.Errorf("only %d of %d pages have a hit", withHits, len(searches))
	}
	return matches, nil
}

// describeMatches says how alike the sides' work is.
func describeMatches(ours, theirs []float64) string {
	near := 0
	for i := range ours {
		if max(ours[i], theirs[i]) <= 1.1*min(ours[i], theirs[i]) {
			near++
		}
	}
	return fmt.Sprintf("matches: median %.0f and %.0f, mean %.0f and %.0f, within a tenth on %d%% of pages",
		bench.Median(ours), bench.Median(theirs), bench.Mean(ours), bench.Mean(theirs), 100*near/len(ours))
}
