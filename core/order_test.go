package core

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"searchd/core/internal/fakestore"
	"searchd/internal/limits"
)

func someOrdering(r *rand.Rand) Query {
	q := Query{
		Q: oneOf(r, "", "kernel", "cafe running lock", "apple memory"), Filter: oneOf(r, Filter{}, Filter{}, someFilter(r, 1)),
		Boost: someBoost(r), Sort: oneOf(r, nil, someSort(r)), Group: oneOf(r, "", GroupSource, GroupByField(oneOf(r, "model", "model", "n", "absent"))),
		Limit: oneOf(r, 1, 4, 1000), Offset: oneOf(r, 0, 0, 3), Depth: oneOf(r, 5, 30), Exact: true, Include: []Include{IncludeExplain},
	}
	if r.IntN(3) == 0 {
		q.Vector, q.Space = atAngle(r.Float64()*6), plane
	}
	if r.IntN(2) == 0 {
		q.Stats, q.Ranges = []string{"n", "sales", "absent"}, Ranges{"n": {int64(-1 << 53), 0.5, int64(1<<53 + 1)}, "sales": {int64(2), 2.5, 1e3}, "absent": {1.0}}
	}
	return q
}

// compareOrdering reports whether rounding left the order certain enough to compare.
func (r *fixture) compareOrdering(q Query, sources map[string]Upsert) (compared bool) {
	r.t.Helper()
	answer, err := r.Search(r.ctx, q)
	r.must(err)
	n := naiveOrderer{naiveRanker{Query: q}, sources}
	for _, name := range q.Stats {
		stats, ranges := n.numbers(name, q.Ranges[name])
		r.equal(answer.Stats[name], stats)
		r.equal(answer.Ranges[name], ranges)
	}
	var got, want []string
	for _, c := range pageOf(n.hits(), q) {
		want = append(want, c.source+"#"+c.section)
	}
	for _, hit := range answer.Results {
		got = append(got, hit.Source+"#"+hit.Section)
		factors, _ := naiveFactors(q.Boost, sources[hit.Source], hit.Section)
		if !slices.EqualFunc(hit.Explain.Boost, factors, func(a, b float64) bool { return math.Abs(a-b) < 1e-9*b }) {
			r.t.Fatalf("%s: got the factors %v, want %v", r.asJSON(q), hit.Explain.Boost, factors)
		}
		if leg := hit.Explain.Lexical; leg != nil {
			rest := leg.Score
			for _, word := range leg.Words {
				rest -= word.Score
			}
			r.equal(math.Abs(rest) < 1e-5, true)
		}
	}
	if !n.unsure && !slices.Equal(got, want) {
		r.t.Fatalf("%s, then %+v:\ngot  %v\nwant %v", r.asJSON(q), or(q.Sort, Sort{}).Then, got, want)
	}
	return !n.unsure
}

func TestBoostsSortsGroupsAndNumbersEqualTheNaiveOnesAfterAnyHistory(t *testing.T) {
	seeds := uint64(4)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
			random, live, compared := rand.New(rand.NewPCG(seed, 22)), map[string]Upsert{}, 0
			for step := range 6 {
				r.churn(random, live, func(u *Upsert) {
					if asProduct(random, u); seed%2 == 1 { // Such a segment takes shorter paths.
						u.Sections = []Section{{ID: "s", Chunks: []Chunk{{Text: someWords(random, 8) + " x", Vector: atAngle(random.Float64())}}}}
					}
				})
				if step == 3 {
					r.must(r.Compact(r.ctx))
				}
				for range 50 {
					if r.compareOrdering(someOrdering(random), live) {
						compared++
					}
				}
			}
			r.equal(compared > 200, true)
		})
	}
}

