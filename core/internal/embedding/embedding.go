// Package embedding owns the record of which embedder made a ref's vectors, and the
// check against that record. Writes and searches get their embedder here, so that no
// vector is stored or searched with unless the embedder still matches the record.
//
// The record is in a ref's pins: the embedder's name, space and recipe, and a
// fingerprint of the vectors that it gave for a few fixed probe texts.
package embedding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
)

// None is the name that asks for no embedder.
const None = "none"

// How far a probe's vector may move. A local model differs only by rounding, but a
// remote service answers from varied hardware, in varied batches. In int8, another
// processor's last bits tip some roundings, and those the next, as far as int8 lies from float32.
const (
	localDrift  = 0.02 // a cosine of 0.9998
	remoteDrift = 0.1  // a cosine of 0.995
	int8Drift   = 0.3  // a cosine of 0.955
)

// An Embedder is a loaded plugin, whose output core has checked.
type Embedder interface {
	Model() *Model
	// Embed returns one finite vector in the model's space for each text.
	Embed(ctx context.Context, texts Texts) ([][]float32, error)
	CountTokens(ctx context.Context, scope, text string) (int, error)
}

// A Model is a core.Model with the name of its embedder.
type Model struct {
	Name, Identity string
	Space          catalog.Space
	Recipe         catalog.Recipe
	Window         int
	Remote         bool
}

// Texts has the fields of core.Texts.
type Texts struct {
	Scope      string
	Queries    bool
	Items      []string
	Precision  string
	Unprompted bool
}

// Embedders finds the embedders of one engine. It is safe for concurrent use.
type Embedders struct {
	// Load fails with fault.ErrInvalid if no embedder has the name.
	Load func(ctx context.Context, name string) (Embedder, error)
	// Check is Load's test of the name alone, which needs no model.
	Check  func(ctx context.Context, name string) error
	probes prober
	// missed has, by name, when AtHand last failed.
	missed sync.Map
}

// A write that can do without its model waits for it for up to patience. After a failure no
// such write tries again for retryAfter.
const (
	patience   = 10 * time.Second
	retryAfter = 30 * time.Second
)

