package core

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
)

// withSearchable returns a fixture whose settings follow named.
func withSearchable(t *testing.T, options Options, named *atomic.Pointer[NamedWeights]) *fixture {
	base := options.Settings
	options.Settings = func(scope string) Settings {
		s := DefaultSettings()
		if base != nil {
			s = base(scope)
		}
		s.Searchable = named.Load()
		return s
	}
	return newFixture(t, tempStore(t), options)
}

func product(id, text string, fields Fields) Upsert {
	return Upsert{Source: id, Fields: fields, Sections: []Section{{ID: "s", Chunks: []Chunk{{Text: text}}}}}
}

// naiveFieldScores is BM25F straight from the formula, for products whose words are their own terms.
func naiveFieldScores(live map[string]Upsert, weights NamedWeights, word string) map[string]float64 {
	tf, length, total, holding := map[string]float64{}, map[string]float64{}, 0.0, 0.0
	for id, u := range live {
		has := false
		add := func(text string, weight float64) {
			for w := range strings.FieldsSeq(text) {
				if length[id], total = length[id]+weight, total+weight; w == word {
					tf[id], has = tf[id]+weight, true
				}
			}
		}
		add(u.Sections[0].Chunks[0].Text, 1)
		for name, value := range u.Fields {
			weight, named := weights[name]
			if !named {
				weight = weights["*"]
			}
			items, _ := value.([]any)
			for _, item := range append(items, value) {
				if text, ok := item.(string); ok && name != "file.type" {
					add(text, weight)
				}
			}
		}
		if has {
			holding++
		}
	}
	scores, count := map[string]float64{}, float64(len(live))
	for id, n := range tf {
		if n > 0 {
			scores[id] = math.Log(1+(count-holding+0.5)/(holding+0.5)) * 2.2 * n / (n + 1.2*(0.25+0.75*length[id]/(total/count)))
		}
	}
	return scores
}

func TestSearchableFieldsEqualNaiveBM25FAfterAnyHistory(t *testing.T) {
	withSmallPacks(t)
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		words := func() string {
			return strings.TrimSpace(strings.Repeat(fmt.Sprint("w", random.IntN(6), " "), random.IntN(3)) + fmt.Sprint("w", random.IntN(30)))
		}
		var named atomic.Pointer[NamedWeights]
		named.Store(&NamedWeights{"brand": 5, "tags": 2, "*": 0.5})
		r, live := withSearchable(t, Options{}, &named), map[string]Upsert{}
		for step := range 40 {
			switch source := fmt.Sprint("p", random.IntN(600)); random.IntN(8) {
			case 0:
				r.must(r.Compact(r.ctx))
			case 1, 2:
				r.remove(source)
				delete(live, source)
			default:
				var upserts []Upsert
				kinds := []Fields{{}, {"brand": ""}, {"tags": nil, "file.name": ""}, {"colour": "", "brand": "", "size": 4, "file.type": "w1"}}[:1+random.IntN(4)]
				for range 1 + random.IntN(200) {
					fields := Fields{}
					for name, kind := range oneOf(random, kinds...) {
						if fields[name] = cmp.Or[any](kind, []any{words(), 3, words()}); kind == "" {
							fields[name] = words()
						}
					}
					u := product(fmt.Sprint("p", random.IntN(600)), words(), fields)
					upserts, live[u.Source] = append(upserts, u), u
				}
				r.commit(Batch{Ops: puts(upserts...)})
			}

			q := Query{Q: fmt.Sprint("w", random.IntN(8)), Limit: []int{3, 1000}[step%2], Include: []Include{IncludeScores}}
			weights := NamedWeights{"brand": 5, "tags": 2, "*": 0.5, "file.name": 3}
			if step%3 == 0 {
				weights["brand"], weights["file.name"] = float64(random.IntN(3)*20), random.Float64()
				q.Weights.Fields = &NamedWeights{"brand": weights["brand"], "file.name": weights["file.name"]}
			}
			hits, want := r.search(q), naiveFieldScores(live, weights, q.Q)
			r.equal(len(hits), min(q.Limit, len(want)))
			for _, hit := range hits {
				if math.Abs(*hit.Scores.Lexical-want[hit.Source]) > 1e-5 {
					t.Fatalf("seed %d, step %d: %s scores %v, want %v", seed, step, hit.Source, *hit.Scores.Lexical, want[hit.Source])
				}
				delete(want, hit.Source)
			}
			for source, score := range want {
				if score > *hits[len(hits)-1].Scores.Lexical+1e-5 {
					t.Fatalf("seed %d, step %d: %s with %v is missing", seed, step, source, score)
				}
			}
		}
	}
}

