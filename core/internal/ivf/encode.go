package ivf

import (
	"math"

	"searchd/internal/kernel"
	"searchd/simd"
)

// With r = v − c, and s the signs of r once rotated,
//
//	q·v = q·c + c·r + (q − c)·r ≈ q·c + c·r + scale × (q − c)·s
//
// where scale is r·r / r·s. All that does not depend on q is the offset.

// Deviation returns the standard deviation of an estimate, for each unit of its
// slot's scale. The centroid has this length, and this cosine with the query.
func Deviation(query *kernel.CodeTable, cosine, length float32) float32 {
	// The share of a random direction's square that its signs do not explain.
	const unexplained = 1 - 2/math.Pi
	return float32(math.Sqrt(float64(unexplained*max(0, 1-length*(2*cosine-length)) + query.Variance())))
}

// An encoder fills the batches of one list at a time.
type encoder struct {
	Rotator
	negated, centre, residual, signs []float32
	code                             []byte
}

// encode stores rows, which may have spillBit.
func (e *encoder) encode(batches []byte, centroid []float32, rows []uint32, vector func(uint32) []float32) {
	e.centre, e.negated = append(e.centre[:0], e.Rotate(centroid)...), e.negated[:0]
	for _, x := range centroid {
		e.negated = append(e.negated, -x)
	}
	if e.code == nil {
		e.code, e.signs = make([]byte, len(e.centre)/8), make([]float32, len(e.centre))
	}
	size := kernel.BatchSize(len(e.centre))
	for i := range len(batches) / size * kernel.BatchSlots {
		batch, slot := kernel.Batch(batches[i/kernel.BatchSlots*size:][:size]), i%kernel.BatchSlots
		if i >= len(rows) {
			batch.Set(slot, nil, 0, float32(math.Inf(-1)), kernel.NoRow)
			continue
		}
		if i+1 < len(rows) {
			kernel.Prefetch(vector(rows[i+1] &^ spillBit))
		}
		e.residual = append(e.residual[:0], vector(rows[i]&^spillBit)...)
		kernel.Add(e.residual, e.negated)
		r := e.Rotate(e.residual)
		e.takeSigns(r)
		var scale float32
		if along := simd.Dot(r, e.signs); along > 0 {
			scale = simd.Dot(r, r) / along
		}
		batch.Set(slot, e.code, scale, simd.Dot(e.centre, r)-scale*simd.Dot(e.centre, e.signs), rows[i])
	}
}

var signsOf = func() (all [256][8]float32) {
	for bits := range all {
		for i := range 8 {
			all[bits][i] = float32(1 - 2*(bits>>i&1))
		}
	}
	return all
}()

func (e *encoder) takeSigns(r []float32) {
	for i := range e.code {
		x := (*[8]float32)(r[8*i:])
		bit := func(j int) uint32 { return math.Float32bits(x[j]) >> 31 << j }
		e.code[i] = byte(bit(0) | bit(1) | bit(2) | bit(3) | bit(4) | bit(5) | bit(6) | bit(7))
		*(*[8]float32)(e.signs[8*i:]) = signsOf[e.code[i]]
	}
}
