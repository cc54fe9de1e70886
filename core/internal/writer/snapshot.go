package writer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
	"searchd/core/internal/sparse"
)

// Content is one ref of one root, with its segments mapped. Its methods must
// run inside segment.Guard.
type Content struct {
	Root *catalog.Root
	// Name is the ref's.
	Name string
	// Views has an entry for each of the ref's Uses, in their order. An entry is
	// nil only where upkeep works around damage: see LoadOnly. Most readers want SourceViews.
	Views []*segment.View
	// Analyser is nil in a draft, and if there is no such ref.
	Analyser *analysis.Analyser
	// Damage, if any, kept the ref from being mapped, so that it has no Views. It
	// is met only in a ref that the edit or the snapshot was not asked for.
	Damage error
}

// Ref returns the content's ref, or nil if the root has none of that name.
func (c *Content) Ref() *catalog.Ref { return c.Root.Ref(c.Name) }

// Main returns the root's main ref, or nil if the scope is not live.
func (c *Content) Main() *catalog.Ref { return c.Root.Ref(catalog.Main) }

// Until returns the same content for a reader that waits for blocks only until ctx ends.
func (c *Content) Until(ctx context.Context) *Content {
	if !slices.ContainsFunc(c.Views, func(v *segment.View) bool { return !v.Hydrated() }) {
		return c
	}
	own := *c
	own.Views = make([]*segment.View, len(c.Views))
	for i, v := range c.Views {
		own.Views[i] = v.Waiting(sparse.Until(ctx))
	}
	return &own
}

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
	return c.Ref().Use(id)
}

// find returns the index of the view that has a live source, or -1.
func (c *Content) find(source string) (view int, ordinal uint32) { return c.findIn(source, false) }

// findIn is find among the views of patches, or among the others.
func (c *Content) findIn(source string, patches bool) (view int, ordinal uint32) {
	for i, v := range slices.Backward(c.Views) {
		if v.IsPatches() != patches {
			continue
		}
		if ordinal, ok := v.Find(source); ok {
			return i, ordinal
		}
	}
	return -1, 0
}

// Revision returns a source's revision, or "" if there is no such source.
func (c *Content) Revision(source string) string { return c.Locate(source).Revision() }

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
		if v != nil && !v.IsPatches() {
			sum = sum.Plus(v.Live())
		}
	}
	return sum
}

// A Snapshot is the committed Content of every ref. It never changes, and keeps
// its segments mapped until its last holder releases it.
type Snapshot struct {
	// Content is main's.
	Content
	// Settings is nil unless the scope stores some.
	Settings *Settings

	// refs are mapped, and damaged are the others.
	refs, damaged []*Content
	// views has one view of each mapped segment.
	views    []*segment.View
	mappings int
	holders  atomic.Int64
}

func newSnapshot(root *catalog.Root, refs []*Content, settings *Settings) *Snapshot {
	s := &Snapshot{Content: Content{Root: root, Name: catalog.Main}, Settings: settings}
	seen := make(map[*segment.Segment]bool, len(root.Segments))
	for _, c := range refs {
		if c.Name == catalog.Main {
			s.Content = *c
		}
		if c.Damage != nil {
			s.damaged = append(s.damaged, c)
			continue
		}
		s.refs = append(s.refs, c)
		for _, v := range c.Views {
			if v != nil && !seen[v.Unpatched()] {
				v.Retain()
				seen[v.Unpatched()], s.views = true, append(s.views, v)
				s.mappings += v.Mappings()
			}
		}
	}
	s.holders.Store(1)
	return s
}

// At returns a ref's content, where "" is main. It is empty, with a nil Ref, if
// there is no such ref.
func (s *Snapshot) At(ref string) *Content {
	ref = cmp.Or(ref, catalog.Main)
	for _, refs := range [][]*Content{s.refs, s.damaged} {
		for _, c := range refs {
			if c.Name == ref {
				return c
			}
		}
	}
	return &Content{Root: s.Root, Name: ref}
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
		release(s.views)
	}
}

func release(views []*segment.View) {
	for _, v := range views {
		if v != nil {
			v.Release()
		}
	}
}

func analyserOf(ref *catalog.Ref) (*analysis.Analyser, error) {
	if ref == nil {
		return nil, nil
	}
	if v := ref.Pins.Analysis; v > analysis.Version {
		return nil, fmt.Errorf("%w: its terms are of analysis version %d, and this program has only up to version %d", catalog.ErrTooNew, v, analysis.Version)
	}
	a, err := analysis.NewOfVersion(ref.Pins.Language, ref.Pins.Analysis)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", catalog.ErrTooNew, err)
	}
	return a, nil
}
