package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/shop"
	"searchd/core"
)

func init() {
	bench.Register(bench.Suite{Name: "shop-boost", Order: 122, FullOnly: true, Profiles: true, Run: onShop(runBoost)})
}

// A boosting is a request's boost, and the factor that it should give a record.
type boosting struct {
	name   string
	boost  func(shop.Search) []object
	factor func(shop.Search, shop.Record) float64
}

var boostings = []boosting{
	{
		"a top 10 boosted by sales",
		func(shop.Search) []object { return []object{{"field": "sales", "weight": 1}} },
		func(_ shop.Search, p shop.Record) float64 { return 1 + math.Log1p(float64(p.Sales)) },
	},
	{
		"a top 10 boosted by a filter",
		func(s shop.Search) []object { return []object{{"filter": object{"color": s.Color}, "factor": 2}} },
		func(s shop.Search, p shop.Record) float64 {
			if p.Color == s.Color {
				return 2
			}
			return 1
		},
	},
}

func runBoost(r *shopRun) error {
	searches := r.records.Plain(shopSearches)
	plain, err := queriesOf(searches, func(s shop.Search) object { return object{"q": s.Text(), "bare": true} })
	if err != nil {
		return err
	}
	return r.openShop(func(scope *core.Scope) error {
		sides := []searcher{inProcess(scope, plain)}
		for _, b := range boostings {
			boosted, err := queriesOf(searches, func(s shop.Search) object { return object{"q": s.Text(), "bare": true, "boost": b.boost(s)} })
			if err != nil {
				return err
			}
			for i := 0; i < shopSearches; i += turnLength {
				if err := r.checkBoosted(scope, plain[i], boosted[i], func(p shop.Record) float64 { return b.factor(searches[i], p) }); err != nil {
					return fmt.Errorf("%s, for %q: %w", b.name, plain[i].Q, err)
				}
			}
			sides = append(sides, inProcess(scope, boosted))
		}
		if _, err := inTurns(1, sides...); err != nil {
			return err
		}
		return r.timeBoosts(sides[0], sides[1:])
	})
}

func (r *shopRun) timeBoosts(plain searcher, boosted []searcher) error {
	if r.Profile != "" {
		return errors.Join(r.alone("a plain top 10", plain, os.Getpid()), r.Profiled(func() (err error) {
			for i, b := range boostings {
				err = errors.Join(err, r.alone(b.name, boosted[i], os.Getpid()))
			}
			return err
		}))
	}
	times, err := inTurns(9, append(boosted, plain)...)
	if err != nil {
		return err
	}
	for i, b := range boostings {
		r.compare(b.name, "a plain one", 0.5, times[i], times[len(boosted)], "")
	}
	return nil
}

// checkBoosted weighs the plain search's first thousand hits itself. It fails if one of them
// should have been among the boosted hits, ahead of another.
func (r *shopRun) checkBoosted(scope *core.Scope, plain, boosted core.Query, factor func(shop.Record) float64) error {
	found, err := scope.Search(context.Background(), boosted)
	if err != nil || len(found.Results) == 0 {
		return errors.Join(err, errors.New("there are no hits"))
	}
	var ids []any
	for _, hit := range found.Results {
		ids = append(ids, hit.Source)
	}
	chosen, err := r.boostedScores(scope, plain, core.Filter{"$source": object{"$in": ids}}, factor)
	if err != nil {
		return err
	}
	others, err := r.boostedScores(scope, plain, core.Filter{"$source": object{"$nin": ids}}, factor)
	if err == nil && len(others) > 0 && slices.Max(others) > slices.Min(chosen)*1.001 {
		err = fmt.Errorf("a hit scores %g, and a record that was left out %g", slices.Min(chosen), slices.Max(others))
	}
	return err
}

func (r *shopRun) boostedScores(scope *core.Scope, q core.Query, among core.Filter, factor func(shop.Record) float64) (scores []float64, err error) {
	q.Filter, q.Limit, q.Include = among, 1000, []core.Include{core.IncludeScores}
	found, err := scope.Search(context.Background(), q)
	for _, hit := range found.Results {
		n, err := strconv.Atoi(hit.Source[1:])
		if err != nil {
			return nil, err
		}
		scores = append(scores, *hit.Scores.Lexical*factor(r.records.Record(n)))
	}
	return scores, err
}
