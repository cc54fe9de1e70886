package core

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"searchd/core/internal/fakestore"
	"searchd/internal/limits"
)

// A library is the same random sources in one scope, spread over two, and with a section for each chunk.
type library struct {
	*fixture
	sources map[string]Upsert
}

// passageText comes from few words and is written in several ways, so that many are copies.
func passageText(random *rand.Rand) string {
	text := fmt.Sprint("tea", random.IntN(4), []string{" ", ", ", "\n"}[random.IntN(3)], "pot", random.IntN(3), " cup", random.IntN(3))
	if random.IntN(3) == 0 {
		return strings.ToUpper(text) + "."
	}
	return text
}

func randomDocument(random *rand.Rand, id string) Upsert {
	u := Upsert{Source: id, Revision: fmt.Sprint(random.Int()), Space: plane, Fields: Fields{"n": int64(random.IntN(6))}}
	for s := range 1 + random.IntN(3) {
		section := Section{ID: fmt.Sprint("s", s), At: fmt.Sprint(2020 + random.IntN(2))}
		for range 1 + random.IntN(3) {
			section.Chunks = append(section.Chunks, Chunk{Text: passageText(random), Vector: atAngle(0.1 * float64(random.IntN(30)))})
		}
		u.Sections = append(u.Sections, section)
	}
	return u
}

// withChunksApart makes a section of each chunk, whose id has the section's and the chunk's number.
func withChunksApart(u Upsert) Upsert {
	var sections []Section
	for _, s := range u.Sections {
		for _, chunk := range s.Chunks {
			sections = append(sections, Section{ID: fmt.Sprint(s.ID, "/", len(sections)), At: s.At, Chunks: []Chunk{chunk}})
		}
	}
	u.Sections = sections
	return u
}

// eachLibrary calls check after each of some rounds of writes, deletes and merges.
func eachLibrary(t *testing.T, seed uint64, check func(l library, random *rand.Rand)) {
	synctest.Test(t, func(t *testing.T) { playLibraries(t, seed, check) })
}

func playLibraries(t *testing.T, seed uint64, check func(l library, random *rand.Rand)) {
	l, random := library{newFixture(t, fakestore.New(), Options{}), map[string]Upsert{}}, rand.New(rand.NewPCG(seed, 23))
	for round := range 4 {
		ops := map[string][]Op{}
		for _, n := range random.Perm(40)[:20] {
			u, half := randomDocument(random, fmt.Sprint("d", n)), fmt.Sprint("half", n%2)
			op, apart := Op{Upsert: &u}, Op{Upsert: new(withChunksApart(u))}
			if l.sources[u.Source] = u; random.IntN(6) == 0 {
				op, apart = Op{Delete: &Delete{Source: u.Source}}, Op{Delete: &Delete{Source: u.Source}}
				delete(l.sources, u.Source)
			}
			ops[l.name], ops[half], ops["apart"] = append(ops[l.name], op), append(ops[half], op), append(ops["apart"], apart)
		}
		for scope, own := range ops {
			if l.otherScope(scope).commit(Batch{Ops: own}); round == 2 {
				l.must(l.otherScope(scope).Compact(l.ctx))
			}
		}
		for range 25 {
			check(l, random)
		}
	}
}

// answer also checks that two scopes give the same, from one engine and in parts.
func (l library) answer(q Query) Answer {
	l.t.Helper()
	answer, err := l.Search(l.ctx, q)
	l.must(err)
	joint := l.inEveryWay(q, "half0", "half1")
	for i := range joint {
		joint[i].Scope = ""
	}
	l.equal(joint, answer.Results)
	l.equal(l.jointly(q, "half0", "half1").Total, answer.Total)
	return answer
}

func randomPassageQuery(random *rand.Rand) Query {
	q := Query{
		Q: fmt.Sprint("tea", random.IntN(5), " cup", random.IntN(6)), Vector: atAngle(3 * random.Float64()), Space: plane,
		Mode: []Mode{Hybrid, Lexical, Semantic}[random.IntN(3)], Limit: 1 + random.IntN(20), Offset: random.IntN(3), Count: true,
		Include: []Include{IncludeText, IncludeScores},
	}
	if random.IntN(3) == 0 {
		q.Filter = Filter{"n": Filter{"$gte": 2}}
	}
	return q
}

