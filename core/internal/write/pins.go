package write

import (
	"cmp"
	"context"
	"slices"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/keyed"
)

// firstPinningOp returns the op whose pins a new scope would take, or nil if the batch can
// make no scope. A mark alone takes those of the settings.
func (b *batch) firstPinningOp() *Op {
	for _, o := range b.ops {
		if !o.Delete {
			return o
		}
	}
	if b.Mark != nil {
		return &Op{Index: Alone}
	}
	return nil
}

// DefaultPins returns the pins that a new scope takes from its settings.
func DefaultPins(ctx context.Context, scope handle.Scope, key *keyed.Key) (catalog.Pins, error) {
	return newPins(ctx, scope, &Op{Index: Alone}, key)
}

// newPins returns the pins of a scope that an upsert makes.
func newPins(ctx context.Context, scope handle.Scope, o *Op, key *keyed.Key) (catalog.Pins, error) {
	settings := scope.Settings(scope.Name)
	pins := catalog.Pins{Space: o.Space.Clone(), Language: cmp.Or(o.Language, settings.Language), Analysis: analysis.Version, Key: key.ID()}
	if _, err := analysis.New(settings.Language); err != nil || settings.Language == "" {
		return pins, fault.Invalid("settings.language", "%q is not supported: start from DefaultSettings (%v)", settings.Language, err)
	}
	if o.Recipe != nil { // An import brings the record, so the embedder need not run.
		pins.Embedder, pins.Recipe, pins.Probes = o.Embedder, *o.Recipe, slices.Clone(o.Probes)
		return pins, nil
	}
	name := o.Embedder
	if name == "" && o.Space == nil && !o.WordsOnly {
		name = settings.Embedder
	}
	if name == "" || name == embedding.None || key != nil {
		return pins, nil
	}
	embedder, err := scope.Embedders.Load(ctx, name)
	if err != nil {
		return pins, err
	}
	if space := &embedder.Model().Space; o.Space != nil && !o.Space.Equal(space) {
		return pins, o.locate(fault.Invalid("space", "differs from that of embedder %q, which makes %s: leave one out", name, space))
	}
	err = scope.Embedders.Pin(ctx, embedder, &pins)
	return pins, err
}

// checkPins refuses an upsert that asks for other vectors than the scope has.
func (o *Op) checkPins(pins *catalog.Pins) error {
	const fix = "keep to the scope's, use another scope, or drop this one"
	switch {
	case (o.Space != nil || o.WordsOnly || o.Embedder == embedding.None) && !pins.Space.Equal(o.Space):
		return embedding.SpaceChanged(pins, "space: the request has %s, but the scope has %s: %s", o.Space, pins.Space, fix)
	case o.Recipe != nil && o.Embedder == pins.Embedder && !embedding.ProbesMatch(pins.Probes, o.Probes, *o.Recipe == pins.Recipe):
		return embedding.SpaceChanged(pins, "origin.record: embedder %q made other vectors there than it did for this scope: %s", o.Embedder, fix)
	case !o.namesEmbedder() || o.Embedder == pins.Embedder:
		return nil
	case pins.Embedder == "":
		return embedding.SpaceChanged(pins, "embedder: the request names %q, but the scope has none: %s", o.Embedder, fix)
	}
	return embedding.SpaceChanged(pins, "embedder: the request names %q, but the scope has %q: %s", o.Embedder, pins.Embedder, fix)
}

// needsKey is false for plain deletes, so that erasure never needs the key.
func (b *batch) needsKey() bool {
	return b.Mark != nil || slices.ContainsFunc(b.ops, func(o *Op) bool { return !o.Delete || o.Replaces != nil })
}

func (b *batch) checkKey(ref *catalog.Ref) error {
	if ref == nil || !b.needsKey() {
		return nil
	}
	return b.scope.CheckKey(&ref.Pins, b.key)
}