// A count makes the lexical leg visit every match, and so is the reference for its pruning.
func TestPruningMissesNoBoostedMatchInALargeSegment(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		random, ops := rand.New(rand.NewPCG(1, 22)), make([]Op, 9000)
		for i := range ops {
			ops[i].Upsert = &Upsert{
				Source: fmt.Sprint("s", i), Sections: []Section{{ID: "s", Chunks: []Chunk{{Text: someWords(random, 12)}}}},
				At:     time.Now().Add(time.Duration(i-len(ops)) * time.Hour).Format(time.RFC3339),
				Fields: Fields{"sales": int64(1 / math.Pow(random.Float64(), 1+float64(i/4096))), "model": fmt.Sprint("m", i/1000), "n": i % 7},
			}
		}
		r.commit(Batch{Ops: ops})
		r.commit(Batch{Ops: []Op{{Delete: &Delete{Filter: Filter{"n": 3}}}}})
		for range 150 {
			q := Query{
				Q: oneOf(random, "kernel", "cafe running lock", "+memory kernel", "kernal memroy", `"of the" lock`), Syntax: Web, Typos: random.IntN(2) == 0,
				Boost: someBoost(random), Filter: oneOf(random, nil, nil, Filter{"n": Filter{"$lt": 5}}, Filter{"n": 1}), Group: oneOf(random, "", "", GroupByField("model")), Limit: 5, Bare: true,
			}
			pruned := r.found(q)
			q.Count = true
			r.equal(pruned, r.found(q))
		}
		for range 2 { // The second time, the filter's rows are remembered.
			answer, err := r.Search(r.ctx, Query{Q: "-kernel", Syntax: Web, Filter: Filter{"n": 2}, Count: true})
			r.must(err)
			r.equal(*answer.Total < 1286, true)
			answer, err = r.Search(r.ctx, Query{Filter: Filter{"n": 2}, Count: true})
			r.must(err)
			r.equal(*answer.Total, 1286)
		}
	})
}

func (r *fixture) putTitles(titles ...string) {
	for _, title := range titles {
		r.put(Upsert{Source: title, Title: title, Fields: Fields{"name": title}, Sections: []Section{{ID: "s", Chunks: []Chunk{{Text: "x"}}}}})
	}
}

func TestTextSortsAsTheScopesLanguageDoes(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{Settings: func(scope string) Settings {
		s := DefaultSettings()
		s.Language = scope
		return s
	}})
	for language, want := range map[string]string{
		"english": "Ål#s apa#s Éclair#s Öl#s Zest#s", "none": "Ål#s apa#s Éclair#s Öl#s Zest#s", "german": "Ål#s apa#s Éclair#s Öl#s Zest#s",
		"swedish": "apa#s Éclair#s Zest#s Ål#s Öl#s", "danish": "apa#s Éclair#s Zest#s Öl#s Ål#s", "norwegian": "apa#s Éclair#s Zest#s Öl#s Ål#s",
	} {
		scope := r.otherScope(language)
		scope.putTitles("Zest", "Öl", "Éclair", "apa", "Ål")
		r.equal(scope.found(Query{Sort: &Sort{Field: "name", As: AsText}}), want)
		r.equal(scope.found(Query{Sort: &Sort{Field: "$title", As: AsText}}), want)
	}
	r.refusedJointly(Query{Sort: &Sort{Field: "name", As: AsText}}, ErrInvalid, "differ in language", "english", "swedish")
	r.equal(len(r.jointly(Query{Sort: &Sort{Field: "name"}}, "english", "swedish").Results), 10)
}

func TestEveryPartBoostsByTheClockOfTheEngineThatAsks(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		u := point("a", "word", 1, 0)
		u.At = time.Now().Add(-36 * time.Hour).Format(time.RFC3339)
		r.put(u)
		late := r.part(r.name).before("rank", func() error {
			advanceClock(time.Hour)
			return nil
		})
		answer, err := r.inParts(Query{Q: "word", Boost: []Boost{{Field: "$at", HalfLife: "1d12h"}}, Include: []Include{IncludeExplain}}, late)
		r.must(err)
		r.equal(answer.Results[0].Explain.Lexical.Boost, 1.5)
	})
}

func TestTheGreatestAndLeastBoostsStillRank(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.commit(Batch{Ops: puts(point("a", "word and more", 1, 0), point("b", "word", 1, 0))})
	for _, factor := range []float64{limits.MinFactor, limits.MaxFactor} {
		boosts := slices.Repeat([]Boost{{Filter: Filter{"$source": Filter{"$exists": true}}, Factor: factor}}, limits.Boosts)
		r.equal(r.found(Query{Q: "word", Boost: boosts}), "b#s a#s")
	}
}

