// Package vector ranks chunks by cosine. Stored vectors have unit length, so a
// cosine is a dot product; one that is all zeros never matches.
//
// An index only chooses the rows to score, so a hit's score is the same with
// and without one, and a search that has too few hits has seen every row. It
// reads segments, and so runs under segment.Guard.
package vector

import (
	"context"
	"math"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/ivf"
	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
	"searchd/internal/kernel"
	"searchd/simd"
)

// Least is below every cosine, as a score for rank.Top.
var Least = rank.FromFloat(-math.MaxFloat32)

// Exact is the effort at which every row is scored.
const Exact = 0

// codesPerVector is about how many codes are scanned in the time that one
// vector is scored.
const codesPerVector = 64

// A Searcher keeps its memory from one search to the next. Its zero value is
// ready for use by one goroutine.
type Searcher struct {
	query []float32
	top   *rank.Top
	// each, if set, takes the rows in place of top, whose threshold then stays.
	each   func(rank.Entry)
	leaves []leaf
	bitset []uint64
	values []float32

	rotator ivf.Rotator
	table   kernel.CodeTable
	shortlist
	lists
	fewRows

	// A list is still being scanned while its rows are scored.
	listScratch, vectorScratch segment.Scratch
	// cold says that a leaf is not hydrated.
	cold        bool
	scannedFlat bool
	// rehearsal is set while a search only names the vectors that it would score, and ranks into rehearsed.
	rehearsal *segment.Prefetch
	rehearsed rank.Top
	// threshold is the top of Each.
	threshold rank.Top
}

type leaf struct {
	*rank.Leaf
	// index is nil if the leaf is scanned exactly.
	index *ivf.Index
	// few says that so few rows pass the filter that all of them are looked at.
	few bool
	// Unless all rows are admitted, a leaf with an index has a bit for each that is. The bits may end early.
	admittedBits []uint64
	admitted     int
	// firstWord is where its rows begin in the shortlist's seen.
	firstWord int
}

// Search offers top the rows that are likely to belong in it, and with a higher
// effort more of them.
func (s *Searcher) Search(ctx context.Context, leaves []rank.Leaf, query []float32, effort float64, top *rank.Top) error {
	defer s.release()
	if !s.begin(leaves, query, effort, top) {
		return nil
	}
	s.startShortlist(effort)
	// Leaves that are scanned whole come first, so that the scan of lists knows the score to beat.
	for i := range s.leaves {
		if s.leaves[i].index == nil {
			s.scanExactly(ctx, int32(i))
		}
	}
	s.scanNearestLists(ctx, effort)
	s.scanFlatIndexes(ctx)
	s.rescore(byBound)
	return ctx.Err()
}

// scanFlatIndexes scans, once in a search, each index that has one list.
func (s *Searcher) scanFlatIndexes(ctx context.Context) {
	for i, p := range s.leaves {
		if !s.scannedFlat && p.index != nil && p.index.Lists() == 1 && ctx.Err() == nil {
			s.scanList(s.measure(int32(i), 0), nil, 0)
		}
	}
	s.scannedFlat = true
}

// Each visits, in any order, the admitted rows that score at least least. It scans the codes of every
// list, and so misses only the few rows whose bounds are too low.
func (s *Searcher) Each(ctx context.Context, leaves []rank.Leaf, query []float32, effort float64, least int32, visit func(rank.Entry)) error {
	defer s.release()
	s.threshold.Reset(leaves, 0, least)
	if s.each = visit; !s.begin(leaves, query, effort, &s.threshold) {
		return nil
	}
	s.startShortlist(effort)
	for i, p := range s.leaves {
		if p.index == nil {
			s.scanExactly(ctx, int32(i))
			continue
		}
		if s.cold {
			p.prefetchLists()
		}
		for list := 0; list < p.index.Lists() && ctx.Err() == nil; list++ {
			s.scanList(s.measure(int32(i), list), nil, 0)
			s.rescore(byBound)
			s.scored = s.scored[:0]
		}
	}
	return ctx.Err()
}

func (p *leaf) prefetchLists() {
	var lists segment.Prefetch
	for list := range p.index.Lists() {
		lists.List(p.Segment, list)
	}
	lists.Run()
}

func (s *Searcher) offer(e rank.Entry) {
	if s.each == nil {
		s.top.Offer(e)
	} else if s.leaves[e.Leaf].Admits(e.Row) {
		s.each(e)
	}
}

// begin reports whether the query has a direction.
func (s *Searcher) begin(leaves []rank.Leaf, query []float32, effort float64, top *rank.Top) bool {
	s.query = append(s.query[:0], query...)
	if !simd.Normalize(s.query) {
		return false
	}
	s.top = top
	if s.plan(leaves, effort) {
		s.table.Set(s.rotator.Rotate(s.query))
	}
	return true
}

// plan decides how each leaf is searched, and reports whether any uses codes.
func (s *Searcher) plan(leaves []rank.Leaf, effort float64) (coded bool) {
	if s.values == nil {
		s.values = make([]float32, scanRows)
	}
	s.bitset = s.bitset[:0]
	for i := range leaves {
		p := leaf{Leaf: &leaves[i], admitted: int(leaves[i].Live().Chunks)}
		if p.Allowed != nil {
			p.admitted = int(p.Allowed.GetCardinality())
			p.few = effort != Exact && p.admitted <= p.Rows()/codesPerVector+s.top.K()
		}
		if effort != Exact && !p.few {
			p.index = p.Index()
		}
		if p.index != nil && !p.AdmitsAll() {
			p.admittedBits = s.admittedBitsOf(p.Leaf)
		}
		s.leaves, coded, s.cold = append(s.leaves, p), coded || p.index != nil, s.cold || !p.Hydrated()
	}
	return coded
}

func (s *Searcher) admittedBitsOf(leaf *rank.Leaf) []uint64 {
	if leaf.Allowed == nil {
		return leaf.LiveBits()
	}
	from := len(s.bitset)
	s.bitset = append(s.bitset, make([]uint64, leaf.Allowed.DenseSize())...)
	leaf.Allowed.WriteDenseTo(s.bitset[from:])
	return s.bitset[from:]
}

func (s *Searcher) release() {
	clear(s.leaves)
	s.top, s.leaves, s.cold, s.rehearsal = nil, s.leaves[:0], false, nil
	s.each, s.scannedFlat = nil, false
	s.rehearsed.Reset(nil, 0, 0)
	s.threshold.Reset(nil, 0, 0)
	s.allowed = roaring.ManyIntIterator{}
	s.listScratch.Trim()
	s.vectorScratch.Trim()
}

// least returns the lowest cosine that can still enter.
func (s *Searcher) least() float32 { return rank.ToFloat(s.top.Least()) }

func (s *Searcher) dot(v []float32) float32 {
	var cosine [1]float32
	simd.Dots(cosine[:], s.query, v)
	return cosine[0]
}
