package core

import (
	"context"

	"searchd/core/internal/refs"
	"searchd/internal/limits"
)

// A Promote asks that main take the content of another ref.
type Promote struct {
	From      string  `json:"from" check:"required" schema:"minLength=1,maxLength=RefName"`
	IfVersion *uint64 `json:"if_version,omitzero" doc:"The present version of main, to discard the changes that the ref lacks."`
}

// A PromoteResult answers a Promote.
type PromoteResult struct {
	// Promoted is false if main had that content already.
	Promoted bool `json:"promoted"`
	// Version is main's.
	Version uint64 `json:"version"`
}

// Promote gives main the content, space and settings of a branch or a tag, in
// one commit. That ref stays, unless it is a reindex's, and
// main keeps its receipts. It fails with
// ErrConflict if main has changed since the ref left it or last caught up,
// unless IfVersion says that the caller knows.
func (s *Scope) Promote(ctx context.Context, p Promote) (PromoteResult, error) {
	if err := checkRequiredName("from", p.From, limits.RefName); err != nil {
		return PromoteResult{}, err
	}
	if p.From == MainRef {
		return PromoteResult{}, invalid("from", "is main itself: name the branch or tag whose content main should take")
	}
	result, err := refs.Promote(ctx, s.handle(), p.From, p.IfVersion)
	return PromoteResult(result), s.failure(err)
}