func TestGroupingByChunkEqualsASectionForEachChunk(t *testing.T) {
	eachLibrary(t, 1, func(l library, random *rand.Rand) {
		q := randomPassageQuery(random)
		if random.IntN(3) == 0 {
			q.Sort = &Sort{Field: "n"}
		}
		want := l.otherScope("apart").answers([]Query{q})[0]
		q.Group = GroupChunk
		got := l.answer(q)
		l.equal(*got.Total, *want.Total)
		l.equal(len(got.Results), len(want.Results))
		for i, hit := range got.Results {
			hit.Section, hit.Chunk = fmt.Sprint(hit.Section, "/", *hit.Chunk), nil
			l.equal(hit, want.Results[i])
		}
	})
}

// A passageMatch is a section that either leg finds.
type passageMatch struct {
	source, section string
	n               int64
}

// matchesOf is the plain reference for what counts as a match under a least similarity.
func (l library) matchesOf(q Query) (matches []passageMatch) {
	for _, id := range slices.Sorted(maps.Keys(l.sources)) {
		n := l.sources[id].Fields["n"].(int64)
		for _, s := range l.sources[id].Sections {
			matched := slices.ContainsFunc(s.Chunks, func(c Chunk) bool {
				hasWord := slices.ContainsFunc(strings.Fields(q.Q), func(word string) bool { return strings.Contains(strings.ToLower(c.Text), word) })
				cosine := float64(c.Vector[0]*q.Vector[0] + c.Vector[1]*q.Vector[1])
				return q.Mode != Semantic && hasWord || q.Mode != Lexical && cosine >= *q.MinSimilarity
			})
			if matched && (q.Filter == nil || n >= 2) {
				matches = append(matches, passageMatch{id, s.ID, n})
			}
		}
	}
	return matches
}

func TestWhatIsSimilarEnoughCountsAmongTheMatches(t *testing.T) {
	eachLibrary(t, 2, func(l library, random *rand.Rand) {
		q := randomPassageQuery(random)
		q.MinSimilarity, q.Facets, q.Depth = new(2*random.Float64()-1), []string{"n"}, 5
		want, got := l.matchesOf(q), l.answer(q)
		l.equal(*got.Total, len(want))
		for _, facet := range got.Facets["n"] {
			own := slices.DeleteFunc(slices.Clone(want), func(m passageMatch) bool { return m.n != facet.Value })
			l.equal(facet.Count, len(slices.CompactFunc(own, func(a, b passageMatch) bool { return a.source == b.source })))
		}
		for _, hit := range got.Results {
			l.equal(or(hit.Scores.Semantic, 1) >= *q.MinSimilarity, true)
		}
		q.Count, q.Facets = false, nil
		l.equal(l.answer(q).Results, got.Results)

		q.Sort, q.Offset, q.Limit = &Sort{Field: "n"}, 0, limits.Results
		slices.SortStableFunc(want, func(a, b passageMatch) int { return cmp.Compare(a.n, b.n) })
		sorted := l.answer(q).Results
		l.equal(len(sorted), len(want))
		for i, hit := range sorted {
			l.equal(passageMatch{hit.Source, hit.Section, want[i].n}, want[i])
			l.equal(len(hit.Signals) > 0, true)
			l.equal(or(hit.Scores.Lexical, 1) > 0, true)
		}
	})
}

func TestASortByScorePutsWhatIsOnlySimilarLastAndByItsCosine(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	for id, angle := range map[string]float64{"far": 0.5, "near": 0.1, "off": 2, "word": 2} {
		r.put(Upsert{Source: id, Space: plane, Sections: []Section{{ID: "s", Chunks: []Chunk{{Text: id, Vector: atAngle(angle)}}}}})
	}
	hits := r.search(Query{Q: "word", Vector: atAngle(0), Space: plane, MinSimilarity: new(0.5), Sort: &Sort{Field: "$score"}, Include: []Include{IncludeExplain}})
	r.equal(len(hits), 3)
	for i, want := range []string{"word [lexical]", "near [semantic]", "far [semantic]"} {
		r.equal(fmt.Sprint(hits[i].Source, " ", hits[i].Signals), want)
	}
	r.near("the cosine", hits[1].Explain.Semantic.Score, math.Cos(0.1))
}

