package core

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"searchd/core/internal/fakestore"
)

// naiveBM25F scores each section of sources by its best chunk, straight from the formula.
func naiveBM25F(sources map[string]Upsert, q string) map[[2]string]float64 {
	best := map[[2]string]float64{}
	for _, c := range naiveLexical(sources, q, Weights{}) {
		key := [2]string{c.source, c.section}
		best[key] = max(best[key], c.score)
	}
	return best
}

func someWords(r *rand.Rand, most int) string {
	vocabulary := strings.Fields("the of and running runs Café cafe kernel kernels memory page pages lock disk zebra quartz")
	words := make([]string, r.IntN(most+1))
	for i := range words {
		words[i] = vocabulary[r.IntN(1+r.IntN(len(vocabulary)))]
	}
	return strings.Join(words, " ")
}

func randomUpsert(r *rand.Rand, source string) Upsert {
	u := Upsert{Source: source, Title: someWords(r, 2), Sections: []Section{}}
	for i := range r.IntN(4) {
		section := Section{ID: fmt.Sprint(9 - i), Heading: someWords(r, 2), Context: []string{someWords(r, 1), someWords(r, 1)}}
		for range r.IntN(3) {
			section.Chunks = append(section.Chunks, Chunk{Text: someWords(r, 12)})
		}
		u.Sections = append(u.Sections, section)
	}
	return u
}

func (r *fixture) search(q Query) []Hit {
	r.t.Helper()
	answer, err := r.Search(r.ctx, q)
	r.must(err)
	return answer.Results
}

// found lists a search's hits as source#section.
func (r *fixture) found(q Query) string {
	r.t.Helper()
	var names []string
	for _, hit := range r.search(q) {
		names = append(names, hit.Source+"#"+hit.Section)
	}
	return strings.Join(names, " ")
}

func TestLexicalSearchEqualsNaiveBM25FAfterAnyHistory(t *testing.T) {
	for seed := range uint64(6) {
		random, r := rand.New(rand.NewPCG(seed, 0)), newFixture(t, tempStore(t), Options{})
		live := map[string]Upsert{}
		for step := range 60 {
			switch source := fmt.Sprint("doc", random.IntN(150)); random.IntN(12) {
			case 0:
				r.restart()
			case 1:
				r.must(r.Compact(r.ctx))
			case 2, 3, 4:
				r.remove(source)
				delete(live, source)
			default:
				var upserts []Upsert
				for range 1 + random.IntN(20) {
					u := randomUpsert(random, fmt.Sprint("doc", random.IntN(150)))
					upserts, live[u.Source] = append(upserts, u), u
				}
				r.commit(Batch{Ops: puts(upserts...)})
			}

			q := Query{Q: someWords(random, 4) + " the", Mode: Lexical, Limit: []int{3, 20, 1000}[step%3], Include: []Include{IncludeScores}}
			hits, want := r.search(q), naiveBM25F(live, q.Q)
			r.equal(len(hits), min(q.Limit, len(want)))
			const tolerance = 1e-5
			for i, hit := range hits {
				key, score := [2]string{hit.Source, hit.Section}, *hit.Scores.Lexical
				if math.Abs(score-want[key]) > tolerance {
					t.Fatalf("seed %d, step %d: %v scores %v, want %v", seed, step, key, score, want[key])
				}
				delete(want, key)
				if before := hits[max(i-1, 0)]; *before.Scores.Lexical < score ||
					*before.Scores.Lexical == score && before.Source+"\x00"+before.Section > hit.Source+"\x00"+hit.Section {
					t.Fatalf("seed %d, step %d: hit %d is out of order", seed, step, i)
				}
			}
			for key, score := range want {
				if score > *hits[len(hits)-1].Scores.Lexical+tolerance {
					t.Fatalf("seed %d, step %d: %v with %v is missing", seed, step, key, score)
				}
			}
			if step%10 == 9 { // to the last bit, whatever the segments and the dead rows
				r.must(r.Compact(r.ctx))
				r.equal(r.search(q), hits)
			}
		}
	}
}

var plane = &Space{Model: "plane", Dimensions: 2}

func point(source, text string, x, y float32) Upsert {
	return Upsert{Source: source, Space: plane, Sections: []Section{{ID: "s", Chunks: []Chunk{{Text: text, Vector: Vector{x, y}}}}}}
}

