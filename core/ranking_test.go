package core

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/core/internal/analysis"
	"searchd/core/internal/fakestore"
)

func atAngle(angle float64) Vector { return Vector{float32(math.Cos(angle)), float32(math.Sin(angle))} }

// churn replaces and deletes some sources. Their vectors have few directions,
// so that many tie.
func (r *fixture) churn(random *rand.Rand, live map[string]Upsert, decorate func(*Upsert)) {
	var upserts []Upsert
	for range 25 {
		u := randomUpsert(random, fmt.Sprint("doc", random.IntN(80)))
		u.Space = plane
		for _, section := range u.Sections {
			for i := range section.Chunks {
				section.Chunks[i].Vector = atAngle(0.2 * float64(random.IntN(30)))
			}
		}
		decorate(&u)
		upserts, live[u.Source] = append(upserts, u), u
	}
	r.commit(Batch{Ops: puts(upserts...)})
	gone := fmt.Sprint("doc", random.IntN(80))
	r.remove(gone)
	delete(live, gone)
	if random.IntN(4) == 0 {
		r.must(r.Compact(r.ctx))
	}
}

// randomRanking draws the keys that shape a ranking.
func randomRanking(r *rand.Rand) Query {
	weight := func() *float64 { return oneOf(r, nil, nil, nil, nil, new(0.0), new(0.5), new(7.0)) }
	q := Query{
		Q: someWords(r, 3) + oneOf(r, " kernels", " zebra", " Runs", " absent"), Mode: oneOf(r, Hybrid, Hybrid, Hybrid, Lexical, Semantic),
		Vector: atAngle(0.03 + 0.2*float64(r.IntN(30))), Space: plane, Exact: true,
		Limit: oneOf(r, 1, 4, 10, 300), Offset: oneOf(r, 0, 0, 1, 7, 40), Depth: oneOf(r, 0, 0, 1, 12, 500),
		Fusion: oneOf(r, "", FuseRanks, FuseScores, FuseScores), Group: oneOf(r, "", GroupSection, GroupSource, GroupSource),
		Weights: Weights{Lexical: weight(), Semantic: weight(), Title: weight(), Heading: weight(), Context: weight(), Body: weight()},
		Include: []Include{IncludeExplain, IncludeScores, IncludeHighlights, IncludeText},
	}
	if or(q.Weights.Lexical, 1)+or(q.Weights.Semantic, 1) == 0 {
		q.Weights.Lexical = nil
	}
	return q
}