// AtHand is Pinned, but returns nil in place of an error or a long wait.
func (e *Embedders) AtHand(ctx context.Context, pins *catalog.Pins) Embedder {
	if at, ok := e.missed.Load(pins.Embedder); ok && time.Since(at.(time.Time)) < retryAfter {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	embedder, err := e.Pinned(limited, pins)
	if err != nil && ctx.Err() == nil && !errors.Is(err, fault.ErrSpaceChanged) { // That is the fault of one scope.
		e.missed.Store(pins.Embedder, time.Now())
	}
	return embedder
}

// PinAwaited is Pin for pins that await their model.
func (e *Embedders) PinAwaited(ctx context.Context, pins *catalog.Pins) error {
	embedder, err := e.loadPinned(ctx, pins)
	if err != nil {
		return err
	}
	return e.Pin(ctx, embedder, pins)
}

func (e *Embedders) loadPinned(ctx context.Context, pins *catalog.Pins) (Embedder, error) {
	embedder, err := e.Load(ctx, pins.Embedder)
	if errors.Is(err, fault.ErrInvalid) { // The request did not choose the name, so it is not to blame.
		err = fault.Errorf(fault.ErrEmbedderUnavailable, "the scope's embedder %q is not configured as it was: %v", pins.Embedder, err)
	}
	return embedder, err
}

// Pin records an embedder in the pins of a new ref.
func (e *Embedders) Pin(ctx context.Context, embedder Embedder, pins *catalog.Pins) (err error) {
	model := embedder.Model()
	pins.Embedder, pins.Space, pins.Recipe = model.Name, model.Space.Clone(), model.Recipe
	pins.Probes, err = e.probes.fingerprint(ctx, asRecorded(embedder, model.Recipe), RecentProbeAge)
	return err
}

// Pinned returns the embedder that the pins name, or nil if they have no model. It fails
// with ErrSpaceChanged unless the embedder still makes the same vectors. The probes
// decide that: a changed recipe only makes the test stricter.
func (e *Embedders) Pinned(ctx context.Context, pins *catalog.Pins) (Embedder, error) {
	if pins.Embedder == "" || pins.AwaitsModel() {
		return nil, nil
	}
	loaded, err := e.loadPinned(ctx, pins)
	if err != nil {
		return nil, err
	}
	embedder := asRecorded(loaded, pins.Recipe)
	const fix = `restore the model and its options, or rebuild the scope with "searchd reindex"; lexical search still works`
	model := embedder.Model()
	space := model.Space
	if model.Recipe.Digest != "" && model.Recipe.Digest == pins.Recipe.Digest {
		space.Model = pins.Space.Model // The same weights have moved, as from the hub to a folder.
	}
	if !pins.Space.Equal(&space) {
		return nil, modelChanged(pins, "embedder %q now makes %s, but the scope has %s: %s", pins.Embedder, &model.Space, pins.Space, fix)
	}
	// After a mismatch the probes are repeated sooner, so that a restored model soon serves.
	for _, age := range []time.Duration{MaxProbeAge, RecentProbeAge} {
		probes, err := e.probes.fingerprint(ctx, embedder, age)
		if err != nil {
			return nil, err
		}
		if ProbesMatch(pins, model.Recipe, probes, model.Remote) {
			return embedder, nil
		}
	}
	return nil, modelChanged(pins, "embedder %q no longer makes the vectors that the scope has (%s): %s", pins.Embedder, recipeChanges(pins.Recipe, model.Recipe), fix)
}

// EmbedQuery returns the vector of a search's text. The pins must have a model.
func (e *Embedders) EmbedQuery(ctx context.Context, scope string, pins *catalog.Pins, text string) ([]float32, error) {
	embedder, err := e.Pinned(ctx, pins)
	if err != nil {
		return nil, err
	}
	vectors, err := embedder.Embed(ctx, Texts{Scope: scope, Queries: true, Items: []string{text}})
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

// ProbesMatch reports whether a recipe and a fingerprint are of the model that some pins
// record. Under the same recipe, one that is in int8 or may be remote may differ by more.
func ProbesMatch(pins *catalog.Pins, recipe catalog.Recipe, probes []byte, remote bool) bool {
	limit := localDrift
	switch {
	case !pins.Recipe.SameModel(recipe):
	case pins.Recipe.Int8():
		limit = int8Drift
	case remote:
		limit = remoteDrift
	}
	return distance(pins.Probes, probes) <= limit
}

// AgreesWith is ProbesMatch for the record of another scope, which may be in either precision.
func AgreesWith(pins *catalog.Pins, recipe catalog.Recipe, probes []byte) bool {
	return ProbesMatch(pins, recipe, probes, true) || ProbesMatch(&catalog.Pins{Recipe: recipe, Probes: probes}, pins.Recipe, pins.Probes, true)
}

// SameVectors reports whether vectors that were made under some pins also serve others.
func SameVectors(a, b *catalog.Pins) bool {
	return a.Space.Equal(b.Space) && a.Embedder == b.Embedder && a.Recipe == b.Recipe && ProbesMatch(a, b.Recipe, b.Probes, false)
}

// SpaceChanged makes an ErrSpaceChanged that carries the pinned space.
func SpaceChanged(pins *catalog.Pins, format string, args ...any) *fault.Error {
	e := fault.Errorf(fault.ErrSpaceChanged, format, args...)
	e.Space = pins.Space.Clone()
	return e
}

// modelChanged is SpaceChanged for a request that is not to blame: the scope's own embedder has changed.
func modelChanged(pins *catalog.Pins, format string, args ...any) error {
	e := SpaceChanged(pins, format, args...)
	e.Reason = "model_changed"
	return e
}

// recipeChanges names the likely causes of a mismatch.
func recipeChanges(was, now catalog.Recipe) string {
	var found []string
	for _, field := range []struct{ name, was, now string }{
		{"the digest of its weights", was.Digest, now.Digest}, {"its pooling", was.Pooling, now.Pooling},
		{"its query_prefix", was.QueryPrefix, now.QueryPrefix}, {"its document_prefix", was.DocumentPrefix, now.DocumentPrefix},
	} {
		if field.was != field.now {
			found = append(found, fmt.Sprintf("%s was %q and is %q", field.name, field.was, field.now))
		}
	}
	return cmp.Or(strings.Join(found, ", "), "it describes itself as before, but the probe texts get other vectors")
}
