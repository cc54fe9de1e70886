package core

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fakestore"
)

func TestAPatchAndItsErasureWriteNoTextVectorOrPostings(t *testing.T) {
	withSmallPacks(t)
	synctest.Test(t, func(t *testing.T) {
		store := &meteredStore{Store: fakestore.New()}
		r := newFixture(t, store, Options{})
		r.shelve(1500)
		r.must(r.Compact(r.ctx))
		before, size := r.newestRoot().SegmentObjects(), r.status().Bytes

		store.written.Store(0)
		r.equal(r.patch(Patch{Filter: Filter{"shelf": Filter{"$gte": 0}}, Fields: Fields{"shelf": -1}}).Count, 1500)
		r.equal(store.written.Load() < size/10, true)
		queries := exactQueries()
		want := r.answers(queries)

		advanceClock(deleteDeadline)
		root := r.newestRoot()
		r.equal(root.PatchSegments(), []catalog.ID(nil))
		r.equal(root.EraseBy().IsZero(), true)
		r.equal(r.answers(queries), want)
		for _, row := range root.Segments {
			newPacks := slices.DeleteFunc(slices.Clone(row.Packs), func(p catalog.Pack) bool { return before[p.ID] > 0 })
			r.equal(len(newPacks), 2) // The field records, and their index by value.
			r.equal(len(row.Packs) > 10, true)
		}
	})
}

// A shelfModel is the plain reference for one ref: the fields of each book.
type shelfModel map[string]Fields

// patchBooks gives some books a value that no other write has, and others that many share.
func (r *fixture) patchBooks(random *rand.Rand, model shelfModel, step int) {
	var batch Batch
	for i := range 1 + random.IntN(6) {
		n := random.IntN(20) * 15
		id := markOfBook(n)
		switch random.IntN(12) {
		case 0:
			batch.Ops = append(batch.Ops, Op{Delete: &Delete{Source: id}})
			delete(model, id)
		case 1:
			u := book(n)
			u.Revision = fmt.Sprint("r", step, ".", i)
			batch.Ops, model[id] = append(batch.Ops, Op{Upsert: u}), u.Fields
		default:
			set := Fields{"owner": fmt.Sprintf("owner%dx%dx", step, i)}
			set["shelf"] = []any{nil, int64(7), 7.5, int64(60 + step), []any{int64(7), int64(-step)}, "seven"}[random.IntN(6)]
			batch.Ops = append(batch.Ops, Op{Patch: &Patch{Source: id, Fields: set}})
			if fields := maps.Clone(model[id]); fields != nil {
				maps.Copy(fields, set)
				maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
				model[id] = fields
			}
		}
	}
	r.commit(batch)
}

// agreesWithUpserts compares the ref with a scope that was given the same fields by upserts.
func (r *fixture) agreesWithUpserts(model shelfModel, name string) {
	r.t.Helper()
	plain, batch := r.otherScope(name), Batch{}
	for n := range 300 {
		if u := book(n); model[u.Source] != nil {
			u.Fields, batch.Ops = model[u.Source], append(batch.Ops, Op{Upsert: u})
		}
	}
	plain.commit(batch)
	for _, q := range []Query{
		{Filter: Filter{}, Facets: []string{"shelf", "owner"}, Stats: []string{"shelf"}, Ranges: Ranges{"shelf": {7, 8}}},
		{Filter: Filter{"shelf": Filter{"$gte": 7, "$lt": 8}}, Sort: &Sort{Field: "owner"}},
		{Filter: Filter{"$not": Filter{"shelf": Filter{"$exists": true}}}},
		{Filter: Filter{}, Fields: Fields{"shelf": int64(7)}},
		{Filter: Filter{"owner": Filter{"$prefix": "owner"}}, Sort: &Sort{Field: "shelf", Order: Descending}},
		{Q: "word1 word2", Mode: Lexical, Boost: []Boost{{Field: "shelf"}}},
	} {
		q.Count, q.Include = true, []Include{IncludeFields}
		got, want := r.answers([]Query{q})[0], plain.answers([]Query{q})[0]
		r.equal(*got.Total, *want.Total)
		r.equal([]any{got.Facets, got.Stats, got.Ranges}, []any{want.Facets, want.Stats, want.Ranges})
		r.equal(len(got.Results), len(want.Results))
		for i, hit := range got.Results {
			r.equal(hit.Source, want.Results[i].Source)
			r.equal(hit.Fields, want.Results[i].Fields)
		}
	}
	r.equal(len(r.versions()), len(model))
	_, err := plain.Drop(r.ctx)
	r.must(err)
}

