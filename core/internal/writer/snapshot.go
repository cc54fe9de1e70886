package writer

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"
	"golang.org/x/sync/errgroup"

	"searchd/core/internal/analysis"
	"searchd/core/internal/cache"
	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/storage"
)

// The number of a scope's segments that are fetched at once.
const parallelLoads = 8

// Content is the main ref of one root, with its segments mapped. Its methods
// must run inside segment.Guard.
type Content struct {
	Root *catalog.Root
	// Views has an entry for each of the main ref's Uses, in their order. An entry
	// is nil only where upkeep works around damage: see LoadOnly.
	Views []*segment.View
}

// Main returns the main ref, or nil if the scope is not live.
func (c *Content) Main() *catalog.Ref { return c.Root.Ref(catalog.Main) }

// View returns the view of a segment, or nil if the ref does not use it.
func (c *Content) View(id catalog.ID) *segment.View {
	if i := c.index(id); i >= 0 {
		return c.Views[i]
	}
	return nil
}

func (c *Content) index(id catalog.ID) int {
	if len(c.Views) == 0 {
		return -1
	}
	return slices.IndexFunc(c.Main().Uses, func(u catalog.Use) bool { return u.Segment == id })
}

// find returns the index of the view that has a live source, or -1.
func (c *Content) find(source string) (view int, ordinal uint32) {
	for i, v := range slices.Backward(c.Views) {
		if ordinal, ok := v.Find(source); ok {
			return i, ordinal
		}
	}
	return -1, 0
}

// Revision returns a source's revision, or "" if there is no such source.
func (c *Content) Revision(source string) string {
	if i, ordinal := c.find(source); i >= 0 {
		return c.Views[i].Revision(ordinal)
	}
	return ""
}

// Chunker returns what cut a live source, or "".
func (c *Content) Chunker(source string) string {
	if i, ordinal := c.find(source); i >= 0 {
		return string(c.Views[i].Chunker(ordinal))
	}
	return ""
}

// Vector returns the vector of a live chunk with that hash, or nil. It lies in
// a mapping, so copy it to keep it.
func (c *Content) Vector(hash segment.Hash) []float32 {
	for _, v := range c.Views {
		if vector, ok := v.VectorOf(hash); ok {
			return vector
		}
	}
	return nil
}

// Live sums the counts of the live rows.
func (c *Content) Live() (sum segment.Counts) {
	for _, v := range c.Views {
		if v != nil {
			sum = sum.Plus(v.Live())
		}
	}
	return sum
}

// A Snapshot is committed Content. It never changes, and keeps its segments
// mapped until its last holder releases it.
type Snapshot struct {
	Content
	// Analyser is nil if the scope is not live.
	Analyser *analysis.Analyser

	holders atomic.Int64
}

func newSnapshot(content Content, analyser *analysis.Analyser) *Snapshot {
	for _, v := range content.Views {
		if v != nil {
			v.Retain()
		}
	}
	s := &Snapshot{Content: content, Analyser: analyser}
	s.holders.Store(1)
	return s
}

// retain fails once the last holder has gone.
func (s *Snapshot) retain() bool {
	for {
		if n := s.holders.Load(); n == 0 || s.holders.CompareAndSwap(n, n+1) {
			return n > 0
		}
	}
}

// Release ends the caller's use of the snapshot.
func (s *Snapshot) Release() {
	if s.holders.Add(-1) == 0 {
		release(s.Views)
	}
}

func release(views []*segment.View) {
	for _, v := range views {
		if v != nil {
			v.Release()
		}
	}
}

func analyserOf(main *catalog.Ref) (*analysis.Analyser, error) {
	if main == nil {
		return nil, nil
	}
	if v := main.Pins.Analysis; v != analysis.Version {
		return nil, fmt.Errorf("%w: its terms are of analysis version %d, and this program has only version %d", catalog.ErrTooNew, v, analysis.Version)
	}
	a, err := analysis.New(main.Pins.Language)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", catalog.ErrTooNew, err)
	}
	return a, nil
}

// load maps the wanted segments of a root, sharing those that old has.
func (w *Writer) load(root *catalog.Root, old *Snapshot, wanted func(catalog.ID) bool) (*Snapshot, error) {
	main := root.Ref(catalog.Main)
	analyser, err := analyserOf(main)
	if err != nil {
		return nil, err
	}
	if main == nil {
		return newSnapshot(Content{Root: root}, nil), nil
	}
	views := make([]*segment.View, len(main.Uses))
	group, ctx := errgroup.WithContext(w.ctx)
	group.SetLimit(parallelLoads)
	for i, use := range main.Uses {
		if !wanted(use.Segment) {
			continue
		}
		group.Go(func() (err error) {
			views[i], err = w.loadView(ctx, root.Segment(use.Segment), use.Dead, old)
			return err
		})
	}
	defer release(views)
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return newSnapshot(Content{root, views}, analyser), nil
}

// loadView returns a view with a reference to its segment. It takes from old
// whatever has not changed.
func (w *Writer) loadView(ctx context.Context, row *catalog.Segment, blob catalog.Blob, old *Snapshot) (view *segment.View, err error) {
	var held *segment.View
	var dead *roaring.Bitmap
	if old != nil {
		held = old.View(row.ID)
	}
	if held != nil && !blob.Object.IsZero() && blob.Object == old.Main().Uses[old.index(row.ID)].Dead.Object {
		dead = held.Dead()
	} else if dead, err = ReadDead(ctx, w.Store, w.Scope, row, blob); err != nil {
		return nil, err
	}
	var s *segment.Segment
	if held != nil && (w.local || segment.Inspect([]*segment.View{held}, 0) == nil) {
		s = held.Segment
		s.Retain()
	} else if s, err = w.Cache.Map(ctx, w.Scope, row); err != nil {
		return nil, fmt.Errorf("segment %s: %w", row.ID, err)
	}
	err = segment.Guard(func() error {
		if err := cache.Matches(s, row); err != nil {
			return err
		}
		view = segment.NewView(s, dead)
		return nil
	})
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
