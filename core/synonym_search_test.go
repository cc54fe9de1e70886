package core

import (
	"fmt"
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
