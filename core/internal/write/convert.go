package write

import (
	"context"
	"slices"
	"strings"

	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/fault"
	"searchd/core/internal/handle"
	"searchd/core/internal/segment"
)

// tooLongMark follows the identity of the chunker in a source that was cut for a longer window
// than its model has. No chunker has that identity, so the source is stale, and is cut again
// when its text is next sent.
const tooLongMark = " (for a longer window)"

// Convert is the analyse and embed steps for a reindex, whose sources were stored under
// other pins. It keeps their vectors if those still serve. A source that has yet to be cut to fit
// any model stays owed.
func Convert(ctx context.Context, scope handle.Scope, sources []*segment.Source, from, to *catalog.Pins) ([]*segment.Analysed, error) {
	if !embedding.SameVectors(from, to) {
		if err := embedAnew(ctx, scope, sources, from, to); err != nil {
			return nil, err
		}
	}
	return analyseSources(to, sources, func(int, int) error { return ctx.Err() })
}

func embedAnew(ctx context.Context, scope handle.Scope, sources []*segment.Source, from, to *catalog.Pins) error {
	embedder, err := scope.Embedders.Pinned(ctx, to)
	if err != nil {
		return err
	}
	gaps := make([][]gap, len(sources))
	err = parallel(ctx, len(sources), func(i int) error {
		source := sources[i]
		if to.Embedder == "" {
			source.Original = nil
		}
		for chunk := range source.Chunks {
			chunk.Vector, chunk.Owed = nil, source.Original != nil || to.AwaitsModel()
		}
		if to.Space == nil || source.Original != nil {
			return nil
		}
		gaps[i] = storedGaps(source)
		if len(gaps[i]) > 0 && embedder == nil {
			return embedding.SpaceChanged(from, "main has changed to %s, and the reindex has no embedder: cancel it, and start another", from.Space)
		}
		return markIfTooLong(ctx, scope.Name, embedder, source, gaps[i])
	})
	if err != nil {
		return err
	}
	return embedGaps(ctx, scope, to, slices.Concat(gaps...))
}

// storedGaps is findGaps for a source that was read from a segment.
func storedGaps(source *segment.Source) []gap {
	return findGaps(source, false, func(i, j int) bool { return source.Sections[i].Chunks[j].Hash != segment.Hash{} })
}

func markIfTooLong(ctx context.Context, scope string, embedder embedding.Embedder, source *segment.Source, gaps []gap) error {
	if source.Chunker == "" || strings.HasSuffix(source.Chunker, tooLongMark) {
		return nil
	}
	var text []byte
	for _, g := range gaps {
		window := embedder.Model().Window
		if text = g.appendText(text[:0]); window <= 0 || len(text) <= window { // No token is shorter than a byte.
			continue
		}
		tokens, err := embedder.CountTokens(ctx, scope, string(text))
		if err != nil {
			return fault.Errorf(fault.ErrPluginFailed, "embedder %q failed to count tokens: %v", embedder.Model().Name, err)
		}
		if tokens > window {
			source.Chunker += tooLongMark
			break
		}
	}
	return nil
}
