package segment

import (
	"context"
	"io"
	"slices"
	"sort"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/corrupt"
	"searchd/core/internal/packed"
	"searchd/core/internal/sparse"
)

// An erasure is the input of Erase.
type erasure struct {
	*View
	// sources are those to erase now, in order.
	sources      []uint32
	deadSections *roaring.Bitmap
	// changed has those, and the sources whose patches are folded in.
	changed *roaring.Bitmap
	// kept has the parts that the new segment shares, each with its offset there.
	kept map[*part]int
}

// Erase writes a segment with packs again, with nothing left of the view's dead sources but how
// many sections and chunks each had. All keep their numbers, so a pack that holds nothing of
// those sources is kept, and is not read.
//
//	text, field records         their records become blank, and those blocks are encoded anew
//	vectors, hashes, revisions  their bytes become zeros
//	vector lists                see ivf.Removal
//	all else                    is written as by a merge, with a blank in place of each value
//
// It also folds in the view's patches, for which that must be Erasable. If there is no source to
// erase, it keeps every pack but those of the fields.
func Erase(ctx context.Context, out io.Writer, v *View, p Params) error {
	return Guard(func() error {
		w := newFileWriter(out, p.Packs)
		e := &erasure{View: v, sources: v.Unerased().ToArray(), deadSections: roaring.New(), kept: map[*part]int{}}
		e.changed = roaring.Or(v.Unerased(), v.Patched())
		for source := range roaring.Values(v.dead) {
			from, to := v.SourceSections(source)
			e.deadSections.AddRange(uint64(from), uint64(to))
		}
		in := newLiveInput(ctx, w, nil, p.Yield)
		in.addWhole(v)
		b := &builder{w: w, params: p, live: in, erasure: e, sources: in.sources.count, sections: in.sections.count, rows: in.rows.count}
		if err := b.writeRegions(); err != nil {
			return err
		}
		for i := range v.parts {
			if _, kept := e.kept[&v.parts[i]]; !kept {
				w.fail(v.noteDamage(v.verifyPart(&v.parts[i]))) // See verifyAll.
			}
		}
		if len(e.sources) == 0 {
			w.counts, w.mostChunks, w.bounds = v.counts, v.mostChunks, v.bounds
		}
		return w.finish()
	})
}

// Erasable reports whether Erase can take the view. Fields that lie in the text need a merge to be patched.
func (v *View) Erasable() bool { return v.HasPacks() && (v.overlay == nil || !v.hasFieldsInText()) }

// The blanks stand in for what is erased.
var (
	blankSource  = new(Source)
	blankSection = freshSection{new(Section), blankSource}
	blankRow     = freshRow{Chunk: new(Chunk), spans: new([4]span)}
	// blankRecord decodes as any kind of record.
	blankRecord = make([]byte, 4)
)

// orBlank returns stored, but for the numbers that are dead.
func orBlank[T any](dead *roaring.Bitmap, blank func() T, stored func(uint32) T) func(uint32) T {
	return func(i uint32) T {
		if dead.Contains(i) {
			return blank()
		}
		return stored(i)
	}
}

// copyRegion is the erasure of a region that holds nothing a user sent.
func copyRegion(b *builder) { b.w.write(b.erasure.wholeRegion(b.w.current)) }

// keepRegion takes over a region as it is. One in packs may share those with its neighbours.
func (b *builder) keepRegion(r *region) {
	e := b.erasure
	old := e.regions[r.tag]
	if old.size == 0 || b.live.stopped() {
		return
	}
	if b.w.begin(r); r.place == inHead {
		copyRegion(b)
		return
	}
	for p := range e.partsIn(sparse.Range{From: old.offset, To: old.end()}) {
		if p.object == 0 || e.blockShift != b.w.blockShift {
			corrupt.Fail("a region does not lie in packs")
		}
		if _, kept := e.kept[p]; !kept {
			b.keepPack(p, 0)
		}
		if p.offset <= old.offset {
			b.w.regions[r.tag] = extent{e.kept[p] + old.offset - p.offset, old.size}
		}
	}
}

// keepPack shares a pack with the new segment, where so many of its bytes add to the current region.
func (b *builder) keepPack(p *part, used int) {
	b.erasure.kept[p] = b.w.packStream.offset
	b.w.keep(b.erasure.Segment, p, used)
}

