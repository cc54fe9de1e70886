package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fingerprint"
	"searchd/internal/limits"
)

// How far a probe's vector may move. A model here differs only by rounding, but
// a service answers from varied hardware, in varied batches.
const (
	localDrift  = 0.02 // a cosine of 0.9998
	remoteDrift = 0.1  // a cosine of 0.995
)

// An EmbedderRecord says who made a scope's vectors, as of its first write.
type EmbedderRecord struct {
	// Name is the embedder's, among the Plugins.
	Name  string `json:"name"`
	Model string `json:"model"`
	Recipe
	// Probes is a short form of the vectors of a few fixed texts. Its last bits
	// may differ between machines.
	Probes []byte `json:"probes"`
}

// recordOf returns nil for pins without an embedder.
func recordOf(pins catalog.Pins) *EmbedderRecord {
	if pins.Embedder == "" || pins.Space == nil {
		return nil
	}
	return &EmbedderRecord{Name: pins.Embedder, Model: pins.Space.Model, Recipe: Recipe(pins.Recipe), Probes: slices.Clone(pins.Probes)}
}

// embedder returns the scope's embedder, or nil if it has none.
func (s *Scope) embedder(ctx context.Context, snap *snapshot) (Embedder, error) {
	embedder, _, err := s.pinnedEmbedder(ctx, snap.held.Ref().Pins)
	return embedder, err
}

// pinnedEmbedder returns the embedder of the pins, if it still makes their
// vectors. The probes decide that: another Recipe only makes the test stricter.
func (s *Scope) pinnedEmbedder(ctx context.Context, pins catalog.Pins) (Embedder, Model, error) {
	if pins.Embedder == "" {
		return nil, Model{}, nil
	}
	embedder, model, err := s.describe(ctx, pins.Embedder)
	if errors.Is(err, ErrInvalid) { // The name is the scope's, not the request's.
		err = errorf(ErrEmbedderUnavailable, "the scope's embedder %q is not configured as it was: %v", pins.Embedder, err)
	}
	if err != nil {
		return nil, Model{}, err
	}
	const fix = `restore the model and its options, or rebuild the scope with "searchd reindex"; lexical search still works`
	pinned, recipe, space := (*Space)(pins.Space), Recipe(pins.Recipe), model.Space
	if pinned != nil && model.Digest != "" && model.Digest == recipe.Digest {
		space.Model = pinned.Model // The same weights have moved, as from the hub to a folder.
	}
	if !pinned.Equal(&space) {
		return nil, Model{}, spaceChanged(pins, "embedder %q now makes %s, but the scope has %s: %s",
			pins.Embedder, describeSpace(&model.Space), describeSpace(pinned), fix)
	}
	// A mismatch is looked at again sooner, so that a restored model soon serves.
	for _, age := range []time.Duration{probeEvery, probeSoon} {
		probes, err := s.engine.probes.get(ctx, pins.Embedder, embedder, model, age)
		if err != nil {
			return nil, Model{}, err
		}
		if fingerprint.Distance(pins.Probes, probes) <= allowedDrift(model.Remote && model.Recipe == recipe) {
			return embedder, model, nil
		}
	}
	return nil, Model{}, spaceChanged(pins, "embedder %q no longer makes the vectors that the scope has (%s): %s", pins.Embedder, recipe.changes(model.Recipe), fix)
}

func allowedDrift(remote bool) float64 {
	if remote {
		return remoteDrift
	}
	return localDrift
}

// sameRecord reports whether two requests that each make a scope used one model.
func sameRecord(a, b *catalog.Pins) bool {
	return a.Embedder == b.Embedder && a.Recipe == b.Recipe && fingerprint.Distance(a.Probes, b.Probes) <= localDrift
}

func (s *Scope) describe(ctx context.Context, name string) (Embedder, Model, error) {
	plugins := s.engine.options.Plugins
	if plugins == nil {
		return nil, Model{}, invalid("embedder", "%q is unknown, as the engine was opened without plugins", name)
	}
	embedder, err := plugins.Embedder(name)
	if err != nil {
		return nil, Model{}, pluginFailure(ctx, "embedder", name, err)
	}
	model, err := embedder.Describe(ctx)
	if err != nil {
		return nil, Model{}, pluginFailure(ctx, "embedder", name, err)
	}
	return embedder, model, badOutput("embedder", name, cmp.Or(checkSpace("space", &model.Space), model.check()))
}

func (r Recipe) check() error {
	return cmp.Or(checkName("digest", r.Digest, limits.Label), checkName("pooling", r.Pooling, limits.Label),
		checkText("query_prefix", r.QueryPrefix, limits.Label), checkText("document_prefix", r.DocumentPrefix, limits.Label))
}

// changes names the likely causes of drift.
func (r Recipe) changes(now Recipe) string {
	var found []string
	for _, part := range [][3]string{
		{"the digest of its weights", r.Digest, now.Digest}, {"its pooling", r.Pooling, now.Pooling},
		{"its query_prefix", r.QueryPrefix, now.QueryPrefix}, {"its document_prefix", r.DocumentPrefix, now.DocumentPrefix},
	} {
		if part[1] != part[2] {
			found = append(found, fmt.Sprintf("%s was %q and is %q", part[0], part[1], part[2]))
		}
	}
	return cmp.Or(strings.Join(found, ", "), "it describes itself as before, but the probe texts get other vectors")
}

// embedChecked returns one sound vector for each text.
func embedChecked(ctx context.Context, name string, embedder Embedder, dimensions int, texts Texts) ([][]float32, error) {
	made, err := embedder.Embed(ctx, texts)
	if err != nil {
		return nil, pluginFailure(ctx, "embedder", name, err)
	}
	if len(made) != len(texts.Items) {
		return nil, badOutput("embedder", name, invalid("vectors", "has %d for %d texts", len(made), len(texts.Items)))
	}
	vectors := make([][]float32, len(made))
	for i, vector := range made {
		if err := checkVector("vector", vector, dimensions); err != nil {
			return nil, badOutput("embedder", name, err)
		}
		vectors[i] = vector
	}
	return vectors, nil
}
