package core

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fakestore"
	"searchd/internal/limits"
)

func hashOf(digit byte) string { return strings.Repeat(string(digit), 64) }

// withVector is a source of one chunk in a space of three dimensions.
func withVector(source, revision string, digit byte, vector Vector) Upsert {
	u := note(source, revision)
	u.Space = &Space{Model: "m", Dimensions: 3}
	u.Sections[0].Chunks[0].Hash, u.Sections[0].Chunks[0].Vector = hashOf(digit), vector
	return u
}

func replacing(u Upsert, revision string) Upsert {
	u.Replaces = &revision
	return u
}

func TestUpsertStepsDecideInOrder(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		r.equal(r.put(replacing(withVector("a", "r1", 'a', Vector{1, 0, 0}), "")), UpsertResult{Source: "a", Revision: "r1", Written: true, Chunks: 1, Version: 1})
		r.restart()

		// Each of these would also meet every later step.
		u := replacing(withVector("a", "r1", 'b', nil), "r0")
		u.Space.Version = new("2")
		r.equal(r.refuse(u, ErrSpaceChanged).Space, &Space{Model: "m", Dimensions: 3})
		u.Space.Version = nil
		r.equal(r.put(u), UpsertResult{Source: "a", Revision: "r1", Written: false, Chunks: 0, Version: 1})
		u.Revision = "r2"
		r.equal(r.refuse(u, ErrConflict).Revision, new("r1"))
		r.equal(r.refuse(replacing(u, ""), ErrConflict).Revision, new("r1"))
		r.equal(r.refuse(replacing(u, "r1"), ErrMissingVectors).Hashes, []string{hashOf('b')})
		r.equal(r.refuse(replacing(note("other", "r1"), "r0"), ErrConflict).Revision, (*string)(nil))
		r.equal(r.status().Version, uint64(1))
	})
}

func TestRefusedFirstWritePinsNothing(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		r.refuse(withVector("a", "r1", 'a', nil), ErrMissingVectors)
		r.equal(len(r.objects("")), 0)
		r.put(note("a", "r1"))
		r.equal(r.refuse(withVector("a", "r2", 'a', Vector{1, 0, 0}), ErrSpaceChanged).Space, (*Space)(nil))
		r.equal(r.status().Semantic, "off")
	})
}

func TestChunkTakesTheVectorOfALiveChunkWithItsHash(t *testing.T) {
	for _, digit := range []byte{'a', '0'} {
		r := newFixture(t, tempStore(t), Options{})
		sent := Vector{0, 2, 0}
		r.put(withVector("a", "r1", digit, sent))
		r.equal(sent, Vector{0, 2, 0})
		r.put(withVector("a", "r2", digit, nil))
		r.commit(Batch{Ops: puts(withVector("b", "r1", 'b', nil), withVector("c", "r1", 'b', Vector{0, 0, 1}))})
		r.equal(r.stored("a").Sections[0].Chunks[0].Vector, []float32{0, 1, 0})
		r.equal(r.stored("b").Sections[0].Chunks[0].Vector, []float32{0, 0, 1})

		asked := []string{hashOf('f'), hashOf('b'), hashOf(digit), hashOf('b')}
		known, err := r.Known(r.ctx, asked)
		r.equal([]any{known, err}, []any{[]string{hashOf(digit), hashOf('b')}, nil})
		r.remove("a")
		known, err = r.Known(r.ctx, asked)
		r.equal([]any{known, err}, []any{[]string{hashOf('b')}, nil})
		r.refuse(withVector("a", "r3", digit, nil), ErrMissingVectors)
	}
}

func TestEmptyUpsertKeepsItsRevisionAcrossRestart(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		empty := Upsert{Source: "a", Revision: "r1", Sections: []Section{}}
		r.equal(r.put(empty), UpsertResult{Source: "a", Revision: "r1", Written: true, Chunks: 0, Version: 1})
		r.restart()
		r.equal(r.put(empty).Written, false)
		r.refuse(replacing(note("a", "r2"), ""), ErrConflict)
		r.equal(r.put(replacing(note("a", "r2"), "r1")).Written, true)
	})
}

