package core

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/core/internal/fakestore"
)

func TestStarsAndFieldNamesHoldInBothLegs(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	titled := point("a", "running water", 1, 0)
	titled.Title = "Green kettles"
	r.commit(Batch{Ops: puts(titled, point("b", "a green kettle", 1, 1), point("c", "the runway title", 1, 2))})
	for q, want := range map[string][2]string{ // lexical, then semantic
		`runw*`:                 {"c#s", "a#s b#s c#s"},
		`run*`:                  {"a#s c#s", "a#s b#s c#s"},
		`+runni*`:               {"a#s", "a#s"},
		`green -wat*`:           {"b#s", "b#s c#s"},
		`+green-ket* -title:g*`: {"b#s", "b#s"},
		`title:kettle`:          {"a#s", "a#s"},
		`Title:ket* runway`:     {"a#s", "a#s"},
		`body:kettle`:           {"b#s", "b#s"},
		`title:"green kettle"`:  {"a#s", "a#s"},
		`title:"kettle green"`:  {"", ""},
		`green -title:green`:    {"b#s", "b#s c#s"},
		`title: * **`:           {"c#s", "a#s b#s c#s"},
		`*runw*`:                {"", "a#s b#s c#s"},
		`+absent*`:              {"", ""},
	} {
		for i, mode := range []Mode{Lexical, Semantic} {
			if got := r.found(Query{Q: q, Syntax: Web, Mode: mode, Vector: Vector{1, 0}, Space: plane}); got != want[i] {
				t.Errorf("%s in %s finds %q, want %q", q, mode, got, want[i])
			}
		}
	}
	answer, err := r.Search(r.ctx, Query{Q: "ketle runw", Mode: Lexical, Typos: true, Prefix: true, Limit: 1, Count: true})
	r.must(err)
	r.equal(*answer.Total, 3)
	r.equal(r.found(Query{Q: "runw*", Mode: Lexical}), "")
	r.equal(r.found(Query{Q: "runw ", Mode: Lexical, Prefix: true}), "")
	r.equal(r.found(Query{Q: "runw wat", Mode: Lexical, Prefix: true}), "a#s")
	r.equal(r.found(Query{Q: `"runw" +kettel`, Mode: Lexical, Syntax: Web, Prefix: true, Typos: true}), "")
}

// highlighted returns the highlighted words of the hits.
func (r *fixture) highlighted(q Query) string {
	r.t.Helper()
	q.Mode, q.Include = Lexical, []Include{IncludeHighlights}
	var words []string
	for _, hit := range r.search(q) {
		for _, h := range hit.Highlights {
			words = append(words, hit.Snippet[h[0]:h[1]])
		}
	}
	return strings.Join(words, " ")
}

var longWords = strings.Fields(`running stopped happiness organization generalizations connections studies
	databases carefully replication dependencies availability configured theory Éléphant пример`)

func TestEveryStartOfAWordFindsAndHighlightsIt(t *testing.T) {
	for _, word := range append(longWords, "dying") {
		r := newFixture(t, fakestore.New(), Options{})
		r.put(point("a", "1 "+word+" 2", 1, 0))
		for letters := []rune(word); len(letters) > 2; letters = letters[:len(letters)-1] {
			for _, q := range []Query{{Q: "0 " + string(letters), Prefix: true}, {Q: "+" + string(letters) + "*", Syntax: Web}} {
				if got := r.highlighted(q); got != word {
					t.Errorf("%q marks %q, want %q", q.Q, got, word)
				}
			}
		}
	}
}

func TestOneTypoAnywhereFindsAndHighlightsAWord(t *testing.T) {
	for _, word := range longWords {
		r := newFixture(t, fakestore.New(), Options{})
		r.put(point("a", "1 "+word+" 2", 1, 0))
		letters := []rune(word)
		for i := range letters {
			before, after := string(letters[:i]), string(letters[i+1:])
			typos := []string{before + after, before + "x" + after, before + "x" + string(letters[i:])}
			if i > 0 {
				typos = append(typos, string(letters[:i-1])+string(letters[i])+string(letters[i-1])+after)
			}
			for _, typo := range typos {
				if got := r.highlighted(Query{Q: typo, Typos: true}); got != word {
					t.Errorf("%q marks %q, want %q", typo, got, word)
				}
			}
		}
	}
}

func TestTyposAreAllowedByLength(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.put(point("a", "cat frog pumpkin kangaroo 12345 car", 1, 0))
	for q, want := range map[string]string{"cot": "", "frug": "frog", "pampkan": "", "kongaruo": "kangaroo", "konguruo": "", "12346": "", "carpet": ""} {
		r.equal(r.highlighted(Query{Q: q, Typos: true}), want)
	}
	r.equal(r.highlighted(Query{Q: "kanag", Typos: true, Prefix: true}), "kangaroo")
	r.equal(r.highlighted(Query{Q: "carp", Prefix: true}), "")
}

func TestTheExactWordOutranksNearOnesHoweverWeakItsChunk(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	near := point("a", "formal format farm foam formula", 1, 0)
	near.Title = "farm formal"
	ops := puts(near, point("z", "form "+strings.Repeat("hay ", 900), 1, 0))
	for i := range 200 {
		ops = append(ops, puts(point(fmt.Sprint(i), "hay", 1, 0))...)
	}
	r.commit(Batch{Ops: ops})
	for _, q := range []Query{{Q: "form", Typos: true}, {Q: "form", Prefix: true}, {Q: "form*", Syntax: Web}} {
		q.Mode = Lexical
		r.equal(r.found(q), "z#s a#s")
	}
}

func TestLooseSearchesDependOnLiveContentAloneAndAreExplained(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	words := func(n int) string {
		var text []byte
		for range n {
			for range 2 + random.IntN(5) {
				text = append(text, "abdgs"[random.IntN(5)])
			}
			text = append(text, ' ')
		}
		return strings.TrimSpace(string(text))
	}
	churned, fresh := newFixture(t, fakestore.New(), Options{}), newFixture(t, fakestore.New(), Options{})
	live := make([]Upsert, 300)
	for round := range 5 {
		var changed []Upsert
		for i := range live {
			if round == 0 || random.IntN(6) == 0 {
				live[i] = point(fmt.Sprint(i), words(8), 1, 0)
				changed = append(changed, live[i])
			}
		}
		churned.commit(Batch{Ops: puts(changed...)})
	}
	fresh.commit(Batch{Ops: puts(live...)})
	found := 0
	for i := range 200 {
		q := Query{Q: words(1 + i%3), Mode: Lexical, Typos: i%2 == 0, Prefix: i%5 > 0, Include: []Include{IncludeScores, IncludeHighlights, IncludeExplain}}
		got, want := churned.search(q), fresh.search(q)
		for j, hit := range got {
			var sum float64
			for _, word := range hit.Explain.Lexical.Words {
				sum += word.Score
			}
			got[j].Revision = ""
			if math.Abs(sum-*hit.Scores.Lexical) > 1e-9 || len(hit.Highlights) == 0 {
				t.Fatalf("%q: words add up to %v in %+v", q.Q, sum, hit)
			}
		}
		for j := range want {
			want[j].Revision = ""
		}
		churned.equal(slices.Clip(got), want)
		found += len(got)
	}
	if found < 1000 {
		t.Errorf("only %d hits, which tests little", found)
	}
}
