package segment

import (
	"searchd/core/internal/corrupt"
	"searchd/core/internal/ivf"
	"searchd/core/internal/packed"
)

// Package ivf draws the vector index. A segment of one object has its front, its lists and its back
// in one region. With packs, the lists are a region and the other two are that of the centroids.
type vectorIndex struct {
	ivf.Index
	// The lists begin at an offset in a region.
	lists  tag
	offset int
}

// Index returns the index of the vectors, or nil. Only Merge builds one.
func (s *Segment) Index() *ivf.Index {
	if s.regions[tagVectorIndex].size+s.regions[tagCentroids].size == 0 {
		return nil
	}
	return &s.vectorIndex().Index
}

func (s *Segment) vectorIndex() *vectorIndex {
	if x := s.decoded.vectorIndex.value.Load(); x != nil {
		return x
	}
	if s.HasPacks() {
		return s.decoded.vectorIndex.get(s, tagCentroids, func(r *packed.Reader) vectorIndex {
			header := *r
			front, _ := ivf.Sizes(header.Take(ivf.HeaderSize), s.dimensions)
			return vectorIndex{Index: ivf.Read(r.Take(front), *r, s.dimensions), lists: tagVectorLists}
		})
	}
	front, lists := ivf.Sizes(s.readRange(tagVectorIndex, 0, ivf.HeaderSize), s.dimensions)
	back := s.readRange(tagVectorIndex, front+lists, s.regions[tagVectorIndex].size)
	x := &vectorIndex{ivf.Read(s.readRange(tagVectorIndex, 0, front), back, s.dimensions), tagVectorIndex, front}
	s.decoded.vectorIndex.value.Store(x)
	return x
}

func (s *Segment) listRange(list int) (t tag, from, to int) {
	x := s.vectorIndex()
	from, to = x.Span(list)
	return x.lists, x.offset + from, x.offset + to
}

// List returns the batches of one list of the Index.
func (s *Segment) List(list int) []byte { return s.readRange(s.listRange(list)) }

// ListBriefly is List, for batches that are valid until the scratch is used again.
func (s *Segment) ListBriefly(list int, scratch *Scratch) []byte {
	t, from, to := s.listRange(list)
	return s.readBriefly(scratch, t, from, to)
}

// PeekList returns where a list lies, for the processor to fetch it from memory ahead of List.
func (s *Segment) PeekList(list int) []byte { return s.peek(s.listRange(list)) }

func wantsIndex(b *builder) bool { return b.live != nil && ivf.Wanted(b.rows, b.params.Dimensions) }

func wantsWholeIndex(b *builder) bool { return wantsIndex(b) && !b.hasPacks() }

func wantsIndexApart(b *builder) bool { return wantsIndex(b) && b.hasPacks() }

func writeVectorIndex(b *builder) {
	index := b.buildIndex()
	for _, data := range [][]byte{index.Front, index.Lists, index.Back} {
		b.w.write(data)
	}
}

func writeVectorLists(b *builder) {
	b.index = b.buildIndex()
	b.w.write(b.index.Lists)
	b.index.Lists = nil
}

func writeCentroids(b *builder) {
	b.w.write(b.index.Front)
	b.w.write(b.index.Back)
	b.index = ivf.Bytes{}
}

// buildIndex keeps each vector in the lists that it was in, if there is one input.
func (b *builder) buildIndex() ivf.Bytes {
	views := b.live.views
	type input struct{ view, row uint32 }
	inputs := make([]input, 0, b.rows)
	for i, v := range views {
		for row := range uint32(v.Rows()) {
			if v.IsLive(row) {
				inputs = append(inputs, input{uint32(i), row})
			}
		}
	}
	vectors := ivf.Vectors{Rows: len(inputs), Dimensions: b.params.Dimensions, At: func(row uint32) []float32 {
		from := inputs[row]
		return views[from.view].Vectors(int(from.row), int(from.row)+1)
	}}
	if old := views[0].Index(); old != nil && len(views) == 1 {
		kept := old.Places(views[0].Rows(), views[0].List)
		for row, from := range inputs {
			kept[row] = kept[from.row]
		}
		vectors.Places = kept[:len(inputs)]
	}
	index, err := ivf.Build(b.live.ctx, vectors, b.params.Workers, b.params.Yield)
	b.w.fail(err)
	return index
}

func eraseVectorLists(b *builder) {
	e := b.erasure
	if e.Index() == nil {
		corrupt.Fail("the segment lacks its vector index")
	}
	vectors := ivf.Vectors{Rows: b.rows, Dimensions: e.dimensions, At: func(row uint32) []float32 { return e.Vectors(int(row), int(row)+1) }}
	dead := e.deadRows.ToDense()
	removed := func(row uint32) bool { return int(row/64) < len(dead) && dead[row/64]>>(row%64)&1 != 0 }
	removal := ivf.Remove(b.live.ctx, e.Index(), e.List, removed, vectors, b.params.Workers, b.params.Yield)
	prefetch := func(from, to int) {
		if !e.Hydrated() {
			var p Prefetch
			removal.EachNeeded(from, to, func(row uint32) { p.Vectors(e.Segment, int(row), int(row)+1) })
			p.Run()
		}
	}
	prefetch(0, e.regions[tagVectorLists].size) // Near rows come in one request, though their lists are far apart.
	b.patchPacks(removal.Changes, func(data []byte, from int) {
		prefetch(from, from+len(data))
		removal.Patch(data, from)
	})
	var err error
	b.index, err = removal.Finish()
	b.w.fail(err)
}
