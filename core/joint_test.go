package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"searchd/core/internal/fakestore"
	"searchd/core/internal/search"
	"searchd/internal/damage"
	"searchd/internal/limits"
)

// otherScope returns a fixture on another scope of the same engine.
func (r *fixture) otherScope(name string) *fixture {
	other := *r
	other.Scope = &Scope{engine: r.engine, name: name}
	return &other
}

func (r *fixture) jointly(q Query, scopes ...string) JointAnswer {
	r.t.Helper()
	answer, err := r.engine.Search(r.ctx, JointQuery{Scopes: scopes, Query: q})
	r.must(err)
	return answer
}

func (r *fixture) refusedJointly(q Query, code Code, words string, scopes ...string) {
	r.t.Helper()
	_, err := r.engine.Search(r.ctx, JointQuery{Scopes: scopes, Query: q})
	if !errors.Is(err, code) || !strings.Contains(err.Error(), words) {
		r.t.Errorf("got %v, want %s with %q", err, code, words)
	}
}

// neighbours returns words that begin alike and lie a typo or two apart, so that
// there are more stand-ins than a word may have.
func neighbours(r *rand.Rand, most int) (text string) {
	for range r.IntN(most + 1) {
		text += " " + oneOf(r, "bal", "bal", "balustr")
		for range 1 + r.IntN(2) {
			text += string("bcdfgkmp"[r.IntN(1+r.IntN(8))])
		}
	}
	return text
}

// scatter writes the same sources to the fixture's scope, and shared out among others.
func (r *fixture) scatter(random *rand.Rand, scopes []string) (home map[string]string) {
	home = map[string]string{}
	for range 3 {
		ops := map[string][]Op{}
		for _, n := range random.Perm(90)[:50] {
			u := taggedUpsert(random)
			if u.Source, u.Space = fmt.Sprint("s", n), plane; n%3 > 0 {
				asProduct(random, &u)
			}
			for _, section := range u.Sections {
				for i := range section.Chunks {
					section.Chunks[i].Text += neighbours(random, 4)
					section.Chunks[i].Vector = atAngle(0.1 * float64(random.IntN(60)))
				}
			}
			if home[u.Source] == "" {
				home[u.Source] = scopes[random.IntN(1+random.IntN(len(scopes)))]
			}
			u.Revision = fmt.Sprint(random.Int())
			op := Op{Upsert: &u}
			if random.IntN(8) == 0 {
				op = Op{Delete: &Delete{Source: u.Source}}
			}
			ops[r.name], ops[home[u.Source]] = append(ops[r.name], op), append(ops[home[u.Source]], op)
		}
		for name, batch := range ops {
			r.otherScope(name).commit(Batch{Ops: batch})
		}
	}
	return home
}

func TestJointSearchEqualsOneScopeThatHoldsEverything(t *testing.T) {
	equalsOneScope(t, 6, func(r *fixture, _ *rand.Rand, q JointQuery) (JointAnswer, error) { return r.engine.Search(r.ctx, q) })
}

