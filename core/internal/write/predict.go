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
	"searchd/core/internal/registry"
	"searchd/core/internal/searchable"
	"searchd/core/internal/segment"
)

// A target is the pins that a batch is prepared for, and the generation of the ref that has
// them. Generation 0 is a scope that the batch would make. The zero target fits nothing.
type target struct {
	pins       catalog.Pins
	generation uint64
	// language is the one that the scope stored, if any, when new pins were chosen.
	language string
}

// fits reports whether work done for the target is good under these pins. Work for a new
// scope also fits one that another request has just made with the same pins.
func (t *target) fits(pins *catalog.Pins, generation uint64) bool {
	if t.generation != 0 {
		return t.generation == generation
	}
	own := &t.pins
	return own.Language != "" && own.SameTerms(pins) && embedding.SameVectors(own, pins)
}

// predict sets the batch's target, and marks the upserts that would be written if the scope
// stayed as it is. A snapshot may be old, so most refusals are left to decide.
func (b *batch) predict(ctx context.Context, open *registry.Scope) error {
	if !b.canMakeScope() {
		return nil
	}
	snap, err := open.SnapshotFor(ctx, b.scope.Ref)
	if err != nil {
		return err
	}
	defer snap.Release()

	var next target
	stored := snap.At(b.scope.Ref)
	switch ref := stored.Ref(); {
	case snap.Root.State == catalog.Ended:
		return b.scope.Ended() // That is permanent, so no snapshot is too old to say it.
	case b.checkBranch(ref) != nil:
		return nil
	case ref == nil || ref.Pins.Provisional:
		next.language = snap.Root.StoredLanguage()
		next.pins, err = pinsFor(ctx, b.scope, snap.Root, b.firstPinningOp(), b.key, b.firstPinningOp() != nil && !b.needsModel())
	case ref.Pins.AwaitsModel() && b.needsModel():
		return cmp.Or(pinModel(ctx, b.scope, open.Writer, new(ref.Pins)), errUnprepared)
	default:
		next, err = target{pins: ref.Pins, generation: ref.Generation}, b.checkKey(ref)
	}
	if err != nil {
		return err
	}
	if !b.target.fits(&next.pins, next.generation) {
		for _, o := range b.ops {
			o.needsChunks, o.needsTerms, o.prepared, o.compared = false, false, prepared{}, comparison{}
		}
	}
	b.target = next
	if receipt, err := b.findReceipt(stored.Ref()); receipt != nil || err != nil {
		return nil
	}
	b.markForFilters()
	return segment.Guard(func() error {
		_, _ = b.plan(&b.target.pins, stored, nil)
		b.keepChunksOfTouchedFiles(stored)
		b.chooseRoughCuts(stored)
		return nil
	})
}

// markForFilters has a batch with a filter chunk all of its upserts, since a chunker may
// give the fields that the filter tests.
func (b *batch) markForFilters() {
	if b.hasFilter {
		for _, o := range b.ops {
			o.needsChunks = o.Upsert != nil
		}
	}
}

// canMakeScope is false for a batch that only patches and deletes. A mark alone makes an empty scope.
func (b *batch) canMakeScope() bool { return b.Mark != nil || b.firstPinningOp() != nil }

// firstPinningOp returns the upsert whose pins a new scope would take, or nil.
func (b *batch) firstPinningOp() *Op {
	for _, o := range b.ops {
		if o.Upsert != nil {
			return o
		}
	}
	return nil
}

// NewPins returns the pins of a scope that the settings alone make.
func NewPins(ctx context.Context, scope handle.Scope, root *catalog.Root, key *keyed.Key) (catalog.Pins, error) {
	return pinsFor(ctx, scope, root, nil, key, false)
}

