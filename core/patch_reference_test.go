package core

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"searchd/core/internal/fakestore"
)

// An inventory is the plain reference for patches: every source, as the last upsert with its present fields.
type inventory map[string]Upsert

// chosen knows only the filters that randomTarget makes, which test one field for one value.
func (s inventory) chosen(source string, filter Filter) (ids []string) {
	for id, u := range s {
		passes := id == source
		for name, value := range filter {
			passes = u.Fields[name] == value
		}
		if passes {
			ids = append(ids, id)
		}
	}
	return ids
}

// play applies an op, adds the sources that it writes to written, and returns its result without a version.
func (s inventory) play(op Op, written map[string]bool) OpResult {
	switch {
	case op.Upsert != nil:
		u, result := *op.Upsert, &UpsertResult{Source: op.Upsert.Source, Revision: op.Upsert.Revision}
		if was := s[u.Source]; was.Revision == u.Revision {
			result.Differs = !maps.Equal(was.Fields, u.Fields) || !reflect.DeepEqual(was.Sections, u.Sections)
		} else {
			s[u.Source], written[u.Source], result.Written, result.Chunks = u, true, true, 1
		}
		return OpResult{Upsert: result}
	case op.Delete != nil:
		ids := s.chosen(op.Delete.Source, op.Delete.Filter)
		maps.DeleteFunc(s, func(id string, _ Upsert) bool { return slices.Contains(ids, id) })
		result := &DeleteResult{Source: op.Delete.Source, Deleted: len(ids) > 0}
		if op.Delete.Filter != nil {
			result.Count = new(len(ids))
		}
		return OpResult{Delete: result}
	}
	result := new(PatchResult)
	for _, id := range s.chosen(op.Patch.Source, op.Patch.Filter) {
		u, fields := s[id], Fields{}
		maps.Copy(fields, u.Fields)
		maps.Copy(fields, op.Patch.Fields)
		maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
		if result.Count++; !maps.Equal(fields, u.Fields) {
			u.Fields = fields
			s[id], written[id], result.Patched = u, true, true
		}
	}
	return OpResult{Patch: result}
}

var inventoryValues = map[string][]any{"brand": {"acme", "bolt", "core"}, "price": {int64(1), int64(2), 2.5}}

func randomInventoryFields(random *rand.Rand, withNulls bool) Fields {
	fields := Fields{}
	for _, name := range []string{"brand", "price"} {
		if n := random.IntN(5); n < 3 {
			fields[name] = inventoryValues[name][n]
		} else if withNulls && (n == 3 || name == "price" && len(fields) == 0) {
			fields[name] = nil
		}
	}
	return fields
}

func randomTarget(random *rand.Rand) (source string, filter Filter) {
	if random.IntN(4) > 0 {
		return fmt.Sprint("p", random.IntN(12)), nil
	}
	name := []string{"brand", "price"}[random.IntN(2)]
	return "", Filter{name: inventoryValues[name][random.IntN(3)]}
}

func randomInventoryOp(random *rand.Rand) Op {
	source, filter := randomTarget(random)
	switch n := random.IntN(10); {
	case n == 0:
		return Op{Delete: &Delete{Source: source, Filter: filter}}
	case n < 6:
		return Op{Patch: &Patch{Source: source, Filter: filter, Fields: randomInventoryFields(random, true)}}
	}
	u := product(fmt.Sprint("p", random.IntN(12)), fmt.Sprint("text", random.IntN(2)), randomInventoryFields(random, false))
	u.Revision = fmt.Sprint("r", random.IntN(2))
	return Op{Upsert: &u}
}