func TestHybridSumsReciprocalRanksAndBreaksTiesByID(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.commit(Batch{Ops: puts(point("b", "fox fox", 3, 3), point("a", "fox and a long tail", 5, 0), point("zero", "fox den here now and then", 0, 0), point("far", "hen", -1, 0))})
	hits := r.search(Query{Q: "fox", Vector: Vector{2, 0}, Space: plane, Include: []Include{IncludeScores}})
	var got []string
	for _, hit := range hits {
		got = append(got, fmt.Sprintf("%s %.6f %v", hit.Source, hit.Score, hit.Signals))
	}
	r.equal(got, []string{"a 0.032522 [lexical semantic]", "b 0.032522 [lexical semantic]", "far 0.015873 [semantic]", "zero 0.015873 [lexical]"})
	r.equal([]float64{*hits[0].Scores.Semantic, *hits[2].Scores.Semantic}, []float64{1, -1})
	r.equal(r.found(Query{Mode: Semantic, Vector: Vector{0, 0}, Space: plane}), "")
}

func TestSemanticSearchEqualsAPlainCosine(t *testing.T) {
	random, r := rand.New(rand.NewPCG(1, 1)), newFixture(t, fakestore.New(), Options{})
	angles := map[string]float64{}
	for range 3 {
		var upserts []Upsert
		for range 300 {
			source, angle, length := fmt.Sprint(random.IntN(600)), random.Float64()*math.Pi, 1+99*random.Float64()
			u := point(source, source, float32(length*math.Cos(angle)), float32(length*math.Sin(angle)))
			u.Sections[0].Chunks = append(u.Sections[0].Chunks, Chunk{Text: "worse", Vector: Vector{-1, 0}})
			upserts, angles[source] = append(upserts, u), angle
		}
		r.commit(Batch{Ops: puts(upserts...)})
	}
	hits := r.search(Query{Mode: Semantic, Vector: Vector{1, 0}, Space: plane, Limit: 50, Include: []Include{IncludeScores}})
	r.equal(len(hits), 50)
	for _, hit := range hits {
		if math.Abs(*hit.Scores.Semantic-math.Cos(angles[hit.Source])) > 1e-6 || hit.Snippet != hit.Source {
			t.Fatalf("%+v has cosine %v", hit, *hit.Scores.Semantic)
		}
		delete(angles, hit.Source)
	}
	for source, angle := range angles {
		if math.Cos(angle) > *hits[49].Scores.Semantic+1e-6 {
			t.Fatalf("%s is missing", source)
		}
	}
}

func TestFiltersApplyBeforeRankingInBothLegs(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	a, b, c := point("a", "fox", 1, 0), point("b", "fox", 1, 1), point("c", "fox", 0, 1)
	a.Fields, b.Fields, c.Fields = Fields{"n": 7, "tags": []any{"x", "y"}}, Fields{"n": 7.0, "tags": "y"}, Fields{"n": "7"}
	b.At, c.At, c.Sections[0].At = "2020", "2020", "2021"
	r.commit(Batch{Ops: puts(a, b, c)})
	for _, mode := range []Mode{Lexical, Semantic} {
		for want, q := range map[string]Query{
			"a#s b#s":     {Fields: Fields{"n": 7}},
			"a#s":         {Fields: Fields{"n": 7, "tags": "x"}},
			"b#s":         {After: new("2020"), Before: new("2021")},
			"c#s":         {After: new("2021"), Limit: 1},
			"a#s b#s c#s": {After: new("")},
			"":            {Before: new("")},
		} {
			q.Q, q.Mode, q.Vector, q.Space = "fox", mode, Vector{1, 0}, plane
			r.equal(r.found(q), want)
		}
	}
}

func TestTheSpaceIsComparedOnlyWhenTheSemanticLegRuns(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.put(point("a", "fox", 1, 0))
	other := &Space{Model: "other", Dimensions: 2}
	r.equal(r.found(Query{Q: "fox", Mode: Lexical, Vector: Vector{1, 0}, Space: other}), "a#s")
	r.equal(r.found(Query{Q: "fox", Space: other}), "a#s")
	_, err := r.Search(r.ctx, Query{Q: "fox", Vector: Vector{1, 0}, Space: other})
	r.equal(r.refused(err, ErrSpaceChanged).Space, plane)
	_, err = r.Search(r.ctx, Query{Q: "fox", Mode: Semantic})
	r.equal(strings.HasPrefix(r.refused(err, ErrInvalid).Message, "vector:"), true)
}

func TestAnEmbedderThatIsDownFailsAHybridSearch(t *testing.T) {
	plugins, options := newLinePlugins()
	r := newFixture(t, fakestore.New(), options)
	r.put(Upsert{Source: "a", Text: new("fox")})
	r.equal(r.search(Query{Q: "fox"})[0].Signals, []Mode{Lexical, Semantic})
	plugins.down = ErrEmbedderUnavailable
	_, err := r.Search(r.ctx, Query{Q: "fox"})
	r.refused(err, ErrEmbedderUnavailable)
	r.equal(r.found(Query{Q: "fox", Mode: Lexical}), "a#0")
}
