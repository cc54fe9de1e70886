package core

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
	"searchd/internal/limits"
)

func (r *fixture) change(c SettingsChange) ScopeSettings {
	r.t.Helper()
	all, err := r.ChangeSettings(r.ctx, c)
	r.must(err)
	return all
}

func (r *fixture) refuseChange(c SettingsChange, code Code) {
	r.t.Helper()
	_, err := r.ChangeSettings(r.ctx, c)
	r.refused(err, code)
}

func (r *fixture) inEffectNow() ScopeSettings {
	r.t.Helper()
	all, err := r.Settings(r.ctx)
	r.must(err)
	return all
}

// randomChange returns one of a single key, and applies it to want, which falls back on configured.
func randomChange(random *rand.Rand, want *Settings, configured Settings) (c SettingsChange) {
	word, weight := func() string { return fmt.Sprint("w", random.IntN(8)) }, func() float64 { return float64(1 + random.IntN(9)) }
	switch random.IntN(8) {
	case 0, 1:
		c.Searchable = oneOf(random, NamedWeights{}, NamedWeights{"brand": weight()}, NamedWeights{"tags": weight(), "*": weight()})
		want.Searchable = &c.Searchable
	case 2:
		c.UnsetSearchable, want.Searchable = true, configured.Searchable
	case 3, 4:
		c.Synonyms = Synonyms{{word(), word()}, {word(), word() + " " + word()}}[:random.IntN(3)]
		want.Synonyms = &c.Synonyms
	case 5:
		c.UnsetSynonyms, want.Synonyms = true, configured.Synonyms
	case 6:
		c.Weights = &Weights{Body: new(weight()), Section: new(weight())}
		want.Weights.Body, want.SectionWeight = *c.Weights.Body, *c.Weights.Section
	default:
		c.UnsetWeights, want.Weights, want.SectionWeight = true, configured.Weights, 0
	}
	return c
}

func TestStoredSettingsSearchAsTheSameConfiguredOnesDoAfterAnyHistory(t *testing.T) {
	for seed := range uint64(3) {
		synctest.Test(t, func(t *testing.T) {
			random, configured := rand.New(rand.NewPCG(seed, 0)), DefaultSettings()
			configured.Weights.Title, configured.Searchable, configured.Synonyms = 7, &NamedWeights{"tags": 2}, &Synonyms{{"w0", "w1"}}
			var want atomic.Pointer[Settings]
			want.Store(&configured)
			options := Options{Settings: func(string) Settings { return configured }}
			r, asker := newFixture(t, fakestore.New(), options), newFixture(t, fakestore.New(), options)
			reference := newFixture(t, fakestore.New(), Options{Settings: func(string) Settings { return *want.Load() }})
			words := func() string { return fmt.Sprint("w", random.IntN(8), " w", random.IntN(8)) }
			for range 60 {
				switch source := fmt.Sprint("p", random.IntN(12)); random.IntN(10) {
				case 0:
					r.must(r.Compact(r.ctx))
				case 1:
					r.restart()
				case 2:
					r.equal(r.remove(source), reference.remove(source))
				case 3, 4, 5:
					next := *want.Load()
					r.change(randomChange(random, &next, configured))
					want.Store(&next)
					reference.engine.SettingsChanged()
				default:
					u := product(source, words(), Fields{"brand": words(), "tags": words(), "note": words()})
					u.Title = words()
					r.put(u)
					reference.put(u)
				}
				advanceClock(time.Second)
				q := Query{Q: words(), Limit: 20}
				inParts, err := asker.inParts(q, r.part(r.name))
				r.must(err)
				r.equal(r.search(q), reference.search(q))
				r.equal(inParts.Results, reference.jointly(q, r.name).Results)
				r.equal(r.inEffectNow(), reference.inEffectNow())
			}
		})
	}
}

func TestSettingsMakeAScopeThatItsFirstWriteStillPins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, options := newLinePlugins()
		r := newFixture(t, fakestore.New(), options)
		r.change(SettingsChange{Language: "german"})
		r.change(SettingsChange{Language: "french", Searchable: NamedWeights{"brand": 2}})
		r.restart()
		r.equal(r.status().Exists, true)
		r.otherScope("english").put(product("a", "tea", nil))
		r.equal(len(r.jointly(Query{Q: "tea"}, r.name, "english").Results), 1)
		_, err := r.Reindex(r.ctx, Reindex{})
		r.refused(err, ErrInvalid)

		u := product("a", "les chevaux", Fields{"brand": "acme", "note": "rouge"})
		u.WordsOnly, u.Searchable = true, NamedWeights{"*": 1}
		r.put(u)
		r.equal(r.status().Semantic, "off")
		r.equal(r.found(Query{Q: "cheval"}), "a#s")
		r.equal(r.found(Query{Q: "acme"}), "a#s")
		r.equal(r.found(Query{Q: "rouge"}), "")
		r.refuseChange(SettingsChange{Language: "german"}, ErrInvalid)
		r.equal(r.change(SettingsChange{UnsetLanguage: true}).Language, "french")

		r.equal(r.change(SettingsChange{UnsetSearchable: true}).Searchable, u.Searchable)
		advanceClock(time.Second)
		r.equal(r.found(Query{Q: "rouge"}), "a#s")
	})
}

