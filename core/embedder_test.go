package core

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/embedding"
	"searchd/core/internal/fakestore"
)

// A rotatingEmbedder is an embedder whose vectors can be turned by an angle.
type rotatingEmbedder struct {
	Plugins
	model            Model
	angle, queryOnly float64
	err              error
	// hold makes the probes wait until it is closed.
	hold   chan struct{}
	probed atomic.Int64
}

func (d *rotatingEmbedder) Embedder(string) (Embedder, error)                        { return d, nil }
func (d *rotatingEmbedder) Describe(context.Context) (Model, error)                  { return d.model, nil }
func (d *rotatingEmbedder) CountTokens(context.Context, string, string) (int, error) { return 1, nil }

func (d *rotatingEmbedder) Embed(ctx context.Context, texts Texts) (vectors []Vector, _ error) {
	if texts.Scope == "" && !texts.Queries {
		d.probed.Add(1)
		if d.hold != nil {
			select {
			case <-d.hold:
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
	}
	for _, text := range texts.Items {
		angle := float64(len(text)) + d.angle
		if texts.Queries {
			angle += d.queryOnly
		}
		vectors = append(vectors, Vector{float32(math.Cos(angle)), float32(math.Sin(angle))})
	}
	return vectors, d.err
}

var rotatingRecipe = Recipe{Digest: "sha256:1", Pooling: "mean", QueryPrefix: "q:\n", DocumentPrefix: "d: "}

// rotatingFixture has one source, embedded by the rotatingEmbedder.
func rotatingFixture(t *testing.T, remote bool) (*fixture, *rotatingEmbedder) {
	d := &rotatingEmbedder{model: Model{Space: Space{Model: "m", Dimensions: 2}, Window: 9, Recipe: rotatingRecipe, Remote: remote}}
	r := newFixture(t, fakestore.New(), Options{Plugins: d})
	r.must(upsertEmbedded(r.ctx, r.Scope, "first"))
	return r, d
}

func upsertEmbedded(ctx context.Context, s *Scope, text string) error {
	_, err := s.Upsert(ctx, Upsert{Source: text, Embedder: "rotatingEmbedder", Sections: []Section{{ID: "1", Chunks: []Chunk{{Text: text}}}}})
	return err
}

func searchEmbedded(ctx context.Context, s *Scope) error {
	_, err := s.Search(ctx, Query{Q: "first", Mode: Semantic})
	return err
}

func TestStatusShowsTheRecordAfterARestart(t *testing.T) {
	r, d := rotatingFixture(t, false)
	d.model.Recipe = Recipe{}
	r.restart()
	status, err := r.Status(r.ctx)
	r.must(err)
	e := status.Embedder
	r.equal([]any{e.Name, e.Model, e.Recipe, len(e.Probes), d.probed.Load()}, []any{"rotatingEmbedder", "m", rotatingRecipe, 128, int64(1)})
}

func TestOnlyOtherVectorsChangeTheSpace(t *testing.T) {
	for name, c := range map[string]struct {
		remote bool
		change func(*rotatingEmbedder)
		words  string
	}{
		"a rebuild":              {false, func(*rotatingEmbedder) {}, ""},
		"weights saved anew":     {false, func(d *rotatingEmbedder) { d.model.Digest = "sha256:2" }, ""},
		"weights moved":          {false, func(d *rotatingEmbedder) { d.model.Space.Model = "folder" }, ""},
		"rounding":               {false, func(d *rotatingEmbedder) { d.angle = 0.018 }, ""},
		"a service's noise":      {true, func(d *rotatingEmbedder) { d.angle = 0.098 }, ""},
		"drift":                  {false, func(d *rotatingEmbedder) { d.angle = 0.022 }, "describes itself as before"},
		"drift of a service":     {true, func(d *rotatingEmbedder) { d.angle = 0.102 }, "describes itself as before"},
		"other weights":          {false, func(d *rotatingEmbedder) { d.angle, d.model.Digest = 1, "sha256:2" }, `was "sha256:1" and is "sha256:2"`},
		"a service's new prefix": {true, func(d *rotatingEmbedder) { d.queryOnly, d.model.QueryPrefix = 0.03, "" }, `query_prefix was "q:\n" and is ""`},
		"another model":          {false, func(d *rotatingEmbedder) { d.model.Space.Model, d.model.Digest = "n", "" }, `now makes vectors of "n"`},
		"another version":        {false, func(d *rotatingEmbedder) { d.model.Space.Version = new("2") }, `version "2"`},
	} {
		t.Run(name, func(t *testing.T) {
			r, d := rotatingFixture(t, c.remote)
			before := d.model
			c.change(d)
			d.model.Identity = "reloaded"
			_, hybrid := r.Search(r.ctx, Query{Q: "first"})
			for _, err := range []error{hybrid, searchEmbedded(r.ctx, r.Scope), upsertEmbedded(r.ctx, r.Scope, "second")} {
				if c.words == "" {
					r.must(err)
				} else if e, ok := errors.AsType[*Error](err); !ok || e.Code != ErrSpaceChanged || e.Reason != "model_changed" || !strings.Contains(err.Error(), c.words) || !strings.Contains(err.Error(), "searchd reindex") {
					t.Errorf("got %v; want space_changed with %q and the fix", err, c.words)
				}
			}
			found, err := r.Search(r.ctx, Query{Q: "first", Mode: Lexical})
			r.must(err)
			r.equal(len(found.Results), 1)

			d.model, d.angle, d.queryOnly = before, 0, 0
			r.must(searchEmbedded(r.ctx, r.Scope))
		})
	}
}

func TestARemoteEmbedderIsProbedFromTimeToTimeAndALocalOneOnce(t *testing.T) {
	for _, remote := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r, d := rotatingFixture(t, remote)
			after := func(wait time.Duration, changed bool, probed int64) {
				t.Helper()
				time.Sleep(wait)
				if !remote {
					changed, probed = false, 1
				}
				if err := searchEmbedded(r.ctx, r.Scope); errors.Is(err, ErrSpaceChanged) != changed || (err != nil) != changed || d.probed.Load() != probed {
					t.Fatalf("remote %t: got %v after %d probings", remote, err, d.probed.Load())
				}
			}
			d.angle = 1
			after(embedding.MaxProbeAge-time.Second, false, 1)
			after(time.Second, true, 2)
			d.angle = 0
			after(embedding.RecentProbeAge-time.Second, true, 2)
			after(time.Second, false, 3)
		})
	}
}

func TestScopesShareOneProbingThatOutlivesItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, d := rotatingFixture(t, false)
		d.model.Identity, d.hold = "reloaded", make(chan struct{})
		ctx, giveUp := context.WithCancel(r.ctx)
		var group sync.WaitGroup
		group.Go(func() {
			if err := searchEmbedded(ctx, r.Scope); !errors.Is(err, context.Canceled) {
				t.Errorf("the caller that gave up got %v", err)
			}
		})
		synctest.Wait()
		for i := range 5 {
			scope, err := r.engine.Scope(fmt.Sprint("s", i))
			r.must(err)
			group.Go(func() {
				if err := upsertEmbedded(r.ctx, scope, "text"); err != nil {
					t.Error(err)
				}
			})
		}
		synctest.Wait()
		r.equal(d.probed.Load(), int64(2))
		giveUp()
		synctest.Wait()
		close(d.hold)
		group.Wait()
		r.equal(d.probed.Load(), int64(3))
	})
}

func TestAFailedProbingIsTriedAgain(t *testing.T) {
	r, d := rotatingFixture(t, false)
	d.model.Identity, d.err = "reloaded", ErrEmbedderUnavailable
	if err := searchEmbedded(r.ctx, r.Scope); !errors.Is(err, ErrEmbedderUnavailable) {
		t.Fatalf("got %v", err)
	}
	d.err = nil
	r.must(searchEmbedded(r.ctx, r.Scope))
}

func TestAnInt8ScopeAllowsForAnotherProcessorsRoundingAndNoMore(t *testing.T) {
	for _, c := range []struct {
		angle  float64
		digest string
		serves bool
	}{{0.29, "sha256:1", true}, {0.31, "sha256:1", false}, {0.018, "sha256:2", true}, {0.022, "sha256:2", false}} {
		d := &rotatingEmbedder{model: Model{Space: Space{Model: "m", Dimensions: 2}, Window: 9, Recipe: Recipe{Digest: "sha256:1", Precision: Int8}}}
		r := newFixture(t, fakestore.New(), Options{Plugins: d})
		r.must(upsertEmbedded(r.ctx, r.Scope, "first"))
		d.angle, d.model.Digest = c.angle, c.digest
		r.restart()
		if err := searchEmbedded(r.ctx, r.Scope); (err == nil) != c.serves {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}
