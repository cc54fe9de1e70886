package core

import (
	"context"
	"errors"
	"math"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/segment"
	"searchd/core/internal/upkeep"
	"searchd/core/internal/write"
	"searchd/core/internal/writer"
	"searchd/internal/budget"
)

// embedPending is upkeep's step towards a scope's pending vectors.
func (e *Engine) embedPending(ctx context.Context, w *writer.Writer, step *upkeep.Step, store func([]*segment.Analysed) error) error {
	s := &Scope{engine: e, name: w.Scope}
	err := write.Complete(ctx, s.handle(), s.findChunker, w, step, store)
	if errors.Is(err, budget.ErrBusy) {
		return fault.Errorf(fault.ErrBusy, "writes have all of write_memory: wait, or raise the setting")
	}
	return s.handle().Explain(err)
}

func (s *Scope) describeEmbedding(pins *catalog.Pins, pending int64) *Embedding {
	progress := s.engine.shared.Scopes.Embedding(s.name)
	e := &Embedding{Embedder: pins.Embedder, Error: progress.Error, Failures: progress.Failures, Idle: s.engine.options.LeaveVectorsPending}
	if progress.ChunksPerSecond > 0 && progress.Failures == 0 {
		e.SecondsLeft = int(math.Ceil(float64(pending) / progress.ChunksPerSecond))
	}
	return e
}