func TestBatchIsAllOrNothingAndStoresOnlyTheLastWrite(t *testing.T) {
	r := newFixture(t, tempStore(t), Options{})
	r.put(note("kept", "r1"))
	ops := append(puts(note("a", "superseded"), replacing(note("a", "r2"), "superseded"), note("brief", "r1")), Op{Delete: &Delete{Source: "brief"}})

	_, err := r.Batch(r.ctx, Batch{Ops: append(slices.Clone(ops), Op{Delete: &Delete{Source: "kept", Replaces: new("r0")}})})
	r.equal(strings.HasPrefix(r.refused(err, ErrConflict).Message, "ops[4].delete.replaces: "), true)
	r.equal(r.revisions(), map[string]string{"kept": "r1"})

	r.equal(r.commit(Batch{Ops: ops}), BatchResult{Committed, 2, []OpResult{
		{Upsert: &UpsertResult{Source: "a", Revision: "superseded", Written: true, Chunks: 1, Version: 2}}, {Upsert: &UpsertResult{Source: "a", Revision: "r2", Written: true, Chunks: 1, Version: 2}},
		{Upsert: &UpsertResult{Source: "brief", Revision: "r1", Written: true, Chunks: 1, Version: 2}}, {Delete: &DeleteResult{Source: "brief", Deleted: true}},
	}})
	r.equal(r.revisions(), map[string]string{"kept": "r1", "a": "r2"})
	r.equal(r.status().Erasure.Pending, false)

	before := r.objects("")
	result := r.commit(Batch{Ops: append(puts(note("a", "r2")), Op{Delete: &Delete{Source: "brief"}}), Stream: "s", Sequence: new(uint64(1))})
	r.equal([]any{result.Outcome, result.Version}, []any{NoChange, uint64(2)})
	for key := range r.objects("") {
		if _, old := before[key]; !old {
			t.Errorf("a batch that changed nothing wrote %s", key)
		}
	}
}

func TestReceiptAnswersARetryAfterRestartAndLaterWrites(t *testing.T) {
	for _, size := range []int{3, 300} { // The outcomes lie in the root, or in an object.
		onBothStores(t, func(t *testing.T, r *fixture) {
			ops := append(notes(size), Op{Delete: &Delete{Source: "absent"}})
			ops[0].Upsert.Sections[0].Location, ops[0].Upsert.Fields = []byte(`{"a":1,"b":"x"}`), Fields{"n": 1}
			request := Batch{Ops: ops, Stream: "feed", Sequence: new(uint64(0))}
			first := r.commit(request)
			r.put(note("n0001", "later"))
			r.restart()

			ops[0].Upsert.Sections[0].Location, ops[0].Upsert.Fields = []byte(`{ "b": "\u0078", "a": 1.0 }`), Fields{"n": 1.0, "none": nil}
			slices.Reverse(ops)
			slices.Reverse(first.Results)
			r.equal(r.commit(request), BatchResult{Reconciled, 1, first.Results})
			r.equal(r.revisions()["n0001"], "later")

			ops[1].Upsert.Title = "other"
			_, err := r.Batch(r.ctx, request)
			r.refused(err, ErrHashConflict)
		})
	}
}

func TestReceiptsAreBounded(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	send := func(stream string, sequence int) (Outcome, error) {
		result, err := r.Batch(r.ctx, Batch{Ops: puts(note("a", fmt.Sprint(stream, "/", sequence))), Stream: stream, Sequence: new(uint64(sequence))})
		return result.Outcome, err
	}
	for sequence := range catalog.ReceiptsKept + 1 {
		_, err := send("s", sequence)
		r.must(err)
	}
	_, err := send("s", 0)
	r.refused(err, ErrInvalid)
	outcome, err := send("s", 1)
	r.equal([]any{outcome, err}, []any{Reconciled, nil})

	for stream := range catalog.MaxStreams - 1 {
		_, err := send(fmt.Sprint(stream), 0)
		r.must(err)
	}
	_, err = send("one too many", 0)
	r.refused(err, ErrFull)
}