func TestBadOrderingsAreRefusedByTheirPath(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	keys := func(n int) (first *Sort) {
		for range n {
			first = &Sort{Field: "n", Then: first}
		}
		return first
	}
	bounds := func(n int) (all []any) {
		for i := range n {
			all = append(all, i)
		}
		return all
	}
	some := Filter{"n": 1}
	r.search(Query{Sort: keys(limits.SortKeys), Ranges: Ranges{"n": bounds(limits.RangeBounds)}})
	for _, c := range []struct {
		path string
		q    Query
	}{
		{"sort:", Query{Sort: keys(limits.SortKeys + 1)}},
		{"sort.field:", Query{Sort: &Sort{Field: "$name"}}},
		{"sort.as:", Query{Sort: &Sort{Field: "$score", As: AsText}}},
		{"sort[1].as:", Query{Sort: &Sort{Field: "n", Then: &Sort{Field: "n", As: "date"}}}},
		{"filter.$score:", Query{Filter: Filter{"$score": 1}}},
		{"filter.$title:", Query{Filter: Filter{"$title": 1}}},
		{"group.field:", Query{Group: GroupByField("$title")}},
		{"stats[0]:", Query{Stats: []string{"$at"}}},
		{"ranges.$at:", Query{Ranges: Ranges{"$at": {1}}}},
		{"ranges.n:", Query{Ranges: Ranges{"n": {}}}},
		{"ranges.n:", Query{Ranges: Ranges{"n": bounds(limits.RangeBounds + 1)}}},
		{"ranges.n[1]:", Query{Ranges: Ranges{"n": {2, 2.0}}}},
		{"ranges.n[0]:", Query{Ranges: Ranges{"n": {"2"}}}},
		{"boost:", Query{Boost: slices.Repeat([]Boost{{Field: "n"}}, limits.Boosts+1)}},
		{"boost[0]:", Query{Boost: []Boost{{}}}},
		{"boost[0]:", Query{Boost: []Boost{{Field: "n", Factor: 2}}}},
		{"boost[0].factor:", Query{Boost: []Boost{{Filter: some}}}},
		{"boost[0].factor:", Query{Boost: []Boost{{Filter: some, Factor: limits.MaxFactor + 1}}}},
		{"boost[0].factor:", Query{Boost: []Boost{{Filter: some, Factor: limits.MinFactor / 2}}}},
		{"boost[0].filter:", Query{Boost: []Boost{{Factor: 2}}}},
		{"boost[0].field:", Query{Boost: []Boost{{Field: "$title"}}}},
		{"boost[0].weight:", Query{Boost: []Boost{{Field: "n", Weight: new(-1.0)}}}},
		{"boost[0].half_life:", Query{Boost: []Boost{{Field: "$at"}}}},
		{"boost[0].half_life:", Query{Boost: []Boost{{Field: "$at", HalfLife: "30"}}}},
		{"boost[0].half_life:", Query{Boost: []Boost{{Field: "$at", HalfLife: "0d"}}}},
	} {
		c.q.Q = "word"
		if _, err := r.Search(r.ctx, c.q); !errors.Is(err, ErrInvalid) || !strings.HasPrefix(err.Error(), c.path) {
			t.Errorf("got %v, want a refusal of %s", err, c.path)
		}
	}
}

func FuzzHalfLife(f *testing.F) {
	f.Add("1.5d12h")
	f.Fuzz(func(t *testing.T, text string) {
		if seconds := halfLifeSeconds(text); !(seconds >= 0) || math.IsInf(seconds, 0) {
			t.Errorf("%q is %v seconds", text, seconds)
		}
	})
}

func TestKeyedTermsRefuseTitlesAndSortByAllElse(t *testing.T) {
	r := newKeyFixture(t, tempStore(t), "k")
	r.putTitles("Zest", "apple")
	byTitle := Filter{"$not": Filter{"$title": Filter{"$exists": true}}}
	for _, q := range []Query{{Filter: byTitle}, {Q: "x", Within: byTitle}, {Sort: &Sort{Field: "$title"}}, {Q: "x", Boost: []Boost{{Filter: byTitle, Factor: 2}}}} {
		_, err := r.Search(r.ctx, q)
		r.refused(err, ErrInvalid)
	}
	_, err := r.Batch(r.ctx, Batch{Ops: []Op{{Delete: &Delete{Filter: byTitle}}}})
	r.refused(err, ErrInvalid)
	r.equal(r.found(Query{Sort: &Sort{Field: "name", As: AsText}}), "apple#s Zest#s")
	r.equal(r.found(Query{Q: "x", Boost: []Boost{{Filter: Filter{"name": "apple"}, Factor: 2}}}), "apple#s Zest#s")
}

func TestBoostsSortsAndNumbersFollowAPatch(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.putNumbers(1, 2, 3)
	r.must(r.Compact(r.ctx))
	for _, want := range []string{"3#s 2#s 1#s", "1#s 3#s 2#s"} {
		r.equal(r.found(Query{Q: "word", Boost: []Boost{{Field: "n"}}}), want)
		r.equal(r.found(Query{Sort: &Sort{Field: "n", Order: Descending}}), want)
		r.commit(Batch{Ops: []Op{{Patch: &Patch{Source: "1", Fields: Fields{"n": 9}}}}})
	}
	answer, err := r.Search(r.ctx, Query{Q: "word", Stats: []string{"n"}, Within: Filter{"n": Filter{"$gt": 2}}})
	r.must(err)
	r.equal(answer.Stats["n"], FieldStats{Min: int64(3), Max: int64(9), Count: 2})
}