func TestPatchesOfSharedSegmentsAnswerAsUpsertsAndLeaveNoOldValue(t *testing.T) {
	withSmallPacks(t)
	for seed := range uint64(3) {
		synctest.Test(t, func(t *testing.T) {
			r, random := newFixture(t, fakestore.New(), Options{}), rand.New(rand.NewPCG(seed, 5))
			r.shelve(300)
			r.must(r.Compact(r.ctx))
			models, owners := map[string]shelfModel{"": {}}, map[any]bool{}
			for n := range 300 {
				models[""][markOfBook(n)] = book(n).Fields
			}
			for step := range 50 {
				refs := slices.Sorted(maps.Keys(models))
				ref := refs[random.IntN(len(refs))]
				switch n := random.IntN(16); {
				case n == 0:
					r.restart()
				case n == 1:
					r.must(r.Compact(r.ctx))
				case n == 2 && len(refs) < 3:
					name := fmt.Sprint("branch", step)
					r.newRef(name, Branch, ref)
					models[name] = maps.Clone(models[ref])
				case n == 3 && ref != "":
					r.mustDeleteRef(ref)
					delete(models, ref)
					ref = ""
				case n == 4:
					advanceClock(deleteDeadline)
					r.keepsOnlyPresentOwners(models, owners)
				default:
					r.on(ref).patchBooks(random, models[ref], step)
				}
				for _, fields := range models[ref] {
					owners[fields["owner"]] = true
				}
				if step%5 == 4 {
					r.on(ref).agreesWithUpserts(models[ref], fmt.Sprint("plain", step))
				}
			}
			advanceClock(deleteDeadline)
			r.keepsOnlyPresentOwners(models, owners)
			r.equal(r.newestRoot().EraseBy().IsZero(), true)
		})
	}
}

// keepsOnlyPresentOwners looks through all stored bytes for every owner that there has been.
func (r *fixture) keepsOnlyPresentOwners(models map[string]shelfModel, owners map[any]bool) {
	r.t.Helper()
	present := map[any]bool{}
	for _, model := range models {
		for _, fields := range model {
			present[fields["owner"]] = true
		}
	}
	for owner := range owners {
		if word, ok := owner.(string); ok && r.holds(word) != present[owner] {
			r.t.Fatalf("%s is in a ref: %v, and in storage: %v", word, present[owner], !present[owner])
		}
	}
}

func TestATagThatReadsTheOldValueOfAPatchIsSaidToHoldIt(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.put(product("a", "tea", Fields{"owner": "walrus"}))
		r.newRef("v1", Tag, "")
		r.patch(setField("a", "owner", "beluga"))
		advanceClock(deleteDeadline)
		r.equal(r.status().Erasure.HeldBy, []string{"v1"})
		r.equal(r.on("v1").export()["a"].Fields, Fields{"owner": "walrus"})
		r.mustDeleteRef("v1")
		advanceClock(deleteDeadline)
		r.equal(len(r.sightings("walrus")), 0)
		r.equal(r.export()["a"].Fields, Fields{"owner": "beluga"})
	})
}

func TestARepairErasesThePatchOfALostSource(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.shelve(50)
		r.patch(setField(markOfBook(1), "owner", "walrus"))
		r.spoilCold(r.largestSegment(), removing)
		r.equal(r.repaired().LostSources, 50)
		r.equal(len(r.sightings("walrus")), 0)
	})
}

func TestASourceWhosePatchIsLostHasItsEarlierFields(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.put(product("a", "tea", Fields{"n": 1}))
		r.patch(setField("a", "n", 2))
		r.spoilCold(r.newestRoot().PatchSegments()[0].Key(r.name), removing)
		r.equal(r.repaired().LostSources, 1)
		r.equal(r.export()["a"].Fields, Fields{"n": int64(1)})
	})
}

func TestAFilterMeetsThePatchesThatShareItsCommit(t *testing.T) {
	withRemoteStore(t, func(r *fixture, store *fakestore.Store) {
		r.commit(Batch{Ops: puts(product("a", "tea", Fields{"n": 1}), product("b", "tea", Fields{"n": 2}))})
		var found PatchResult
		r.inOneCommit(store,
			func() { r.patch(setField("a", "n", 2)) },
			func() { r.patch(setField("b", "n", 3)) },
			func() { found = r.patch(Patch{Filter: Filter{"n": 2}, Fields: Fields{"seen": true}}) })
		r.equal(found.Count, 1)
		r.equal(r.export()["a"].Fields, Fields{"n": int64(2), "seen": true})
		r.equal(r.export()["b"].Fields, Fields{"n": int64(3)})
	})
}