func (r *fixture) near(what string, got, want float64) {
	r.t.Helper()
	if !(math.Abs(got-want) < 2e-4) {
		r.t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

// sameRanking compares a page of hits, and the legs of their explanations.
func (r *fixture) sameRanking(q Query, got []Hit, want []naiveHit) {
	r.t.Helper()
	r.equal(len(got), len(want))
	for i, hit := range got {
		w := want[i]
		r.equal([]any{hit.Rank, hit.Source, hit.Section}, []any{q.Offset + i + 1, w.source, w.section})
		r.near("the score", hit.Score, w.score)
		var sum float64
		for l, leg := range []*LegShare{hit.Explain.Lexical, hit.Explain.Semantic} {
			r.equal(leg != nil, w.rank[l] > 0)
			r.equal(slices.Contains(hit.Signals, []Mode{Lexical, Semantic}[l]), leg != nil)
			if leg == nil {
				continue
			}
			r.equal([]any{leg.Rank, leg.Section}, []any{w.rank[l], w.found[l].section})
			r.equal(leg.Weight, q.Weights.legs()[l])
			r.equal(leg.Score, *[]*float64{hit.Scores.Lexical, hit.Scores.Semantic}[l])
			r.near("a leg's score", leg.Score, w.found[l].score)
			r.near("a leg's share", leg.Share, w.share[l])
			sum += leg.Share
		}
		r.equal(sum, hit.Score)
		if leg := hit.Explain.Lexical; leg != nil {
			var sum float64
			for _, word := range leg.Words {
				sum += word.Score
			}
			r.near("the sum of the words", sum, leg.Score)
		}
	}
}

func TestRankingKeysEqualANaiveRanker(t *testing.T) {
	english, _ := analysis.New("english")
	random, r, live := rand.New(rand.NewPCG(7, 1)), newFixture(t, tempStore(t), Options{}), map[string]Upsert{}
	compared := 0
	for step := range 600 {
		if step%60 == 0 {
			r.churn(random, live, func(*Upsert) {})
		}
		q := randomRanking(random)
		n := naiveRanker{Query: q}
		want := pageOf(n.fuse([2][]scoredChunk{naiveLexical(live, q.Q, q.Weights), naiveSemantic(live, q.Vector)}), q)
		if n.unsure {
			continue
		}
		hits := r.search(q)
		r.sameRanking(q, hits, want)
		for i, hit := range hits {
			compared++
			r.equal(*hit.Text, want[i].text)
			if hit.Explain.Lexical == nil {
				continue
			}
			words := want[i].found[0].words
			r.equal(len(hit.Explain.Lexical.Words), len(words))
			for w, got := range hit.Explain.Lexical.Words {
				r.equal([]any{got.Word, got.Term, got.Counts}, []any{words[w].Word, words[w].Term, words[w].Counts})
				r.near("a word's score", got.Score, words[w].Score)
				r.near("a word's idf", got.IDF, words[w].IDF)
			}
			marks := [][2]int{}
			for _, word := range english.Words(nil, hit.Snippet) {
				if slices.ContainsFunc(words, func(s WordShare) bool { return s.Term == word.Term }) {
					marks = append(marks, [2]int{word.From, word.To})
				}
			}
			r.equal(hit.Highlights, marks)
		}
	}
	r.equal(compared > 3000, true)
}

func TestHighlightsCoverEveryQueryWordOfACutSnippetAndNoOther(t *testing.T) {
	english, _ := analysis.New("english")
	random, r := rand.New(rand.NewPCG(7, 2)), newFixture(t, fakestore.New(), Options{})
	var upserts []Upsert
	for i := range 40 {
		upserts = append(upserts, point(fmt.Sprint(i), "🚀 "+someWords(random, 200)+". Zebras! "+someWords(random, 200), 1, 0))
	}
	r.commit(Batch{Ops: puts(upserts...)})
	for range 30 {
		q := Query{Q: "zebra " + someWords(random, 3), Mode: oneOf(random, Lexical, Semantic), Vector: Vector{1, 0}, Space: plane, Include: []Include{IncludeHighlights}}
		asked, hits := english.Words(nil, q.Q), r.search(q)
		r.equal(len(hits), 10)
		for _, hit := range hits {
			var want [][2]int
			for _, word := range english.Words(nil, hit.Snippet) {
				if slices.ContainsFunc(asked, func(w analysis.Word) bool { return !w.Stop && w.Term == word.Term }) {
					want = append(want, [2]int{word.From, word.To})
				}
			}
			r.equal(hit.Highlights, want)
		}
	}
}

func TestSixPagesOfTenEqualOnePageOfSixty(t *testing.T) {
	random, r := rand.New(rand.NewPCG(7, 3)), newFixture(t, fakestore.New(), Options{})
	for i := range 60 {
		v := atAngle(float64(random.IntN(20)))
		u := point(fmt.Sprint(i), "fox "+someWords(random, 4), v[0], v[1])
		u.Sections = append(u.Sections, Section{ID: "t", Chunks: []Chunk{{Text: "fox " + someWords(random, 4), Vector: atAngle(random.Float64())}}})
		r.put(u)
	}
	for _, mode := range []Mode{Hybrid, Lexical, Semantic} {
		for _, fusion := range []Fusion{FuseRanks, FuseScores} {
			for _, group := range []Group{GroupSection, GroupSource} {
				q := Query{Q: "fox running", Mode: mode, Vector: Vector{1, 0}, Space: plane, Fusion: fusion, Group: group, Limit: 60}
				whole, joined := r.search(q), []Hit{}
				for q.Limit = 10; q.Offset < 60; q.Offset += 10 {
					joined = append(joined, r.search(q)...)
				}
				r.equal(len(whole), 60)
				r.equal(joined, whole)
			}
		}
	}
}

func TestASourceWithThousandsOfBetterSectionsHidesNoOther(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	long := Upsert{Source: "long", Space: plane}
	for i := range 3000 {
		long.Sections = append(long.Sections, Section{ID: fmt.Sprint(5000 - i), Chunks: []Chunk{{Text: "fox", Vector: Vector{1, 0}}}})
	}
	r.commit(Batch{Ops: puts(long, point("near", "fox den", 1, 1), point("far", "fox den here", -1, 1))})
	for range 2 {
		for _, mode := range []Mode{Hybrid, Lexical, Semantic} {
			r.equal(r.found(Query{Q: "fox", Mode: mode, Vector: Vector{1, 0}, Space: plane, Group: GroupSource, Limit: 3, Depth: 3}), "long#2001 near#s far#s")
		}
		r.must(r.Compact(r.ctx))
	}
}

func TestBadRankingKeysAreRefusedByName(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.put(point("a", "fox", 1, 0))
	r.equal(r.found(Query{Q: "fox", Offset: 9990}), "")
	r.equal(r.search(Query{Q: "fox", Bare: true, Include: []Include{IncludeExplain}})[0].Explain.Lexical.Rank, 1)
	for key, queries := range map[string][]Query{
		"offset:": {{Offset: -1}, {Offset: 9991}, {Offset: 9001, Limit: 1000}, {Offset: math.MaxInt}},
		"fusion:": {{Fusion: "RRF"}},
		"group:":  {{Group: "title"}},
	} {
		for _, q := range queries {
			q.Q = "fox"
			_, err := r.Search(r.ctx, q)
			r.equal(strings.HasPrefix(r.refused(err, ErrInvalid).Message, key), true)
		}
	}
}
