package segment

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/sparse"
)

// A segment of patches has sources with only an id, a version and fields. Each that is live
// stands in for the version and the fields of the source with its id, in another segment of the ref.
//
//  1. A ref has at most one live patch for a source, and that has all of its fields.
//  2. A handle that WithPatches made reads through them: fields, versions, columns and filters.
//  3. So do Merge and Erase, which thereby fold the patches in and leave the old values out.

// NewPatch returns a patch, as Write takes it. A segment has only patches, or none.
func NewPatch(id string, fields map[string]any) *Analysed {
	return &Analysed{Source: &Source{ID: id, Fields: fields, Patch: true}, words: noWords}
}

var noWords = new(words)

// IsPatches reports whether the segment's sources are patches.
func (s *Segment) IsPatches() bool { return s.regions[tagPatches].size > 0 }

func (b *builder) isPatches() bool {
	if b.live != nil {
		return len(b.live.views) > 0 && b.live.views[0].IsPatches()
	}
	return b.sources > 0 && b.fresh.sources[0].Source.Patch
}

// The region of patches is one byte, which only says that the segment has them.
func writePatchMark(b *builder) { b.w.write([]byte{1}) }

// An overlay is the patches that a handle reads through. All but its views is derived on first use.
type overlay struct {
	// plain is the handle without it.
	plain *Segment
	views []*View

	links   atomic.Pointer[[]link]
	patched atomic.Pointer[roaring.Bitmap]
	// cache is for what depends on a patched field.
	cache Cache
}

// A link joins one view of patches to a segment.
type link struct {
	view *View
	*pairing
}

// A pairing lists the ids that a segment shares with one of patches, whether they are dead or not.
// So it holds for as long as both do, and a commit pairs only its own new segment.
type pairing struct {
	// sources ascend, and each has its patch at the same index.
	sources, patches []uint32
	// differing has the names of the fields in which any pair differs.
	differing atomic.Pointer[map[string]bool]
}

// pairings are kept with the younger of their two segments, under the serial of the older. So a
// segment that lives long gathers none for those that come and go.
type pairings struct{ bySerial sync.Map }

func (s *Segment) pairingWith(patches *Segment) *pairing {
	kept, key := &patches.pairings.bySerial, s.serial
	if s.serial > patches.serial {
		kept, key = &s.pairings.bySerial, patches.serial
	}
	paired, ok := kept.Load(key)
	if !ok {
		paired, _ = kept.LoadOrStore(key, pair(s, patches))
	}
	return paired.(*pairing)
}

// WithPatches returns the view with these views of patches, in place of any that it had. The caller
// keeps them mapped. It reads nothing.
func (v *View) WithPatches(patches []*View) *View {
	if v.overlay == nil && len(patches) == 0 || v.overlay != nil && slices.Equal(v.overlay.views, patches) {
		return v
	}
	next := *v
	next.Segment = v.withPatches(patches)
	return &next
}

func (s *Segment) withPatches(patches []*View) *Segment {
	plain := s.Unpatched()
	if len(patches) == 0 {
		return plain
	}
	return &Segment{opened: s.opened, overlay: &overlay{plain: plain, views: patches, cache: Cache{sources: int(s.counts.Sources)}}}
}

// PatchedLike returns a handle with the patches of another, which is on a copy of the same segment.
func (s *Segment) PatchedLike(other *Segment) *Segment {
	if other.overlay == nil {
		return s.Unpatched()
	}
	return s.withPatches(other.overlay.views)
}

// Unpatched returns the handle that reads the segment as it is stored.
func (s *Segment) Unpatched() *Segment {
	if s.overlay == nil {
		return s
	}
	return s.overlay.plain.waitingAs(s.wait)
}

func (s *Segment) waitingAs(wait sparse.Wait) *Segment {
	if wait == nil {
		return s
	}
	return s.Waiting(wait)
}

// Hydrated is Segment.Hydrated, for the view's patches too.
func (v *View) Hydrated() bool {
	return v.Segment.Hydrated() && (v.overlay == nil || !slices.ContainsFunc(v.overlay.views, func(p *View) bool { return !p.Hydrated() }))
}

// links returns one for each view of patches that shares an id with the segment.
func (s *Segment) links() []link {
	if s.overlay == nil {
		return nil
	}
	if known := s.overlay.links.Load(); known != nil {
		return *known
	}
	var links []link
	for _, view := range s.overlay.views {
		if p := s.pairingWith(view.waitingAs(s.wait)); len(p.sources) > 0 {
			links = append(links, link{view, p})
		}
	}
	s.overlay.links.Store(&links)
	return links
}