func TestOnlyNewHashesAreEmbeddedOnceEachInOneCall(t *testing.T) {
	plugins, options := newLinePlugins()
	r := newFixture(t, tempStore(t), options)
	headed := Upsert{Source: "h", Title: "T", Sections: []Section{
		{ID: "1", Context: []string{"T", "C"}, Heading: "H", Chunks: []Chunk{{Text: "body"}}},
		{ID: "2", Heading: "T", Chunks: []Chunk{{Text: "body"}}},
	}}
	r.commit(Batch{Ops: puts(Upsert{Source: "a", Text: new("lost")}, Upsert{Source: "a", Text: new("one\ntwo\none")}, Upsert{Source: "b", Text: new("two")}, headed)})
	r.restart()
	r.put(Upsert{Source: "a", Text: new("three\none")})
	r.equal(plugins.calls, [][]string{{"Found\none", "Found\ntwo", "T\nC\nH\nbody", "T\nbody"}, {"Found\nthree"}})
	status := r.status()
	r.equal([]any{status.Space, status.Embedder.Name, status.Semantic, status.Chunks}, []any{&plugins.model.Space, "length", "on", 5})
}

func TestUnchangedTextNeedsNoPluginUntilTheChunkerChanges(t *testing.T) {
	plugins, options := newLinePlugins()
	r := newFixture(t, tempStore(t), options)
	u := Upsert{Source: "a", Text: new("one"), Fields: Fields{"by": "request"}}
	first := r.put(u)
	r.equal(len(first.Revision), 24)
	stored := r.stored("a")
	r.equal([]any{stored.Title, stored.Chunker, stored.Fields}, []any{"Found", "lines/1", map[string]any{"by": "request", "kind": "lines"}})

	r.restart()
	plugins.down = ErrEmbedderUnavailable
	r.equal(r.put(u), UpsertResult{Source: "a", Revision: first.Revision, Written: false, Chunks: 0, Version: 1})
	r.equal(len(plugins.rooms), 1)
	plugins.identity = "lines/2"
	r.refuse(u, ErrEmbedderUnavailable)
	plugins.down = nil
	r.equal(r.put(u).Written, true)
	r.equal(len(plugins.calls), 1)
}

func TestChunksHaveTheWindowLessTheTitleButAtLeastHalf(t *testing.T) {
	plugins, options := newLinePlugins()
	r := newFixture(t, fakestore.New(), options)
	for _, words := range []int{0, 3, 8} {
		r.put(Upsert{Source: "a", Title: strings.Repeat("w ", words), Text: new("x")})
	}
	_, err := r.Drop(r.ctx)
	r.must(err)
	r.put(Upsert{Source: "a", Embedder: NoEmbedder, Title: "three more words", Text: new("x")})
	r.equal(plugins.rooms, []int{10, 7, 5, 508})
}

func TestScopeKeepsToTheEmbedderThatItPinned(t *testing.T) {
	plugins, options := newLinePlugins()
	r := newFixture(t, fakestore.New(), options)
	r.put(note("a", "r1"))
	other := note("b", "r1")
	for _, other.Embedder = range []string{NoEmbedder, "another"} {
		r.refuse(other, ErrSpaceChanged)
	}
	plugins.model.Space.Version = new("2")
	r.refuse(note("b", "r1"), ErrSpaceChanged)

	// An explicit space means no embedder, whatever the settings say.
	_, err := r.Drop(r.ctx)
	r.must(err)
	r.put(withVector("a", "r1", 'a', Vector{1, 0, 0}))
	r.refuse(note("b", "r1"), ErrMissingVectors)
}

func TestChunkersOutputIsCheckedAsAnUpsertIs(t *testing.T) {
	_, options := newLinePlugins()
	r := newFixture(t, fakestore.New(), options)
	r.refuse(Upsert{Source: "a", Text: new(strings.Repeat("x", limits.ChunkText+1))}, ErrPluginFailed)
	r.equal(r.status().Exists, false)
}

