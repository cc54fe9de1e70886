package core

import (
	"testing"

	"searchd/core/internal/fakestore"
	"searchd/internal/limits"
)

func TestWebSyntaxRequiresAndExcludesInBothLegs(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.commit(Batch{Ops: puts(
		point("a", "the quick fox", 1, 0), point("b", "quick, the fox jumps", 1, 1),
		point("c", "a 27 inch monitor", 1, 2), point("d", "use --force on foxes", 1, 3),
	)})
	for q, want := range map[string][2]string{ // lexical, then semantic
		`"quick fox"`:        {"a#s", "a#s"},
		`“the fox” monitor`:  {"b#s", "b#s"},
		`+quick +jumping`:    {"b#s", "b#s"},
		`+the monitor`:       {"a#s b#s", "a#s b#s"},
		`fox -quick`:         {"d#s", "c#s d#s"},
		`quick -"quick fox"`: {"b#s", "b#s c#s d#s"},
		`+quick-fox`:         {"a#s", "a#s"},
		`27" monitor`:        {"c#s", "a#s b#s c#s d#s"},
		`"monitor`:           {"c#s", "a#s b#s c#s d#s"},
		`--force`:            {"d#s", "a#s b#s c#s d#s"},
		`+absent fox`:        {"", ""},
		`-fox + - ""`:        {"", "c#s"},
	} {
		for i, mode := range []Mode{Lexical, Semantic} {
			if got := r.found(Query{Q: q, Syntax: Web, Mode: mode, Vector: Vector{1, 0}, Space: plane}); got != want[i] {
				t.Errorf("%s in %s finds %q, want %q", q, mode, got, want[i])
			}
		}
	}
	r.equal(r.found(Query{Q: `"fox quick" -jumps`, Mode: Lexical}), "b#s a#s d#s")
}

func TestWeightsShiftFieldsAndLegs(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	titled := point("titled", "hen", 0, 1)
	titled.Title = "fox"
	r.commit(Batch{Ops: puts(titled, point("plain", "fox", 1, 0))})
	for want, weights := range map[string][]Weights{
		"titled#s plain#s": {{Semantic: new(0.0)}, {Lexical: new(2.0)}},
		"plain#s titled#s": {{Semantic: new(2.0)}, {Lexical: new(0.0)}, {Semantic: new(0.0), Body: new(100.0)}},
		"plain#s":          {{Semantic: new(0.0), Title: new(0.0)}},
	} {
		for _, w := range weights {
			r.equal(r.found(Query{Q: "fox", Vector: Vector{1, 0}, Space: plane, Weights: w}), want)
		}
	}
	for _, w := range []Weights{{Body: new(-1.0)}, {Title: new(100.5)}, {Lexical: new(0.0), Semantic: new(0.0)}} {
		_, err := r.Search(r.ctx, Query{Q: "fox", Weights: w})
		r.refused(err, ErrInvalid)
	}
}

func TestBareHitsHaveIDsAndNoText(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.put(note("fox", "r1"))
	r.equal(r.search(Query{Q: "fox", Bare: true}), []Hit{{Rank: 1, Source: "fox", Section: "s", Score: 1.0 / 61, Signals: []Mode{Lexical}}})
}

func TestDepthBoundsWhatEachLegBrings(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.commit(Batch{Ops: puts(point("words", "fox fox", 0, 1), point("both", "fox hen", 1, 1), point("meaning", "hen", 1, 0))})
	q := Query{Q: "fox", Vector: Vector{1, 0}, Space: plane, Depth: 1}
	r.equal(r.found(q), "meaning#s words#s")
	q.Depth = 2
	r.equal(r.found(q), "both#s meaning#s words#s")
	q.Depth = limits.Depth
	r.equal(len(r.search(q)), 3)
	q.Depth++
	_, err := r.Search(r.ctx, q)
	r.refused(err, ErrInvalid)
}
