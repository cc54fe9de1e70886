package core

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/internal/limits"
)

// someRanges returns an "and" or an "or" of ranges, which mostly have one subject.
func someRanges(r *rand.Rand, depth int) Filter {
	if depth == 0 {
		from := r.IntN(40)
		subject, low, high := oneOf(r, "n", "n", "n", "m"), any(int64(from)), any(int64(from+r.IntN(12)-1))
		if r.IntN(8) == 0 {
			subject, low, high = "$source", fmt.Sprint(low), fmt.Sprint(high)
		}
		return Filter{subject: oneOf(r, Filter{"$gte": low, "$lt": high}, Filter{"$gt": low, "$lte": high}, Filter{"$gt": low}, Filter{"$in": []any{low, high}}, Filter{"$ne": low})}
	}
	var operands []any
	for range 1 + r.IntN(4) {
		operands = append(operands, someRanges(r, r.IntN(depth)))
	}
	return Filter{oneOf(r, "$or", "$or", "$and"): operands}
}

func TestJoinedRangesEqualTheOracleWithArraysAndWithout(t *testing.T) {
	r, random, sources := newFixture(t, tempStore(t), Options{}), rand.New(rand.NewPCG(1, 2)), map[string]Upsert{}
	for _, withArrays := range []bool{false, true} {
		var batch []Upsert
		for range 60 {
			u := note(fmt.Sprint(len(sources)), "1")
			u.Fields = Fields{oneOf(random, "n", "n", "other"): int64(random.IntN(40)), "m": float64(random.IntN(80)) / 2}
			if withArrays {
				u.Fields["n"] = []any{int64(random.IntN(40)), int64(random.IntN(40))}
			}
			sources[u.Source], batch = u, append(batch, u)
		}
		r.commit(Batch{Ops: puts(batch...)})
	}
	for range 500 {
		f := someRanges(random, 3)
		want := slices.DeleteFunc(slices.Sorted(maps.Keys(sources)), func(id string) bool { return !naivePasses(f, sources[id], "") })
		got := []string{}
		for _, hit := range r.search(Query{Filter: f, Limit: 1000, Bare: true}) {
			got = append(got, hit.Source)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%v:\ngot  %v\nwant %v", f, got, want)
		}
	}
}

func TestAFacetOfManyValuesKeepsTheCommonestOfAllSegments(t *testing.T) {
	r, random, sources := newFixture(t, tempStore(t), Options{}), rand.New(rand.NewPCG(3, 4)), map[string]Upsert{}
	for range 3 {
		var batch []Upsert
		for range 2 * limits.FacetValues {
			u := note(fmt.Sprint(len(sources)), "1")
			u.Fields = Fields{"unique": u.Source, "n": int64(random.IntN(5 * limits.FacetValues))}
			sources[u.Source], batch = u, append(batch, u)
		}
		r.commit(Batch{Ops: puts(batch...)})
	}
	q := Query{Filter: Filter{}, Facets: []string{"unique", "n"}}
	answer, err := r.Search(r.ctx, q)
	r.must(err)
	alone, jointly := answer.Facets, r.jointly(q, r.name, "missing").Facets
	matches := naiveMatches(sources, q)
	for _, name := range q.Facets {
		want := naiveFacet(sources, matches, name)[:limits.FacetValues]
		r.equal(alone[name], want)
		r.equal(jointly[name], want)
	}
}

// A countedContext ends once it has been looked at so often.
type countedContext struct {
	context.Context
	looks, endsAt int
}

func (c *countedContext) Err() error {
	c.looks++
	if c.looks >= c.endsAt {
		return context.Canceled
	}
	return nil
}

func TestALongPhraseLooksAtItsContextForEveryChunk(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	u := Upsert{Source: "a", Sections: []Section{{ID: "s", Chunks: make([]Chunk, 300)}}}
	for i := range u.Sections[0].Chunks {
		u.Sections[0].Chunks[i].Text = strings.Repeat("w ", 100)
	}
	r.put(u)
	_, err := r.Search(&countedContext{Context: r.ctx, endsAt: 200}, Query{Q: `w -"` + strings.Repeat("w ", 200) + `"`, Syntax: Web})
	r.equal(errors.Is(err, context.Canceled), true)
}

// BenchmarkCostlySearches times legal searches that read much of a large scope.
func BenchmarkCostlySearches(b *testing.B) {
	const size = 70_000 // Seven batches stay seven segments, as in a scope that is in service.
	r, random := newFixture(b, tempStore(b), Options{}), rand.New(rand.NewPCG(1, 1))
	for from := 0; from < size; from += limits.Ops {
		batch := make([]Upsert, limits.Ops)
		for i := range batch {
			text := ""
			for range 20 {
				text += fmt.Sprintf(" %c%x", 'a'+random.IntN(26), random.IntN(1+random.IntN(20_000)))
			}
			batch[i] = Upsert{Source: fmt.Sprint(from + i), Fields: Fields{"n": from + i}, Sections: []Section{{ID: "s", Chunks: []Chunk{{Text: text}}}}}
		}
		r.commit(Batch{Ops: puts(batch...)})
	}
	var ranges []any
	for i := range 500 {
		ranges = append(ranges, Filter{"n": Filter{"$gte": 140 * i, "$lt": 140*i + 10}})
	}
	for name, q := range map[string]Query{
		"ranges":  {Filter: Filter{"$or": ranges}},
		"facet":   {Filter: Filter{}, Facets: []string{"n"}},
		"star":    {Q: "a*", Syntax: Web},
		"counted": {Q: "a*", Syntax: Web, Count: true},
		"signs":   {Q: "+a* -b*", Syntax: Web},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				r.search(q)
			}
		})
	}
}
