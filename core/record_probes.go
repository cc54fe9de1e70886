package core

import (
	"context"
	"slices"
	"sync"
	"time"

	"searchd/core/internal/fingerprint"
)

// How old a remote embedder's probes may be: in ordinary use, and when a scope
// pins them or does not match them.
const (
	probeEvery = 5 * time.Minute
	probeSoon  = 10 * time.Second
)

// A prober keeps each embedder's latest fingerprint, for all scopes. It probes
// only on use, so an idle embedder costs nothing. The zero value is ready.
type prober struct {
	mu     sync.Mutex
	latest map[string]*probing
}

// A probing is one run of the probes, shared by all who wait for it.
type probing struct {
	model Model
	done  chan struct{}

	ended  time.Time // zero until then, and guarded by the prober's lock
	result []byte
	err    error
	// abandoned says that its caller gave up, which is no answer for the others.
	abandoned bool
}

// get returns the embedder's fingerprint, which is shared. That of a remote one
// is at most age old. A failure is not kept.
func (p *prober) get(ctx context.Context, name string, embedder Embedder, model Model, age time.Duration) ([]byte, error) {
	for {
		run, mine := p.join(name, model, age)
		if mine {
			p.run(ctx, run, name, embedder)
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

func (p *prober) join(name string, model Model, age time.Duration) (run *probing, mine bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if run = p.latest[name]; run != nil && run.model.same(model) {
		if run.ended.IsZero() || run.result != nil && (!model.Remote || time.Since(run.ended) < age) {
			return run, false
		}
	}
	if p.latest == nil {
		p.latest = map[string]*probing{}
	}
	run = &probing{model: model, done: make(chan struct{}), abandoned: true}
	p.latest[name] = run
	return run, true
}

func (p *prober) run(ctx context.Context, run *probing, name string, embedder Embedder) {
	defer func() { // Even a panic must not leave the others waiting.
		p.mu.Lock()
		defer p.mu.Unlock()
		run.ended = time.Now()
		close(run.done)
	}()
	run.result, run.err = embedProbes(ctx, name, embedder, run.model.Space.Dimensions)
	run.abandoned = run.err != nil && ctx.Err() != nil
}

func embedProbes(ctx context.Context, name string, embedder Embedder, dimensions int) (result []byte, _ error) {
	for _, texts := range []Texts{{Items: slices.Clone(fingerprint.Documents)}, {Items: slices.Clone(fingerprint.Queries), Queries: true}} {
		vectors, err := embedChecked(ctx, name, embedder, dimensions, texts)
		if err != nil {
			return nil, err
		}
		for _, vector := range vectors {
			result = fingerprint.Append(result, vector)
		}
	}
	return result, nil
}

func (m Model) same(o Model) bool {
	return m.Identity == o.Identity && m.Recipe == o.Recipe && m.Remote == o.Remote && m.Space.Equal(&o.Space)
}
