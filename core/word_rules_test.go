package core

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"searchd/core/internal/analysis"
	"searchd/core/internal/fakestore"
	"searchd/core/internal/registry"
	"searchd/core/internal/writer"
)

// pinFirstRules makes the scope an empty one with the rules for words of release 1.
func (r *fixture) pinFirstRules(with Upsert) {
	r.t.Helper()
	r.put(with)
	r.remove(with.Source)
	r.must(r.use(func(open *registry.Scope) error {
		return open.Do(r.ctx, writer.Edit{Apply: func(_ context.Context, d *writer.Draft) error {
			d.Root.Ref("main").Pins.Analysis = analysis.FirstVersion
			d.Touch()
			return nil
		}})
	}))
}

func (r *fixture) putBySource(texts map[string]string) {
	r.t.Helper()
	var upserts []Upsert
	for source, text := range texts {
		upserts = append(upserts, product(source, text, nil))
	}
	r.commit(Batch{Ops: puts(upserts...)})
}

func (r *fixture) sourcesOfWeb(q string) string {
	r.t.Helper()
	return strings.ReplaceAll(r.found(Query{Q: q, Syntax: Web}), "#s", "")
}

func TestSpellingsMeetWithPlainAndKeyedTerms(t *testing.T) {
	for _, secret := range []string{"", "k"} {
		r := newKeyFixture(t, fakestore.New(), secret)
		r.putBySource(map[string]string{
			"c": "A parser in C", "cpp": "A parser in C++", "sharp": "A parser in C#", "dotnet": "built on .NET", "net": "a fishing net",
			"persian": "کتاب تازه", "year": "تقرير ٢٠٢٦", "gas": "gives off CO₂", "grouped": "paid 1,250 today", "plain": "paid 1250 today",
			"decimal": "paid 1.250 today", "joined": "a 12mm pipe", "apart": "a 12 mm pipe", "plane": "Voici l’avion du soir", "name": "O'Brien",
		})
		for q, want := range map[string]string{
			"C++": "cpp", "c#": "sharp", "C": "c", "parser -C++": "c sharp", `"in C++"`: "cpp", ".NET": "dotnet net", "+.net": "dotnet",
			"كتاب": "persian", "2026": "year", "CO2": "gas", "1250": "plain grouped", "1,250": "grouped plain", "1.250": "decimal",
			`"paid 1,250 today"`: "plain grouped", "12 mm": "apart joined", "12mm": "joined apart", `"12mm pipe"`: "apart joined",
			`"a 12 mm pipe"`: "apart joined", "avion": "plane", `"avion du soir"`: "plane", "brien": "", "o’brien": "name",
		} {
			if got := r.sourcesOfWeb(q); got != want {
				t.Errorf("with key %q, %s finds %q, want %q", secret, q, got, want)
			}
		}
	}
}

func TestAUnitCountsOnlyAfterItsNumber(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.putBySource(map[string]string{"bottle": "500ml", "flask": "500 ml", "rope": "500 m", "milk": "fresh milk", "apart": "g 5", "phone": "5G", "salt": "5 g"})
	for _, c := range []struct {
		q    Query
		want []string
	}{
		{Query{Q: "500m", Prefix: true}, []string{"bottle", "flask", "rope"}},
		{Query{Q: "500m", Prefix: true, Match: MatchAll}, []string{"bottle", "flask", "rope"}},
		{Query{Q: "500ml", Match: MatchAll}, []string{"bottle", "flask"}},
		{Query{Q: "500 ml", Match: MatchAll}, []string{"bottle", "flask"}},
		{Query{Q: "5g", Match: MatchAll}, []string{"phone", "salt"}},
	} {
		r.equal(slices.Sorted(slices.Values(r.sourcesFor(c.q))), c.want)
	}
}

func TestAScopeKeepsTheFirstRulesUntilItIsReindexed(t *testing.T) {
	withClock(t, func(r *fixture) {
		r.pinFirstRules(product("first", "text", nil))
		r.putBySource(map[string]string{"c": "C", "cpp": "C++"})
		r.restart()
		r.putBySource(map[string]string{"sharp": "C#"})
		r.must(r.Compact(r.ctx))
		r.equal(r.sourcesOfWeb("C++"), "c cpp sharp")
		r.equal(r.status().NewerAnalysis, true)
		r.equal(r.status().StaleAnalysis, false)

		branch := r.newRef("try", Branch, "main")
		branch.putBySource(map[string]string{"more": "C++"})
		r.equal(branch.sourcesOfWeb("C"), "c cpp more sharp")

		imported := r.otherScope("imported")
		for _, u := range r.export() {
			imported.put(u)
		}
		r.equal(imported.sourcesOfWeb("C++"), "cpp")

		r.reindex(Reindex{})
		advanceClock(time.Minute)
		r.equal(r.sourcesOfWeb("C++"), "cpp")
		r.equal(r.status().NewerAnalysis, false)
		r.equal(branch.sourcesOfWeb("C"), "c cpp more sharp")
	})
}

