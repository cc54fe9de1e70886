package core

import (
	"context"

	"searchd/core/internal/catalog"
	"searchd/core/internal/reindex"
)

// RebuildRef is the branch that StartRebuild makes. To give a rebuild up, delete it.
const RebuildRef = reindex.RebuildRef

// StartRebuild makes the empty branch RebuildRef, with no mark, in place of any
// earlier one. Fill it through At, and then call FinishRebuild. It has main's
// embedder and language as they work today, or under another key is as a new scope
// would be. Neither call reads main's segments, which may be damaged. A scope that
// does not exist is ErrNotFound.
func (s *Scope) StartRebuild(ctx context.Context) error {
	return s.failure(reindex.StartRebuild(ctx, s.handle()))
}

// FinishRebuild gives main the content and the mark of RebuildRef and deletes that
// branch, in one commit. Main's old content becomes due for erasure, and a reindex
// of it is cancelled. Unless main's mark is From and the branch's is To, it fails
// with ErrConflict.
func (s *Scope) FinishRebuild(ctx context.Context, move MarkMove) error {
	return s.failure(reindex.FinishRebuild(ctx, s.handle(), catalog.Mark(move.From), catalog.Mark(move.To)))
}
