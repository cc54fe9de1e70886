package core

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/core/internal/analysis"
)

// naiveSectionScore is BM25F for a section as one chunk, by the statistics of all chunks.
func naiveSectionScore(sources map[string]Upsert, hit Hit) (score float64) {
	english, _ := analysis.New("english")
	weigh := func(u Upsert, s Section, body string) (counts map[string]float64, length float64) {
		counts = map[string]float64{}
		for f, text := range []string{u.Title, s.Heading, strings.Join(s.Context, " "), body} {
			for _, word := range english.Words(nil, text) {
				counts[word.Term], length = counts[word.Term]+float64(4-f), length+float64(4-f)
			}
		}
		return counts, length
	}
	var total, chunks, length float64
	var counts map[string]float64
	var body string
	eachChunk(sources, func(u Upsert, s Section, c Chunk) {
		_, own := weigh(u, s, c.Text)
		total, chunks = total+own, chunks+1
		if u.Source == hit.Source && s.ID == hit.Section {
			body += " " + c.Text
			counts, length = weigh(u, s, body)
		}
	})
	for _, word := range hit.Explain.Lexical.Words {
		tf := counts[word.Term]
		score += word.IDF * 2.2 * tf / (tf + 1.2*(0.25+0.75*length/(total/chunks)))
	}
	return score
}

func TestTheSectionWeightAddsTheScoreOfTheWholeSectionToTheFirstHits(t *testing.T) {
	random, live := rand.New(rand.NewPCG(2, 2)), map[string]Upsert{}
	r := newFixture(t, tempStore(t), Options{})
	for range 12 {
		r.churn(random, live, func(u *Upsert) {
			for i := range u.Sections {
				u.Sections[i].Chunks = slices.Repeat(u.Sections[i].Chunks, oneOf(random, 1, 1, 9))
			}
		})
		q := Query{Q: oneOf(random, "kernel zebra", "cafe running lock", "disk"), Mode: Lexical, Limit: 1000, Depth: oneOf(random, 5, 1000), Include: []Include{IncludeExplain}}
		chunkScores := map[[2]string]*LegShare{}
		for _, hit := range r.search(q) {
			chunkScores[[2]string{hit.Source, hit.Section}] = hit.Explain.Lexical
		}
		q.Weights.Section = new(0.5)
		hits := r.search(q)
		r.equal(len(hits), len(chunkScores))
		for i, hit := range hits {
			before, got, want := chunkScores[[2]string{hit.Source, hit.Section}], hit.Explain.Lexical, 0.0
			if before.Rank <= q.Depth {
				want = 0.5 * naiveSectionScore(live, hit)
			}
			r.near("the whole section", got.WholeSection, want)
			r.near("the score", got.Score, before.Score+want)
			if i > 0 && got.Score > hits[i-1].Explain.Lexical.Score+1e-6 {
				t.Fatalf("hit %d scores above the one before it", i+1)
			}
		}
		q.Offset, q.Limit = 2, 2
		r.equal(r.search(q), pageOf(hits, q))
	}
}

func TestOfAWordAndItsNearSpellingsTheBestCountsForASection(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.put(point("a", "kettle kettel kettla", 1, 0))
	leg := r.search(Query{Q: "kettle", Typos: true, Weights: Weights{Section: new(1.0)}, Include: []Include{IncludeExplain}})[0].Explain.Lexical
	r.near("a section of one chunk", leg.WholeSection, leg.Score/2)
}

func TestAScopesFusionAndWeightsAreTheDefaultsOfItsSearches(t *testing.T) {
	tuned := DefaultSettings()
	tuned.Fusion, tuned.SectionWeight, tuned.Legs = FuseScores, 1, LegWeights{Lexical: new(0.0), Semantic: new(3.0)}
	plain, set := newFixture(t, tempStore(t), Options{}), newFixture(t, tempStore(t), Options{Settings: func(string) Settings { return tuned }})
	for _, r := range []*fixture{plain, set} {
		r.put(point("a", "tea", 1, 0))
		r.put(point("b", "tea tea", 0, 1))
	}
	ask := func(mode Mode, fusion Fusion, w Weights) Query {
		return Query{Q: "tea", Vector: Vector{1, 0}, Space: plane, Mode: mode, Fusion: fusion, Weights: w, Include: []Include{IncludeExplain}}
	}
	want := plain.search(ask(Hybrid, FuseScores, Weights{Lexical: new(0.0), Semantic: new(3.0)}))
	set.equal(set.search(ask(Hybrid, "", Weights{})), want)
	// A search's own keys win, and the legs' weights leave a search by one leg alone.
	set.equal(set.search(ask(Hybrid, FuseRanks, Weights{Lexical: new(1.0), Semantic: new(1.0), Section: new(0.0)})), plain.search(ask(Hybrid, "", Weights{})))
	set.equal(set.search(ask(Lexical, "", Weights{})), plain.search(ask(Lexical, FuseScores, Weights{Section: new(1.0)})))

	// The engine that asks decides, whichever holds the scope.
	answer, err := set.inParts(ask(Hybrid, "", Weights{}), plain.part(plain.name))
	set.must(err)
	set.equal(answer.Results[0].Explain, want[0].Explain)
	answer, err = plain.inParts(ask(Hybrid, "", Weights{}), set.part(set.name))
	set.must(err)
	set.equal(answer.Results[0].Explain, plain.search(ask(Hybrid, "", Weights{}))[0].Explain)
}