func TestARepairIndexesByTheScopesOwnRules(t *testing.T) {
	withRemoteStore(t, func(r *fixture, _ *fakestore.Store) {
		r.pinFirstRules(product("first", "text", nil))
		ops := bulky(rand.New(rand.NewPCG(1, 2)), 1000, 0)
		for _, op := range ops {
			op.Upsert.Title = "C++"
		}
		r.commit(Batch{Ops: ops})
		r.spoilCold(r.largestSegment(), flipping(0.9, 0xff))
		r.repaired()
		r.equal(r.status().Sources > 0, true)
		r.equal(len(r.search(Query{Q: "C", Limit: 1000})), r.status().Sources)
	})
}

func TestCheckFindsAKeyedWordOfTheFirstRules(t *testing.T) {
	r := newKeyFixture(t, fakestore.New(), "k")
	r.pinFirstRules(product("first", "text", nil))
	r.putBySource(map[string]string{"a": "paid 1,250"})
	r.equal(len(r.sightings("1,250")) > 0, true)
	r.equal(r.status().NewerAnalysis, false)
}

// inEveryWay searches scopes in one engine, and with each in a part of its own.
func (r *fixture) inEveryWay(q Query, scopes ...string) []Hit {
	r.t.Helper()
	var parts []Part
	for _, scope := range scopes {
		parts = append(parts, r.part(scope))
	}
	apart, err := r.inParts(q, parts...)
	r.must(err)
	r.equal(apart.Results, r.jointly(q, scopes...).Results)
	return apart.Results
}

func TestScopesOfBothRulesAreEachAskedInTheirOwnTerms(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	old, young := r.otherScope("old"), r.otherScope("young")
	old.pinFirstRules(product("first", "text", nil))
	for _, scope := range []*fixture{old, young} {
		scope.putBySource(map[string]string{"year": "report ٢٠٢٦", "c": "in C", "cpp": "in C++", "pipe": "12mm pipe", "long": "a long 12mm hose of rubber"})
	}
	q := Query{Q: "٢٠٢٦", Include: []Include{IncludeScores}}
	hits := r.inEveryWay(q, "old", "young")
	r.equal(len(hits), 2)
	r.near("the score of the same text", *hits[0].Scores.Lexical, *hits[1].Scores.Lexical)

	for text, want := range map[string]int{"C++": 3, "12mm": 4, "pipe 12mm": 4, "12mm rubbr": 4, "C++ 12m": 7} {
		q.Q, q.Typos, q.Prefix = text, true, true
		hits := r.inEveryWay(q, "young", "old")
		if len(hits) != want {
			t.Errorf("%s finds %d, want %d", text, len(hits), want)
		}
		for i := 1; i < len(hits); i++ {
			if *hits[i].Scores.Lexical > *hits[i-1].Scores.Lexical+1e-6 {
				t.Errorf("%s: hit %d scores more than the one before", text, i)
			}
		}
	}
}

func TestScopesOfBothRulesRankAsOneWhereTheRulesAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 9))
	r := newFixture(t, fakestore.New(), Options{})
	scopes := []string{"a", "b", "c"}
	r.otherScope("a").pinFirstRules(point("first", "text", 1, 0))
	home := r.scatter(random, scopes)
	for i := range 30 {
		if i == 15 {
			r.must(r.otherScope("a").Compact(r.ctx))
			r.must(r.otherScope("b").Compact(r.ctx))
		}
		q := Query{Q: neighbours(random, 2) + oneOf(random, " bal", " balu", " blaustrb"), Typos: true, Prefix: random.IntN(2) == 0, Include: []Include{IncludeScores}}
		want := r.search(q)
		for i := range want {
			want[i].Scope = home[want[i].Source]
		}
		r.equal(r.inEveryWay(q, scopes...), want)
	}
}

// spellings are written alike within a group, by the second rules, and share no term across groups.
var spellings = [][]string{
	{"C"}, {"C++", "c++"}, {"C#", "C♯"}, {"CO2", "CO₂"}, {"2026", "٢٠٢٦", "२०२६"}, {"1250", "1,250", "1'250"}, {"1.250"},
	{"12 mm", "12mm", "١٢mm"}, {"كتاب", "کتاب", "کتــاب"}, {"tea"},
}

func TestAPhraseFindsEverySpellingOfItsWordsAfterAnyHistory(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 9))
	r, live := newFixture(t, tempStore(t), Options{}), map[string]string{}
	// draw returns a text, and the numbers of its words' groups.
	draw := func(words int) (text, meaning string) {
		for range words {
			group := random.IntN(len(spellings))
			text, meaning = text+" "+oneOf(random, spellings[group]...), meaning+fmt.Sprint(group)
		}
		return text, meaning
	}
	for round := range 6 {
		texts := map[string]string{}
		for range 20 {
			source := fmt.Sprint("s", random.IntN(50))
			texts[source], live[source] = draw(1 + random.IntN(8))
		}
		r.putBySource(texts)
		gone := fmt.Sprint("s", random.IntN(50))
		r.remove(gone)
		delete(live, gone)
		if round%3 == 2 {
			r.must(r.Compact(r.ctx))
		}
		for range 20 {
			text, meaning := draw(1 + random.IntN(2))
			var got, want []string
			for source, has := range live {
				if strings.Contains(has, meaning) {
					want = append(want, source)
				}
			}
			for _, hit := range r.search(Query{Q: `"` + text + `"`, Syntax: Web, Limit: 50}) {
				got = append(got, hit.Source)
			}
			r.equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
		}
	}
}
