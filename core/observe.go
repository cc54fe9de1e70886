package core

import "searchd/core/internal/timing"

// Work is a kind of work that Options.Observe hears of.
type Work = timing.Work

// The kinds of work.
const (
	// WorkLexicalLeg and WorkSemanticLeg rank one scope, without the filter or the
	// embedding of the query.
	WorkLexicalLeg  = timing.LexicalLeg
	WorkSemanticLeg = timing.SemanticLeg
	// WorkCommit builds a segment and stores a root. Several writes may share one.
	WorkCommit = timing.Commit
	// WorkMerge rewrites segments, to have fewer or to index their vectors.
	WorkMerge = timing.Merge
	// WorkErasure rewrites segments because they hold removed sources.
	WorkErasure = timing.Erasure
	// WorkCollection deletes, in the background, the objects that no root reaches.
	WorkCollection = timing.Collection
)