// pinsFor returns the pins of a scope that an upsert makes, which may be nil. With later they
// await their model.
func pinsFor(ctx context.Context, scope handle.Scope, root *catalog.Root, o *Op, key *keyed.Key, later bool) (pins catalog.Pins, _ error) {
	defer func() { pins.HalfVectors = pins.Space != nil && scope.Settings(scope.Name).HalfVectors }()
	var u Upsert
	if o != nil {
		u = o.Upsert.Read()
	}
	settings := scope.Settings(scope.Name)
	settings.Language, settings.Searchable = cmp.Or(root.StoredLanguage(), settings.Language), root.Settings.SearchableOver(settings.Searchable)
	pins = catalog.Pins{Space: u.Space.Clone(), Language: cmp.Or(u.Language, settings.Language), Analysis: analysis.Version, Key: key.ID()}
	if pins.Searchable = searchable.Pin(u.Searchable); settings.Searchable != nil {
		pins.Searchable = searchable.Pin(settings.Searchable)
	}
	if _, err := analysis.New(settings.Language); err != nil || settings.Language == "" {
		return pins, fault.Invalid("settings.language", "%q is not supported: start from DefaultSettings (%v)", settings.Language, err)
	}
	if u.Recipe != nil { // An import brings the record, so the embedder need not run.
		pins.Embedder, pins.Recipe, pins.Probes = u.Embedder, *u.Recipe, slices.Clone(u.Probes)
		return pins, nil
	}
	name := u.Embedder
	if name == "" && u.Space == nil && !u.WordsOnly {
		name = settings.Embedder
	}
	if name == "" || name == embedding.None || key != nil {
		return pins, nil
	}
	if later {
		pins.Embedder = name
		return pins, scope.Embedders.Check(ctx, name)
	}
	embedder, err := scope.Embedders.Load(ctx, name)
	if err != nil {
		return pins, err
	}
	if space := &embedder.Model().Space; u.Space != nil && !u.Space.Equal(space) {
		return pins, o.locate(fault.Invalid("space", "differs from that of embedder %q, which makes %s: leave one out", name, space))
	}
	err = scope.Embedders.Pin(ctx, embedder, &pins)
	return pins, err
}

// checkPins refuses an upsert that asks for other vectors than the scope has.
func (u Upsert) checkPins(pins *catalog.Pins) error {
	const fix = "keep to the scope's, use another scope, or drop this one"
	switch {
	case u.asksForWordsOnly() && pins.AwaitsModel():
		return embedding.SpaceChanged(pins, "space: the request has words only, but the scope has embedder %q: %s", pins.Embedder, fix)
	case (u.Space != nil || u.asksForWordsOnly()) && !pins.Space.Equal(u.Space):
		return embedding.SpaceChanged(pins, "space: the request has %s, but the scope has %s: %s", u.Space, pins.Space, fix)
	case u.Recipe != nil && u.Embedder == pins.Embedder && !embedding.AgreesWith(pins, *u.Recipe, u.Probes):
		return embedding.SpaceChanged(pins, "origin.record: embedder %q made other vectors there than it did for this scope: %s", u.Embedder, fix)
	case !u.namesEmbedder() || u.Embedder == pins.Embedder:
		return nil
	case pins.Embedder == "":
		return embedding.SpaceChanged(pins, "embedder: the request names %q, but the scope has none: %s", u.Embedder, fix)
	}
	return embedding.SpaceChanged(pins, "embedder: the request names %q, but the scope has %q: %s", u.Embedder, pins.Embedder, fix)
}

// needsKey is false for plain deletes, so that erasure never needs the key.
func (b *batch) needsKey() bool {
	return b.Mark != nil || b.hasPatch || slices.ContainsFunc(b.ops, func(o *Op) bool { return o.Upsert != nil || o.Replaces != nil })
}

func (b *batch) checkKey(ref *catalog.Ref) error {
	if ref == nil || !b.needsKey() {
		return nil
	}
	if b.hasPatch && ref.Pins.Key != "" {
		return fault.Invalid("patch", "scope %q has keyed terms, and so no text to index again with other fields: upsert the source under a new revision", b.scope.Name)
	}
	return b.scope.CheckKey(&ref.Pins, b.key)
}