// agreesWithInventory looks at the sources through an export, a filter, a facet and a searchable field.
func (r *fixture) agreesWithInventory(want inventory) {
	r.t.Helper()
	got := r.export()
	r.equal(len(got), len(want))
	for id, u := range want {
		r.equal(got[id].Revision, u.Revision)
		r.equal(fmt.Sprint(got[id].Fields), fmt.Sprint(u.Fields))
		r.equal(got[id].Sections[0].Chunks[0].Text, u.Sections[0].Chunks[0].Text)
	}
	found := func(q Query) (ids []string) {
		q.Limit = 100
		for _, hit := range r.search(q) {
			ids = append(ids, hit.Source)
		}
		return slices.Sorted(slices.Values(ids))
	}
	counted, err := r.Search(r.ctx, Query{Filter: Filter{}, Facets: []string{"brand", "price"}})
	r.must(err)
	for name, values := range inventoryValues {
		for _, value := range values {
			ids, count := slices.Sorted(slices.Values(want.chosen("", Filter{name: value}))), 0
			r.equal(found(Query{Filter: Filter{name: value}}), ids)
			if word, ok := value.(string); ok {
				r.equal(found(Query{Q: word}), ids)
			}
			if i := slices.IndexFunc(counted.Facets[name], func(f Facet) bool { return f.Value == value }); i >= 0 {
				count = counted.Facets[name][i].Count
			}
			r.equal(count, len(ids))
		}
	}
}

// playOnInventory commits a random batch, twice if that leaves a receipt, and compares its results and the changes.
func (r *fixture) playOnInventory(random *rand.Rand, want inventory, sequence uint64) {
	batch, written, before := Batch{Stream: "shop", Sequence: &sequence}, map[string]bool{}, r.status().Version
	for range 1 + random.IntN(8) {
		batch.Ops = append(batch.Ops, randomInventoryOp(random))
	}
	result := r.commit(batch)
	for i, op := range batch.Ops {
		expected := want.play(op, written)
		if expected.Upsert != nil {
			expected.Upsert.Version = result.Version
		} else if expected.Patch != nil {
			expected.Patch.Version = result.Version
		}
		r.equal(result.Results[i], expected)
	}
	if result.Outcome == Committed {
		r.equal(r.commit(batch), BatchResult{Reconciled, result.Version, result.Results})
	}
	page, err := r.Changes(r.ctx, ChangesQuery{After: before})
	r.must(err)
	maps.DeleteFunc(written, func(id string, _ bool) bool { return want[id].Source == "" })
	r.equal(len(page.Sources), len(written))
	for _, change := range page.Sources {
		r.equal(written[change.Source], true)
	}
}

func TestPatchesAgreeWithAPlainReference(t *testing.T) {
	seeds := uint64(6)
	if testing.Short() {
		seeds = 2
	}
	for seed := range seeds {
		synctest.Test(t, func(t *testing.T) { playRandomInventories(t, seed) })
	}
}

func playRandomInventories(t *testing.T, seed uint64) {
	r := newFixture(t, fakestore.New(), Options{Settings: func(string) Settings {
		s := DefaultSettings()
		s.Searchable = &NamedWeights{"brand": 3}
		return s
	}})
	random, first := rand.New(rand.NewPCG(seed, 22)), product("p0", "text0", nil)
	first.Revision = "r0"
	r.put(first)
	inventories := map[string]inventory{"": {"p0": first}}
	for step := range uint64(60) {
		refs := slices.Sorted(maps.Keys(inventories))
		ref := refs[random.IntN(len(refs))]
		switch n := random.IntN(20); {
		case n == 0:
			r.restart()
		case n == 2:
			r.must(r.Compact(r.ctx))
		case n == 1:
			name, kind := fmt.Sprint("branch", step), Branch
			if step%2 == 0 {
				name, kind = fmt.Sprint("tag", step), Tag
			}
			r.newRef(name, kind, "")
			inventories[name] = maps.Clone(inventories[""])
		case !strings.HasPrefix(ref, "tag"):
			r.on(ref).playOnInventory(random, inventories[ref], step)
		}
		r.on(ref).agreesWithInventory(inventories[ref])
	}
}