// spans returns where each source to erase lies in a region.
func (e *erasure) spans(of func(source uint32) (from, to int)) (all spans) {
	for _, source := range e.sources {
		if from, to := of(source); from < to {
			all = append(all, sparse.Range{From: from, To: to})
		}
	}
	return all
}

// spans are ranges in order.
type spans []sparse.Range

// within returns those that overlap a range.
func (s spans) within(from, to int) spans {
	s = s[sort.Search(len(s), func(i int) bool { return s[i].To > from }):]
	return s[:sort.Search(len(s), func(i int) bool { return s[i].From >= to })]
}

// eachPack visits the packs of the region that is being written, as the old segment has it, each
// with its share of that region. It keeps those for which rewrite returns false.
func (b *builder) eachPack(rewrite func(from, to int) bool) {
	e := b.erasure
	region := e.regions[b.w.current]
	for p, own := range e.partsIn(sparse.Range{From: region.offset, To: region.end()}) {
		if own.From != 0 || p.object == 0 || e.blockShift != b.w.blockShift {
			corrupt.Fail("a region does not lie in packs of its own")
		}
		from := p.offset - region.offset
		if b.live.stopped() {
			return
		}
		if !rewrite(from, from+own.To) {
			b.keepPack(p, own.To)
		}
	}
}

// patchPacks writes a changed copy of each pack in which something changes.
func (b *builder) patchPacks(changes func(from, to int) bool, patch func(data []byte, from int)) {
	b.eachPack(func(from, to int) bool {
		if !changes(from, to) {
			return false
		}
		b.buf = append(b.buf[:0], b.erasure.readRange(b.w.current, from, to)...)
		patch(b.buf, from)
		b.w.write(b.buf)
		b.w.endPack()
		return true
	})
}

// zeroSources is the erasure of a region in which each source has one range.
func (b *builder) zeroSources(of func(source uint32) (from, to int)) {
	erased := b.erasure.spans(of)
	b.patchPacks(func(from, to int) bool { return len(erased.within(from, to)) > 0 }, func(data []byte, from int) {
		for _, r := range erased.within(from, from+len(data)) {
			clear(data[max(r.From-from, 0):min(r.To-from, len(data))])
		}
	})
}

// zeroRows is zeroSources for a region in which every row has the same size.
func zeroRows(b *builder) {
	size := b.erasure.regions[b.w.current].size / max(b.rows, 1)
	b.zeroSources(func(source uint32) (int, int) {
		from, to := b.erasure.SourceRows(source)
		return from * size, to * size
	})
}

// erasedSets is the region that says what has been erased: two roaring bitmaps, each with its
// length before it.
type erasedSets struct{ sources, rows *roaring.Bitmap }

var nothingErased = erasedSets{roaring.New(), roaring.New()}

func (s *Segment) erased() *erasedSets {
	if s.regions[tagErased].size == 0 {
		return &nothingErased
	}
	return s.decoded.erased.get(s, tagErased, func(r *packed.Reader) erasedSets {
		return erasedSets{readBitmap(r, s.counts.Sources), readBitmap(r, s.counts.Chunks)}
	})
}

func readBitmap(r *packed.Reader, limit int64) *roaring.Bitmap {
	set := roaring.New()
	// The copy keeps a fault in the mapping out of the library.
	if set.UnmarshalBinary(slices.Clone(r.Bytes())) != nil || set.Validate() != nil || !set.IsEmpty() && int64(set.Maximum()) >= limit {
		corrupt.Fail("the set of erased sources is malformed")
	}
	return set
}

func wantsErased(b *builder) bool { return b.erasure != nil }

func writeErased(b *builder) {
	for _, set := range []*roaring.Bitmap{b.erasure.dead.Clone(), b.erasure.deadRows.Clone()} {
		set.RunOptimize()
		data, err := set.ToBytes()
		b.w.fail(err)
		b.w.write(packed.AppendString(nil, data))
	}
}

// Erased returns the number of sources of which Erase has left only blanks.
func (s *Segment) Erased() int64 { return int64(s.erased().sources.GetCardinality()) }

// Unerased returns the dead sources whose bytes the segment still has.
func (v *View) Unerased() *roaring.Bitmap { return roaring.AndNot(v.dead, v.erased().sources) }