func TestConcurrentReplacesHaveOneWinnerEach(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *fixture) {
		current := ""
		for round := range 40 {
			var wins atomic.Int32
			var writers sync.WaitGroup
			for w := range 8 {
				writers.Go(func() {
					if _, err := r.Upsert(r.ctx, replacing(note("a", fmt.Sprint(round, "/", w)), current)); err == nil {
						wins.Add(1)
					}
					if _, err := r.Upsert(r.ctx, note(fmt.Sprint(round, "/", w), "r1")); err != nil {
						t.Error(err)
					}
				})
			}
			writers.Wait()
			r.equal(wins.Load(), int32(1))
			current = r.revisions()["a"]
		}
		r.restart()
		r.equal(len(r.revisions()), 40*8+1)
	})
}

func TestEveryLimitHoldsOnBothSides(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	r := newFixture(t, fakestore.New(), Options{})
	for _, c := range []struct {
		path  string
		limit int
		set   func(u *Upsert, n int)
	}{
		{"source", 1024, func(u *Upsert, n int) { u.Source = x(n) }},
		{"revision", 128, func(u *Upsert, n int) { u.Revision = x(n) }},
		{"title", 2048, func(u *Upsert, n int) { u.Title = x(n) }},
		{"at", 40, func(u *Upsert, n int) { u.At = x(n) }},
		{"space.model", 128, func(u *Upsert, n int) { u.Space = &Space{Model: x(n), Dimensions: 1} }},
		{"space.version", 128, func(u *Upsert, n int) { u.Space = &Space{Model: "m", Dimensions: 1, Version: new(x(n))} }},
		{"space.dimensions", 4096, func(u *Upsert, n int) { u.Space = &Space{Model: "m", Dimensions: n} }},
		{"fields", 64, func(u *Upsert, n int) { u.Fields = Fields{x(n): true} }},
		{"fields.k", 1024, func(u *Upsert, n int) { u.Fields = Fields{"k": x(n)} }},
		{"fields.k", 256, func(u *Upsert, n int) { u.Fields = Fields{"k": slices.Repeat([]any{1}, n)} }},
		{"fields", 64, func(u *Upsert, n int) {
			u.Fields = Fields{}
			for i := range n {
				u.Fields[fmt.Sprint(i)] = i
			}
		}},
		{"sections", 50_000, func(u *Upsert, n int) {
			u.Sections = make([]Section, n)
			for i := range n {
				u.Sections[i].ID = fmt.Sprint(i)
			}
		}},
		{"sections", 100_000, func(u *Upsert, n int) { u.Sections[0].Chunks = make([]Chunk, n) }},
		{"sections[0].id", 256, func(u *Upsert, n int) { u.Sections[0].ID = x(n) }},
		{"sections[0].heading", 2048, func(u *Upsert, n int) { u.Sections[0].Heading = x(n) }},
		{"sections[0].at", 40, func(u *Upsert, n int) { u.Sections[0].At = x(n) }},
		{"sections[0].context", 16, func(u *Upsert, n int) { u.Sections[0].Context = make([]string, n) }},
		{"sections[0].context[1]", 512, func(u *Upsert, n int) { u.Sections[0].Context = []string{"", x(n)} }},
		{"sections[0].location", 1024, func(u *Upsert, n int) { u.Sections[0].Location = []byte(`{ "a": "` + x(n-8) + `" }`) }},
		{"sections[0].chunks[0].text", 32 << 10, func(u *Upsert, n int) { u.Sections[0].Chunks[0].Text = x(n) }},
	} {
		u := note("a", "")
		c.set(&u, c.limit+1)
		if e := r.refuse(u, ErrInvalid); !strings.HasPrefix(e.Message, c.path+": ") || !strings.Contains(e.Message, fmt.Sprint(c.limit)) {
			t.Errorf("%s over %d gave %q", c.path, c.limit, e.Message)
		}
		c.set(&u, c.limit)
		if u.Space != nil {
			u.Sections = []Section{}
		}
		r.put(u)
		_, err := r.Drop(r.ctx)
		r.must(err)
	}
}

