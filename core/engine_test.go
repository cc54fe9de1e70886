package core

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"
	"testing"

	"searchd/core/internal/fakestore"
	"searchd/core/internal/handle"
	"searchd/core/internal/segment"
	"searchd/core/storage"
	"searchd/core/storage/dir"
)

// A fixture is an engine on a store, with one scope at hand.
type fixture struct {
	*Scope
	t       testing.TB
	ctx     context.Context
	store   storage.Store
	options Options
}

func newFixture(t testing.TB, store storage.Store, options Options) *fixture {
	r := &fixture{t: t, ctx: t.Context(), store: store, options: options}
	if r.options.CacheDir == "" {
		r.options.CacheDir = t.TempDir()
	}
	r.start()
	t.Cleanup(func() { r.must(r.engine.Close()) })
	return r
}

func tempStore(t testing.TB) *dir.Store {
	store, err := dir.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return store
}

// onBothStores runs a test on a directory and on a remote store.
func onBothStores(t *testing.T, test func(*testing.T, *fixture)) {
	t.Run("directory", func(t *testing.T) { test(t, newFixture(t, tempStore(t), Options{})) })
	t.Run("remote", func(t *testing.T) { test(t, newFixture(t, fakestore.New(), Options{})) })
}

func (r *fixture) start() {
	engine, err := Open(r.ctx, r.store, r.options)
	r.must(err)
	r.Scope, err = engine.Scope("notes")
	r.must(err)
}

func (r *fixture) restart() {
	r.must(r.engine.Close())
	r.start()
}

func (r *fixture) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *fixture) equal(got, want any) {
	r.t.Helper()
	if !reflect.DeepEqual(got, want) {
		r.t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

// A refusal is an Error that a test expected, and so is no error to the test.
type refusal Error

func (r *fixture) refused(err error, code Code) *refusal {
	r.t.Helper()
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Code != code {
		r.t.Fatalf("got %v, want the error %s", err, code)
	}
	return (*refusal)(e)
}

func (r *fixture) put(u Upsert) UpsertResult {
	r.t.Helper()
	result, err := r.Upsert(r.ctx, u)
	r.must(err)
	return result
}

func (r *fixture) refuse(u Upsert, code Code) *refusal {
	r.t.Helper()
	_, err := r.Upsert(r.ctx, u)
	return r.refused(err, code)
}

func (r *fixture) remove(source string) bool {
	r.t.Helper()
	result, err := r.Delete(r.ctx, Delete{Source: source})
	r.must(err)
	return result.Deleted
}

func (r *fixture) commit(b Batch) BatchResult {
	r.t.Helper()
	result, err := r.Batch(r.ctx, b)
	r.must(err)
	return result
}

func (r *fixture) status() Status {
	r.t.Helper()
	status, err := r.Status(r.ctx)
	r.must(err)
	return status
}

// revisions maps each source to its revision.
func (r *fixture) revisions() map[string]string {
	r.t.Helper()
	all := map[string]string{}
	for q := (SourcesQuery{}); ; {
		page, err := r.Sources(r.ctx, q)
		r.must(err)
		for _, s := range page.Sources {
			if _, again := all[s.Source]; again {
				r.t.Fatalf("%s is live twice", s.Source)
			}
			all[s.Source] = s.Revision
		}
		if page.Next == nil {
			return all
		}
		q.After = *page.Next
	}
}

// stored returns a live source as its segment has it.
func (r *fixture) stored(id string) (source *segment.Source) {
	r.t.Helper()
	r.must(r.read(r.ctx, func(snap *handle.Snapshot) error {
		for _, v := range snap.Views {
			if ordinal, ok := v.Find(id); ok {
				source = v.Source(ordinal)
			}
		}
		return nil
	}))
	return source
}

// objects returns what the store has under a prefix. The self-test's short-lived keys are left out unless asked for.
func (r *fixture) objects(prefix string) map[string]string {
	r.t.Helper()
	listed, err := r.store.List(r.ctx, prefix, "", 1<<20)
	r.must(err)
	all := map[string]string{}
	for _, object := range listed {
		if prefix == "" && strings.HasPrefix(object.Key, "probe/") {
			continue
		}
		body, err := r.store.Get(r.ctx, object.Key, 0, storage.ToEnd)
		if errors.Is(err, storage.ErrNotFound) {
			continue // It was collected after the listing.
		}
		r.must(err)
		data, err := io.ReadAll(body)
		r.must(errors.Join(err, body.Close()))
		all[object.Key] = string(data)
	}
	return all
}

// note is a words-only source of one chunk.
func note(source, revision string) Upsert {
	return Upsert{Source: source, Revision: revision, Sections: []Section{{ID: "s", Chunks: []Chunk{{Text: "about " + source}}}}}
}

func puts(upserts ...Upsert) []Op {
	ops := make([]Op, len(upserts))
	for i := range upserts {
		ops[i].Upsert = &upserts[i]
	}
	return ops
}

func notes(n int) []Op {
	upserts := make([]Upsert, n)
	for i := range upserts {
		upserts[i] = note(fmt.Sprintf("n%04d", i), "r1")
	}
	return puts(upserts...)
}

// linePlugins cuts text into a section a line, and embeds a text as its length.
type linePlugins struct {
	mu       sync.Mutex
	identity string
	model    Model
	down     error
	rooms    []int
	calls    [][]string
}

func newLinePlugins() (*linePlugins, Options) {
	p := &linePlugins{identity: "lines/1", model: Model{Space: Space{Model: "length", Dimensions: 2}, Window: 10}}
	return p, Options{Plugins: p, Settings: func(string) Settings {
		s := DefaultSettings()
		s.Embedder = "length"
		return s
	}}
}

func (p *linePlugins) Chunker(string, string) (Chunker, error) { return p, nil }
func (p *linePlugins) Embedder(string) (Embedder, error)       { return p, nil }
func (p *linePlugins) Identity() string                        { return p.identity }
func (p *linePlugins) Describe(context.Context) (Model, error) { return p.model, p.down }

func (p *linePlugins) CountTokens(_ context.Context, _, text string) (int, error) {
	return len(strings.Fields(text)), nil
}

func (p *linePlugins) Chunk(_ context.Context, doc Document) (Chunked, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rooms = append(p.rooms, doc.MaxTokens)
	out := Chunked{Title: "Found", Fields: Fields{"by": "chunker", "kind": "lines"}}
	for i, line := range strings.Split(doc.Text, "\n") {
		out.Sections = append(out.Sections, Section{ID: fmt.Sprint(i), Chunks: []Chunk{{Text: line}}})
	}
	return out, nil
}

func (p *linePlugins) Embed(_ context.Context, texts Texts) (vectors []Vector, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if texts.Scope != "" {
		p.calls = append(p.calls, texts.Items)
	}
	for _, text := range texts.Items {
		vectors = append(vectors, Vector{float32(len(text)), 1})
	}
	return vectors, nil
}

func TestScopeNamesAreChecked(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	for name, valid := range map[string]bool{
		"a": true, "0_a-b": true, strings.Repeat("a", 128): true,
		"": false, "_a": false, "-a": false, "A": false, "a/b": false, "a!": false, "a\n": false, strings.Repeat("a", 129): false,
	} {
		if _, err := r.engine.Scope(name); (err == nil) != valid || err != nil && !errors.Is(err, ErrInvalid) {
			t.Errorf("Scope(%q) gave %v", name, err)
		}
	}
}

func TestMissingScopeAnswersEmptyAndIsNotMade(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		r.equal(r.status(), Status{})
		r.equal(r.remove("a"), false)
		page, err := r.Sources(r.ctx, SourcesQuery{})
		r.equal([]any{page, err}, []any{SourcesPage{Sources: []SourceInfo{}}, nil})
		known, err := r.Known(r.ctx, []string{hashOf('a')})
		r.equal([]any{known, err}, []any{[]string{}, nil})
		dropped, err := r.Drop(r.ctx)
		r.equal([]any{dropped, err}, []any{false, nil})
		r.must(r.Compact(r.ctx))
		r.equal(len(r.objects("")), 0)
	})
}