// pair looks up the ids of the smaller segment in the larger.
func pair(s, patches *Segment) *pairing {
	small, large := s, patches
	if small.counts.Sources > large.counts.Sources {
		small, large = large, small
	}
	var pairs []uint64
	for i := range uint32(small.counts.Sources) {
		id := small.IDBytes(i)
		if len(id) == 0 { // It was erased.
			continue
		}
		if j, ok := large.find(stringOf(id)); ok && small == s {
			pairs = append(pairs, uint64(i)<<32|uint64(j))
		} else if ok {
			pairs = append(pairs, uint64(j)<<32|uint64(i))
		}
	}
	slices.Sort(pairs)
	p := &pairing{sources: make([]uint32, len(pairs)), patches: make([]uint32, len(pairs))}
	for i, both := range pairs {
		p.sources[i], p.patches[i] = uint32(both>>32), uint32(both)
	}
	return p
}

// live yields each source whose patch is live, with that patch.
func (l link) live(yield func(source, patch uint32) bool) {
	allLive := l.view.dead.IsEmpty()
	for i, patch := range l.patches {
		if (allLive || !l.view.dead.Contains(patch)) && !yield(l.sources[i], patch) {
			return
		}
	}
}

// patchedBy returns the sources that have a live patch in any of the links.
func patchedBy(links []link) *roaring.Bitmap {
	patched := roaring.New()
	var sources []uint32
	for _, l := range links {
		sources = sources[:0]
		for source := range l.live {
			sources = append(sources, source)
		}
		patched.AddMany(sources)
	}
	return patched
}

var nothingPatched = roaring.New()

// Patched returns the sources, dead or not, whose ids have a live patch. The caller must not change it.
func (s *Segment) Patched() *roaring.Bitmap {
	if s.overlay == nil {
		return nothingPatched
	}
	patched := s.overlay.patched.Load()
	if patched == nil {
		patched = patchedBy(s.links())
		s.overlay.patched.Store(patched)
	}
	return patched
}

// current returns where a source's version and fields lie: in its patch, or else in s.
func (s *Segment) current(source uint32) (*Segment, uint32) {
	if s.overlay == nil {
		return s, source
	}
	if patched := s.overlay.patched.Load(); patched != nil && !patched.Contains(source) {
		return s, source
	}
	for _, l := range s.links() {
		if i, ok := slices.BinarySearch(l.sources, source); ok && !l.view.dead.Contains(l.patches[i]) {
			return l.view.waitingAs(s.wait), l.patches[i]
		}
	}
	return s, source
}

// Outdated returns the sources whose stored fields the view does not read: the dead and the patched.
// The caller must not change it.
func (v *View) Outdated() *roaring.Bitmap {
	if v.overlay == nil {
		return v.dead
	}
	return roaring.Or(v.dead, v.Patched())
}

// Folding returns v with the patches that a rewrite may fold in, given the segment's views in all refs.
// Those are of the sources whose stored fields no ref reads. Where refs have different patches for
// one, it takes the first, and the others go on standing in for that.
func (v *View) Folding(users []*View) *View {
	if !slices.ContainsFunc(users, func(u *View) bool { return u.overlay != nil }) {
		return v
	}
	wanted := users[0].Outdated().Clone()
	for _, user := range users[1:] {
		wanted.And(user.Outdated())
	}
	var links []link
	var views []*View
	for _, user := range users {
		for _, l := range user.links() {
			taken := new(pairing)
			for source, patch := range l.live {
				if !user.dead.Contains(source) && wanted.CheckedRemove(source) {
					taken.sources, taken.patches = append(taken.sources, source), append(taken.patches, patch)
				}
			}
			if len(taken.sources) > 0 {
				links, views = append(links, link{l.view, taken}), append(views, l.view)
			}
		}
	}
	next := *v
	if next.Segment = v.withPatches(views); len(links) > 0 {
		next.overlay.links.Store(&links)
		next.overlay.patched.Store(patchedBy(links))
	}
	return &next
}

// Folded returns, for each view of patches, those that are live and that the segment has folded in.
func (v *View) Folded() map[*View][]uint32 {
	folded := map[*View][]uint32{}
	for _, l := range v.links() {
		for source, patch := range l.live {
			if !v.dead.Contains(source) && v.storedVersion(source) == l.view.storedVersion(patch) {
				folded[l.view] = append(folded[l.view], patch)
			}
		}
	}
	return folded
}