func equalsOneScope(t *testing.T, seeds uint64, searchJointly func(*fixture, *rand.Rand, JointQuery) (JointAnswer, error)) {
	queries := 200
	if testing.Short() {
		seeds, queries = 2, 30
	}
	for seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 9))
		// With room for 8 scopes, the snapshots of only two are kept between steps.
		r := newFixture(t, tempStore(t), Options{OpenScopes: []int{0, 8}[seed%2], Plugins: byChecksum})
		scopes := []string{"d", "a", "e", "b", "c"}
		home, hits := r.scatter(random, scopes), 0
		for asked := range queries {
			if asked == queries/2 { // From here on, merged segments meet fresh ones with deleted rows.
				r.must(r.otherScope("d").Compact(r.ctx))
				r.must(r.otherScope("e").Compact(r.ctx))
			}
			q := randomCombination(random)
			if q.Q != "" && random.IntN(2) == 0 {
				q.Q += neighbours(random, 2) + oneOf(random, "", " bal", " balu", " bal*", " balz", " blaustrb", " balustrzz", " the", " bal b", " balbbalb", " balb-b", " of-bal")
				q.Typos, q.Prefix = random.IntN(3) > 0, random.IntN(2) == 0
			}
			q.Match = oneOf(random, MatchAny, MatchAny, MatchAll, MatchMost)
			if random.IntN(2) == 0 { // Together, these leave most searches with no hit.
				q.Fields, q.After, q.Before, q.Offset = nil, nil, nil, min(q.Offset, 1)
			}
			if random.IntN(2) == 0 {
				o := someOrdering(random)
				// The clock moves on between the two searches.
				o.Boost = slices.DeleteFunc(o.Boost, func(b Boost) bool { return b.HalfLife != "" })
				q.Boost, q.Group, q.Stats, q.Ranges, q.Sort = o.Boost, o.Group, o.Stats, o.Ranges, cmp.Or(o.Sort, q.Sort)
			}
			if q.Weights.Section = oneOf(random, nil, nil, new(1.5)); q.Q != "" && q.Sort == nil {
				q.Rerank = oneOf(random, 0, 0, 3, RerankUsual)
			}
			if !q.Bare {
				q.Include = append(q.Include, IncludeFields)
			}
			want, wantErr := r.Search(r.ctx, q)
			got, err := searchJointly(r, random, JointQuery{Scopes: append(scopes, "missing"), Query: q})
			if (err == nil) != (wantErr == nil) {
				t.Fatalf("seed %d: got %v, want %v", seed, err, wantErr)
			}
			for i := range want.Results {
				want.Results[i].Scope = home[want.Results[i].Source]
			}
			hits += len(want.Results)
			if a, b := []any{got.Results, got.Total, got.Facets, got.Stats, got.Ranges}, []any{want.Results, want.Total, want.Facets, want.Stats, want.Ranges}; !reflect.DeepEqual(a, b) {
				t.Fatalf("seed %d: %s\n got %.1500s\nwant %.1500s", seed, r.asJSON(q), r.asJSON(a), r.asJSON(b))
			}
		}
		if hits < queries {
			t.Errorf("seed %d compared only %d hits", seed, hits)
		}
	}
}

func (r *fixture) asJSON(v any) []byte {
	form, err := json.Marshal(v)
	r.must(err)
	return form
}

func TestJointTiesGoBySourceSectionAndScope(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	for _, name := range []string{"a", "b"} {
		r.otherScope(name).commit(Batch{Ops: puts(point("x", "tea", 1, 0), point("y", "tea", 1, 0))})
	}
	for _, q := range []Query{{Q: "tea"}, {Q: "tea", Vector: Vector{1, 0}, Space: plane, Group: GroupSource}, {Sort: &Sort{Field: "n"}}} {
		answer, order := r.jointly(q, "b", "none", "a"), ""
		for _, hit := range answer.Results {
			order += hit.Scope + "/" + hit.Source + " "
		}
		r.equal(order, "a/x b/x a/y b/y ")
		r.equal(r.asJSON(answer.Scopes), []byte(`[{"scope":"b","version":1},{"scope":"none","version":0},{"scope":"a","version":1}]`))
	}
	r.equal(r.jointly(Query{Q: "tea", Count: true}, "none").Total, new(0))
}

func TestJointSearchChecksItsScopes(t *testing.T) {
	r, q := newFixture(t, tempStore(t), Options{}), Query{Q: "tea"}
	r.refusedJointly(q, ErrInvalid, "scopes: has 0")
	r.refusedJointly(q, ErrInvalid, "scopes: has 1001", make([]string, 1001)...)
	r.refusedJointly(q, ErrInvalid, "scopes[1]", "a", "B")
	r.refusedJointly(q, ErrInvalid, `scopes[2]: names "a" again`, "a", "b", "a")
	r.refusedJointly(Query{Q: "tea", MinPosition: 1}, ErrInvalid, "min_position", "a")
	r.refusedJointly(Query{}, ErrInvalid, "q: is blank", "a")
}

