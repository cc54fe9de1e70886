package segment

import (
	"math"
	"slices"

	"searchd/core/internal/packed"
	"searchd/internal/kernel"
	"searchd/simd"
)

// halfTolerance bounds how far from 1 the squared length of a unit vector is once each of
// its values has been rounded to float16, which has 11 bits.
const halfTolerance = 1.0/1024 + 1e-5

func (s *Segment) hasHalves() bool { return s.regions[tagHalfVectors].size > 0 }

func (s *Segment) halves(from, to int) []uint16 {
	return packed.As[uint16](s.readRange(tagHalfVectors, 2*s.dimensions*from, 2*s.dimensions*to))
}

// wantsHalfVectors goes by the inputs of a merge, so that no merge changes a vector.
func wantsHalfVectors(b *builder) bool {
	if b.live == nil {
		return b.params.HalfVectors
	}
	return !slices.ContainsFunc(b.live.views, func(v *View) bool { return v.Rows() > 0 && !v.hasHalves() })
}

// The region of half vectors takes the place of the vectors region, with rows × dimensions
// float16. A vector has unit length before it is rounded, or is zero.
func writeHalfVectors(b *builder) {
	unit, halves := make([]float32, b.params.Dimensions), make([]uint16, b.params.Dimensions)
	b.eachFreshVector(func(vector []float32, _ bool) {
		kernel.NarrowToHalves(halves, vector)
		kernel.WidenHalves(unit, halves)
		// One that was read from such a region keeps its bits, however often it is written again.
		wasStored := slices.Equal(unit, vector) && math.Abs(float64(simd.Dot(unit, unit))-1) <= halfTolerance
		if !wasStored {
			copy(unit, vector)
			simd.Normalize(unit)
			kernel.NarrowToHalves(halves, unit)
		}
		b.w.write(packed.Bytes(halves))
	})
}

func mergeHalfVectors(b *builder) {
	b.copyRows(func(s *Segment, from, to int) []byte { return packed.Bytes(s.halves(from, to)) })
}