func TestTheVectorIndexFindsNearlyAllThatIsSimilarEnough(t *testing.T) {
	r, random := newFixture(t, tempStore(t), Options{}), rand.New(rand.NewPCG(3, 3))
	r.shelve(2000)
	r.must(r.Compact(r.ctx))
	found, all := 0, 0
	for range 20 {
		q := Query{Vector: shelfVector(random), Space: shelfSpace, MinSimilarity: new(0.7 * random.Float64()), Count: true}
		indexed := *r.answers([]Query{q})[0].Total
		q.Exact = true
		exact := *r.answers([]Query{q})[0].Total
		r.equal(indexed <= exact, true)
		found, all = found+indexed, all+exact
	}
	r.equal(all > 1000, true)
	r.equal(100*found >= 99*all, true)
}

func wordsOfHit(hit Hit) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(*hit.Text), func(r rune) bool { return strings.ContainsRune(" ,.\n", r) }), " ")
}

func TestDedupeEqualsDroppingTheRepeatsOfAWholeRanking(t *testing.T) {
	eachLibrary(t, 3, func(l library, random *rand.Rand) {
		q := randomPassageQuery(random)
		q.Group = []Group{GroupSection, GroupSource, GroupChunk}[random.IntN(3)]
		if q.Mode != Semantic && random.IntN(3) == 0 {
			q.Sort = &Sort{Field: "n"}
		}
		whole := q
		whole.Offset, whole.Limit, q.Dedupe = 0, limits.Results, true
		seen := map[string]bool{}
		isRepeat := func(hit Hit) (repeat bool) {
			repeat, seen[wordsOfHit(hit)] = seen[wordsOfHit(hit)], true
			return repeat
		}
		got := l.answer(q).Results
		if q.Mode == Hybrid && q.Sort == nil { // Its ranks count distinct passages, so it has no such reference.
			l.equal(slices.ContainsFunc(got, isRepeat), false)
			return
		}
		var want []Hit
		for _, hit := range l.search(whole) {
			if !isRepeat(hit) {
				want = append(want, hit)
			}
		}
		want = want[min(len(want), q.Offset):min(len(want), q.Offset+q.Limit)]
		l.equal(len(got), len(want))
		for i, hit := range got {
			want[i].Rank, want[i].Score = hit.Rank, hit.Score
			l.equal(hit, want[i])
		}
	})
}

func TestDedupeLooksPastThousandsOfCopiesAndGivesAPassageBothShares(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	passage := func(id, title, text string, angle float64) Upsert {
		return Upsert{Source: id, Title: title, Space: plane, Sections: []Section{{ID: "s", Chunks: []Chunk{{Text: text, Vector: atAngle(angle)}}}}}
	}
	all := []Upsert{passage("titled", "Licence", "A licence.", 0.2), passage("other", "", "Some other licence of many words", 0.3)}
	for i := range 3000 {
		all = append(all, passage(fmt.Sprint("copy", i), "", "a licence", 0.1))
	}
	r.commit(Batch{Ops: puts(all...)})
	hits := r.search(Query{Q: "licence", Vector: atAngle(0), Space: plane, Dedupe: true})
	r.equal(len(hits), 2)
	r.equal(hits[0].Source, "titled")
	r.near("the score", hits[0].Score, 2.0/61)
	r.equal(hits[1].Source, "other")
}

func TestAHitHasTheNeighboursThatItsCallerMaySee(t *testing.T) {
	eachLibrary(t, 4, func(l library, random *rand.Rand) {
		q := randomPassageQuery(random)
		q.Around = new(random.IntN(4))
		hits := l.answer(q).Results
		if random.IntN(2) == 0 {
			q.Within = Filter{"$at": "2020"}
			hits = l.search(q)
		}
		for _, hit := range hits {
			before, after := []string{}, []string{}
			for i, s := range withChunksApart(l.sources[hit.Source]).Sections {
				switch text, away := s.Chunks[0].Text, i-*hit.Chunk; {
				case away == 0:
					l.equal(*hit.Text, text)
				case max(away, -away) > *q.Around || q.Within != nil && s.At != "2020":
				case away < 0:
					before = append(before, text)
				default:
					after = append(after, text)
				}
			}
			l.equal(hit.Before, before)
			l.equal(hit.After, after)
		}
	})
}

