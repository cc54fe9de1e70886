package core

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fakestore"
	"searchd/core/internal/segment"
	"searchd/core/storage"
)

// A keyFixture is a fixture whose key can be changed while it runs.
type keyFixture struct {
	*fixture
	key atomic.Pointer[Key]
}

func newKeyFixture(t *testing.T, store storage.Store, secret string) *keyFixture {
	k := &keyFixture{}
	k.fixture = newFixture(t, store, Options{Plugins: &headingPlugins{}, Settings: func(string) Settings {
		s := DefaultSettings()
		s.Key = k.key.Load()
		if s.Key != nil {
			s.Embedder = "never loaded"
		}
		return s
	}})
	k.useKey(secret)
	return k
}

// useKey takes "" for none.
func (k *keyFixture) useKey(secret string) {
	var key *Key
	if secret != "" {
		var err error
		key, err = NewKey([]byte(strings.Repeat(secret, MinKeyBytes)))
		k.must(err)
	}
	k.key.Store(key)
}

// headingPlugins puts the first word of a text in every place that a chunker can.
type headingPlugins struct{ linePlugins }

func (p *headingPlugins) Chunker(string, string) (Chunker, error) { return p, nil }
func (p *headingPlugins) Identity() string                        { return "headings/1" }

func (p *headingPlugins) Chunk(_ context.Context, doc Document) (Chunked, error) {
	word := strings.Fields(doc.Text)[0]
	return Chunked{Title: word, Fields: Fields{"summary": word}, Sections: []Section{{
		ID: word, Heading: word, Context: []string{word}, Chunks: []Chunk{{Text: doc.Text}},
		Location: json.RawMessage(`{"anchor":"` + word + `","lines":[1,2]}`),
	}}}, nil
}

func (r *fixture) sourcesFor(q Query) []string {
	r.t.Helper()
	answer, err := r.Search(r.ctx, q)
	r.must(err)
	ids := []string{}
	for _, hit := range answer.Results {
		ids = append(ids, hit.Source)
	}
	return ids
}

// exposed returns those of the needles that are in a stored or cached object, as
// it lies or once its text and dictionary are decoded.
func (r *fixture) exposed(needles []string) (found []string) {
	objects := r.objects("")
	r.must(filepath.WalkDir(r.options.CacheDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(path) // It may just have been merged away.
			objects[path] = string(data)
		}
		return nil
	}))
	for _, needle := range needles {
		for _, data := range objects {
			has := strings.Contains(data, needle)
			if s, err := segment.FromBytes([]byte(data)); err == nil {
				has = has || len(s.RowsWith(needle)) > 0
				s.Values(func(v segment.Value) { has = has || strings.Contains(string(v.Bytes), needle) })
			}
			if has {
				found = append(found, needle)
				break
			}
		}
	}
	return found
}

func TestKeyedScopeStoresNoWordAndNothingThatConfirmsAGuess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hash := strings.Repeat("5a", 32)
		fill := func(k *keyFixture) (needles []string) {
			result := k.commit(Batch{Stream: "s", Sequence: new(uint64(1)), Mark: &MarkMove{To: Mark{1, "checksumofaline"}}, Ops: puts(
				Upsert{Source: "a", Text: new("quokka wombat")},
				Upsert{Source: "b", Revision: "digestofthefile", Title: "numbat", Sections: []Section{
					{ID: "s", Heading: "dingo", Context: []string{"platypus"}, Chunks: []Chunk{{Text: "echidna", Hash: hash}}},
				}},
			)})
			derived := result.Results[0].Upsert.Revision
			k.commit(Batch{Stream: "s", Sequence: new(uint64(2)), Ops: []Op{
				{Delete: &Delete{Source: "b", Replaces: new("digestofthefile")}},
			}})
			packed, err := hex.DecodeString(derived)
			k.must(err)
			needles = []string{"quokka", "wombat", "numbat", "dingo", "platypus", "echidna", "digestofthefile", "checksumofaline", strings.Repeat("\x5a", 32), string(packed)}
			root, err := catalog.Load(k.ctx, k.store, k.name)
			k.must(err)
			for _, receipt := range root.Ref(MainRef).Streams[0].Receipts {
				needles = append(needles, string(receipt.Content[:]))
			}
			return needles
		}
		plain := newKeyFixture(t, fakestore.New(), "")
		needles := fill(plain)
		plain.equal(plain.exposed(needles), needles) // So each would be noticed.

		for _, store := range []storage.Store{tempStore(t), fakestore.New()} {
			k := newKeyFixture(t, store, "k")
			fill(k)
			k.equal(k.exposed(needles), []string(nil))
			k.put(Upsert{Source: "c", Text: new("wombat echidna")})
			k.must(k.Compact(k.ctx))
			k.equal(k.exposed(needles), []string(nil))
			answer, err := k.Search(k.ctx, Query{Q: "quokkas", Include: []Include{IncludeFields, IncludeHighlights}})
			k.must(err)
			hit := answer.Results[0]
			k.equal([]any{hit.Source, hit.Section, hit.Title, hit.Snippet, hit.Heading, string(hit.Location), hit.Fields, hit.Revision, answer.Mark.State},
				[]any{"a", "1", "", "", (*string)(nil), `{"lines":[1,2]}`, Fields{}, plain.revisions()["a"], "checksumofaline"})
		}
	})
}

func TestKeyedScopeRanksAsAPlainOneDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		vocabulary := strings.Fields("the of run running runs café Cafe maxRetry max_retry retry 東京都 京都 storage bucket index 3.10.2")
		words := func(n int) string {
			picked := make([]string, n)
			for i := range picked {
				picked[i] = vocabulary[random.IntN(len(vocabulary))]
			}
			return strings.Join(picked, " ")
		}
		plain, k := newKeyFixture(t, fakestore.New(), ""), newKeyFixture(t, fakestore.New(), "k")
		for round := range 6 {
			var ops []Op
			for range 20 {
				ops = append(ops, puts(Upsert{
					Source: fmt.Sprint("n", random.IntN(80)), Title: words(2), Fields: Fields{"group": int64(random.IntN(3))},
					Sections: []Section{{ID: "s", Heading: words(1), Context: []string{words(1)}, Chunks: []Chunk{{Text: words(12)}, {Text: words(5)}}}},
				})...)
			}
			ops = append(ops, Op{Delete: &Delete{Source: fmt.Sprint("n", random.IntN(80))}})
			k.equal(k.commit(Batch{Ops: ops}), plain.commit(Batch{Ops: ops}))
			if round == 3 {
				k.restart()
			}
		}
		k.must(k.Compact(k.ctx))
		k.must(plain.Compact(k.ctx))
		k.equal(k.revisions(), plain.revisions())
		hits := 0
		for i := range 200 {
			form := []string{`%s %s`, `"%s %s"`, `+%s %s`, `%s -%s`, `title:%s %s`}[i%5]
			q := Query{Q: fmt.Sprintf(form, words(1), words(1)), Syntax: Web, Bare: true, Count: true, Facets: []string{"group"}, Include: []Include{IncludeScores}}
			if i%3 == 0 {
				q.Fields = Fields{"group": 1}
			}
			want, err := plain.Search(k.ctx, q)
			k.must(err)
			got, err := k.Search(k.ctx, q)
			k.must(err)
			k.equal([]any{q.Q, got.Results, got.Total, got.Facets}, []any{q.Q, want.Results, want.Total, want.Facets})
			hits += len(got.Results)
		}
		k.equal(hits > 1000, true)
	})
}

func TestKeyedScopeKeepsRevisionsReceiptsAndErasure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newKeyFixture(t, fakestore.New(), "k")
		batch := Batch{Stream: "s", Sequence: new(uint64(1)), Ops: puts(note("quokka", "r1"), note("b", "r1"))}
		k.commit(batch)
		k.restart()
		k.equal(k.commit(batch).Outcome, Reconciled)
		k.equal(k.put(note("b", "r1")).Written, false)
		k.equal(*k.refuse(replacing(note("b", "r2"), "r0"), ErrConflict).Revision, "r1")
		k.equal(k.put(replacing(note("b", "r2"), "r1")).Written, true)

		parts := func() (parts []string) {
			report, err := k.Check(k.ctx, Check{Find: "quokkas"})
			k.must(err)
			for _, found := range report.Found {
				parts = append(parts, found.Parts...)
			}
			return slices.Compact(parts)
		}
		k.equal(parts(), []string{"terms"})
		_, err := k.Delete(k.ctx, Delete{Source: "quokka", Replaces: new("r1"), Everywhere: true})
		k.must(err)
		k.must(k.Compact(k.ctx))
		k.equal(parts(), []string(nil))
	})
}

func TestChangesOfAKeyedScopeHaveTheRevisionsAsGiven(t *testing.T) {
	k := newKeyFixture(t, tempStore(t), "k")
	k.put(note("a", "r1"))
	page, err := k.Changes(k.ctx, ChangesQuery{})
	k.must(err)
	k.equal(page.Sources[0].Revision, "r1")
}

