package embedding

import (
	"context"
	"slices"
	"sync"
	"time"
)

// How old a remote embedder's fingerprint may be: in ordinary use, and when a ref is
// about to pin it or does not match it.
const (
	MaxProbeAge    = 5 * time.Minute
	RecentProbeAge = 10 * time.Second
)

// A prober keeps each embedder's latest fingerprint, for all scopes. It probes only on
// use, so an idle embedder costs nothing. The zero value is ready.
type prober struct {
	mu     sync.Mutex
	latest map[string]*probeRun
}

// A probeRun is one embedding of the probe texts, shared by all who wait for it.
type probeRun struct {
	model *Model
	done  chan struct{}

	ended  time.Time // zero until then, and guarded by the prober's lock
	result []byte
	err    error
	// abandoned says that its caller gave up, so that the others must start another run.
	abandoned bool
}

// fingerprint returns the embedder's fingerprint, which the caller must not change. That
// of a remote embedder is at most age old. A failure is not cached.
func (p *prober) fingerprint(ctx context.Context, embedder Embedder, age time.Duration) ([]byte, error) {
	for {
		run, isNew := p.joinOrAdd(embedder.Model(), age)
		if isNew {
			p.execute(ctx, run, embedder)
			return run.result, run.err
		}
		select {
		case <-run.done:
			if !run.abandoned {
				return run.result, run.err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// joinOrAdd returns a run that is under way or recent enough, or else a new one that the
// caller must execute.
func (p *prober) joinOrAdd(model *Model, age time.Duration) (run *probeRun, isNew bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	run = p.latest[model.Name]
	if run != nil && run.model.same(model) {
		if run.ended.IsZero() || run.result != nil && (!model.Remote || time.Since(run.ended) < age) {
			return run, false
		}
	}
	if p.latest == nil {
		p.latest = map[string]*probeRun{}
	}
	run = &probeRun{model: model, done: make(chan struct{}), abandoned: true}
	p.latest[model.Name] = run
	return run, true
}

func (p *prober) execute(ctx context.Context, run *probeRun, embedder Embedder) {
	defer func() { // Even a panic must not leave the others waiting.
		p.mu.Lock()
		defer p.mu.Unlock()
		run.ended = time.Now()
		close(run.done)
	}()
	run.result, run.err = embedProbes(ctx, embedder)
	run.abandoned = run.err != nil && ctx.Err() != nil
}

func embedProbes(ctx context.Context, embedder Embedder) (fingerprint []byte, _ error) {
	for _, texts := range []Texts{{Items: slices.Clone(probeDocuments)}, {Items: slices.Clone(probeQueries), Queries: true}} {
		vectors, err := embedder.Embed(ctx, texts)
		if err != nil {
			return nil, err
		}
		for _, vector := range vectors {
			fingerprint = appendFingerprint(fingerprint, vector)
		}
	}
	return fingerprint, nil
}

func (m *Model) same(o *Model) bool {
	return m.Identity == o.Identity && m.Recipe == o.Recipe && m.Remote == o.Remote && m.Space.Equal(&o.Space)
}
