package vector

import (
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/ivf"
	"searchd/core/internal/packed"
	"searchd/core/internal/segment"
	"searchd/internal/kernel"
)

// The few rows that pass a narrow filter lie scattered, and most of an exact scan is waiting for them.
// But filters come again, as a tenant's does. So after enough searches of the same rows a segment
// keeps their vectors rounded, side by side. Those give sure bounds, and so the hits of the exact scan.
const (
	// Rounding takes as long as several scans. It waits for roundAfter, so that it adds little
	// even where the filters are too many for any to stay cached.
	roundAfter = 32
	// It pays from so many rows for each hit.
	roundedPerHit = 4
	// mostRounded bounds the bytes that one search may stop to round.
	mostRounded = 16 << 20
	// cuts is how many times the best of the rows left are scored before all that can still win.
	cuts = 4
)

// fewRows has the buffers for the rows of a filter.
type fewRows struct {
	allowed roaring.ManyIntIterator
	rows    []uint32
	bounds  []float32
	masks   []uint32
	scratch kernel.Scratch
}

// takeAllowed returns the next n allowed rows, or as many as are left.
func (f *fewRows) takeAllowed(n int) []uint32 {
	f.rows = slices.Grow(f.rows[:0], n)[:n]
	return f.rows[:f.allowed.NextMany(f.rows)]
}

type roundedRows struct {
	*kernel.RoundedVectors
	rows []uint32
}

var rowsSeed = maphash.MakeSeed()

// rounded returns the vectors of a leaf's allowed rows, if it has been asked for those often enough.
func (s *Searcher) rounded(p *leaf) (roundedRows, bool) {
	s.allowed.Initialize(p.Allowed)
	rows := s.takeAllowed(p.admitted)
	name := strconv.FormatUint(maphash.Bytes(rowsSeed, packed.Bytes(rows)), 32)
	// Neither of these can fail.
	searches, _ := segment.Cached(p.VectorCache(), segment.CacheKey{Kind: "searches", Of: name}, func() (*atomic.Int64, int, error) {
		return new(atomic.Int64), 0, nil
	})
	if searches.Add(1) < roundAfter {
		return roundedRows{}, false
	}
	found, _ := segment.Cached(p.VectorCache(), segment.CacheKey{Kind: "rounded", Of: name}, func() (roundedRows, int, error) {
		vectors := kernel.Round(len(rows), p.Dimensions(), func(i int) []float32 { return p.Vectors(int(rows[i]), int(rows[i])+1) })
		return roundedRows{vectors, slices.Clone(rows)}, vectors.Size() + 4*len(rows), nil
	})
	return found, slices.Equal(found.rows, rows)
}

// scanRounded offers the same rows as scanExactly would keep, if it reports true.
func (s *Searcher) scanRounded(leaf int32) bool {
	p, k := &s.leaves[leaf], max(s.top.K(), 1)
	if s.cold || p.admitted < max(roundedPerHit*k, 2*kernel.BatchSlots) || p.admitted*p.Dimensions() > mostRounded {
		return false
	}
	vectors, ok := s.rounded(p)
	if !ok {
		return false
	}
	batches := (p.admitted + kernel.BatchSlots - 1) / kernel.BatchSlots
	s.masks, s.bounds = slices.Grow(s.masks[:0], batches)[:batches], slices.Grow(s.bounds[:0], batches*kernel.BatchSlots)[:batches*kernel.BatchSlots]
	slack := vectors.Bounds(s.bounds, s.query, &s.scratch) + rounding
	for i := p.admitted; i < len(s.bounds); i++ {
		s.bounds[i] = taken
	}
	for round := 0; ; round++ {
		// The best of a sample leaves about 2k rows, whose scores then raise the threshold.
		least, cut := max(s.least()-slack, -math.MaxFloat32), taken
		for i := round; round < cuts && i < p.admitted; i += 2 * k {
			cut = max(cut, s.bounds[i])
		}
		s.scoreRounded(leaf, vectors.rows, max(cut, least), slack)
		if cut <= least {
			return true
		}
	}
}

// scoreRounded takes the rows whose bounds reach least, and scores those that can still win.
func (s *Searcher) scoreRounded(leaf int32, rows []uint32, least, slack float32) {
	kernel.Reaching(s.masks, s.bounds, least)
	for batch, mask := range s.masks {
		for ; mask != 0; mask &= mask - 1 {
			i := batch*kernel.BatchSlots + bits.TrailingZeros32(mask)
			row, bound := int(rows[i]), s.bounds[i]
			s.bounds[i] = taken
			if bound != 0 || !ivf.IsZero(s.leaves[leaf].Vectors(row, row+1)) { // Zeros have no rounding to allow for.
				s.candidates.push(item{key: bound + slack, leaf: leaf, at: int32(row), dot: bound})
			}
		}
	}
	s.rescore(byBound)
}
