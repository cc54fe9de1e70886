package core

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/fakestore"
	"searchd/core/internal/registry"
	"searchd/core/internal/writer"
)

// A twoEmbedders has the embedders "two" and "three", of as many dimensions.
type twoEmbedders struct {
	Plugins
	two, three slowModel
}

// A slowModel takes a second a call.
type slowModel struct {
	dimensions  int
	texts, turn atomic.Int64
	down        atomic.Bool
}

func (s *twoEmbedders) Embedder(name string) (Embedder, error) {
	if m := map[string]*slowModel{"two": &s.two, "three": &s.three}[name]; m != nil {
		return m, nil
	}
	return nil, invalid("embedder", "is unknown")
}

func (m *slowModel) Describe(context.Context) (Model, error) {
	return Model{Space: Space{Model: fmt.Sprint("m", m.dimensions), Dimensions: m.dimensions}, Identity: fmt.Sprint(m.turn.Load())}, nil
}

func (m *slowModel) CountTokens(context.Context, string, string) (int, error) { return 1, nil }

func (m *slowModel) Embed(ctx context.Context, texts Texts) (vectors []Vector, _ error) {
	if texts.Scope != "" && !texts.Queries {
		select {
		case <-time.After(time.Duration(m.dimensions-2) * time.Second):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if m.down.Load() {
			return nil, errors.New("no answer")
		}
		m.texts.Add(int64(len(texts.Items)))
	}
	for _, text := range texts.Items {
		sin, cos := math.Sincos(float64(len(text)) + float64(m.turn.Load()))
		vectors = append(vectors, Vector{float32(cos), float32(sin), 0}[:m.dimensions])
	}
	return vectors, nil
}

func memo(n int, revision string) Upsert {
	text := fmt.Sprintf("Häusern memo%d %s", n, revision)
	return Upsert{Source: fmt.Sprint("m", n), Revision: revision, Sections: []Section{{ID: "1", Chunks: []Chunk{{Text: text}}}}}
}

// withMemos runs a test in simulated time, on a scope of 1,000 memos.
func withMemos(t *testing.T, embedder string, test func(*fixture, *twoEmbedders)) {
	synctest.Test(t, func(t *testing.T) {
		s := &twoEmbedders{two: slowModel{dimensions: 2}, three: slowModel{dimensions: 3}}
		r := newFixture(t, fakestore.New(), Options{Plugins: s})
		var memos []Upsert
		for n := range 1000 {
			memos = append(memos, memo(n, "first"))
		}
		memos[0].Embedder = embedder
		r.commit(Batch{Ops: puts(memos...)})
		test(r, s)
	})
}

func (r *fixture) reindex(x Reindex) {
	r.t.Helper()
	_, err := r.Reindex(r.ctx, x)
	r.must(err)
}

func (r *fixture) reindexed() ReindexStatus {
	r.t.Helper()
	status, err := r.ReindexStatus(r.ctx)
	r.must(err)
	return status
}

func (r *fixture) finds(q Query) int {
	r.t.Helper()
	answer, err := r.Search(r.ctx, q)
	r.must(err)
	return len(answer.Results)
}

func TestReindexLosesNoWriteThatOutrunsIt(t *testing.T) {
	withMemos(t, "two", func(r *fixture, _ *twoEmbedders) {
		want := r.revisions()
		r.reindex(Reindex{Embedder: "three"})
		for n := 0; r.reindexed().State == ReindexRunning; n++ {
			if n == 5000 {
				t.Fatalf("it never catches up: %+v", r.reindexed())
			}
			u := memo(n*7%1100, fmt.Sprint("r", n))
			want[u.Source] = u.Revision
			if n%4 == 0 {
				delete(want, u.Source)
				r.remove(u.Source)
			} else {
				r.put(u)
			}
			r.equal(r.finds(Query{Q: "memo", Mode: Semantic, Limit: 1}), 1)
			time.Sleep(25 * time.Millisecond)
		}
		r.equal(r.reindexed().State, ReindexPromoted)
		r.restart()
		r.equal(r.revisions(), want)
		r.equal(r.status().Embedder.Name, "three")
		for u, err := range r.Export(r.ctx) {
			r.must(err)
			r.equal(len(u.Sections[0].Chunks[0].Vector), 3)
		}
		refs, err := r.Refs(r.ctx)
		r.must(err)
		r.equal(len(refs), 1)
	})
}

func TestReindexResumesUnaskedAndKeepsWhatWasDone(t *testing.T) {
	withMemos(t, NoEmbedder, func(r *fixture, s *twoEmbedders) {
		r.reindex(Reindex{Embedder: "three"})
		advanceClock(2500 * time.Millisecond)
		if done := r.status().Reindex.SourcesDone; done == 0 || done == 1000 {
			t.Fatalf("%d sources are done", done)
		}
		r.restart()
		advanceClock(time.Minute)
		r.equal(s.three.texts.Load(), int64(1000))
		r.equal(r.reindexed().State, ReindexPromoted)
		r.equal(r.status().Semantic, "on")
	})
}

func TestADeleteIsErasedFromAReindexWhoseEmbedderIsDown(t *testing.T) {
	withMemos(t, "two", func(r *fixture, s *twoEmbedders) {
		r.reindex(Reindex{Embedder: "three"})
		advanceClock(2500 * time.Millisecond)
		s.three.down.Store(true)
		advanceClock(time.Hour)
		before := r.reindexed()
		r.equal(strings.Contains(before.Error, "no answer"), true)
		r.remove("m0")
		r.put(memo(1, "second"))
		r.equal(r.reindexed().SourcesDone, before.SourcesDone-2)
		advanceClock(DefaultSettings().EraseWithin)
		r.equal(r.status().Erasure, Erasure{HeldBy: []string{}})
		report, err := r.Check(r.ctx, Check{Find: "memo0"})
		r.must(err)
		r.equal(len(report.Found), 0)

		s.three.down.Store(false)
		r.reindex(Reindex{})
		advanceClock(20 * time.Second)
		r.equal(r.reindexed().State, ReindexPromoted)
		r.equal(r.status().Sources, 999)
	})
}

func TestACancelledReindexLeavesNothing(t *testing.T) {
	withMemos(t, "two", func(r *fixture, s *twoEmbedders) {
		advanceClock(time.Hour)
		before := len(r.objects("data/"))
		r.reindex(Reindex{Embedder: "three"})
		advanceClock(2500 * time.Millisecond)
		_, err := r.Reindex(r.ctx, Reindex{Language: "german"})
		r.refused(err, ErrConflict)
		_, err = r.Promote(r.ctx, Promote{From: "reindex", IfVersion: new(r.status().Version)})
		r.refused(err, ErrConflict)
		_, err = r.At("reindex").Upsert(r.ctx, memo(1, "mine"))
		r.refused(err, ErrReadOnly)
		for _, want := range []bool{true, false} {
			cancelled, err := r.CancelReindex(r.ctx)
			r.must(err)
			r.equal(cancelled, want)
		}
		embedded := s.three.texts.Load()
		advanceClock(time.Hour)
		r.equal(s.three.texts.Load(), embedded)
		r.equal(r.reindexed(), ReindexStatus{State: ReindexNone})
		r.equal(len(r.objects("data/")), before)
	})
}

func TestAnUnpromotedReindexStaysAndCatchesUpLater(t *testing.T) {
	withMemos(t, "two", func(r *fixture, s *twoEmbedders) {
		r.reindex(Reindex{Embedder: "three", Promote: new(false)})
		advanceClock(time.Minute)
		r.equal(r.reindexed().State, ReindexReady)
		r.equal(r.status().Embedder.Name, "two")
		r.remove("m0")
		r.put(memo(1, "second"))
		r.equal(r.reindexed().SourcesDone, 999)
		_, err := r.Promote(r.ctx, Promote{From: "reindex"})
		r.refused(err, ErrConflict)

		want := r.revisions()
		r.reindex(Reindex{Promote: new(false)})
		advanceClock(time.Minute)
		_, err = r.Promote(r.ctx, Promote{From: "reindex"})
		r.must(err)
		r.equal(r.revisions(), want)
		r.equal(s.three.texts.Load(), int64(1001))
		r.equal(r.reindexed().State, ReindexPromoted)
		r.equal(r.status().Embedder.Name, "three")
	})
}

func TestReindexFollowsAMainThatIsReplaced(t *testing.T) {
	withMemos(t, "two", func(r *fixture, _ *twoEmbedders) {
		_, err := r.CreateRef(r.ctx, "other", NewRef{Kind: Branch})
		r.must(err)
		_, err = r.At("other").Batch(r.ctx, Batch{Ops: append(puts(memo(1, "other")), Op{Delete: &Delete{Source: "m0"}})})
		r.must(err)
		r.reindex(Reindex{Embedder: "three"})
		advanceClock(2500 * time.Millisecond)
		_, err = r.Promote(r.ctx, Promote{From: "other"})
		r.must(err)
		want := r.revisions()
		advanceClock(time.Minute)
		r.equal(r.status().Embedder.Name, "three")
		r.equal(r.revisions(), want)
		r.equal([]string{want["m0"], want["m1"]}, []string{"", "other"})
	})
}

func TestAChangeOfLanguageKeepsVectorsAndReceipts(t *testing.T) {
	withMemos(t, "two", func(r *fixture, s *twoEmbedders) {
		batch := Batch{Ops: puts(memo(1, "second")), Stream: "s", Sequence: new(uint64(1))}
		r.commit(batch)
		haus, embedded := Query{Q: "Haus", Mode: Lexical, Limit: 1}, s.two.texts.Load()
		r.equal(r.finds(haus), 0)
		r.reindex(Reindex{Language: "german"})
		advanceClock(time.Minute)
		r.equal(r.finds(haus), 1)
		r.equal(s.two.texts.Load(), embedded)
		r.equal(r.commit(batch).Outcome, Reconciled)

		r.reindex(Reindex{Embedder: NoEmbedder})
		advanceClock(time.Minute)
		r.equal(r.status().Semantic, "off")
		r.equal(r.finds(haus), 1)
	})
}

func TestReindexRecoversFromADriftedEmbedder(t *testing.T) {
	withMemos(t, "two", func(r *fixture, s *twoEmbedders) {
		s.two.turn.Store(1)
		r.refuse(memo(1, "second"), ErrSpaceChanged)
		r.reindex(Reindex{})
		advanceClock(time.Minute)
		r.equal(s.two.texts.Load(), int64(2000))
		r.put(memo(1, "second"))
	})
}

func TestReindexRenewsAnAnalysisThatIsNotKept(t *testing.T) {
	withMemos(t, NoEmbedder, func(r *fixture, _ *twoEmbedders) {
		r.must(r.use(func(open *registry.Scope) error {
			return open.Do(r.ctx, writer.Edit{Apply: func(_ context.Context, d *writer.Draft) error {
				d.Root.Ref("main").Pins.Analysis = 0
				d.Touch()
				return nil
			}})
		}))
		r.restart()
		r.equal(r.status().StaleAnalysis, true)
		_, err := r.Search(r.ctx, Query{Q: "memo7"})
		r.equal(r.refused(err, ErrUnavailable).Reason, "stale_analysis")
		r.put(memo(1, "second"))
		r.reindex(Reindex{})
		advanceClock(time.Minute)
		r.equal(r.status().StaleAnalysis, false)
		r.equal(r.finds(Query{Q: "memo7"}) > 0, true)
	})
}

func TestABadReindexStartsNothing(t *testing.T) {
	withMemos(t, "two", func(r *fixture, _ *twoEmbedders) {
		for _, x := range []Reindex{{Embedder: "four"}, {Language: "klingon"}} {
			_, err := r.Reindex(r.ctx, x)
			r.refused(err, ErrInvalid)
		}
		_, err := r.CreateRef(r.ctx, "reindex", NewRef{Kind: Branch})
		r.must(err)
		_, err = r.Reindex(r.ctx, Reindex{})
		r.refused(err, ErrConflict)
		_, err = r.At("reindex").Reindex(r.ctx, Reindex{})
		r.refused(err, ErrInvalid)
		cancelled, err := r.CancelReindex(r.ctx)
		r.must(err)
		r.equal(cancelled, false)
		_, err = r.Drop(r.ctx)
		r.must(err)
		_, err = r.Reindex(r.ctx, Reindex{})
		r.refused(err, ErrNotFound)
	})
}