func TestSourcesPageInByteOrderAcrossSegments(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	dated := note("b", "r1")
	dated.At = "2026"
	r.commit(Batch{Ops: puts(note("é", "r1"), note("a", "r1"), note("gone", "r1"))})
	r.commit(Batch{Ops: puts(dated, note("Z", "r1"))})
	r.remove("gone")

	page, err := r.Sources(r.ctx, SourcesQuery{After: "Z", Limit: 2})
	r.must(err)
	r.equal(page, SourcesPage{Sources: []SourceInfo{{"a", "r1", nil, 1}, {"b", "r1", new("2026"), 1}}, Next: new("b")})
	page, err = r.Sources(r.ctx, SourcesQuery{After: "a", Limit: 2})
	r.must(err)
	r.equal([]any{page.Sources[1].Source, page.Next}, []any{"é", (*string)(nil)})
	for _, limit := range []int{-1, 1001} {
		_, err = r.Sources(r.ctx, SourcesQuery{Limit: limit})
		r.refused(err, ErrInvalid)
	}
}

func TestDropStartsAfreshAndVersionNeverFalls(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		before := r.put(note("a", "r1")).Version
		for _, want := range []bool{true, false} {
			dropped, err := r.Drop(r.ctx)
			r.equal([]any{dropped, err}, []any{want, nil})
		}
		r.restart()
		r.equal(r.status(), Status{})
		r.equal(r.put(withVector("b", "r1", 'a', Vector{1, 0, 0})).Version, before+2)
		r.equal(r.revisions(), map[string]string{"b": "r1"})
	})
}

func TestEndIsPermanentAndRepeatable(t *testing.T) {
	for _, existed := range []bool{true, false} {
		onBothStores(t, func(t *testing.T, r *fixture) {
			if existed {
				r.put(note("a", "r1"))
			}
			for _, want := range []bool{existed, false} {
				dropped, err := r.End(r.ctx)
				r.equal([]any{dropped, err}, []any{want, nil})
			}
			dropped, err := r.Drop(r.ctx)
			r.equal([]any{dropped, err}, []any{false, nil})
			r.restart()
			r.refuse(note("a", "r1"), ErrEnded)
			r.equal(r.remove("a"), false)
			r.equal(r.status(), Status{})
		})
	}
}

func TestClosedEngineRefusesCalls(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.put(note("a", "r1"))
	r.must(r.engine.Close())
	r.equal(r.refuse(note("a", "r2"), ErrUnavailable).Reason, "closed")
	_, err := r.Status(r.ctx)
	r.refused(err, ErrUnavailable)
}