func TestKeyedScopeRefusesWhatNeedsTextOrVectors(t *testing.T) {
	k := newKeyFixture(t, fakestore.New(), "k")
	space := &Space{Model: "m", Dimensions: 1}
	k.refuse(Upsert{Source: "a", Text: new("quokka"), Embedder: "length"}, ErrInvalid)
	k.refuse(Upsert{Source: "a", Space: space, Sections: []Section{{ID: "s", Chunks: []Chunk{{Vector: Vector{1}}}}}}, ErrInvalid)
	k.put(note("a", "r1"))
	refused := func(_ any, err error) {
		t.Helper()
		k.equal(strings.Contains(k.refused(err, ErrInvalid).Message, "keyed terms"), true)
	}
	for _, q := range []Query{
		{Q: "abou", Prefix: true}, {Q: "abuot", Typos: true}, {Q: "abou*", Syntax: Web}, {Q: "about -abou*", Syntax: Web},
		{Q: "about", Mode: Semantic}, {Vector: Vector{1}, Space: space}, {Q: "about", Include: []Include{IncludeText}},
	} {
		refused(k.Search(k.ctx, q))
	}
	refused(k.Source(k.ctx, "a"))
	refused(k.Reindex(k.ctx, Reindex{Language: "german"}))
	yields := 0
	for source, err := range k.Export(k.ctx) {
		refused(source, err)
		yields++
	}
	k.equal(yields, 1)
}

func TestAnotherKeyIsRefusedUntilARebuild(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, keys := range [][2]string{{"k", "other"}, {"k", ""}, {"", "k"}} {
			k := newKeyFixture(t, fakestore.New(), keys[0])
			k.commit(movingMark(0, 1, puts(note("a", "r1"), note("b", "r1"))...))
			k.useKey(keys[1])
			refused := func(_ any, err error) {
				t.Helper()
				if !IsOtherKey(err) {
					t.Fatalf("from key %q to %q: got %v", keys[0], keys[1], err)
				}
			}
			refused(k.Search(k.ctx, Query{Q: "about"}))
			refused(k.Search(k.ctx, Query{Q: "absent"}))
			refused(k.Upsert(k.ctx, note("a", "r1")))
			refused(k.Delete(k.ctx, Delete{Source: "a", Replaces: new("r1")}))
			refused(k.Mark(k.ctx))
			if keys[0] != "" {
				refused(k.Sources(k.ctx, SourcesQuery{}))
				refused(k.Changes(k.ctx, ChangesQuery{}))
				refused(k.Check(k.ctx, Check{Find: "about"}))
			}
			k.equal([]bool{k.status().OtherKey, k.marks().OtherKey, k.remove("b")}, []bool{true, true, true})
			k.useKey(keys[0])
			k.equal(k.sourcesFor(Query{Q: "about"}), []string{"a"})

			k.useKey(keys[1])
			k.must(k.StartRebuild(k.ctx))
			_, err := k.At(RebuildRef).Batch(k.ctx, movingMark(0, 2, puts(note("c", "r1"))...))
			k.must(err)
			k.must(k.FinishRebuild(k.ctx, MarkMove{k.marks().Main, markAt(2)}))
			k.equal(k.sourcesFor(Query{Q: "about"}), []string{"c"})
			k.equal(k.marks(), Marks{Exists: true, Main: markAt(2)})
			k.must(k.Compact(k.ctx))
			if keys[1] != "" {
				k.equal(k.exposed([]string{"about"}), []string(nil))
			}
		}
	})
}

func TestBackupOfAKeyedScopeNeedsNoKeyAndServesUnderIt(t *testing.T) {
	k, to := newKeyFixture(t, fakestore.New(), "k"), fakestore.New()
	k.put(note("a", "r1"))
	k.useKey("")
	k.backUp(to)
	restored := newKeyFixture(t, to, "k")
	k.equal(restored.sourcesFor(Query{Q: "about"}), []string{"a"})
	k.equal(restored.exposed([]string{"about"}), []string(nil))
}

func TestAKeyNeedsEnoughBytes(t *testing.T) {
	if _, err := NewKey(make([]byte, MinKeyBytes-1)); err == nil {
		t.Error("a short key was taken")
	}
	if _, err := NewKey(make([]byte, MinKeyBytes)); err != nil {
		t.Error(err)
	}
}

func TestJointSearchRanksKeyedScopesAsPlainOnes(t *testing.T) {
	search := func(secret string) (hits []any) {
		k, q := newKeyFixture(t, fakestore.New(), secret), JointQuery{Query: Query{Q: "quokka wombat", Include: []Include{IncludeScores}}}
		for i, text := range []string{"quokka quokka", "wombat", "quokka wombat dingo", "quokka"} {
			q.Scopes = append(q.Scopes, fmt.Sprint("s", i))
			scope, err := k.engine.Scope(q.Scopes[i])
			k.must(err)
			_, err = scope.Upsert(k.ctx, Upsert{Source: "a", Text: &text})
			k.must(err)
		}
		answer, err := k.engine.Search(k.ctx, q)
		k.must(err)
		for _, hit := range answer.Results {
			hits = append(hits, fmt.Sprint(hit.Scope, hit.Revision, *hit.Scores.Lexical))
		}
		k.useKey("other")
		_, err = k.engine.Search(k.ctx, q)
		k.equal(IsOtherKey(err), true)
		return hits
	}
	if got, want := search("k"), search(""); len(got) != 4 || !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
