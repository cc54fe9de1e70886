package core

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/core/internal/fakestore"
	"searchd/internal/limits"
)

// withSynonyms returns options under which every scope has what *groups then points to.
func withSynonyms(groups **Synonyms) Options {
	return Options{Settings: func(string) Settings {
		s := DefaultSettings()
		s.Synonyms = *groups
		return s
	}}
}

func TestSynonymsHoldInBothDirectionsAndAtOnce(t *testing.T) {
	groups := &Synonyms{{"TV", "flat screen"}, {"earphones", "earbuds", "in-ear buds"}, {"tv", "telly"}, {"IT", "computing"}, {"手机", "移动电话"}, {"!", "gone"}}
	r := newFixture(t, fakestore.New(), withSynonyms(&groups))
	r.putTexts("Sony TV", "Acme flat screens", "screen for a flat", "telly", "Sony earbud", "in-ear bud", "computing", "三星移动电话", "gone")
	r.expectFound(Query{Match: MatchAll, Syntax: Web}, map[string]string{
		"tv":                "Acme flat screens|Sony TV|telly",
		"sony flat screens": "Sony TV",
		"flat screen":       "Acme flat screens|Sony TV|screen for a flat",
		"screen flat":       "Acme flat screens|screen for a flat",
		"flat -x screen":    "Acme flat screens|screen for a flat",
		"telly":             "Sony TV|telly",
		"earphone":          "Sony earbud|in-ear bud",
		"in-ear buds":       "Sony earbud|in-ear bud",
		"it":                "computing",
		"三星手机":              "三星移动电话",
		"+tv":               "Sony TV",
		"tv*":               "Sony TV",
		"sony -telly":       "Sony TV|Sony earbud",
	})
	r.equal(r.highlighted(Query{Q: "acme tv", Match: MatchAll}), "Acme flat screens")
	word := r.search(Query{Q: "acme TV", Match: MatchAll, Include: []Include{IncludeExplain}})[0].Explain.Lexical.Words[1]
	r.equal(word.Word+": "+word.Term, "TV: flat screen")

	groups = &Synonyms{{"tv", "computing"}}
	r.expectFound(Query{}, map[string]string{"tv": "Sony TV|computing"})
}

func TestASynonymRanksBelowTheTypedWordAndAboveATypo(t *testing.T) {
	groups := &Synonyms{{"sofa", "divan"}}
	r := newFixture(t, fakestore.New(), withSynonyms(&groups))
	r.putTexts("a soda", "b divan", "c sofa", "d sofa", "e sofa", "f lamp")
	r.equal(r.found(Query{Q: "sofa", Typos: true}), "c sofa#s d sofa#s e sofa#s b divan#s a soda#s")
	r.equal(r.found(Query{Q: "divan"}), "b divan#s c sofa#s d sofa#s e sofa#s")
}

func TestASearchLooksForOnlySoManySynonyms(t *testing.T) {
	groups := &Synonyms{}
	for i := range limits.SynonymsOfQuery + 1 {
		*groups = append(*groups, []string{"tea", fmt.Sprint("kind", i+1)})
	}
	r := newFixture(t, fakestore.New(), withSynonyms(&groups))
	last := fmt.Sprint("kind", limits.SynonymsOfQuery)
	r.putTexts(last, fmt.Sprint("kind", limits.SynonymsOfQuery+1))
	r.expectFound(Query{}, map[string]string{"tea": last})
}

func TestPartsUseTheSynonymsOfTheEngineThatAsks(t *testing.T) {
	ours, theirs := &Synonyms{{"tv", "flat screen"}}, &Synonyms{{"tv", "telly"}}
	here, there := newFixture(t, tempStore(t), withSynonyms(&ours)), newFixture(t, tempStore(t), withSynonyms(&theirs))
	here.otherScope("a").putTexts("tv")
	there.otherScope("b").putTexts("flat screen", "telly")
	answer, err := here.inParts(Query{Q: "tv"}, here.part("a"), there.part("b"))
	here.must(err)
	var found []string
	for _, hit := range answer.Results {
		found = append(found, hit.Source)
	}
	here.equal(strings.Join(found, "|"), "tv|flat screen")
}

func TestSynonymsAndMatchWorkWithKeyedTerms(t *testing.T) {
	settings := DefaultSettings()
	settings.Key, _ = NewKey([]byte(strings.Repeat("k", MinKeyBytes)))
	settings.Synonyms = &Synonyms{{"tv", "flat screen"}}
	r := newFixture(t, tempStore(t), Options{Settings: func(string) Settings { return settings }})
	for i, text := range []string{"red tv", "red flat screens", "screen for a red flat", "blue tv"} {
		u := Upsert{Source: text, Sections: []Section{{ID: "s", Chunks: []Chunk{{Text: text}}}}}
		r.put(u)
		r.otherScope(fmt.Sprint("part", i%2)).put(u)
	}
	q := Query{Q: "red unheard tv", Match: MatchMost, Include: []Include{IncludeScores}}
	alone, jointly := r.search(q), r.jointly(q, "part0", "part1").Results
	r.equal(r.found(q), "red tv#s red flat screens#s")
	r.equal(len(jointly), len(alone))
	for i, hit := range jointly {
		r.equal(hit.Scores, alone[i].Scores)
	}
}

// scoresOfWord returns each source's BM25F for one word, and its idf. A signed word has no synonyms.
func (r *fixture) scoresOfWord(word string) (scores map[string]float64, idf float64) {
	scores = map[string]float64{}
	for _, hit := range r.search(Query{Q: "+" + word, Syntax: Web, Limit: 100, Include: []Include{IncludeExplain}}) {
		scores[hit.Source], idf = hit.Explain.Lexical.Score, hit.Explain.Lexical.Words[0].IDF
	}
	return scores, idf
}

func TestAWordAndItsSynonymsScoreAsTheBestOfThem(t *testing.T) {
	group := []string{"sofa", "couch", "settee"}
	groups, random := new(Synonyms{group}), rand.New(rand.NewPCG(4, 22))
	r := newFixture(t, tempStore(t), withSynonyms(&groups))
	words := slices.Concat(group, group[:2], group[:1], []string{"red", "soft", "wide", "old"})
	for round := range 4 {
		texts := map[string]string{}
		for _, n := range random.Perm(60)[:30] {
			for range 1 + random.IntN(6) {
				texts[fmt.Sprint("s", n)] += words[random.IntN(len(words))] + " "
			}
		}
		r.putBySource(texts)
		r.remove(fmt.Sprint("s", random.IntN(60)))
		if round%2 == 1 {
			r.must(r.Compact(r.ctx))
		}
		scores, idf := map[string]map[string]float64{}, map[string]float64{}
		for _, word := range group {
			scores[word], idf[word] = r.scoresOfWord(word)
		}
		lowest := slices.Min(slices.Collect(maps.Values(idf)))
		for _, typed := range group {
			want := maps.Clone(scores[typed])
			for _, other := range group {
				for source, score := range scores[other] {
					want[source] = max(want[source], 0.75*score*lowest/idf[other])
				}
			}
			hits := r.search(Query{Q: typed, Limit: 100, Include: []Include{IncludeScores}})
			r.equal(len(hits), len(want))
			for _, hit := range hits {
				r.near(typed+" in "+hit.Source, *hit.Scores.Lexical, want[hit.Source])
			}
		}
	}
}