func TestScopesThatDifferAreSearchedOnlyByWhatTheyShare(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{Settings: func(scope string) Settings {
		s := DefaultSettings()
		if scope == "german" {
			s.Language = "german"
		}
		return s
	}})
	r.otherScope("english").put(point("x", "about tea", 1, 0))
	r.otherScope("german").put(point("y", "Tee", 1, 1))
	r.otherScope("words").put(note("tea", "1"))
	q := Query{Q: "the tea", Typos: true, Vector: Vector{1, 0}, Space: plane}
	r.refusedJointly(q, ErrInvalid, `differ in language: "english" has "english" and "german" has "german"`, "english", "german")
	r.refusedJointly(q, ErrInvalid, `"words" has words only`, "english", "words")
	q.Mode = Semantic
	r.equal(len(r.jointly(q, "english", "german").Results), 2)
	q.Mode = Lexical
	r.equal(len(r.jointly(q, "english", "words").Results), 2)
}

func TestJointQueryIsEmbeddedOnce(t *testing.T) {
	plugins, options := newLinePlugins()
	r := newFixture(t, tempStore(t), options)
	for _, name := range []string{"a", "b", "c"} {
		r.otherScope(name).put(note(name, "1"))
	}
	r.otherScope("own").put(point("x", "tea", 1, 0))
	plugins.calls = nil
	r.equal(len(r.jointly(Query{Q: "tea"}, "a", "b", "c").Results), 3)
	r.refusedJointly(Query{Q: "tea"}, ErrInvalid, "differ in space", "a", "own")
	r.equal(plugins.calls, [][]string{{"tea"}})
}

func TestAFailedScopeFailsTheJointSearch(t *testing.T) {
	store := fakestore.New()
	r := newFixture(t, store, Options{})
	r.put(note("tea", "1"))
	r.flipSegment(store)
	r.otherScope("sound").put(note("tea", "1"))
	r.options.CacheDir = t.TempDir()
	r.restart()
	r.refusedJointly(Query{Q: "tea"}, ErrCorrupt, fmt.Sprintf("scope %q", r.name), "sound", r.name)
	_, err := r.engine.Search(r.ctx, JointQuery{Scopes: []string{"sound", r.name}, Query: Query{Q: "tea"}})
	r.equal(damage.Scope(err), r.name)
	r.equal(len(r.refused(err, ErrCorrupt).Scopes), 0)
}

func TestEveryKindOfSearchReportsEachScopesLegs(t *testing.T) {
	var lexical, semantic atomic.Int64
	r := newFixture(t, tempStore(t), Options{Observe: func(work Work, _ time.Duration, _ error) {
		switch work {
		case WorkLexicalLeg:
			lexical.Add(1)
		case WorkSemanticLeg:
			semantic.Add(1)
		}
	}})
	r.put(point("x", "tea", 1, 0))
	r.otherScope("other").put(point("y", "tea", 1, 0))
	q := Query{Q: "tea", Vector: Vector{1, 0}, Space: plane}
	reported := func(legs int64) {
		t.Helper()
		r.equal(lexical.Swap(0), legs)
		r.equal(semantic.Swap(0), legs)
	}
	r.search(q)
	reported(1)
	r.jointly(q, r.name, "other")
	reported(2)
	_, err := r.inParts(q, r.part(r.name), r.part("other"))
	r.must(err)
	reported(2)
}

// An interruptingEmbedder acts between the steps of a joint search.
type interruptingEmbedder struct {
	*linePlugins
	interrupt func()
}

func (m *interruptingEmbedder) Embedder(string) (Embedder, error) { return m, nil }

func (m *interruptingEmbedder) Embed(ctx context.Context, texts Texts) ([]Vector, error) {
	if interrupt := m.interrupt; texts.Queries && texts.Scope != "" && interrupt != nil {
		m.interrupt = nil
		interrupt()
	}
	return m.linePlugins.Embed(ctx, texts)
}

