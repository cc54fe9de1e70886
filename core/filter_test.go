package core

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"searchd/core/internal/fakestore"
	"searchd/internal/limits"
)

func TestFiltersSortsCountsAndDeletesEqualTheOracleAfterAnyHistory(t *testing.T) {
	seeds := uint64(4)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
			random, sources, filteredOut := rand.New(rand.NewPCG(seed, 7)), map[string]Upsert{}, 0
			for step := range 24 {
				filteredOut += r.commitRandomly(random, sources)
				if step%8 == 7 {
					r.must(r.Compact(r.ctx))
				}
				r.equal(slices.Sorted(maps.Keys(r.revisions())), slices.Sorted(maps.Keys(sources)))
				for range 15 {
					r.compareSelection(random, sources)
				}
			}
			r.equal(filteredOut > 0, true)
		})
	}
}

// commitRandomly plays one batch on the scope and on the model, and returns how
// many sources its filters removed.
func (r *fixture) commitRandomly(random *rand.Rand, sources map[string]Upsert) (filteredOut int) {
	var ops []Op
	counts := map[int]int{}
	for i := range 1 + random.IntN(20) {
		switch u := taggedUpsert(random); random.IntN(16) {
		case 0:
			f, before := someFilter(random, 2).And(oneOf(random, nil, someFilter(random, 0))), len(sources)
			maps.DeleteFunc(sources, func(_ string, u Upsert) bool { return naiveCovers(f, u) })
			ops, counts[i] = append(ops, Op{Delete: &Delete{Filter: f}}), before-len(sources)
		case 1:
			delete(sources, u.Source)
			ops = append(ops, Op{Delete: &Delete{Source: u.Source}})
		default:
			if old, ok := sources[u.Source]; ok && random.IntN(3) == 0 {
				u = old
			}
			sources[u.Source], ops = u, append(ops, Op{Upsert: &u})
		}
	}
	before := r.status().Version
	result := r.commit(Batch{Ops: ops})
	r.equal(result.Version-before <= 1, true)
	for i, n := range counts {
		r.equal(*result.Results[i].Delete, DeleteResult{Deleted: n > 0, Count: &n})
		filteredOut += n
	}
	return filteredOut
}

func (r *fixture) compareSelection(random *rand.Rand, sources map[string]Upsert) {
	q := Query{
		Q: oneOf(random, "", "", "kernel", "cafe running lock"), Filter: oneOf(random, Filter{}, someFilter(random, 3), someFilter(random, 1)),
		Sort:  oneOf(random, nil, &Sort{Field: oneOf(random, "n", "tag", "absent", "$at", "$source", "$title"), Order: oneOf(random, "", Ascending, Descending)}),
		Limit: oneOf(random, 1, 3, 1000), Offset: oneOf(random, 0, 0, 2), Group: oneOf(random, "", GroupSource), Count: true, Facets: fieldNames,
	}
	ranked := q.Q != "" && q.Sort == nil
	if ranked {
		q.Limit, q.Offset, q.Group = 1000, 0, ""
	}
	answer, err := r.Search(r.ctx, q)
	r.must(err)
	matches := naiveMatches(sources, q)
	var got, want []string
	seen := map[string]bool{}
	for _, m := range matches {
		if q.Group != GroupSource || !seen[m.source] {
			want, seen[m.source] = append(want, m.source+"#"+m.section), true
		}
	}
	for _, hit := range answer.Results {
		got = append(got, hit.Source+"#"+hit.Section)
	}
	if ranked {
		slices.Sort(got)
	}
	want = want[min(len(want), q.Offset):min(len(want), q.Offset+q.Limit)]
	if !slices.Equal(got, want) || *answer.Total != len(matches) {
		r.t.Fatalf("%+v, sort %v:\ngot  %v of %d\nwant %v of %d", q, q.Sort, got, *answer.Total, want, len(matches))
	}
	for _, name := range fieldNames {
		r.equal(answer.Facets[name], naiveFacet(sources, matches, name))
	}
}

