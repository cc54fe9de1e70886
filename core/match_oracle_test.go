package core

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/internal/limits"
)

// No two of these words are a typo apart, none has an ending, and the last three are two others joined.
var (
	matchWords    = strings.Fields("ka lo mu pix zor wug fen dax kalo mupix zorwug")
	matchSynonyms = Synonyms{{"ka", "fen dax"}, {"wug", "dax", "pix lo mu"}, {"mu zor", "lo lo"}}
)

func someMatchWords(r *rand.Rand, least, most int) string {
	words := make([]string, least+r.IntN(most-least+1))
	for i := range words {
		words[i] = matchWords[r.IntN(1+r.IntN(len(matchWords)))]
	}
	return strings.Join(words, " ")
}

// waysToWrite returns what stands for some typed words in a row.
func waysToWrite(q *Query, typed []string, last bool) (ways []string) {
	text := strings.Join(typed, " ")
	for _, group := range matchSynonyms {
		if slices.Contains(group, text) {
			ways = append(ways, group...)
		}
	}
	if len(typed) == 2 && q.Typos {
		ways = append(ways, typed[0]+typed[1])
	}
	if len(typed) > 1 {
		return ways
	}
	for cut := 1; q.Typos && cut < len(text); cut++ {
		ways = append(ways, text[:cut]+" "+text[cut:])
	}
	for _, word := range matchWords {
		if word == text || q.Prefix && last && strings.HasPrefix(word, text) {
			ways = append(ways, word)
		}
	}
	return ways
}

// naiveWordsHad counts the query's distinct words that some fields have, written in any way.
func naiveWordsHad(q *Query, fields []string) int {
	typed, had := strings.Fields(q.Q), map[string]bool{}
	occurs := func(way string) bool { return strings.Contains(" "+strings.Join(fields, " | ")+" ", " "+way+" ") }
	for from := range typed {
		for to := from + 1; to <= len(typed); to++ {
			if slices.ContainsFunc(waysToWrite(q, typed[from:to], to == len(typed)), occurs) {
				for _, word := range typed[from:to] {
					had[word] = true
				}
			}
		}
	}
	return len(had)
}

// naiveMatching returns the ids of the sources that a query matches, in order.
func naiveMatching(sources map[string]Upsert, q *Query) (matches []string) {
	had, most := map[string]int{}, 1
	eachChunk(sources, func(u Upsert, _ Section, c Chunk) {
		fields := []string{c.Text}
		if q.Weights.Title == nil {
			fields = append(fields, u.Title)
		}
		if q.Fields == nil || u.Fields["shelf"] == q.Fields["shelf"] {
			had[u.Source] = max(had[u.Source], naiveWordsHad(q, fields))
			most = max(most, had[u.Source])
		}
	})
	least := map[Match]int{MatchAny: 1, MatchMost: most, MatchAll: len(slices.Compact(slices.Sorted(strings.FieldsSeq(q.Q))))}[q.Match]
	for source, n := range had {
		if n >= least {
			matches = append(matches, source)
		}
	}
	slices.Sort(matches)
	return matches
}

// churnMatchWords writes, replaces and deletes the same sources in the fixture's scope and across others.
// Later rounds touch fewer sources.
func (r *fixture) churnMatchWords(random *rand.Rand, scopes []string, live map[string]Upsert, from, to int) {
	const ids = 600
	for round := from; round < to; round++ {
		ops := map[string][]Op{}
		for _, n := range random.Perm(ids)[:ids/(1+round)] {
			u := point(fmt.Sprint("s", n), someMatchWords(random, 1, 4), 1, 0)
			u.Revision, u.Title, u.Fields = fmt.Sprint(round), someMatchWords(random, 0, 2), Fields{"shelf": int64(random.IntN(1 + random.IntN(30)))}
			if random.IntN(4) == 0 {
				u.Sections[0].Chunks = append(u.Sections[0].Chunks, Chunk{Text: someMatchWords(random, 1, 4), Vector: Vector{0, 1}})
			}
			op := Op{Upsert: &u}
			if live[u.Source] = u; random.IntN(8) == 0 {
				op = Op{Delete: &Delete{Source: u.Source}}
				delete(live, u.Source)
			}
			home := scopes[n%len(scopes)]
			ops[r.name], ops[home] = append(ops[r.name], op), append(ops[home], op)
		}
		for name, batch := range ops {
			r.otherScope(name).commit(Batch{Ops: batch})
		}
	}
}

