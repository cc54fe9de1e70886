package kernel

import "math"

// RoundedVectors are vectors in a quarter of their size, which bound their dot products with a query.
// They are immutable, and safe for concurrent use.
//
// quantise moves each value of a spread vector by half a step at most, and so a product by that times
// the sum of the other side's magnitudes. That sum is at most √(spreadWidth × depth) times its length.
type RoundedVectors struct {
	matrix *Int8Matrix
	// rounding has, for each vector, the most that its own can have taken from a product.
	rounding []float32
	// magnitudes is the most that those of any rounded vector add up to, over spreadWidth.
	magnitudes float32
}

// Round takes n > 0 vectors. It does not keep what at returns.
func Round(n, dimensions int, at func(i int) []float32) *RoundedVectors {
	var longest float32
	matrix := QuantiseInto(make([]byte, Int8Size(n, dimensions)), n, dimensions, func(dst []float32, i int) {
		var squares [4]float32
		copy(dst, at(i))
		for d, x := range dst {
			squares[d%4] += x * x
		}
		longest = max(longest, squares[0]+squares[1]+squares[2]+squares[3])
	})
	depth := float32(roundUp(dimensions, spreadWidth))
	perLength := float32(math.Sqrt(float64(spreadWidth * depth)))
	v := &RoundedVectors{matrix: matrix, rounding: make([]float32, n)}
	for i, step := range matrix.scales[:n] {
		v.rounding[i], v.magnitudes = perLength*step/2, max(v.magnitudes, depth*step/2)
	}
	v.magnitudes += perLength * float32(math.Sqrt(float64(longest))) / spreadWidth
	return v
}

// Size returns the bytes that they take.
func (v *RoundedVectors) Size() int { return len(v.matrix.weights) + 12*len(v.rounding) }

// Bounds takes a query of unit length. Its product with vector i is at most bounds[i] + slack,
// but for float32's own rounding.
func (v *RoundedVectors) Bounds(bounds, query []float32, scratch *Scratch) (slack float32) {
	MatMulInt8(bounds, query, 1, v.matrix, v.rounding, None, scratch)
	return v.magnitudes * scratch.scales[0] / 2
}