func (r *fixture) putNumbers(numbers ...int64) {
	for _, n := range numbers {
		u := point(fmt.Sprint(n), "word", 1, 0)
		u.Fields = Fields{"n": n}
		r.put(u)
	}
}

func (r *fixture) whereN(operator string, value any) string {
	return r.found(Query{Filter: Filter{"n": Filter{operator: value}}})
}

func TestIntegersCompareExactlyWithEachOtherAndWithFloats(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.putNumbers(9007199254740992, 9007199254740993)
		hits := r.search(Query{Filter: Filter{"n": Filter{"$gt": 9007199254740992}}, Include: []Include{IncludeFields}})
		r.equal([]any{len(hits), hits[0].Fields}, []any{1, Fields{"n": int64(9007199254740993)}})
	})
	withClock(t, func(r *fixture) {
		r.putNumbers(-3, -2, 2, 3)
		for range 2 {
			r.equal([]string{r.whereN("$gte", 2.5), r.whereN("$lte", -2.5), r.whereN("$eq", 2.0)}, []string{"3#s", "-3#s", "2#s"})
			r.must(r.Compact(r.ctx))
			r.equal(r.status().Segments, 1)
		}
	})
}

func TestDeleteByAFilterThatNothingPassesCommitsNothing(t *testing.T) {
	withClock(t, func(r *fixture) {
		for _, numbers := range [][]int64{nil, {7, 8}} {
			r.putNumbers(numbers...)
			before := r.status()
			result, err := r.Delete(r.ctx, Delete{Filter: Filter{"n": Filter{"$nin": []any{7, 8}}}})
			r.must(err)
			r.equal([]any{result, r.status()}, []any{DeleteResult{Count: new(0)}, before})
		}
	})
}

func TestRetriedDeleteByFilterIsAnsweredFromItsReceipt(t *testing.T) {
	withClock(t, func(r *fixture) {
		below := func(n int) Batch {
			return Batch{Stream: "s", Sequence: new(uint64(1)), Ops: []Op{{Delete: &Delete{Filter: Filter{"n": Filter{"$lt": n}}}}}}
		}
		r.putNumbers(1, 2, 9)
		first := r.commit(below(5))
		r.putNumbers(3)
		again := r.commit(below(5))
		r.equal([]any{again.Outcome, again.Results, *first.Results[0].Delete.Count, r.whereN("$gt", 0)}, []any{Reconciled, first.Results, 2, "3#s 9#s"})
		_, err := r.Batch(r.ctx, below(6))
		r.refused(err, ErrHashConflict)
	})
}

func TestDeleteByFilterSeesWritesThatShareItsCommit(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.putNumbers(9)
		resume, done := stallNextUpload(store), make(chan struct{})
		for _, n := range []int64{1, 2} { // The first holds the writer, and the second waits.
			go func() { r.putNumbers(n); done <- struct{}{} }()
			advanceClock(time.Millisecond)
		}
		go func() {
			_, err := r.Delete(r.ctx, Delete{Filter: Filter{"n": Filter{"$lt": 5}}})
			r.must(err)
			done <- struct{}{}
		}()
		advanceClock(time.Millisecond)
		resume()
		for range 3 {
			<-done
		}
		r.equal(r.whereN("$gt", 0), "9#s")
	})
}

func TestFilterFindsTheFewTaggedVectorsFarFromTheQuery(t *testing.T) {
	near := 100_000
	if testing.Short() {
		near = 5000
	}
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		random := rand.New(rand.NewPCG(1, 2))
		var upserts []Upsert
		for i := range near + 12 {
			u := point(fmt.Sprint("p", i), "", 1, random.Float32()/10)
			if i%400 == 0 && i < 12*400 {
				u = point(u.Source, "", -1, random.Float32())
				u.Fields = Fields{"tag": "rare"}
			}
			upserts = append(upserts, u)
		}
		for some := range slices.Chunk(upserts, limits.Ops) {
			r.commit(Batch{Ops: puts(some...)})
		}
		for range 2 {
			for limit, want := range map[int]int{10: 10, 50: 12} {
				r.equal(len(r.search(Query{Vector: Vector{1, 0}, Space: plane, Limit: limit, Filter: Filter{"tag": "rare"}})), want)
			}
			r.must(r.Compact(r.ctx))
			advanceClock(time.Minute)
			r.equal(r.indexed(), []bool{true})
		}
	})
}

