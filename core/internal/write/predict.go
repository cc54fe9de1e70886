package write

import (
	"context"

	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/registry"
	"searchd/core/internal/segment"
)

// A target is the pins that a batch is prepared for, and the generation of the ref that has
// them. Generation 0 is a scope that the batch would make. The zero target fits nothing.
type target struct {
	pins       catalog.Pins
	generation uint64
}

// fits reports whether work done for the target is good under these pins. Work for a new
// scope also fits one that another request has just made with the same pins.
func (t *target) fits(pins *catalog.Pins, generation uint64) bool {
	if t.generation != 0 {
		return t.generation == generation
	}
	own := &t.pins
	return own.Language != "" && own.Language == pins.Language && own.Analysis == pins.Analysis && own.Key == pins.Key &&
		embedding.SameVectors(own, pins)
}

// predict sets the batch's target, and marks the upserts that would be written if the scope
// stayed as it is. A snapshot may be old, so most refusals are left to decide.
func (b *batch) predict(ctx context.Context, open *registry.Scope) error {
	first := b.firstPinningOp()
	if first == nil {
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
	case ref != nil:
		next, err = target{ref.Pins, ref.Generation}, b.checkKey(ref)
	default:
		next.pins, err = newPins(ctx, b.scope, first, b.key)
	}
	if err != nil {
		return err
	}
	if !b.target.fits(&next.pins, next.generation) {
		for _, o := range b.ops {
			o.needsChunks, o.needsTerms, o.prepared = false, false, prepared{}
		}
	}
	b.target = next
	if receipt, err := b.findReceipt(stored.Ref()); receipt != nil || err != nil {
		return nil
	}
	b.markForFilters()
	return segment.Guard(func() error {
		_, _ = b.plan(&b.target.pins, stored)
		return nil
	})
}

// markForFilters has a batch with a filter chunk all of its upserts, since a chunker may
// give the fields that the filter tests.
func (b *batch) markForFilters() {
	if b.hasFilter {
		for _, o := range b.ops {
			o.needsChunks = !o.Delete
		}
	}
}
