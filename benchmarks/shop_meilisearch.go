package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/install"
	"searchd/benchmarks/internal/shop"
)

const (
	meilisearchVersion = "1.5.1"
	meilisearchIndex   = "/indexes/products"
	// meilisearchFields are the settings on which the index depends. They are set before any record is added.
	meilisearchFields = `{"searchableAttributes": ["title", "brand", "category", "description"],
		"filterableAttributes": ["brand", "category", "color", "price", "sales"]}`
)

// A meilisearch is the peer of the results page. Its key is searchd's token, so one client serves both.
type meilisearch struct{ *server }

// withMeilisearch serves the catalogue until use returns, and indexes it first if need be.
func (r *shopRun) withMeilisearch(use func(meilisearch) error) error {
	prefix, err := install.Conda(r.Env, "meilisearch", "meilisearch="+meilisearchVersion)
	if err != nil {
		return err
	}
	binary, home := filepath.Join(prefix, "bin", "meilisearch"), filepath.Join(r.records.Dir, "meilisearch")
	err = r.timedStep(home, meilisearchVersion+meilisearchFields, func() error {
		return r.serveMeilisearch(binary, home, func(m meilisearch) error { return m.load(r.records.Path) })
	})
	if err != nil {
		return err
	}
	return r.serveMeilisearch(binary, home, use)
}

func (r *shopRun) serveMeilisearch(binary, home string, use func(meilisearch) error) error {
	// It does not tell which port it got, so the system picks one beforehand.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := listener.Addr().String()
	m := meilisearch{&server{process: newProcess(binary, home, r.Threads,
		"--no-analytics", "--http-addr", address, "--env", "production", "--master-key", scaleToken, "--log-level", "ERROR",
		"--max-indexing-threads", fmt.Sprint(r.Threads), "--max-indexing-memory", "6Gb", "--http-payload-size-limit", "1Gb")}}
	m.client.Addr, m.client.ReadTimeout = address, patience
	if err := errors.Join(listener.Close(), os.MkdirAll(home, 0o755)); err != nil {
		return err
	}
	if err := m.start(); err != nil {
		return err
	}
	if err = m.awaitHealth(); err == nil {
		err = use(m)
	}
	// It has no handler for the signal, so its status only matters after a failure.
	stopped := errors.Join(m.cmd.Process.Signal(syscall.SIGTERM), m.wait())
	if err != nil {
		return errors.Join(err, stopped)
	}
	return nil
}

func (m meilisearch) awaitHealth() (err error) {
	for start := time.Now(); time.Since(start) < 2*time.Minute; time.Sleep(pollInterval) {
		if _, err = m.send(http.MethodGet, "/health", nil, decodeInto(new(any))); err == nil {
			break
		}
	}
	return err
}

// load adds all records at once, which is how Meilisearch indexes fastest.
func (m meilisearch) load(path string) error {
	records, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := m.configure(meilisearchFields); err != nil {
		return err
	}
	return m.runTask(http.MethodPost, "/documents?primaryKey=id", "application/x-ndjson", records)
}

func (m meilisearch) configure(settings string) error {
	return m.runTask(http.MethodPatch, "/settings", "application/json", []byte(settings))
}

// runTask changes the index, and waits until the change is made.
func (m meilisearch) runTask(method, route, contentType string, body []byte) error {
	var task struct {
		ID     int    `json:"taskUid"`
		Status string `json:"status"`
		Error  any    `json:"error"`
	}
	_, err := m.sendAs(contentType, method, meilisearchIndex+route, body, decodeInto(&task))
	for err == nil && (task.Status == "enqueued" || task.Status == "processing") {
		time.Sleep(pollInterval)
		_, err = m.send(http.MethodGet, fmt.Sprint("/tasks/", task.ID), nil, decodeInto(&task))
	}
	if err == nil && task.Status != "succeeded" {
		err = fmt.Errorf("the task of %s is %s: %v", route, task.Status, task.Error)
	}
	return err
}

// A meilisearchPage is Meilisearch's answer, as far as it is checked.
type meilisearchPage struct {
	Hits []struct {
		Price     float64 `json:"price"`
		Formatted struct {
			Title       string `json:"title"`
			Description string `json:"description"`
			Brand       string `json:"brand"`
		} `json:"_formatted"`
	} `json:"hits"`
	Facets map[string]map[string]int `json:"facetDistribution"`
}

// longestUnmarkedStart is the length of the common starts of words that Meilisearch indexes. It
// finds the words that have such a start, but does not highlight them.
const longestUnmarkedStart = 4

func (m meilisearchPage) page(s shop.Search) (p page) {
	p.unmarkedStart = len(s.Words) == 1 && len(s.Words[0]) <= longestUnmarkedStart
	for _, hit := range m.Hits {
		text := strings.Join([]string{"", hit.Formatted.Title, hit.Formatted.Brand, hit.Formatted.Description}, " ")
		p.unmarkedStart = p.unmarkedStart && strings.Contains(strings.ToLower(text), " "+s.Words[0])
		p.prices = append(p.prices, hit.Price)
		p.highlighted = p.highlighted || strings.Contains(hit.Formatted.Title+hit.Formatted.Description, "<em>")
	}
	// Its total is an estimate, and ends at 1,000. Every record has one colour.
	for _, count := range m.Facets["color"] {
		p.matches += count
	}
	p.facets = len(m.Facets)
	return p
}

// pages returns a function that asks for the page of a search by each of some matching strategies in
// turn, until one has hits. The answer is the last, and the time that of all.
func (m meilisearch) pages(searches []shop.Search, strategies ...string) pageSource {
	var bodies [][][]byte
	for _, strategy := range strategies {
		bodies = append(bodies, bodiesOf(searches, func(s shop.Search) object {
			return object{
				"q": s.Text(), "matchingStrategy": strategy, "limit": pageHits, "facets": shop.Facets,
				"filter":                fmt.Sprintf("price %d TO %.3f", s.Prices[0], float64(s.Prices[1])-0.001),
				"attributesToHighlight": []string{"title", "description"},
			}
		}))
	}
	return func(i int) (p page, total time.Duration, err error) {
		for _, each := range bodies {
			var answer meilisearchPage
			took, err := m.send(http.MethodPost, meilisearchIndex+"/search", each[i], decodeInto(&answer))
			if p, total = answer.page(searches[i]), total+took; err != nil || len(p.prices) > 0 {
				return p, total, err
			}
		}
		return p, total, nil
	}
}

// tune gives Meilisearch the faster of its two ways to the commonest values of a facet, and says which.
// It also turns off ranking by the words' proximity, which searchd does not do.
func (m meilisearch) tune(pages pageSource) (string, error) {
	const settings = `{"rankingRules": ["words", "typo", "attribute", "exactness"],
		"faceting": {"maxValuesPerFacet": %d, "sortFacetValuesBy": {"*": %q}}}`
	ways := []struct{ name, settings string }{
		{"its 100 commonest values a facet", fmt.Sprintf(settings, 100, "count")},
		{"all values of a facet, unsorted", fmt.Sprintf(settings, 10_000, "alpha")},
	}
	var medians [2]float64
	for i, way := range slices.Concat(ways, ways) { // The first pass only warms up.
		if err := m.configure(way.settings); err != nil {
			return "", err
		}
		times, err := pages.searcher()(0, 3*turnLength)
		if err != nil {
			return "", err
		}
		medians[i%len(ways)] = bench.Median(times)
	}
	best := ways[slices.Index(medians[:], slices.Min(medians[:]))]
	return best.name, m.configure(best.settings)
}