func TestMalformedUpsertIsRefusedByPath(t *testing.T) {
	r := newFixture(t, fakestore.New(), Options{})
	const chunk = "sections[0].chunks[0]."
	for _, c := range []struct {
		path  string
		spoil func(*Upsert)
	}{
		{"source", func(u *Upsert) { u.Source = "" }},
		{"source", func(u *Upsert) { u.Source = "a\nb" }},
		{"title", func(u *Upsert) { u.Title = "\xff" }},
		{"fields", func(u *Upsert) { u.Fields = Fields{"$at": 1} }},
		{"fields.k", func(u *Upsert) { u.Fields = Fields{"k": math.NaN()} }},
		{"fields.k[0]", func(u *Upsert) { u.Fields = Fields{"k": []any{[]any{}}} }},
		{"space", func(u *Upsert) { u.WordsOnly = true }},
		{"text", func(u *Upsert) { u.Text = new("both") }},
		{"chunker", func(u *Upsert) { u.Sections, u.Text = nil, new("no plugins") }},
		{"sections", func(u *Upsert) { u.Sections = nil }},
		{"sections[1].id", func(u *Upsert) { u.Sections = append(u.Sections, u.Sections[0]) }},
		{"sections[0].location", func(u *Upsert) { u.Sections[0].Location = []byte("[1]") }},
		{chunk + "hash", func(u *Upsert) { u.Sections[0].Chunks[0].Hash = hashOf('A') }},
		{chunk + "hash", func(u *Upsert) { u.Sections[0].Chunks[0].Hash = "ag" + hashOf('a')[2:] }},
		{chunk + "vector", func(u *Upsert) { u.Space = nil }},
		{chunk + "vector", func(u *Upsert) { u.Space.Dimensions = 4 }},
		{chunk + "vector[1]", func(u *Upsert) { u.Sections[0].Chunks[0].Vector[1] = float32(math.Inf(-1)) }},
	} {
		u := withVector("a", "r1", 'a', Vector{0, 0, 0})
		c.spoil(&u)
		_, err := r.Batch(r.ctx, Batch{Ops: puts(note("fine", "r1"), u)})
		if e := r.refused(err, ErrInvalid); !strings.HasPrefix(e.Message, "ops[1].upsert."+c.path+": ") {
			t.Errorf("a bad %s gave %q", c.path, e.Message)
		}
	}
	for _, b := range []Batch{{Ops: []Op{{}}}, {Stream: "s"}, {Sequence: new(uint64(1))}, {Ops: notes(limits.Ops + 1)}} {
		_, err := r.Batch(r.ctx, b)
		r.refused(err, ErrInvalid)
	}
	r.equal(len(r.objects("")), 0)
}

// BenchmarkUpsert measures a durable write of one small source to a directory,
// with upkeep running. Its floor is the bare creation of two small objects, one
// after the other, timed in turns with it so that both meet the same disk.
func BenchmarkUpsert(b *testing.B) {
	r, bare := newFixture(b, tempStore(b), Options{}), tempStore(b)
	write := func(w io.Writer) error {
		_, err := w.Write(make([]byte, 2048))
		return err
	}
	var upserts, floors []time.Duration
	for i := 0; b.Loop(); i++ {
		start := time.Now()
		r.put(note(fmt.Sprint(i), "r1"))
		between := time.Now()
		r.must(bare.Create(r.ctx, fmt.Sprint("data/", i), write))
		r.must(bare.Create(r.ctx, fmt.Sprint("roots/", i), write))
		upserts, floors = append(upserts, between.Sub(start)), append(floors, time.Since(between))
	}
	for unit, times := range map[string][]time.Duration{"median-ns/upsert": upserts, "median-ns/floor": floors} {
		slices.Sort(times)
		b.ReportMetric(float64(times[len(times)/2]), unit)
	}
}
