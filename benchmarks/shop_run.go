package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/shop"
	"searchd/benchmarks/internal/work"
	"searchd/core"
	"searchd/core/storage/dir"
)

// The shop's searchable fields, for a server and in process.
const searchableSetting = "searchable = { brand = 3, category = 2 }\n"

var searchableWeights = core.NamedWeights{"brand": 3, "category": 2}

// An object is a JSON object.
type object = map[string]any

// A shopRun is one run of one of the suites on the catalogue of products.
type shopRun struct {
	// Of largeRun it uses the ways to keep, copy and serve a store.
	*largeRun
	records *shop.Catalogue
}

// onShop gives a suite, or its set-up, its shopRun.
func onShop(suite func(*shopRun) error) func(*bench.Env) error {
	return func(env *bench.Env) (err error) {
		r := &shopRun{largeRun: &largeRun{Env: env}}
		if r.records, err = shop.Open(env); err != nil {
			return err
		}
		if r.scratch, err = os.MkdirTemp(env.Dir, "shop-"); err != nil {
			return err
		}
		defer os.RemoveAll(r.scratch)
		return suite(r)
	}
}

// timedStep is work.Step for what is made of the records.
func (r *shopRun) timedStep(path, inputs string, build func() error) error {
	return work.Step(path, r.records.Inputs+inputs, func() error {
		defer func(start time.Time) { r.Logf("  took %.0f s", time.Since(start).Seconds()) }(time.Now())
		return build()
	})
}

// shopStore returns the catalogue as a compacted scope with searchable fields. Each checkout has its own.
func (r *shopRun) shopStore() (store, error) {
	home := filepath.Join(r.records.Dir, "searchd-"+work.Hash([]byte(r.Repo))[:8])
	who := side{name: "today"}
	code, err := r.codeOfStore(who, home)
	if err != nil {
		return store{}, err
	}
	return r.cachedStore(who, home, r.records.Inputs+searchableSetting+code, func(home string) (float64, error) {
		start := time.Now()
		err := withScope(home, r.fill)
		return time.Since(start).Seconds(), err
	})
}

func (r *shopRun) fill(scope *core.Scope) error {
	writers, ctx := errgroup.WithContext(context.Background())
	writers.SetLimit(r.Threads)
	for from := 0; from < r.records.Count(); from += shopBatch {
		writers.Go(func() error {
			_, err := scope.Batch(ctx, r.batchFrom(from))
			return err
		})
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	return scope.Compact(context.Background())
}

const shopBatch = 10_000

func (r *shopRun) batchFrom(first int) (batch core.Batch) {
	for n := first; n < min(first+shopBatch, r.records.Count()); n++ {
		p := r.records.Record(n)
		batch.Ops = append(batch.Ops, core.Op{Upsert: &core.Upsert{
			Source: p.ID, Title: p.Title,
			Fields:   core.Fields{"brand": p.Brand, "category": p.Category, "color": p.Color, "price": p.Price, "sales": p.Sales},
			Sections: []core.Section{{ID: "0", Chunks: []core.Chunk{{Text: p.Description}}}},
		}})
	}
	return batch
}

// withScope opens in this process the scope that a server in home would have.
func withScope(home string, use func(*core.Scope) error) (err error) {
	path := filepath.Join(home, "data")
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	files, err := dir.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, files.Close()) }()
	settings := core.DefaultSettings()
	settings.Searchable = &searchableWeights
	engine, err := core.Open(context.Background(), files, core.Options{Settings: func(string) core.Settings { return settings }})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	scope, err := engine.Scope("default")
	if err != nil {
		return err
	}
	return use(scope)
}

// openShop opens a copy of the shop's store in this process until use returns.
func (r *shopRun) openShop(use func(*core.Scope) error) error {
	loaded, err := r.shopStore()
	if err != nil {
		return err
	}
	if err := loaded.linkInto(r.scratch); err != nil {
		return err
	}
	return withScope(r.scratch, use)
}

// serveShop serves a copy of the shop's store until use returns.
func (r *shopRun) serveShop(settings string, use func(*server) error) error {
	loaded, err := r.shopStore()
	if err != nil {
		return err
	}
	if loaded.side.binary, err = r.Binary(); err != nil {
		return err
	}
	return r.serveCopy(loaded, searchableSetting+settings, use)
}

// bodiesOf returns the request for each search.
func bodiesOf(searches []shop.Search, request func(shop.Search) object) [][]byte {
	bodies := make([][]byte, len(searches))
	for i, s := range searches {
		var err error
		if bodies[i], err = json.Marshal(request(s), json.Deterministic(true)); err != nil {
			panic(err) // Requests hold only strings and numbers.
		}
	}
	return bodies
}

// queriesOf reads the same requests for a search in process.
func queriesOf(searches []shop.Search, request func(shop.Search) object) ([]core.Query, error) {
	queries := make([]core.Query, len(searches))
	for i, body := range bodiesOf(searches, request) {
		if err := json.Unmarshal(body, &queries[i], json.RejectUnknownMembers(true)); err != nil {
			return nil, fmt.Errorf("%s: %w", body, err)
		}
	}
	return queries, nil
}

func priceFilter(s shop.Search) object {
	return object{"price": object{"$gte": s.Prices[0], "$lt": s.Prices[1]}}
}
