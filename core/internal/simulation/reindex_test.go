package simulation

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"searchd/core"
	"searchd/core/internal/catalog"
)

// The model knows nothing of a reindex: whatever one does, the answers must stay
// explained. These are the events that show that it did something.
const (
	reindexPromoted  = "a reindex is promoted"
	reindexReady     = "a reindex is ready"
	reindexCancelled = "a reindex is cancelled"
	reindexResumed   = "a reindex is ended by another process than began it"
)

// An embedder's name is its model. Both have one size, so only a vector tells
// which made it.
type embedder struct {
	core.Plugins
	p    *process
	name string
}

func (e embedder) Embedder(name string) (core.Embedder, error) {
	return embedder{p: e.p, name: name}, nil
}

func (e embedder) Describe(context.Context) (core.Model, error) {
	return core.Model{Space: core.Space{Model: e.name, Dimensions: 2}, Window: window}, nil
}

func (embedder) CountTokens(context.Context, string, string) (int, error) { return 1, nil }

var vectorOf = map[string]core.Vector{"east": {1, 0}, "north": {0, 1}}

// Embed is slow, and at times fails, but not for the probes.
func (e embedder) Embed(ctx context.Context, texts core.Texts) ([]core.Vector, error) {
	if w := e.p.w; texts.Scope != "" {
		random, faultsOver := rand.New(rand.NewPCG(w.seed, uint64(w.now()))), false
		w.locked(func() { faultsOver = w.faultsOver })
		if !faultsOver && (!e.p.wait(ctx, upTo(random, w.pause/4)) || random.Float64() < w.faultRate) {
			return nil, core.ErrUnavailable
		}
		if w.refusesSome && slices.ContainsFunc(texts.Items, isRefused) {
			return nil, core.ErrPluginFailed
		}
	}
	return slices.Repeat([]core.Vector{vectorOf[e.name]}, len(texts.Items)), nil
}

// startAndCancelReindexes starts and cancels reindexes beside the clients.
func (w *world) startAndCancelReindexes() {
	random := rand.New(rand.NewPCG(w.seed, 101))
	for range 6 {
		time.Sleep(upTo(random, w.pause))
		p := w.anyProcess(random)
		var cancelled bool
		var err error
		r := core.Reindex{Embedder: pick(random, "", "east", "north", "north", core.NoEmbedder), Language: pick(random, "", "", "none"), Promote: new(random.IntN(4) > 0)}
		if random.IntN(5) == 0 {
			cancelled, err = p.scope.CancelReindex(context.Background())
		} else {
			_, err = p.scope.Reindex(context.Background(), r)
		}
		w.locked(func() {
			code, _ := errors.AsType[core.Code](err) // A message may have a segment's random name.
			w.logf("%s is asked about a reindex to %q (cancelled: %t): %q", p.name, r.Embedder, cancelled, string(code))
			if cancelled {
				w.counts[reindexCancelled]++
			}
			if errors.Is(err, core.ErrCorrupt) || errors.Is(err, core.ErrInvalid) {
				w.must(err)
			}
		})
	}
}

// observeReindex counts what a new root says of reindexes.
func (w *world) observeReindex(p *process, root *catalog.Root) {
	if w.root == nil || root.Reindex == w.root.Reindex {
		return
	}
	event, ended := map[catalog.Stage]string{catalog.Promoted: reindexPromoted, catalog.Ready: reindexReady}[root.Reindex.Stage]
	if !ended {
		w.reindexer = p
		return
	}
	w.counts[event]++
	if p != w.reindexer {
		w.counts[reindexResumed]++
	}
}

// checkReindexEnds checks that a reindex has ended unaided, promotes one that is
// ready, and checks that main has the vectors of its own embedder alone.
func (w *world) checkReindexEnds(p *process) {
	ctx := context.Background()
	var failure error
	w.locked(func() {
		if w.root != nil && w.root.Reindexing() && (!w.late[w.rootKey] || slices.Contains(w.running, w.author)) {
			w.failf("the reindex of root %d was never finished", w.root.Number)
		}
	})
	w.mustSend(p, batch{ops: []change{{source: "last", revision: "zeroth"}}})
	if status, err := p.scope.ReindexStatus(ctx); err != nil || status.State == core.ReindexReady {
		_, failure = p.scope.Reindex(ctx, core.Reindex{})
	}
	time.Sleep(time.Minute)
	for u, err := range p.scope.Export(ctx) {
		if err == nil && !slices.Equal(u.Sections[0].Chunks[0].Vector, vectorOf[u.Embedder]) {
			err = fmt.Errorf("%s has a vector that %q did not make", u.Source, u.Embedder)
		}
		failure = errors.Join(failure, err)
	}
	w.locked(func() { w.must(failure) })
}

// A forcedPromote is a promote that may discard main's changes. It stands in for promote
// where reindexes run, since they leave refs behind at times that the model cannot know.
type forcedPromote struct{ from string }

func (f forcedPromote) String() string { return "force " + f.from }

func (f forcedPromote) send(ctx context.Context, scope *core.Scope) (answer, error) {
	status, err := scope.Status(ctx)
	if err != nil {
		return answer{}, err
	}
	r, err := scope.Promote(ctx, core.Promote{From: f.from, IfVersion: &status.Version})
	if errors.Is(err, core.ErrConflict) {
		err = &core.Error{Code: core.ErrUnavailable} // Like any refusal, it must leave no trace.
	}
	return answer{text: "done", version: r.Version, committed: r.Promoted}, err
}

func (f forcedPromote) step(s state) (state, string) {
	from, ok := s.forks[f.from]
	if !ok {
		return s, s.missingRefError()
	}
	next := s.clone()
	next.revisions = from.content.revisions
	return next, "done"
}
