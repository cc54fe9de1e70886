package core

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
	"searchd/internal/limits"
)

func (r *fixture) patch(p Patch) PatchResult {
	r.t.Helper()
	result, err := r.Patch(r.ctx, p)
	r.must(err)
	return result
}

func (r *fixture) refusePatch(p Patch, code Code, words string) {
	r.t.Helper()
	_, err := r.Patch(r.ctx, p)
	if message := r.refused(err, code).Message; !strings.Contains(message, words) {
		r.t.Fatalf("%q lacks %q", message, words)
	}
}

func setField(source, name string, value any) Patch {
	return Patch{Source: source, Fields: Fields{name: value}}
}

func TestAPatchChangesNothingButFieldsAndVersion(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		r.shelve(50)
		want := r.contents()
		r.equal(r.patch(Patch{Filter: Filter{"shelf": Filter{"$gte": 0}}, Fields: Fields{"shelf": nil, "read": true}}), PatchResult{true, 50, 2})
		for id, u := range want {
			u.Fields = Fields{"mark": id, "read": true}
			want[id] = u
		}
		r.restart()
		r.equal(r.contents(), want) // Each vector has all its bits.
	})
}

func TestAPatchThatChangesNothingWritesNothing(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.equal(r.patch(setField("a", "n", 1)), PatchResult{})
	r.equal(r.status().Exists, false)
	r.put(product("a", "tea", Fields{"n": 1}))
	r.equal(r.patch(Patch{Source: "a", Fields: Fields{"n": 1.0, "absent": nil}}), PatchResult{false, 1, 1})
	r.equal(r.patch(setField("b", "n", 1)), PatchResult{false, 0, 1})
}

func TestABadPatchIsRefusedWithItsCause(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	many := Fields{}
	for i := range limits.Fields - 1 {
		many[fmt.Sprint("f", i)] = i
	}
	revision := r.put(product("a", "tea", many)).Revision
	r.refusePatch(Patch{Source: "a"}, ErrInvalid, "fields: must name a field")
	r.refusePatch(Patch{Filter: Filter{}, Fields: many}, ErrInvalid, "would patch every source")
	r.refusePatch(Patch{Source: "a", Filter: Filter{"n": 1}, Fields: many}, ErrInvalid, "give only one")
	r.refusePatch(setField("a", "$at", nil), ErrInvalid, `"$at"`)
	r.refusePatch(Patch{Source: "a", Fields: many, Replaces: new("other")}, ErrConflict, revision)
	r.refusePatch(Patch{Source: "b", Fields: many, Replaces: &revision}, ErrConflict, "does not exist")
	r.equal(r.patch(Patch{Source: "a", Fields: Fields{"last": 1}, Replaces: &revision}).Patched, true)
	r.refusePatch(setField("a", "more", 1), ErrInvalid, "65 fields, over the limit of 64")
	r.newRef("v1", Tag, "").refusePatch(setField("a", "last", 2), ErrReadOnly, "tag")
	r.equal(r.patch(Patch{Filter: Filter{"$source": Filter{"$exists": true}}, Fields: Fields{"last": 3}}).Count, 1)

	_, err := r.Batch(r.ctx, Batch{Ops: []Op{{Patch: new(setField("a", "last", 4))}, {Patch: new(setField("a", "more", 1))}}})
	r.equal(strings.HasPrefix(r.refused(err, ErrInvalid).Message, "ops[1].patch.fields: "), true)
	r.equal(r.stored("a").Fields["last"], int64(3))
	_, err = r.End(r.ctx)
	r.must(err)
	r.refusePatch(setField("a", "n", 1), ErrEnded, "")

	keyed := newKeyFixture(t, tempStore(t), "k")
	keyed.put(note("a", "r1"))
	keyed.refusePatch(setField("a", "n", 1), ErrInvalid, "keyed terms")
}

func TestAReceiptTellsPatchesApart(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.put(product("a", "tea", Fields{"m": 1, "n": 1}))
	send := func(op Op) (BatchResult, error) {
		return r.Batch(r.ctx, Batch{Ops: []Op{op}, Stream: "s", Sequence: new(uint64(1))})
	}
	_, err := send(Op{Patch: new(setField("a", "n", nil))})
	r.must(err)
	for _, op := range []Op{{Patch: new(setField("a", "m", nil))}, {Patch: new(setField("a", "n", 2))}, {Delete: &Delete{Source: "a"}}} {
		_, err = send(op)
		r.refused(err, ErrHashConflict)
	}
}

func TestRacingPatchesOfOneSourceAllCount(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.put(note("a", "r1"))
	var clients sync.WaitGroup
	for i := range 40 {
		clients.Go(func() { _, _ = r.Patch(r.ctx, setField("a", fmt.Sprint("f", i), i)) })
	}
	clients.Wait()
	r.equal(len(r.stored("a").Fields), 40)
}