func TestAWriteBetweenStepsIsFoundIfTheAnswerHasItsVersion(t *testing.T) {
	for room, want := range map[int]int{3: 1, 100: 0} { // only the latter keeps snapshots
		plugins, options := newLinePlugins()
		m := &interruptingEmbedder{linePlugins: plugins}
		options.Plugins, options.OpenScopes = m, room
		r := newFixture(t, tempStore(t), options)
		r.put(note("coffee", "1"))
		m.interrupt = func() { r.put(note("tea", "1")) }
		answer := r.jointly(Query{Q: "tea", Count: true}, r.name)
		r.equal(*answer.Total, want)
		r.equal(answer.Scopes[0].Version, uint64(1+want))
	}
}

func TestAThousandScopesAreSearchedWithinTheBoundOnOpenScopes(t *testing.T) {
	const bound = 32
	scopes := make([]string, limits.JointScopes)
	if testing.Short() {
		scopes = scopes[:80]
	}
	var engine atomic.Pointer[Engine]
	var most atomic.Int64
	r := newFixture(t, tempStore(t), Options{OpenScopes: bound, Settings: func(string) Settings {
		if e := engine.Load(); e != nil {
			if open := int64(e.Stats().OpenScopes); open > most.Load() {
				most.Store(open)
			}
		}
		return DefaultSettings()
	}})
	for i := range scopes {
		scopes[i] = fmt.Sprintf("s%04d", i)
		r.otherScope(scopes[i]).put(note("tea", "1"))
	}
	r.restart()
	r.jointly(Query{Q: "tea"}, scopes...) // The scan at start-up opens scopes too.
	engine.Store(r.engine)
	answer := r.jointly(Query{Q: "tea", Count: true, Offset: 70}, scopes...)
	r.equal(*answer.Total, len(scopes))
	r.equal(answer.Results[0].Scope, "s0070")
	if n := most.Load(); n < bound/2 || n > bound+2*search.Workers {
		t.Errorf("%d scopes were open at once, with a bound of %d", n, bound)
	}
}

func TestAJointAnswerHasEachScopesMark(t *testing.T) {
	r, mark := newFixture(t, tempStore(t), Options{}), Mark{Position: 7, State: "at"}
	r.commit(Batch{Ops: puts(note("tea", "1")), Mark: &MarkMove{To: mark}})
	r.otherScope("plain").put(note("tea", "1"))
	r.equal(r.jointly(Query{Q: "tea"}, r.name, "plain").Scopes, []Searched{
		{Scope: r.name, Version: 1, IndexedThrough: new(mark.Position), Mark: mark}, {Scope: "plain", Version: 1},
	})
}

// BenchmarkJointSearch sets a search of several scopes beside that of one scope
// with all their sources.
func BenchmarkJointSearch(b *testing.B) {
	for _, n := range []int{4, 100} {
		r, random := newFixture(b, tempStore(b), Options{}), rand.New(rand.NewPCG(1, 1))
		var scopes []string
		for i := range n {
			upserts := make([]Upsert, 10_000/n)
			for j := range upserts {
				upserts[j] = point(fmt.Sprint(i, "-", j), someWords(random, 40)+neighbours(random, 9), random.Float32(), random.Float32())
			}
			scopes = append(scopes, fmt.Sprint("part", i))
			r.otherScope(scopes[i]).commit(Batch{Ops: puts(upserts...)})
			r.commit(Batch{Ops: puts(upserts...)})
		}
		r.must(r.Compact(r.ctx))
		b.Run(fmt.Sprint(n, " scopes"), func(b *testing.B) {
			q := Query{Q: "kernel memory", Vector: Vector{1, 2}, Space: plane}
			var one, joint time.Duration
			for b.Loop() {
				start := time.Now()
				r.search(q)
				between := time.Now()
				r.jointly(q, scopes...)
				one, joint = one+between.Sub(start), joint+time.Since(between)
			}
			b.ReportMetric(float64(one.Microseconds())/float64(b.N), "µs/one")
			b.ReportMetric(float64(joint)/float64(one), "joint/one")
		})
	}
}
