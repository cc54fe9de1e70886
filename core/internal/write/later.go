package write

import (
	"cmp"
	"context"
	"slices"

	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/handle"
	"searchd/core/internal/segment"
	"searchd/core/internal/upkeep"
	"searchd/core/internal/writer"
)

// A later upsert never fails for want of the model. Its text is cut in one of two ways:
//
//  1. To fit the model, as any other. Its chunks take the vectors that the scope has for their
//     hashes, and the rest are owed.
//  2. Roughly, as for words only, which is three times as fast. All chunks are owed, and the source
//     keeps its original, which is cut to fit when its turn comes.
//
// Either way it ends with the chunks and vectors that it would have had at once.

// bulkText is the size from which a request is not cut to fit merely on the chance that a new source
// is an old one renamed.
const bulkText = 1 << 20

func (o *Op) isLater() bool { return o.Upsert.Read().Later }

// needsModel reports whether any upsert must be checked against the model, or embedded now.
func (b *batch) needsModel() bool {
	return slices.ContainsFunc(b.ops, func(o *Op) bool {
		if o.Upsert == nil {
			return false
		}
		u := o.Upsert.Read()
		return u.Space != nil || !u.Later && !u.asksForWordsOnly()
	})
}

// chooseRoughCuts marks the texts for which the scope is unlikely to have any vectors.
func (b *batch) chooseRoughCuts(stored *writer.Content) {
	texts, size := b.opsThat(func(o *Op) bool { return o.lacksChunks() && o.chunker != nil && o.isLater() }), 0
	for _, o := range texts {
		size += len(*o.Upsert.Read().Text)
	}
	owed := stored.Owed()
	embedded := stored.Live().Chunks - owed
	for _, o := range texts {
		o.cutRoughly = embedded == 0 || size >= bulkText && owed > embedded && !stored.HasVectors(o.Source)
	}
}

// keepOriginal leaves all chunks of a text that was cut roughly owed.
func (o *Op) keepOriginal() {
	for chunk := range o.chunked.Chunks {
		chunk.Owed = true
	}
	if u := o.Upsert.Read(); o.chunked.CountChunks() > 0 {
		o.chunked.Original = segment.Original{Text: *u.Text, Title: u.Title, DefaultTitle: u.DefaultTitle, Chunker: u.Chunker}.Pack()
	}
}

// pinModel loads the model that some pins await, and records it in them and in every ref that
// awaits it too.
func pinModel(ctx context.Context, scope handle.Scope, w *writer.Writer, pins *catalog.Pins) error {
	if err := scope.Embedders.PinAwaited(ctx, pins); err != nil {
		return err
	}
	pins.HalfVectors = scope.Settings(scope.Name).HalfVectors
	return w.Do(ctx, writer.Edit{RootOnly: true, Apply: func(_ context.Context, d *writer.Draft) error {
		d.PinModel(pins)
		return nil
	}})
}

// Complete is the upkeep.Embed of a scope: the chunk, embed and analyse steps for stored sources.
func Complete(ctx context.Context, scope handle.Scope, find FindChunker, w *writer.Writer, step *upkeep.Step, store func([]*segment.Analysed) error) error {
	pins := &step.Pins
	if pins.AwaitsModel() {
		if err := pinModel(ctx, scope, w, pins); err != nil {
			return err
		}
	}
	embedder, err := scope.Embedders.Pinned(ctx, pins)
	if err != nil {
		return err
	}
	var cost int64
	for _, source := range step.Sources {
		cost += 2 * Memory(source, pins) // Cut to fit, it may have twice the chunks.
	}
	lease := scope.Memory.Lease()
	defer lease.Release()
	if err := lease.Wait(ctx, min(cost, scope.Memory.Size()/2)); err != nil {
		return err
	}
	sources, gaps := slices.Clone(step.Sources), make([][]gap, len(step.Sources))
	err = parallel(ctx, len(sources), func(i int) (err error) {
		if sources[i].Original == nil {
			gaps[i] = storedGaps(sources[i])
		} else {
			sources[i], gaps[i], err = cutToFit(ctx, find, embedder, sources[i])
		}
		return err
	})
	if err != nil {
		return err
	}
	missing, err := reuseFromAnyRef(ctx, w, pins, slices.Concat(gaps...))
	if err != nil {
		return err
	}
	for _, g := range missing {
		g.Owed = true
	}
	if err := embedGaps(ctx, scope, pins, missing[:min(len(missing), cmp.Or(step.Most, len(missing)))]); err != nil {
		return err
	}
	copies, err := analyseSources(pins, sources, func(int, int) error { return ctx.Err() })
	if err != nil {
		return err
	}
	return store(copies)
}

// A storedUpsert is the one that wrote a source which has its original.
type storedUpsert Upsert

func (u *storedUpsert) Read() Upsert { return Upsert(*u) }

// cutToFit cuts a source's original with the chunker that its upsert would get now.
func cutToFit(ctx context.Context, find FindChunker, embedder embedding.Embedder, rough *segment.Source) (*segment.Source, []gap, error) {
	var original segment.Original
	err := segment.Guard(func() error {
		original = segment.UnpackOriginal(rough.Original)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	u := &storedUpsert{Text: &original.Text, Title: original.Title, DefaultTitle: original.DefaultTitle, At: rough.At}
	if was := ParseCutBy(rough.Chunker); was != nil {
		u.MediaType = was.MediaType
	}
	chunker, err := find(ctx, original.Chunker, u.MediaType)
	if err != nil {
		return nil, nil, err
	}
	o := &Op{Index: Alone, Source: rough.ID, Upsert: u, Fields: rough.Fields, cutBy: (&CutBy{chunker.Identity(), u.MediaType, original.Chunker}).stored()}
	content, err := chunker.Chunk(ctx, o, embedder, nil)
	if err != nil {
		return nil, nil, err
	}
	o.setChunks(content, true)
	// The chunker finds the text's own fields again, of which a patch may have removed some.
	o.chunked.Revision, o.chunked.Version, o.chunked.Fields = rough.Revision, rough.Version, rough.Fields
	return o.chunked, o.gaps, nil
}

// reuseFromAnyRef fills gaps from the refs that have the same vectors, and returns those that remain.
func reuseFromAnyRef(ctx context.Context, w *writer.Writer, pins *catalog.Pins, gaps []gap) ([]gap, error) {
	snap, err := w.SnapshotFor(ctx, "")
	if err != nil {
		return nil, err
	}
	defer snap.Release()
	err = segment.Guard(func() error {
		for _, ref := range snap.Root.Refs {
			if embedding.SameVectors(&ref.Pins, pins) {
				gaps = fillGaps(gaps, snap.At(ref.Name).Until(ctx).Vector)
			}
		}
		return nil
	})
	return gaps, err
}