func TestPatchedValuesAreErasedByTheDeadlineOfReplacements(t *testing.T) {
	withLateReplacements(t, func(r *fixture, _ *fakestore.Store) {
		r.commit(Batch{Ops: puts(product("a", "tea", Fields{"owner": "walrus", "price": "narwhal"}), note("b", "r"), note("c", "r"), note("d", "r"))})
		r.patch(Patch{Source: "a", Fields: Fields{"owner": nil, "price": "beluga"}})
		r.equal(time.Until(*r.status().Erasure.DueAt), replaceDeadline)
		r.equal(len(r.sightings("walrus")) > 0, true)
		r.restart()
		advanceClock(replaceDeadline)
		r.equal(len(r.sightings("walrus")), 0)
		r.equal(len(r.sightings("narwhal")), 0)
		r.equal(len(r.sightings("beluga")) > 0, true)
	})
}

func TestCheckCountsAValueAsRemovedOnceEveryRefHasPatchedIt(t *testing.T) {
	withLateReplacements(t, func(r *fixture, _ *fakestore.Store) {
		liveAndRemoved := func(word string) (counts [2]int) {
			for _, found := range r.sightings(word) {
				if found.State == "current" && !strings.HasPrefix(found.Object, "cache/") {
					counts[0], counts[1] = counts[0]+found.Live, counts[1]+found.Removed
				}
			}
			return counts
		}
		r.commit(Batch{Ops: puts(
			product("a", "tea", Fields{"owner": "walrus", "drink": "tea", "pet": "narwhal"}), product("b", "milk", Fields{"pet": "narwhal"}),
			note("c", "r"), note("d", "r"), note("e", "r"), note("f", "r"),
		)})
		r.newRef("before", Tag, "")
		r.patch(Patch{Source: "a", Fields: Fields{"owner": "beluga", "drink": nil, "pet": nil}})
		r.equal(liveAndRemoved("walrus"), [2]int{1, 0})

		_, err := r.DeleteRef(r.ctx, "before")
		r.must(err)
		r.equal(liveAndRemoved("walrus"), [2]int{0, 1})
		r.equal(liveAndRemoved("narwhal"), [2]int{1, 1})
		r.equal(liveAndRemoved("beluga"), [2]int{1, 0})
		r.equal(liveAndRemoved("tea"), [2]int{1, 0}) // It is in the text too.
	})
}

func TestPatchedValuesLeaveASegmentWithPacks(t *testing.T) {
	withSmallPacks(t)
	withClock(t, func(r *fixture) {
		r.shelve(400)
		r.patch(setField(markOfBook(7), "owner", "walrus"))
		r.must(r.Compact(r.ctx))
		r.patch(setField(markOfBook(7), "owner", nil))
		advanceClock(deleteDeadline)
		r.equal(len(r.sightings("walrus")), 0)
		r.equal(r.status().Sources, 400)
	})
}

func TestAPatchEmbedsNothingAndOutlastsPendingVectors(t *testing.T) {
	withWordModel(t, func(r *fixture, p *wordPlugins) {
		u := numbered("a", 9)
		u.Fields = Fields{"owner": "walrus"}
		r.put(u)
		advanceClock(timePerText)
		r.patch(setField("a", "owner", "beluga"))
		advanceClock(deleteDeadline)
		r.equal(r.status().PendingVectors, 0)
		r.equal(r.stored("a").Fields, map[string]any{"owner": "beluga"})
		r.equal(len(r.sightings("walrus")), 0)

		embedded := len(p.embedded())
		p.setDown(true)
		r.restart()
		r.patch(setField("a", "owner", nil))
		advanceClock(deleteDeadline)
		r.equal(len(p.embedded()), embedded)
		r.equal(r.status().PendingVectors, 0)
	})
}

func TestAFieldOfTheTextStaysRemovedWhenThatIsCutAgain(t *testing.T) {
	withClock(t, func(outer *fixture) {
		_, options := newLinePlugins()
		r := newFixture(outer.t, tempStore(outer.t), options)
		u := later("a", "one\ntwo")
		r.commit(Batch{Ops: []Op{{Upsert: &u}, {Patch: new(setField("a", "by", nil))}}})
		advanceClock(deleteDeadline)
		r.equal(r.status().PendingVectors, 0)
		r.equal(r.stored("a").Fields, map[string]any{"kind": "lines"})
	})
}

func TestAReindexLosesNoPatch(t *testing.T) {
	withMemos(t, "two", func(r *fixture, _ *twoEmbedders) {
		r.reindex(Reindex{Embedder: "three"})
		want := map[string]int64{}
		for n := int64(0); r.reindexed().State == ReindexRunning; n++ {
			source := fmt.Sprint("m", n*7%1000)
			want[source] = n
			r.patch(setField(source, "n", n))
			time.Sleep(100 * time.Millisecond)
		}
		r.equal(r.status().Embedder.Name, "three")
		for source, n := range want {
			r.equal(r.stored(source).Fields["n"], n)
		}
	})
}

