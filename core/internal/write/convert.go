package write

import (
	"context"

	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/handle"
	"searchd/core/internal/segment"
)

// Convert is the analyse and embed steps for a reindex, whose sources were stored under
// other pins. It keeps their vectors if those still serve.
func Convert(ctx context.Context, scope handle.Scope, sources []*segment.Source, from, to *catalog.Pins) ([]*segment.Analysed, error) {
	var gaps []gap
	if !embedding.SameVectors(from, to) {
		for _, source := range sources {
			for _, section := range source.Sections {
				for i := range section.Chunks {
					section.Chunks[i].Vector = nil
				}
			}
			if to.Space != nil {
				gaps = append(gaps, findGaps(source, func(i, j int) bool { return source.Sections[i].Chunks[j].Hash != segment.Hash{} })...)
			}
		}
	}
	if len(gaps) > 0 && to.Embedder == "" {
		return nil, embedding.SpaceChanged(from, "main has changed to %s, and the reindex has no embedder: cancel it, and start another", from.Space)
	}
	if err := embedGaps(ctx, scope, to, gaps); err != nil {
		return nil, err
	}
	return analyseSources(to.Language, sources)
}