func TestStoredSearchableFieldsEmbedNothingAndCanBeTakenBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plugins, options := newLinePlugins()
		r := newFixture(t, fakestore.New(), options)
		r.put(product("shoe", "runner", Fields{"brand": "acme"}))
		acme, calls := Query{Q: "acme", Mode: Lexical}, len(plugins.calls)
		r.change(SettingsChange{Searchable: NamedWeights{"brand": 3}})
		advanceClock(time.Second)
		r.equal(r.found(acme), "shoe#s")

		r.refuseChange(SettingsChange{Weights: &Weights{Fields: &NamedWeights{"colour": 0}}}, ErrInvalid)
		r.change(SettingsChange{Weights: &Weights{Fields: &NamedWeights{"brand": 0}}})
		r.equal(r.found(acme), "")

		r.change(SettingsChange{UnsetSearchable: true, UnsetWeights: true})
		advanceClock(time.Second)
		r.equal(r.found(acme), "")
		r.equal(r.status().Searchable == nil, true)
		r.equal(len(plugins.calls), calls)
	})
}

func manySynonyms(groups int) Synonyms {
	all := make(Synonyms, groups)
	for i := range all {
		all[i] = []string{fmt.Sprint("left", i), fmt.Sprint("right", i)}
	}
	return all
}

func TestSynonymsAreStoredAndReadOnceAndErasedWhenReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := fakestore.New()
		r := newFixture(t, store, Options{})
		loaded := func() *[][]string { return r.engine.shared.Scopes.LoadedSettings(r.name).Groups }
		r.change(SettingsChange{Synonyms: manySynonyms(5000)})
		first, version := loaded(), r.status().Version
		r.change(SettingsChange{Synonyms: manySynonyms(5000)})
		r.equal(r.status().Version, version)

		r.put(note("a", "1"))
		r.change(SettingsChange{Fusion: FuseScores})
		r.equal(loaded() == first, true)
		for key, root := range r.objects("roots/") {
			if len(root) > 1000 {
				t.Errorf("%s has %d bytes", key, len(root))
			}
		}
		r.must(r.Compact(r.ctx))
		r.equal(storeHolds(store, "right4999"), true)
		r.change(SettingsChange{Synonyms: manySynonyms(1)})
		r.must(r.Compact(r.ctx))
		r.equal(storeHolds(store, "right4999"), false)
	})
}

func TestAnotherEngineIsSentSettingsOnlyWhenTheyHaveChanged(t *testing.T) {
	here, there := newFixture(t, tempStore(t), Options{}), newFixture(t, tempStore(t), Options{})
	there.put(note("a", "1"))
	steps, inner := 0, there.part(there.name)
	counted := Part{Scopes: inner.Scopes, Ask: func(ctx context.Context, q JointQuery, step []byte) ([]byte, error) {
		steps++
		return inner.Ask(ctx, q, step)
	}}
	stepsOfSearch := func() int {
		steps = 0
		_, err := here.inParts(Query{Q: "tea"}, counted)
		here.must(err)
		return steps
	}
	here.equal(stepsOfSearch(), 2)
	there.change(SettingsChange{Synonyms: manySynonyms(10)})
	here.equal(stepsOfSearch(), 3)
	here.equal(stepsOfSearch(), 2)
}

