package segment

import (
	"fmt"

	"searchd/core/internal/packed"
	"searchd/internal/kernel"
	"searchd/simd"
)

// Dimensions returns the length of a vector, or zero for words only.
func (s *Segment) Dimensions() int { return s.dimensions }

// Vectors returns the vectors of a range of rows: in place, unless they are stored as float16.
func (s *Segment) Vectors(from, to int) []float32 {
	if s.hasHalves() {
		widened := make([]float32, s.dimensions*(to-from))
		kernel.WidenHalves(widened, s.halves(from, to))
		return widened
	}
	return packed.As[float32](s.readRange(tagVectors, 4*s.dimensions*from, 4*s.dimensions*to))
}

// Dots sets out[i] to the dot product of query and the vector of row from+i.
func (s *Segment) Dots(out, query []float32, from int, scratch *Scratch) {
	t, size := s.vectorRegion()
	stored := s.readBriefly(scratch, t, from*size, (from+len(out))*size)
	if t == tagHalfVectors {
		kernel.DotsOfHalves(out, query, packed.As[uint16](stored))
		return
	}
	simd.Dots(out, query, packed.As[float32](stored))
}

// PrefetchVector asks for a row's vector from memory, ahead of Dots.
func (s *Segment) PrefetchVector(row int) {
	t, size := s.vectorRegion()
	kernel.PrefetchBytes(s.peek(t, row*size, (row+1)*size))
}

// vectorRegion returns the region of the vectors, and the size of one.
func (s *Segment) vectorRegion() (t tag, size int) {
	if s.hasHalves() {
		return tagHalfVectors, 2 * s.dimensions
	}
	return tagVectors, 4 * s.dimensions
}

func wantsFullVectors(b *builder) bool { return !wantsHalfVectors(b) }

// The vectors region is rows × dimensions float32. A vector has unit length, or is zero.
func writeVectors(b *builder) {
	unit := make([]float32, b.params.Dimensions)
	b.eachFreshVector(func(vector []float32, isUnit bool) {
		copy(unit, vector)
		if !isUnit {
			simd.Normalize(unit)
		}
		b.w.write(packed.Bytes(unit))
	})
}

func (b *builder) eachFreshVector(visit func(vector []float32, isUnit bool)) {
	zero := make([]float32, b.params.Dimensions)
	for _, section := range b.fresh.sections {
		for i := range section.Chunks {
			vector := section.Chunks[i].Vector
			if section.Chunks[i].Owed {
				vector = zero
			}
			if len(vector) != b.params.Dimensions {
				b.w.fail(fmt.Errorf("a chunk has %d dimensions in a segment of %d", len(vector), b.params.Dimensions))
				return
			}
			if len(vector) > 0 {
				visit(vector, b.params.UnitVectors || section.source.UnitVectors)
			}
		}
	}
}

func mergeVectors(b *builder) {
	b.copyRows(func(s *Segment, from, to int) []byte { return packed.Bytes(s.Vectors(from, to)) })
}

// copyRows writes what each input has for its live rows.
func (b *builder) copyRows(stored func(s *Segment, from, to int) []byte) {
	const step = 4096
	for _, run := range b.live.rows.runs {
		for from, to := run.oldRange(); from < to && !b.live.stopped(); from += step {
			b.w.write(stored(run.segment, from, min(from+step, to)))
		}
	}
}