func TestSortTakesTheWordsMatchesOrElseTheNearestSections(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.commit(Batch{Ops: puts(point("a", "tea", 1, 0), point("b", "milk", 1, 1), point("c", "tea", 0, 1))})
		q := Query{Vector: Vector{1, 0}, Space: plane, Depth: 2, Sort: &Sort{Field: "$source", Order: Descending}}
		r.equal(r.found(q), "b#s a#s")
		q.Q = "tea"
		r.equal(r.found(q), "c#s a#s")
		r.equal(r.found(Query{Q: "-tea", Syntax: Web, Filter: Filter{}}), "b#s")
		r.equal(r.found(Query{Q: "?!", Filter: Filter{}}), "")
	})
}

func TestBadFiltersAreRefusedByPathAndDeleteNothing(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.putNumbers(1)
		wide := func(n int) Filter { return Filter{"$or": slices.Repeat([]any{Filter{"n": Filter{"$gt": 5}}}, n-1)} }
		long := func(n int) Filter { return Filter{"n": Filter{"$in": slices.Repeat([]any{5}, n)}} }
		r.equal(r.found(Query{Filter: wide(limits.FilterNodes)})+r.found(Query{Filter: long(limits.FilterValues)}), "")
		endless := Filter{}
		endless["$not"] = endless
		for start, f := range map[string]Filter{
			"filter.n: is null": {"n": nil}, "filter.n: is a list": {"n": []any{1}}, "filter.n: must be an object": {"n": Filter{}},
			"filter.n.$like: is no operator": {"n": Filter{"$like": 1}}, "filter.$nor: is not": {"$nor": 1},
			"filter.$and: must be a list": {"$and": []any{}}, "filter.$or[0]: must be an object": {"$or": []any{Filter{}}},
			"filter.$at.$gt: must be a string": {"$at": Filter{"$gt": 2020}}, "filter.n.$prefix: must be a string": {"n": Filter{"$prefix": 1}},
			"filter.n.$nin[1]: is null": {"n": Filter{"$nin": []any{1, nil}}}, `filter["a\x00"]: is not`: {"a\x00": 1},
			"filter.$or[1023]: takes": wide(limits.FilterNodes + 1), "filter.n.$in: takes": long(limits.FilterValues + 1), "filter.$not.$not": endless,
		} {
			_, searching := r.Search(r.ctx, Query{Filter: f})
			_, deleting := r.Delete(r.ctx, Delete{Filter: f})
			for _, err := range []error{searching, deleting} {
				r.refused(err, ErrInvalid)
				if !strings.HasPrefix(err.Error(), start) {
					t.Errorf("got %q, want %q", err, start)
				}
			}
		}
		for _, d := range []Delete{{Filter: Filter{}}, {Filter: Filter{"n": 1}, Source: "1"}, {Filter: Filter{"n": 1}, Replaces: new("")}} {
			_, err := r.Delete(r.ctx, d)
			r.refused(err, ErrInvalid)
		}
		r.equal(r.status().Sources, 1)
	})
}

func TestCountsAndSortsFollowExpandedWords(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.commit(Batch{Ops: puts(point("a", "kernel", 1, 0), point("b", "kermit kernel", 1, 0), point("c", "colonel", 1, 0))})
		for _, q := range []Query{{Q: "ker", Prefix: true}, {Q: "kernal", Typos: true}, {Q: "ker*", Syntax: Web}} {
			q.Count, q.Sort = true, &Sort{Field: "$source", Order: Descending}
			answer, err := r.Search(r.ctx, q)
			r.must(err)
			r.equal([]any{*answer.Total, r.found(q)}, []any{2, "b#s a#s"})
		}
	})
}