func TestSettingsHoldForEveryRefGoWithABackupAndEndWithADrop(t *testing.T) {
	r, copies := newFixture(t, fakestore.New(), Options{}), fakestore.New()
	usual := r.inEffectNow()
	r.put(product("a", "tea", nil))
	_, err := r.CreateRef(r.ctx, "draft", NewRef{})
	r.must(err)
	r.backUp(copies)
	all := r.change(SettingsChange{Synonyms: manySynonyms(3), Weights: &Weights{Body: new(0.0)}})

	draft := r.At("draft")
	answer, err := draft.Search(r.ctx, Query{Q: "tea"})
	r.must(err)
	r.equal(len(answer.Results), 0)
	_, err = draft.ChangeSettings(r.ctx, SettingsChange{})
	r.refused(err, ErrInvalid)
	_, err = r.Promote(r.ctx, Promote{From: "draft"})
	r.must(err)
	r.equal(r.inEffectNow(), all)

	r.backUp(copies)
	r.withEngineOn(copies, func(restored *fixture) { restored.equal(restored.inEffectNow(), all) })

	_, err = r.Drop(r.ctx)
	r.must(err)
	r.put(product("a", "tea", nil))
	r.equal(r.inEffectNow(), usual)
	_, err = r.End(r.ctx)
	r.must(err)
	r.refuseChange(SettingsChange{}, ErrEnded)
}

func TestAReaderHasSettingsAsSoonAsItHasTheirVersion(t *testing.T) {
	store := fakestore.New()
	writer, reader := newFixture(t, store, Options{}), newFixture(t, store, Options{})
	writer.put(product("a", "tea", nil))
	reader.equal(reader.found(Query{Q: "tea"}), "a#s")
	all := writer.change(SettingsChange{Synonyms: manySynonyms(3), Weights: &Weights{Body: new(0.0)}})
	reader.equal(reader.found(Query{Q: "tea", MinVersion: writer.status().Version}), "")
	reader.equal(reader.inEffectNow(), all)
}

func TestDamagedSynonymsFailSearchesUntilTheyAreSetAgainOrRepaired(t *testing.T) {
	for _, mend := range []func(*fixture){
		func(r *fixture) { r.change(SettingsChange{Synonyms: manySynonyms(2)}) },
		func(r *fixture) { r.repaired() },
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newFixture(t, fakestore.New(), Options{})
			r.change(SettingsChange{Synonyms: manySynonyms(2), Fusion: FuseScores})
			for key := range r.objects("data/") {
				r.spoilCold(key, flipping(0.5, 0xff))
			}
			r.put(product("a", "tea", nil))
			_, err := r.Search(r.ctx, Query{Q: "tea"})
			r.refused(err, ErrCorrupt)
			mend(r)
			r.equal(r.found(Query{Q: "tea"}), "a#s")
			r.equal(r.inEffectNow().Fusion, FuseScores)
		})
	}
}

func TestKeyedTermsStoreNoSynonymsAndKeepTheirFields(t *testing.T) {
	r := newKeyFixture(t, fakestore.New(), strings.Repeat("0123456789abcdef", 4))
	r.refuseChange(SettingsChange{Synonyms: manySynonyms(1)}, ErrInvalid)
	r.change(SettingsChange{Searchable: NamedWeights{"brand": 3}})
	r.put(product("shoe", "runner", Fields{"brand": "acme"}))
	r.equal(r.found(Query{Q: "acme"}), "shoe#s")
	r.refuseChange(SettingsChange{Searchable: NamedWeights{"colour": 3}}, ErrInvalid)
	r.change(SettingsChange{Searchable: NamedWeights{"brand": 0}})
	r.equal(r.found(Query{Q: "acme"}), "")
}

func TestSettingsAreCheckedAtTheirLimits(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	group := func(phrases, length int) []string {
		return strings.Fields(strings.Repeat(strings.Repeat("x", length)+" ", phrases))
	}
	groups := func(n int, each []string) (all Synonyms) {
		for range n {
			all = append(all, each)
		}
		return all
	}
	for _, at := range []func(over int) Synonyms{
		func(over int) Synonyms { return groups(1, group(2-over, 1)) },
		func(over int) Synonyms { return groups(1, group(limits.SynonymsInOne+over, 1)) },
		func(over int) Synonyms { return groups(1, group(2, limits.Synonym+over)) },
		func(over int) Synonyms { return groups(limits.SynonymGroups+over, group(2, 1)) },
		func(over int) Synonyms { return groups(limits.Synonyms/512+over, group(2, 256)) },
	} {
		r.must(at(0).Check())
		r.refuseChange(SettingsChange{Synonyms: at(1)}, ErrInvalid)
	}
	zero := new(0.0)
	for _, c := range []SettingsChange{
		{Synonyms: Synonyms{{"tv", " "}}}, {Fusion: "best"}, {Language: "klingon"}, {Searchable: NamedWeights{"$at": 1}},
		{Weights: &Weights{Title: new(101.0)}}, {Weights: &Weights{Lexical: zero, Semantic: zero}},
		{Weights: &Weights{Title: zero, Heading: zero, Context: zero, Body: zero}},
	} {
		r.refuseChange(c, ErrInvalid)
	}
	r.equal(r.status().Exists, false)
}