func TestLikeByMeaningEqualsASearchForTheMeanOfTheVectors(t *testing.T) {
	eachLibrary(t, 5, func(l library, random *rand.Rand) {
		ids := slices.Sorted(maps.Keys(l.sources))
		u := l.sources[ids[random.IntN(len(ids))]]
		like, sum := &Like{Source: u.Source, Section: []string{"", "s0"}[random.IntN(2)]}, Vector{0, 0}
		stored, err := l.SourcePart(l.ctx, SourceQuery{ID: like.Source, Section: like.Section})
		l.must(err)
		for _, s := range withChunksApart(stored).Sections {
			sum[0], sum[1] = sum[0]+s.Chunks[0].Vector[0], sum[1]+s.Chunks[0].Vector[1]
		}
		want := slices.DeleteFunc(l.search(Query{Vector: sum, Space: plane, Limit: limits.Results}), func(hit Hit) bool {
			return hit.Source == like.Source && cmp.Or(like.Section, hit.Section) == hit.Section
		})
		got := l.answer(Query{Like: like, Mode: Semantic, Limit: limits.Results}).Results
		l.equal(len(got), len(want))
		for i, hit := range got {
			l.equal(hit.Source+hit.Section, want[i].Source+want[i].Section)
		}
	})
}

func TestLikeGoesByTheTellingWordsWhereThereAreNoVectors(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	texts := map[string]string{"a": "Notes on how the walrus uses its tusks", "b": "A walrus has tusks", "c": "Notes on the walrus", "none": "Kettles"}
	for i := range 20 {
		texts[fmt.Sprint("note", i)] = "Notes on kettles"
	}
	r.putBySource(texts)
	hits := r.search(Query{Like: &Like{Source: "a"}, Filter: Filter{}, Limit: 100})
	r.equal(hits[0].Source, "b")
	r.equal(hits[1].Source, "c")
	r.equal(len(hits), 22)
	r.equal(len(r.inEveryWay(Query{Like: &Like{Source: "a"}, Limit: 100}, "missing", r.name)), 22)
}

func TestPassageKeysAreRefusedWithTheirCause(t *testing.T) {
	r, keyed := newFixture(t, fakestore.New(), Options{}), newKeyFixture(t, fakestore.New(), "k")
	r.put(note("a", "r1"))
	keyed.put(note("a", "r1"))
	like := &Like{Source: "a"}
	for _, c := range []struct {
		in    *fixture
		q     Query
		code  Code
		words string
	}{
		{r, Query{Q: "a", MinSimilarity: new(1.01)}, ErrInvalid, "must be -1 to 1"},
		{r, Query{Q: "a", Around: new(limits.Around + 1)}, ErrInvalid, "must be 0 to 10"},
		{r, Query{Q: "a", Around: new(1), Bare: true}, ErrInvalid, "bare"},
		{r, Query{Q: "a", Like: like}, ErrInvalid, "give only one"},
		{r, Query{Like: like, Rerank: RerankUsual}, ErrInvalid, "needs a q"},
		{r, Query{Like: new(Like)}, ErrInvalid, "like.source"},
		{r, Query{Like: &Like{Source: "b"}}, ErrNotFound, `no source "b"`},
		{r, Query{Like: &Like{Source: "a", Section: "x"}}, ErrNotFound, `section "x"`},
		{r, Query{Like: like, Within: Filter{"$source": "b"}}, ErrNotFound, `no source "a"`},
		{keyed.fixture, Query{Like: like}, ErrInvalid, "keyed terms"},
		{keyed.fixture, Query{Q: "a", Dedupe: true}, ErrInvalid, "keyed terms"},
		{keyed.fixture, Query{Q: "a", Around: new(0)}, ErrInvalid, "keyed terms"},
	} {
		_, err := c.in.Search(r.ctx, c.q)
		if message := r.refused(err, c.code).Message; !strings.Contains(message, c.words) {
			t.Errorf("%q lacks %q", message, c.words)
		}
	}
	r.search(Query{Q: "a", MinSimilarity: new(1.0), Around: new(limits.Around)})
}

func TestPartOfASourceIsThatPartOfTheWhole(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	r.put(*book(1))
	want, err := r.Source(r.ctx, markOfBook(1))
	r.must(err)
	want.Sections = want.Sections[1:]
	got, err := r.SourcePart(r.ctx, SourceQuery{ID: want.Source, Section: "1"})
	r.must(err)
	r.equal(got, want)
	want.Sections[0].Chunks[0].Vector = nil
	got, err = r.SourcePart(r.ctx, SourceQuery{ID: want.Source, Section: "1", Vectors: new(false)})
	r.must(err)
	r.equal(got, want)
	_, err = r.SourcePart(r.ctx, SourceQuery{ID: want.Source, Section: "2"})
	r.equal(strings.HasPrefix(r.refused(err, ErrNotFound).Message, "section: "), true)
}
