package core

import (
	"cmp"
	"context"
	"slices"

	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/fault"
	"searchd/internal/limits"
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
func recordOf(pins *catalog.Pins) *EmbedderRecord {
	if pins.Embedder == "" || pins.Space == nil {
		return nil
	}
	return &EmbedderRecord{Name: pins.Embedder, Model: pins.Space.Model, Recipe: Recipe(pins.Recipe), Probes: slices.Clone(pins.Probes)}
}

// spaceOf returns a copy of the pinned space, or nil for words only.
func spaceOf(pins *catalog.Pins) *Space { return (*Space)(pins.Space.Clone()) }

func (r Recipe) check() error {
	if r.Precision != "" && r.Precision != Int8 && r.Precision != Float32 {
		return invalid("precision", `must be "int8" or "float32"`)
	}
	return cmp.Or(checkName("digest", r.Digest, limits.Label), checkName("pooling", r.Pooling, limits.Label),
		checkText("query_prefix", r.QueryPrefix, limits.Label), checkText("document_prefix", r.DocumentPrefix, limits.Label))
}

// A checkedEmbedder is a plugin as the internal packages use it, with its output checked.
type checkedEmbedder struct {
	Embedder
	model embedding.Model
}

func (e *Engine) checkEmbedder(ctx context.Context, name string) error {
	_, err := e.findEmbedder(ctx, name)
	return err
}

func (e *Engine) findEmbedder(ctx context.Context, name string) (Embedder, error) {
	if e.options.Plugins == nil {
		return nil, fault.Invalid("embedder", "%q is unknown, as the engine was opened without plugins", name)
	}
	plugin, err := e.options.Plugins.Embedder(name)
	if err != nil {
		return nil, pluginFailure(ctx, "embedder", name, err)
	}
	return plugin, nil
}

func (e *Engine) loadEmbedder(ctx context.Context, name string) (embedding.Embedder, error) {
	plugin, err := e.findEmbedder(ctx, name)
	if err != nil {
		return nil, err
	}
	m, err := plugin.Describe(ctx)
	if err != nil {
		return nil, pluginFailure(ctx, "embedder", name, err)
	}
	if err := cmp.Or(checkSpace("space", &m.Space), m.check()); err != nil {
		return nil, badOutput("embedder", name, err)
	}
	return &checkedEmbedder{plugin, embedding.Model{
		Name: name, Identity: m.Identity, Space: catalog.Space(m.Space), Recipe: catalog.Recipe(m.Recipe), Window: m.Window, Remote: m.Remote,
	}}, nil
}

func (c *checkedEmbedder) Model() *embedding.Model { return &c.model }

func (c *checkedEmbedder) Embed(ctx context.Context, texts embedding.Texts) ([][]float32, error) {
	made, err := c.Embedder.Embed(ctx, Texts(texts))
	if err != nil {
		return nil, pluginFailure(ctx, "embedder", c.model.Name, err)
	}
	if len(made) != len(texts.Items) {
		return nil, badOutput("embedder", c.model.Name, invalid("vectors", "has %d for %d texts", len(made), len(texts.Items)))
	}
	vectors := make([][]float32, len(made))
	for i, vector := range made {
		if err := checkVector("vector", vector, c.model.Space.Dimensions); err != nil {
			return nil, badOutput("embedder", c.model.Name, err)
		}
		vectors[i] = vector
	}
	return vectors, nil
}
