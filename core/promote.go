package core

import (
	"context"

	"searchd/core/internal/catalog"
	"searchd/core/internal/writer"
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
	var result PromoteResult
	err := s.editRefs(ctx, writer.Edit{Only: p.From, Apply: func(_ context.Context, d *writer.Draft) error {
		from, main := d.Root.Ref(p.From), d.Main()
		switch {
		case s.shuns(d.Root):
			return s.feedsAlone()
		case from == nil && p.From == catalog.ReindexRef && d.Root.Reindex.Stage == catalog.Promoted:
			result = PromoteResult{Version: main.Version}
			return nil
		case from == nil:
			return s.noOrigin(d.Root, p.From)
		case from == d.Root.ReindexBranch() && d.Root.Reindexing():
			return errorf(ErrConflict, "from: %q is still being filled by a reindex: wait until that is ready", p.From)
		case from.Standing == catalog.Level: // So the same request may be sent again.
			result = PromoteResult{Version: main.Version}
			return nil
		case p.IfVersion != nil && *p.IfVersion != main.Version:
			return errorf(ErrConflict, "if_version: main is at version %d, not %d: look at what has changed, and try again", main.Version, *p.IfVersion)
		case p.IfVersion == nil && from.Standing == catalog.Behind:
			return errorf(ErrConflict, "from: main has changes that %q lacks: give if_version %d, main's present version, to discard them", p.From, main.Version)
		}
		if from == d.Root.ReindexBranch() {
			d.PromoteReindex()
		} else {
			d.At(p.From).Promote()
		}
		result = PromoteResult{Promoted: true, Version: main.Version}
		return nil
	}})
	if err != nil {
		return PromoteResult{}, err
	}
	return result, nil
}
