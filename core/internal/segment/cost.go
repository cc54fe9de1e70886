package segment

import (
	"math"
	"slices"
	"sort"

	"searchd/core/internal/ivf"
)

// Sizes are the choices that a writer makes. A reader takes any, and tests lower them.
var Sizes = struct {
	// Pack is the size of a pack of vector lists. Others are multiples of it, but for those of text.
	Pack, TextPack int
	// PackedFrom is the size from which a rewrite has packs.
	PackedFrom int64
	// Removal is the Cost that a rewrite plans to stay within. It leaves a margin below MaxRemoval,
	// which leaves one below 64 MiB for the roots.
	Removal, MaxRemoval int64
}{Pack: 512 << 10, TextPack: 2 << 20, PackedFrom: 4 << 20, Removal: 60 << 20, MaxRemoval: 63 << 20}

// A Cost says how much the erasure of one source may write, in a segment with packs. Costs add
// up to about that of the merged segment.
type Cost struct {
	// Rebuilt is the size of the head and of the packs that every erasure writes again.
	Rebuilt int64
	// Lists is that of the vector lists.
	Lists int64
	// Chunks is the most that any source has.
	Chunks int64
}

// Plus returns the cost of two segments as one.
func (c Cost) Plus(o Cost) Cost {
	return Cost{c.Rebuilt + o.Rebuilt, c.Lists + o.Lists, max(c.Chunks, o.Chunks)}
}

func (c Cost) times(share float64) Cost {
	return Cost{int64(float64(c.Rebuilt) * share), int64(float64(c.Lists) * share), c.Chunks}
}

// Removal returns the most that the erasure of one source writes.
func (c Cost) Removal() int64 { return c.Rebuilt + c.listsOf(1) + c.edges() }

// Erasure returns the most that the erasure of so many sources writes, in a segment of that size.
func (c Cost) Erasure(sources, size int64) int64 {
	return min(size, c.Rebuilt+c.listsOf(sources)+sources*c.edges())
}

// listsOf counts two lists for a chunk, and two packs for a list.
func (c Cost) listsOf(sources int64) int64 {
	touched := float64(sources) * float64(c.Chunks) * 4 * float64(inListPacks.packSize())
	return int64(min(float64(c.Lists), touched))
}

// edges is what a source's own bytes cost. They are contiguous in each region, and a pack that
// they fill is not written again. So that is the two packs at their ends.
func (c Cost) edges() int64 {
	size := inTextPacks.packSize() + 2*inSmallPacks.packSize() // for revisions and hashes
	if c.Lists > 0 {
		size += inVectorPacks.packSize()
	}
	return 2*int64(size) + packUnit // The last rebuilt pack is padded.
}

// Segments returns how many a rewrite makes of rows that have this cost and size, if none is to
// be larger than maxSize.
func (c Cost) Segments(size, maxSize int64) int {
	n := max(1, (size+maxSize-1)/maxSize)
	for c.times(1/float64(n)).Removal() > Sizes.Removal && n < c.Rebuilt {
		n++
	}
	return int(n)
}

// Cost returns that of the segment as it is or, if it has no packs, as it would be with them.
// It goes by the chunks of the live sources only.
func (v *View) Cost() Cost {
	lists, rebuilt := ivf.Estimate(v.Rows(), v.dimensions)
	rebuilt += 4 * len(v.data) >> narrowBlockShift
	for _, r := range &regions {
		if (r.place == inHead || r.place == inRebuiltPacks || r.place == inFieldPacks) && r.tag != tagVectorIndex && r.tag != tagCentroids {
			rebuilt += v.regions[r.tag].size
		}
	}
	if size := v.regions[tagFieldRecords].size; size > 0 { // A source's record lies in one pack.
		rebuilt += min(size, inTextPacks.packSize())
	}
	if !v.HasPacks() {
		rebuilt -= len(v.hashes().hashes) + len(v.revisions().revisions)
	}
	cost := Cost{Rebuilt: int64(rebuilt), Lists: int64(lists)}
	for source := range uint32(v.counts.Sources) {
		if from, to := v.SourceRows(source); int64(to-from) > cost.Chunks && !v.dead.Contains(source) {
			cost.Chunks = int64(to - from)
		}
	}
	return cost
}

// WithinRoom returns a view in which only so many sources are dead that Erase surely writes no
// more than room. It has at least one to erase, and is v itself if it has them all.
func (v *View) WithinRoom(room int64) *View {
	cost, sources := v.Cost(), v.Unerased().ToArray()
	fit := sort.Search(len(sources), func(i int) bool {
		from, _ := v.SourceRows(sources[0])
		_, to := v.SourceRows(sources[i])
		stretch := cost.Rebuilt + cost.Lists + cost.edges() + v.size*int64(to-from)/max(1, v.counts.Chunks)
		return min(stretch, cost.Erasure(int64(i+1), v.size)) > room
	})
	if fit = max(fit, 1); fit >= len(sources) {
		return v
	}
	return NewView(v.Segment, nil).Without(sources[:fit])
}

// LiveShare returns about what share of the segment's bytes its live sources take.
func (v *View) LiveShare() float64 {
	return float64(v.live.Sources+v.live.Chunks) / float64(max(1, v.counts.Sources+v.counts.Chunks))
}

// Split shares out the live sources of views, in order, among as few segments as keep within
// maxSize and the cost of a removal. Each result has an entry for each view, which is nil where
// it takes nothing of that.
func Split(views []*View, maxSize int64) [][]*View {
	var total Cost
	var size, weight float64
	weights := make([]float64, len(views)) // of one live source or chunk
	for i, v := range views {
		cost := v.Cost().times(v.LiveShare())
		total, size = total.Plus(cost), size+float64(v.Size())*v.LiveShare()
		weights[i] = float64(cost.Rebuilt+cost.Lists+1) / float64(max(1, v.live.Sources+v.live.Chunks))
		weight += weights[i] * float64(v.live.Sources+v.live.Chunks)
	}
	n := total.Segments(int64(size), maxSize)
	if n == 1 {
		return [][]*View{views}
	}
	// A source goes where its middle falls, so the first and the last never stay together.
	var outputs [][]*View
	before, current := 0.0, -1
	for i, v := range views {
		first := uint32(0)
		for source := range uint32(v.counts.Sources) {
			if v.dead.Contains(source) {
				continue
			}
			from, to := v.SourceRows(source)
			own := weights[i] * float64(1+to-from)
			if place := min(int(math.Floor((before+own/2)/weight*float64(n))), n-1); place != current {
				if current >= 0 {
					outputs[len(outputs)-1][i] = v.between(first, source)
				}
				outputs, first, current = append(outputs, make([]*View, len(views))), source, place
			}
			before += own
		}
		if current >= 0 {
			outputs[len(outputs)-1][i] = v.between(first, uint32(v.counts.Sources))
		}
	}
	return slices.Clip(outputs)
}

// between returns a view of the live sources in [from, to), or nil if there are none.
func (v *View) between(from, to uint32) *View {
	others := make([]uint32, 0, uint32(v.counts.Sources)-(to-from))
	for source := range uint32(v.counts.Sources) {
		if source < from || source >= to {
			others = append(others, source)
		}
	}
	if part := v.Without(others); part.live.Sources > 0 {
		return part
	}
	return nil
}