func TestAReindexDoesNotEmbedAPatchedSourceAgain(t *testing.T) {
	withWordModel(t, func(r *fixture, p *wordPlugins) {
		var all []Upsert
		for i := range 200 {
			all = append(all, note(fmt.Sprint("n", i), "r1"))
		}
		r.commit(Batch{Ops: puts(all...)})
		r.reindex(Reindex{Embedder: "three"})
		time.Sleep(10 * time.Second)
		r.equal(r.reindexed().State, ReindexRunning)
		r.equal(r.patch(Patch{Filter: Filter{"$source": Filter{"$prefix": "n1"}}, Fields: Fields{"n": 1}}).Count, 111)
		advanceClock(time.Hour)
		r.equal(r.status().Embedder.Name, "three")
		r.equal(r.finds(Query{Filter: Filter{"n": 1}, Limit: 200}), 111)
		first := slices.DeleteFunc(p.embedded(), func(text string) bool { return text != "about n1" })
		r.equal(len(first), 2) // Once by each model.
	})
}

func TestPatchesOfTwoRefsEachKeepTheirFieldsWhenVectorsCome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, p := fakestore.New(), &wordPlugins{down: true}
		r := newFixture(t, store, Options{Plugins: p})
		u := numbered("a", 3)
		u.Embedder = "four"
		r.put(u)
		exp := r.newRef("exp", Branch, "")
		resume := stallNextUpload(store)
		var clients sync.WaitGroup
		for _, send := range []func(){
			func() { r.put(later("first", "word")) }, func() { r.patch(setField("a", "ref", "main")) }, func() { exp.patch(setField("a", "ref", "exp")) },
		} {
			clients.Go(send)
			synctest.Wait()
		}
		resume()
		clients.Wait()
		p.setDown(false)
		advanceClock(time.Hour)
		r.equal(r.status().PendingVectors, 0)
		r.equal(r.stored("a").Fields["ref"], "main")
		r.equal(exp.stored("a").Fields["ref"], "exp")
	})
}

func TestATouchedFileGetsTheFieldsThatItGives(t *testing.T) {
	_, options := newLinePlugins()
	r := newFixture(t, tempStore(t), options)
	file := func(modified string) Upsert {
		return Upsert{Source: "a", Text: new("tea"), Fields: Fields{limits.FileName: "a", limits.FileModified: modified, "n": 1}}
	}
	r.put(file("2025"))
	r.patch(setField("a", "n", 2))
	r.equal(r.put(file("2026")).Written, true)
	r.equal(r.stored("a").Fields["n"], int64(1))
}

func TestAPatchKeepsToQuotasAndToWriteMemory(t *testing.T) {
	var sources, bytes atomic.Int64
	sources.Store(1)
	full := quotaFixture(t, &sources, &bytes)
	full.put(note("a", "r1"))
	full.patch(setField("a", "n", 1))
	bytes.Store(1)
	full.refusePatch(setField("a", "n", 2), ErrFull, "max_bytes")

	withMemory(t, 1<<20, func(r *fixture, _ *fakestore.Store) {
		all := notes(1500)
		for i := 0; i < len(all); i += 300 {
			r.commit(Batch{Ops: all[i : i+300]})
		}
		below := func(id string) Patch {
			return Patch{Filter: Filter{"$source": Filter{"$lt": id}}, Fields: Fields{"n": strings.Repeat("long", 40)}}
		}
		r.refusePatch(below("o"), ErrInvalid, "write_memory allows 1 MiB")
		r.equal(r.patch(below("n0500")), PatchResult{true, 500, 6})
	})
}