func TestAFieldIsSearchedOnlyWhereItIsNamedAndCanBeBound(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	shoe := product("shoe", "light runner", Fields{"brand": "Acme Sport", "note": "red", "file.name": "spring-sale.md", "file.folder": "Shop/2024"})
	r.put(shoe)
	r.equal(r.found(Query{Q: "acme"}), "")
	r.equal(r.found(Query{Q: "spring"}), "shoe#s")
	r.equal(r.found(Query{Q: "shop"}), "shoe#s")
	_, err := r.Search(r.ctx, Query{Q: "acme", Weights: Weights{Fields: &NamedWeights{"brand": 2}}})
	r.refused(err, ErrInvalid)

	shop := r.otherScope("shop")
	shoe.Searchable = NamedWeights{"brand": 3, "*": 1}
	shop.put(shoe)
	shop.put(product("anvil", "by acme, and no sport", Fields{"tags": []any{"acme", "sport"}}))
	for q, want := range map[string]string{
		"red": "shoe#s", "brand:acme": "shoe#s", "-brand:acme sport": "anvil#s", `"acme sport"`: "shoe#s", "brand:spo*": "shoe#s", "file.name:sale": "shoe#s",
	} {
		shop.equal(shop.found(Query{Q: q, Syntax: Web}), want)
	}
	explained := shop.search(Query{Q: "acme", Filter: Filter{"brand": "Acme Sport"}, Include: []Include{IncludeExplain}})
	shop.equal(explained[0].Explain.Lexical.Words[0].Counts.Fields, &NamedCounts{"brand": 1})
	shop.equal(shop.export()["anvil"].Searchable, shoe.Searchable)
}

func TestScopesThatNumberTheirFieldsDifferentlyRankAsOne(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	put := func(scope string, pinned NamedWeights, u Upsert) {
		for name, searchable := range map[string]NamedWeights{scope: pinned, "all": {"author": 2, "brand": 7}} {
			u.Searchable = searchable
			r.otherScope(name).put(u)
		}
	}
	put("books", NamedWeights{"author": 2}, product("a", "acme story", Fields{"author": "one two three"}))
	put("books", NamedWeights{"author": 2}, product("b", "story", Fields{"author": "acme"}))
	put("tools", NamedWeights{"brand": 7}, product("c", "anvil", Fields{"brand": "acme works"}))
	q := Query{Q: "acme", Include: []Include{IncludeScores}}
	joint, one := r.jointly(q, "books", "tools").Results, r.otherScope("all").search(q)
	r.equal(len(joint), 3)
	for i := range one {
		r.equal(joint[i].Scores, one[i].Scores)
	}
}

func TestOtherSearchableFieldsAreIndexedInTheBackgroundAndEmbedNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var named atomic.Pointer[NamedWeights]
		plugins, options := newLinePlugins()
		r := withSearchable(t, options, &named)
		r.put(product("shoe", "runner", Fields{"brand": "acme"}))
		acme, calls := Query{Q: "acme", Mode: Lexical}, len(plugins.calls)
		r.equal(r.found(acme), "")

		named.Store(&NamedWeights{"brand": 3})
		r.engine.SettingsChanged()
		advanceClock(time.Second)
		r.equal(r.found(acme), "shoe#s")
		r.equal(len(plugins.calls), calls)

		version := r.status().Version
		named.Store(&NamedWeights{"brand": 0})
		r.restart()
		advanceClock(time.Second)
		r.equal(r.found(acme), "")
		r.equal(r.status().Version, version)

		named.Store(nil)
		r.restart()
		advanceClock(time.Second)
		r.equal(r.status().Searchable, &NamedWeights{"brand": 3})
	})
}

func TestTheNumberOfSearchableFieldsHasALimit(t *testing.T) {
	r, u := newFixture(t, fakestore.New(), Options{}), product("p", "text", Fields{"f9": "last"})
	u.Searchable = NamedWeights{"file.name": 1}
	for i := range 19 {
		u.Searchable[fmt.Sprint("f", i)] = 1
	}
	r.refuse(u, ErrInvalid)
	delete(u.Searchable, "f0")
	r.put(u)
	r.equal(r.found(Query{Q: "f9:last", Syntax: Web}), "p#s")
}
