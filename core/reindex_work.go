package core

import (
	"context"
	"errors"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/embedding"
	"searchd/core/internal/prepare"
	"searchd/core/internal/reindex"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
	"searchd/internal/budget"
)

// A reindexFailure is why the last attempt at a reindex failed.
type reindexFailure struct {
	generation uint64
	message    string
}

// reindex is upkeep's attempt at a scope's reindex. Its error is logged, so that
// holds none of the user's text, and the status has the whole message.
func (e *Engine) reindex(ctx context.Context, w *writer.Writer, generation uint64) error {
	s := &Scope{engine: e, name: w.Scope}
	job := reindex.Job{
		Writer: w, Generation: generation, Memory: e.memory, Cost: reindexCost, Convert: s.convert,
		Stepped: func() { e.reindexFailures.Delete(s.name) },
	}
	err := job.Run(ctx)
	switch {
	case err == nil || ctx.Err() != nil:
		e.reindexFailures.Delete(s.name)
		return nil
	case errors.Is(err, budget.ErrBusy):
		err = errorf(ErrBusy, "writes have all of write_memory: wait, or raise the setting")
	case err == context.DeadlineExceeded:
		err = errorf(ErrEmbedderUnavailable, "the embedder was too slow for the last commit, for which writes wait")
	}
	err = s.failure(err)
	e.reindexFailures.Store(s.name, reindexFailure{generation, err.Error()})
	if code, ok := errors.AsType[Code](err); ok {
		return code
	}
	return err
}

func reindexCost(source *segment.Source, pins catalog.Pins) int64 {
	o, dimensions := op{prepared: prepared{cut: source}}, 0
	for _, section := range source.Sections {
		o.chunks += len(section.Chunks)
	}
	if pins.Space != nil {
		dimensions = pins.Space.Dimensions
	}
	known, guessed := o.memory(dimensions)
	return known + guessed
}

// convert embeds and analyses, for some pins, sources that were stored under others.
func (s *Scope) convert(ctx context.Context, sources []*segment.Source, from, to catalog.Pins) ([]*segment.Analysed, error) {
	var gaps []prepare.Gap
	if !embedding.SameVectors(&from, &to) {
		for _, source := range sources {
			for _, section := range source.Sections {
				for i := range section.Chunks {
					section.Chunks[i].Vector = nil
				}
			}
			if to.Space != nil {
				gaps = append(gaps, prepare.Gaps(source, func(i, j int) bool { return source.Sections[i].Chunks[j].Hash != segment.Hash{} })...)
			}
		}
	}
	if len(gaps) > 0 {
		embedder, err := s.engine.embedders.Pinned(ctx, &to)
		if err != nil {
			return nil, err
		}
		if embedder == nil {
			return nil, spaceChanged(from, "main has changed to %s, and the reindex has no embedder: cancel it, and start another", describeSpace((*Space)(from.Space)))
		}
		err = prepare.Embed(gaps, func(texts []string) ([][]float32, error) {
			return embedder.Embed(ctx, embedding.Texts{Scope: s.name, Items: texts})
		})
		if err != nil {
			return nil, err
		}
	}
	analyser, err := analysis.New(to.Language)
	if err != nil {
		return nil, err
	}
	return prepare.Analyse(analyser, sources), nil
}
