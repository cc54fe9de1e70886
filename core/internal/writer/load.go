package writer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"golang.org/x/sync/errgroup"

	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/storage"
)

// The number of a scope's segments that are fetched at once.
const parallelLoads = 32

// load maps the wanted segments of a root, sharing those that old has. A damaged
// ref is no error.
func (w *Writer) load(root *catalog.Root, old *Snapshot, wanted func(catalog.ID) bool) (*Snapshot, error) {
	refs := make([]*Content, len(root.Refs))
	defer func() {
		for _, c := range refs {
			if c != nil {
				release(c.Views)
			}
		}
	}()
	// Each ref takes what it can from those before it.
	var known []*Content
	if old != nil {
		known = slices.Clone(old.refs)
	}
	for i := range root.Refs {
		c, err := w.loadRef(root, &root.Refs[i], known, wanted)
		if errors.Is(err, storage.ErrNotFound) {
			err = errors.Join(catalog.ErrCorrupt, err)
		}
		if IsDamage(err) {
			c = &Content{Root: root, Name: root.Refs[i].Name, Damage: err}
		} else if err != nil {
			return nil, err
		}
		refs[i], known = c, append(known, c)
	}
	settings, err := w.loadSettings(root, old)
	if err != nil {
		return nil, err
	}
	return newSnapshot(root, refs, settings), nil
}

// loadRef returns content whose views each have a reference to their segment.
func (w *Writer) loadRef(root *catalog.Root, ref *catalog.Ref, known []*Content, wanted func(catalog.ID) bool) (*Content, error) {
	analyser, err := analyserOf(ref)
	if err != nil {
		return nil, err
	}
	views := make([]*segment.View, len(ref.Uses))
	group, ctx := errgroup.WithContext(w.ctx)
	group.SetLimit(parallelLoads)
	for i, use := range ref.Uses {
		if !wanted(use.Segment) {
			continue
		}
		group.Go(func() (err error) {
			views[i], err = w.loadView(ctx, root, use, known)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		release(views)
		return nil, err
	}
	c := &Content{Root: root, Name: ref.Name, Views: views, Analyser: analyser}
	c.linkPatches()
	return c, nil
}

// loadView returns a view with a reference to its segment. It takes from known
// content whatever is the same.
func (w *Writer) loadView(ctx context.Context, root *catalog.Root, use catalog.Use, known []*Content) (view *segment.View, err error) {
	row, blob := root.Segment(use.Segment), use.Dead
	var held, sameView *segment.View
	for _, c := range known {
		if i := c.index(row.ID); i >= 0 && c.Views[i] != nil {
			held = c.Views[i]
			if other := c.Ref().Uses[i].Dead; other.Object == blob.Object && bytes.Equal(other.Inline, blob.Inline) {
				sameView = held
			}
		}
	}
	// The deletes come in the same round of requests as the head.
	var dead *roaring.Bitmap
	var reading errgroup.Group
	if sameView != nil {
		dead = sameView.Dead()
	} else {
		reading.Go(func() (err error) {
			dead, err = ReadDead(ctx, w.Store, w.Scope, row, blob)
			return err
		})
	}
	var s *segment.Segment
	if held != nil && (w.local || segment.Inspect([]*segment.View{held}, 0) == nil) {
		s = held.Unpatched()
		s.Retain()
		if sameView != nil && sameView.Unpatched() == s {
			return sameView, nil
		}
	} else if s, err = w.Cache.Map(ctx, w.Scope, row, root.SegmentBytes()); err != nil {
		return nil, cmp.Or(reading.Wait(), fmt.Errorf("segment %s: %w", row.ID, err))
	}
	if err = reading.Wait(); err == nil {
		err = segment.Guard(func() error {
			view = segment.NewView(s, dead)
			return nil
		})
	}
	if err != nil {
		s.Release()
	}
	return view, err
}

// ReadDead returns a segment's dead sources, or nil if it has none.
func ReadDead(ctx context.Context, store storage.Store, scope string, row *catalog.Segment, blob catalog.Blob) (*roaring.Bitmap, error) {
	data, err := blob.Read(ctx, store, scope)
	if err != nil || len(data) == 0 {
		return nil, err
	}
	dead := roaring.New()
	if dead.UnmarshalBinary(data) != nil || dead.Validate() != nil || dead.IsEmpty() || int64(dead.Maximum()) >= row.Sources {
		return nil, fmt.Errorf("%w: the deletes of segment %s", catalog.ErrCorrupt, row.ID)
	}
	return dead, nil
}