func TestAnUpsertUnderTheCurrentRevisionSaysIfItDiffers(t *testing.T) {
	stored := func() Upsert {
		return Upsert{Source: "a", Revision: "r1", Title: "Tea", At: "2026", Fields: Fields{"n": 1, "tags": []any{"x", "y"}},
			Sections: []Section{{ID: "s", Heading: "Brewing", Chunks: []Chunk{{Text: "one"}, {Text: "two"}}}}}
	}
	r := newFixture(t, tempStore(t), Options{})
	r.put(stored())
	for name, change := range map[string]func(*Upsert){
		"":             func(u *Upsert) { u.Fields["n"], u.Sections[0].Location = 1.0, []byte(`{"line":1}`) },
		"title":        func(u *Upsert) { u.Title = "" },
		"at":           func(u *Upsert) { u.At = "2027" },
		"value":        func(u *Upsert) { u.Fields["n"] = "1" },
		"array of one": func(u *Upsert) { u.Fields["n"] = []any{1} },
		"item":         func(u *Upsert) { u.Fields["tags"] = "x" },
		"order":        func(u *Upsert) { u.Fields["tags"] = []any{"y", "x"} },
		"fewer fields": func(u *Upsert) { delete(u.Fields, "tags") },
		"more fields":  func(u *Upsert) { u.Fields["m"] = 1 },
		"heading":      func(u *Upsert) { u.Sections[0].Heading = "Serving" },
		"text":         func(u *Upsert) { u.Sections[0].Chunks[1].Text = "three" },
		"fewer chunks": func(u *Upsert) { u.Sections[0].Chunks = u.Sections[0].Chunks[:1] },
		"no sections":  func(u *Upsert) { u.Sections = []Section{} },
	} {
		u := stored()
		change(&u)
		if got := r.put(u); got != (UpsertResult{Source: "a", Revision: "r1", Version: 1, Differs: name != ""}) {
			t.Errorf("%q: %+v", name, got)
		}
		if got := r.otherScope(fmt.Sprint("s", len(name), u.At)).commit(Batch{Ops: puts(note("a", "r0"), stored(), u)}); got.Results[2].Upsert.Differs != (name != "") {
			t.Errorf("%q in a batch: %+v", name, got.Results[2].Upsert)
		}
		if name == "" {
			r.put(replacing(u, "r1"))
		} else {
			r.equal(*r.refuse(replacing(u, "r1"), ErrConflict).Revision, "r1")
		}
	}
}

func TestARetryOfAnUpsertDoesNotUndoAPatch(t *testing.T) {
	_, options := newLinePlugins()
	r := newFixture(t, tempStore(t), options)
	for _, u := range []Upsert{product("a", "tea", Fields{"n": 1}), {Source: "b", Text: new("tea"), Fields: Fields{"n": 1}}, {Source: "c", Revision: "r1", Text: new("tea"), Fields: Fields{"n": 1}}} {
		u.Replaces = new("")
		revision := r.put(u).Revision
		r.equal(r.put(u).Differs, false)
		version := r.patch(setField(u.Source, "n", 2)).Version
		r.equal(r.put(u), UpsertResult{Source: u.Source, Revision: revision, Version: version, Differs: true})

		read, err := r.Source(r.ctx, u.Source)
		r.must(err)
		r.equal(read.Fields["n"], int64(2))
		r.equal(r.put(replacing(read, revision)).Differs, false)
	}
}

func TestNestedFieldsAreJoinedByDots(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.put(product("a", "tea", Fields{"size": Fields{"w": 1, "box": map[string]any{"h": 2, "d": nil}}, "sizes": 3, "none": Fields{}}))
	r.equal(r.stored("a").Fields, map[string]any{"size.w": int64(1), "size.box.h": int64(2), "sizes": int64(3)})
	r.equal(r.put(product("a", "tea", Fields{"size.w": 1, "size.box.h": 2, "sizes": 3})).Written, false)
	r.patch(setField("a", "size", Fields{"w": nil, "unit": "cm"}))
	r.equal(r.stored("a").Fields, map[string]any{"size.unit": "cm", "size.box.h": int64(2), "sizes": int64(3)})
	r.patch(setField("a", "size", nil))
	r.equal(r.stored("a").Fields, map[string]any{"sizes": int64(3)})

	endless := Fields{}
	endless["a"] = endless
	r.refusePatch(Patch{Source: "a", Fields: endless}, ErrInvalid, "1 to 64 bytes")
	r.refusePatch(Patch{Source: "a", Fields: Fields{"a.b": 1, "a": Fields{"b": 2}}}, ErrInvalid, "given twice")
	_, err := r.Search(r.ctx, Query{Q: "tea", Fields: Fields{"sizes": Fields{"$gt": 1}}})
	r.refused(err, ErrInvalid)
}

// BenchmarkPatch measures batches of 100, at random among 200,000 records with five fields.
func BenchmarkPatch(b *testing.B) {
	const records = 200_000
	r, random := newFixture(b, tempStore(b), Options{}), rand.New(rand.NewPCG(1, 1))
	for first := 0; first < records; first += limits.Ops {
		upserts := make([]Upsert, limits.Ops)
		for i := range upserts {
			fields := Fields{"brand": shelfWords(random, 1), "kind": fmt.Sprint(i % 30), "price": random.IntN(9999), "sales": random.IntN(999), "stocked": true}
			upserts[i] = product(fmt.Sprint(first+i), shelfWords(random, 25), fields)
		}
		r.commit(Batch{Ops: puts(upserts...)})
	}
	r.must(r.Compact(r.ctx))
	for b.Loop() {
		ops := make([]Op, 100)
		for i := range ops {
			ops[i].Patch = new(setField(fmt.Sprint(random.IntN(records)), "price", random.IntN(9999)))
		}
		r.commit(Batch{Ops: ops})
	}
}
