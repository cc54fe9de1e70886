package embedding

import (
	"context"
	"encoding/binary"
	"math"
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

// A prober keeps the latest fingerprint of each embedder's variants, for all scopes. It probes
// only on use, so an idle embedder costs nothing. The zero value is ready.
type prober struct {
	mu     sync.Mutex
	latest map[probeKey]*probeRun
}

type probeKey struct {
	name string
	variant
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
func (p *prober) fingerprint(ctx context.Context, embedder recorded, age time.Duration) ([]byte, error) {
	for {
		run, isNew := p.joinOrAdd(embedder, age)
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
func (p *prober) joinOrAdd(embedder recorded, age time.Duration) (run *probeRun, isNew bool) {
	model := embedder.Model()
	key := probeKey{model.Name, embedder.variant}
	p.mu.Lock()
	defer p.mu.Unlock()
	run = p.latest[key]
	if run != nil && run.model.same(model) {
		if run.ended.IsZero() || run.result != nil && (!model.Remote || time.Since(run.ended) < age) {
			return run, false
		}
	}
	if p.latest == nil {
		p.latest = map[probeKey]*probeRun{}
	}
	run = &probeRun{model: model, done: make(chan struct{}), abandoned: true}
	p.latest[key] = run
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

// A fingerprint is the short form in which a root keeps the vectors of the probe texts.
// Both the texts and the form are part of the storage format, and can never change.
//
// A hash would not do, as the last bits of a vector differ between machines.
// So each vector is scaled to length 1 and folded into 16 numbers: value i is
// added to number i mod 16, with a sign that depends only on i. Folding is
// linear, and keeps the distance of two vectors with an error of about a fifth.
// A fingerprint is those numbers times 2048, as little-endian int16, for each
// of the probeDocuments and then of the probeQueries: 128 bytes for any model.

// The probe texts. Between them they have capitals, accents, digits, code and
// several scripts, so that another tokeniser shows too. The short ones are the
// most moved by a prefix.
var (
	probeDocuments = []string{
		"The ferry to Ålesund leaves Pier 7 at 06:45, unless fog closes the harbour; tickets are refunded in full.",
		"if err != nil { return größe } // поиск 検索",
	}
	probeQueries = []string{"how long do tomato seeds take to sprout?", "Invoice"}
)

const (
	width = 16
	// scale fits the largest sum, which is 16 for 4,096 dimensions, into an int16.
	scale = 2048
)

// appendFingerprint adds the short form of one probe's vector, which must be finite.
func appendFingerprint(fingerprint []byte, vector []float32) []byte {
	var sums [width]float64
	var squares float64
	for i, v := range vector {
		x := float64(v)
		sums[i%width] += sign(uint32(i)) * x
		squares += x * x
	}
	for _, sum := range sums {
		if squares > 0 {
			sum = min(max(math.Round(sum/math.Sqrt(squares)*scale), math.MinInt16), math.MaxInt16)
		}
		fingerprint = binary.LittleEndian.AppendUint16(fingerprint, uint16(int16(sum)))
	}
	return fingerprint
}

// sign is the top bit of MurmurHash3's last step.
func sign(i uint32) float64 {
	i = (i ^ i>>16) * 0x85ebca6b
	i = (i ^ i>>13) * 0xc2b2ae35
	return 1 - 2*float64(i>>31)
}

// distance estimates how far the probe that moved most has moved, where 2 is to
// the opposite direction. It is infinite for fingerprints of different sizes.
func distance(a, b []byte) float64 {
	if len(a) != len(b) || len(a)%(2*width) != 0 {
		return math.Inf(1)
	}
	var most float64
	for ; len(a) > 0; a, b = a[2*width:], b[2*width:] {
		var squares float64
		for i := 0; i < 2*width; i += 2 {
			d := float64(int16(binary.LittleEndian.Uint16(a[i:]))) - float64(int16(binary.LittleEndian.Uint16(b[i:])))
			squares += d * d
		}
		most = max(most, squares)
	}
	return math.Sqrt(most) / scale
}
