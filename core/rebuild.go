package core

import (
	"context"
	"errors"

	"searchd/core/internal/catalog"
	"searchd/core/internal/registry"
	"searchd/core/internal/writer"
)

// RebuildRef is the branch that StartRebuild makes. To give a rebuild up, delete it.
const RebuildRef = "rebuild"

// StartRebuild makes the empty branch RebuildRef, with no mark, in place of any
// earlier one. Fill it through At, and then call FinishRebuild. It has main's
// embedder and language as they work today, or under another key is as a new scope
// would be. Neither call reads main's segments, which may be damaged. A scope that
// does not exist is ErrNotFound.
func (s *Scope) StartRebuild(ctx context.Context) error {
	return s.use(func(open *registry.Scope) error {
		err := errUnprepared
		for errors.Is(err, errUnprepared) {
			err = s.startRebuild(ctx, open)
		}
		return err
	})
}

func (s *Scope) startRebuild(ctx context.Context, open *registry.Scope) error {
	var main catalog.Ref
	err := open.Do(ctx, writer.Edit{RootOnly: true, Apply: func(_ context.Context, d *writer.Draft) error {
		if d.Main() == nil {
			return s.noOrigin(d.Root, catalog.Main)
		}
		main = *d.Main()
		return nil
	}})
	if err != nil {
		return err
	}
	pins, err := s.rebuildPins(ctx, main.Pins)
	if err != nil {
		return err
	}
	return open.Do(ctx, writer.Edit{RootOnly: true, Apply: func(_ context.Context, d *writer.Draft) error {
		if d.Main() == nil || d.Main().Generation != main.Generation {
			return errUnprepared
		}
		if d.Root.Ref(RebuildRef) != nil {
			d.At(RebuildRef).Remove()
		} else if err := s.roomForRef(d.Root, RebuildRef); err != nil {
			return err
		}
		d.ForkEmpty(RebuildRef, pins)
		return nil
	}})
}

// rebuildPins starts from the settings if they have another key than main.
func (s *Scope) rebuildPins(ctx context.Context, main catalog.Pins) (catalog.Pins, error) {
	key := s.key()
	if main.Key != key.ID() {
		return s.seed(ctx, upsertOp(alone, &Upsert{}), key)
	}
	pins, err := s.reindexPins(ctx, main, Reindex{})
	pins.Key = main.Key
	return pins, err
}

// FinishRebuild gives main the content and the mark of RebuildRef and deletes that
// branch, in one commit. Main's old content becomes due for erasure, and a reindex
// of it is cancelled. Unless main's mark is From and the branch's is To, it fails
// with ErrConflict.
func (s *Scope) FinishRebuild(ctx context.Context, move MarkMove) error {
	return s.editRefs(ctx, writer.Edit{Only: RebuildRef, Apply: func(_ context.Context, d *writer.Draft) error {
		branch := d.At(RebuildRef)
		if branch.Ref() == nil {
			return s.noOrigin(d.Root, RebuildRef)
		}
		if err := s.expectMark(d.Main(), move.From); err != nil {
			return err
		}
		if err := s.expectMark(branch.Ref(), move.To); err != nil {
			return err
		}
		if ref := d.Root.ReindexBranch(); ref != nil {
			d.At(ref.Name).Remove()
		}
		mark := branch.Ref().Mark
		branch.Promote()
		branch.Remove()
		d.Main().Mark = mark
		return nil
	}})
}