func TestMatchesEqualALookAtEveryChunk(t *testing.T) {
	queries := 100
	if testing.Short() {
		queries = 15
	}
	random, groups, scopes := rand.New(rand.NewPCG(3, 22)), &matchSynonyms, []string{"a", "b", "c"}
	r := newFixture(t, tempStore(t), withSynonyms(&groups))
	live := map[string]Upsert{}
	r.churnMatchWords(random, scopes, live, 0, 6)
	r.compareMatches(random, scopes, live, queries)

	// One scope stays as it is, so that merged and fresh segments meet in a search.
	for _, name := range []string{r.name, "a", "b"} {
		r.must(r.otherScope(name).Compact(r.ctx))
	}
	r.equal(r.status().Segments, 1)
	r.compareMatches(random, scopes, live, queries)

	// Now the merged segments have deleted rows too.
	r.churnMatchWords(random, scopes, live, 6, 12)
	r.compareMatches(random, scopes, live, queries)
}

func (r *fixture) compareMatches(random *rand.Rand, scopes []string, live map[string]Upsert, queries int) {
	matched := 0
	for range queries {
		q := Query{
			Q: someMatchWords(random, 1, 7), Mode: Lexical, Match: oneOf(random, MatchAny, MatchAll, MatchMost, MatchMost), Typos: random.IntN(2) == 0, Prefix: random.IntN(2) == 0,
			Fields: oneOf(random, nil, Fields{"shelf": int64(random.IntN(20))}), Weights: Weights{Title: oneOf(random, nil, nil, new(0.0))},
			Limit: limits.Results, Count: true, Bare: true, Include: []Include{IncludeScores},
		}
		want := naiveMatching(live, &q)
		all, err := r.Search(r.ctx, q)
		r.must(err)
		if got := r.sourcesFound(q); got != strings.Join(want, "|") || *all.Total != len(want) {
			r.t.Fatalf("%s finds %d: %s, want %d: %s", r.asJSON(q), *all.Total, got, len(want), want)
		}
		matched += len(want)

		q.Limit, q.Count, q.Include = 3, random.IntN(2) == 0, []Include{IncludeScores, IncludeExplain}
		inParts, err := r.inParts(q, r.part("a"), r.part("b", "c"))
		r.must(err)
		for _, first := range [][]Hit{r.search(q), r.jointly(q, scopes...).Results, inParts.Results} {
			r.checkFirstHits(&q, first, all.Results)
		}
		if q.Count {
			r.equal(*inParts.Total, len(want))
		}
	}
	if matched < 10*queries {
		r.t.Errorf("only %d matches, which tests little", matched)
	}
}

// checkFirstHits checks that a short page begins the whole ranking, and that its words add up.
func (r *fixture) checkFirstHits(q *Query, first, all []Hit) {
	r.equal(len(first), min(len(all), q.Limit))
	for i, hit := range first {
		var sum float64
		for _, word := range hit.Explain.Lexical.Words {
			sum += word.Score
		}
		if want := *all[i].Scores.Lexical; hit.Source != all[i].Source || *hit.Scores.Lexical != want || math.Abs(sum-want) > 1e-9 {
			r.t.Fatalf("%s: hit %d is %s with %v, whose words have %v; want %s with %v", r.asJSON(q), i, hit.Source, *hit.Scores.Lexical, sum, all[i].Source, want)
		}
	}
}
