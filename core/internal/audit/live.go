package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
	"searchd/core/storage"
)

// liveSources returns the ordinals that any ref has live in a segment, and the
// language of its terms.
func (a *audit) liveSources(ctx context.Context, row *catalog.Segment) (live *roaring.Bitmap, language string, err error) {
	live = roaring.New()
	for i := range a.root.Refs {
		ref := &a.root.Refs[i]
		own, err := a.liveIn(ctx, ref, row)
		if err != nil {
			return nil, "", err
		}
		if own != nil {
			live.Or(own)
			language = ref.Pins.Language
		}
	}
	// With no erasure due, its dead rows are the copies that live sources left as they got their vectors.
	if row.Owes != catalog.OwesNone && row.EraseBy.IsZero() {
		live.AddRange(0, uint64(row.Sources))
	}
	return live, language, nil
}

// liveIn returns the ordinals that one ref has live in a segment, or nil if it does not use that.
func (a *audit) liveIn(ctx context.Context, ref *catalog.Ref, row *catalog.Segment) (*roaring.Bitmap, error) {
	i := slices.IndexFunc(ref.Uses, func(use catalog.Use) bool { return use.Segment == row.ID })
	if i < 0 {
		return nil, nil
	}
	blob := ref.Uses[i].Dead
	dead, err := writer.ReadDead(ctx, a.Store, a.Scope, row, blob)
	if errors.Is(err, storage.ErrNotFound) {
		err = cmp.Or(a.confirmLoss(ctx, target{state: Current, id: blob.Object}), fmt.Errorf("%w: the blob of its deletes is missing", catalog.ErrCorrupt))
	}
	if err != nil {
		return nil, err
	}
	return roaring.Flip(cmp.Or(dead, roaring.New()), 0, uint64(row.Sources)), nil
}

// patchedOver returns those of some sources that are live, but have a patch in every ref that has
// them. The fields that their segment stores then only wait for erasure.
func (a *audit) patchedOver(ctx context.Context, s *segment.Segment, row *catalog.Segment, sources *roaring.Bitmap) (*roaring.Bitmap, error) {
	patched, unpatched := roaring.New(), roaring.New()
	for i := range a.root.Refs {
		ref := &a.root.Refs[i]
		live, err := a.liveIn(ctx, ref, row)
		if err != nil {
			return nil, err
		} else if live == nil {
			continue
		}
		hasPatch, err := a.patchesIn(ctx, ref)
		if err != nil {
			return nil, err
		}
		for source := range roaring.Values(roaring.And(live, sources)) {
			if hasPatch(s.ID(source)) {
				patched.Add(source)
			} else {
				unpatched.Add(source)
			}
		}
	}
	return roaring.AndNot(patched, unpatched), nil
}

// patchesIn returns a test of whether a ref has a live patch for an id. It passes over patches
// that are damaged, which the examination of their own segment reports.
func (a *audit) patchesIn(ctx context.Context, ref *catalog.Ref) (func(id string) bool, error) {
	live := map[catalog.ID]*roaring.Bitmap{}
	for _, use := range ref.Uses {
		row := a.root.Segment(use.Segment)
		if !row.Patches {
			continue
		}
		own, err := a.liveIn(ctx, ref, row)
		if err == nil {
			live[row.ID], err = own, a.readPatchIDs(ctx, row)
		}
		if err != nil && !writer.IsDamage(err) {
			return nil, err
		}
	}
	return func(id string) bool {
		for patches, ordinals := range live {
			if ordinal, ok := a.patchIDs[patches][id]; ok && ordinals.Contains(ordinal) {
				return true
			}
		}
		return false
	}, nil
}

// readPatchIDs adds a segment of patches to patchIDs, unless it is there.
func (a *audit) readPatchIDs(ctx context.Context, row *catalog.Segment) error {
	if a.patchIDs[row.ID] != nil {
		return nil
	}
	s, _, err := a.mapSegment(ctx, row)
	if s == nil {
		return err
	}
	defer s.Release()
	return segment.Guard(func() error {
		ordinals := map[string]uint32{}
		for ordinal := range uint32(s.Counts().Sources) {
			ordinals[s.ID(ordinal)] = ordinal
		}
		a.patchIDs[row.ID] = ordinals
		return nil
	})
}
