// Package simd has the arithmetic of vector search: dot products, cosines and
// normalising, on slices of float32. searchd scores its own vectors with it.
//
// On amd64 it uses AVX-512 or AVX2 where the processor has them, on arm64 NEON, and
// elsewhere plain Go. [Level] says which. On AVX2, the products are computed by
// [github.com/viterin/vek], except on macOS.
//
// These always hold:
//
//  1. Levels agree up to rounding. At one level, a result depends on the values
//     alone, not on their address, nor on a row's position among other rows.
//  2. Lengths that do not fit together are the caller's bug, and panic. Slices
//     need no alignment, and no byte outside them is touched.
//  3. A function allocates nothing, runs on the calling goroutine, and is safe
//     for concurrent use.
//  4. A fault on a truncated mapping unwinds like any other under
//     [runtime/debug.SetPanicOnFault].
package simd

import (
	"math"

	"searchd/internal/kernel"
)

// Level names the instruction set in use: "avx512", "avx2", "neon" or "portable". Later
// releases may add others. It is the best that the processor has, unless the
// environment variable SEARCH_SIMD names a lower one when the program starts.
func Level() string { return kernel.Active().String() }

// Dot returns the dot product of two vectors of equal length. It may round
// differently from [Dots], so scores that are compared should come from one of them.
func Dot(a, b []float32) float32 {
	if len(a) != len(b) {
		panic("simd: the vectors differ in length")
	}
	if len(a) == 0 {
		return 0
	}
	return dot(a, b)
}

// scanBatch bounds the values that one stream of a scan reads in a call, since the
// garbage collector cannot preempt assembly.
const scanBatch = 64 << 10

// Dots sets out[i] to the dot product of query and row i. rows holds exactly
// len(out) rows of len(query) values, one after another, and does not overlap out.
//
// For vectors that have been through [Normalize], these products are the
// cosines, and this is the fastest way to get them.
func Dots(out, query, rows []float32) {
	if len(rows) != len(out)*len(query) {
		panic("simd: rows does not hold len(out) × len(query) values")
	}
	if len(rows) == 0 {
		clear(out)
		return
	}
	dots(out, query, rows)
}

// Cosine returns the cosine of the angle between two vectors of equal length,
// from -1 to 1. It is 0 if either has no direction, as [Normalize] defines that.
func Cosine(a, b []float32) float32 {
	var out [1]float32
	Cosines(out[:], a, b)
	return out[0]
}

// Cosines sets out[i] to the [Cosine] of query and row i. Its arguments are those
// of [Dots].
func Cosines(out, query, rows []float32) {
	Dots(out, query, rows)
	querySquares := sumSquares(query)
	for i := range out {
		row := rows[i*len(query):][:len(query)]
		product, lengths := float64(out[i]), math.Sqrt(querySquares*sumSquares(row))
		if !hasDirection(lengths) {
			out[i] = 0
			continue
		}
		if lengths < 1e-30 || lengths > 1e30 {
			// In float32 the product may have vanished or overflowed.
			product = dotFloat64(query, row)
		}
		out[i] = float32(min(max(product/lengths, -1), 1))
	}
}

// unitTolerance bounds how far from 1 the squared length of a vector is once
// it has been normalised in float32, here or elsewhere.
const unitTolerance = 1e-6

// Normalize scales v to length 1, and keeps every bit of a vector that has that
// length already. It returns false, and leaves v alone, if v has no direction:
// that is, if it is all zeros, or holds an infinity or a NaN.
func Normalize(v []float32) bool {
	// In float64 the square of a float32 neither overflows nor vanishes.
	sum := sumSquares(v)
	if !hasDirection(sum) {
		return false
	}
	if math.Abs(sum-1) > unitTolerance {
		scale(v, 1/math.Sqrt(sum))
	}
	return true
}

// hasDirection reports whether a vector's length is positive and finite.
func hasDirection(length float64) bool { return length > 0 && length <= math.MaxFloat64 }
