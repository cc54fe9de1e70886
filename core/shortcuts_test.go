package core

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/core/internal/fakestore"
	"searchd/internal/limits"
)

// putProducts commits batches of some sizes, deletes a tenth, and returns the live products. Each
// batch has a few brands of its own.
func (r *fixture) putProducts(random *rand.Rand, sizes ...int) (live []*Upsert) {
	skewed := func(n float64) int { return int(math.Pow(n, random.Float64())) }
	for batch, size := range sizes {
		ops := make([]Op, size)
		for i := range ops {
			words := make([]string, 1+random.IntN(6))
			for j := range words {
				words[j] = fmt.Sprint("w", skewed(200))
			}
			u := &Upsert{
				Source: fmt.Sprint(random.IntN(100), "/", batch, "/", i), Sections: []Section{{ID: "s", Chunks: []Chunk{{Text: strings.Join(words, " ")}}}},
				Fields: Fields{
					"brand": oneOf(random, fmt.Sprint("b", skewed(60)), fmt.Sprint("b", skewed(20), "/", batch)), "n": i % 10,
					"tags": []any{fmt.Sprint("a", skewed(9)), fmt.Sprint("z", skewed(30))}, "model": fmt.Sprint("m", random.IntN(3000)),
					"maker": fmt.Sprint("k", random.IntN(200)), "seller": fmt.Sprint("s", random.IntN(1000)),
				},
			}
			if random.IntN(8) > 0 {
				u.Fields["sales"] = int64(skewed(1 + float64(skewed(1e5))))
			}
			if ops[i].Upsert = u; i%10 != 3 {
				live = append(live, u)
			}
		}
		r.commit(Batch{Ops: ops})
	}
	r.commit(Batch{Ops: []Op{{Delete: &Delete{Filter: Filter{"n": 3}}}}})
	return live
}

func facetOfProducts(products []*Upsert, field string) []Facet {
	counts := map[string]int{}
	for _, u := range products {
		values, ok := u.Fields[field].([]any)
		if !ok && u.Fields[field] != nil {
			values = []any{u.Fields[field]}
		}
		for _, value := range values {
			counts[value.(string)]++
		}
	}
	facets := []Facet{}
	for _, value := range slices.Sorted(maps.Keys(counts)) {
		facets = append(facets, Facet{value, counts[value]})
	}
	slices.SortStableFunc(facets, func(a, b Facet) int { return b.Count - a.Count })
	return facets[:min(len(facets), limits.FacetValues)]
}

func sortBySales(products []*Upsert, descending bool) {
	place := func(u *Upsert) int64 {
		switch sales, ok := u.Fields["sales"].(int64); {
		case !ok:
			return math.MaxInt64
		case descending:
			return -sales
		default:
			return sales
		}
	}
	slices.SortFunc(products, func(a, b *Upsert) int {
		return cmp.Or(cmp.Compare(place(a), place(b)), strings.Compare(a.Source, b.Source))
	})
}

// Large segments have labels and facet words, fill several batches and remember their filters.
func TestFacetsAndSortsOfLargeSegmentsEqualTheNaiveOnes(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		random := rand.New(rand.NewPCG(2, 22))
		live := r.putProducts(random, 1900, 5000, 40)
		for round := range 90 {
			if round >= 25 && round%3 == 0 {
				u, fields := live[1800+random.IntN(4000)], Fields{oneOf(random, "brand", "maker"): fmt.Sprint("a", round)}
				r.commit(Batch{Ops: []Op{{Patch: &Patch{Source: u.Source, Fields: fields}}}})
				u.Fields = maps.Clone(u.Fields)
				maps.Copy(u.Fields, fields)
			}
			if round == 70 {
				r.must(r.Compact(r.ctx))
			}
			word, below, descending := oneOf(random, "", "w1", "w7", "w150"), oneOf(random, 1, 6, 10), random.IntN(2) == 0
			fields := []string{"brand", "tags", "model", "maker", "seller", "absent"} // They do not all fit in a word.
			random.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
			fields = fields[:1+random.IntN(len(fields))]
			answer, err := r.Search(r.ctx, Query{
				Q: word, Filter: Filter{"n": Filter{"$lt": below}}, Count: true, Facets: fields, Bare: true,
				Sort: &Sort{Field: "sales", Order: map[bool]Order{false: Ascending, true: Descending}[descending]}, Limit: oneOf(random, 1, 10, 1000),
			})
			r.must(err)
			matches := slices.DeleteFunc(slices.Clone(live), func(u *Upsert) bool {
				return u.Fields["n"].(int) >= below || word != "" && !slices.Contains(strings.Fields(u.Sections[0].Chunks[0].Text), word)
			})
			r.equal(*answer.Total, len(matches))
			r.equal(len(answer.Facets), len(fields))
			for field, facets := range answer.Facets {
				r.equal(facets, facetOfProducts(matches, field))
			}
			sortBySales(matches, descending)
			r.equal(len(answer.Results) > 0, len(matches) > 0)
			for i, hit := range answer.Results {
				r.equal(hit.Source, matches[i].Source)
			}
		}
	})
}

// A last key of the score makes the lexical leg score every match, and no longer just the first.
func TestSortedHitsHaveTheScoresThatAWalkWouldGiveThem(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		random := rand.New(rand.NewPCG(4, 22))
		r.putProducts(random, 2000, 40)
		for range 100 {
			q := Query{
				Q: oneOf(random, "w1", "w2 w90", "+w1 +w3 w5", `"w1 w2" -w4`, "w3 w1"), Syntax: Web, Prefix: random.IntN(3) == 0, Count: true,
				Sort: &Sort{Field: "sales", Then: &Sort{Field: "$source"}}, Limit: oneOf(random, 5, 100, 101), Include: []Include{IncludeScores},
			}
			later, err := r.Search(r.ctx, q)
			r.must(err)
			q.Sort.Then.Then = &Sort{Field: "$score"}
			walked, err := r.Search(r.ctx, q)
			r.must(err)
			r.equal(*later.Total, *walked.Total)
			r.equal(later.Results, walked.Results)
		}
	})
}

// A count makes the lexical leg score every match in one pass, with no sieve.
func TestSievesAndTwoPassesMissNoBoostedMatchOfSeveralSegments(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		random := rand.New(rand.NewPCG(3, 22))
		r.putProducts(random, 3000, 10_000, 40)
		for range 400 {
			q := Query{
				Filter: oneOf(random, nil, nil, Filter{"n": Filter{"$lt": 5}}), Group: oneOf(random, "", "", GroupByField("brand")),
				Limit: oneOf(random, 1, 10, 200), Prefix: random.IntN(6) == 0, Bare: true,
			}
			for range 1 + random.IntN(oneOf(random, 1, 3, 8)) {
				q.Q += fmt.Sprint(" w", 1+random.IntN(oneOf(random, 4, 30, 199)))
			}
			for range 1 + random.IntN(2) {
				q.Boost = append(q.Boost, oneOf(random,
					Boost{Field: "sales", Weight: oneOf(random, nil, new(0.01), new(8.0))},
					Boost{Filter: Filter{"n": Filter{"$lt": oneOf(random, 1, 9)}}, Factor: oneOf(random, 0.5, 0.9, 1.1, 2, 50)}))
			}
			pruned := r.found(q)
			q.Count = true
			r.equal(pruned, r.found(q))
		}
	})
}
