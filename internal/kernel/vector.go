package kernel

import "math"

// Dot returns the dot product of two vectors of equal length. It may round
// differently from Dots, so scores that are compared should come from one.
func Dot(a, b []float32) float32 {
	require(len(a) == len(b), "Dot: lengths differ")
	if len(a) == 0 {
		return 0
	}
	return dot(a, b)
}

// Dots sets out[i] to the dot product of query and row i. rows holds exactly
// len(out) rows of len(query). Equal rows get equal bits, in a call of any size.
func Dots(out, query, rows []float32) {
	require(len(rows) == len(out)*len(query), "Dots: rows is not len(out) × len(query)")
	if len(rows) == 0 {
		clear(out)
		return
	}
	dots(out, query, rows)
}

// unitTolerance bounds how far from 1 the squared length of a vector is once
// it has been normalised in float32, here or elsewhere.
const unitTolerance = 1e-6

// Normalize scales v to length 1, and keeps every bit of a vector that has that
// length already. It leaves alone, and returns false for, a vector without a
// direction: one that is all zeros, or holds an infinity or a NaN.
func Normalize(v []float32) (nonZero bool) {
	// In float64 the square of a float32 neither overflows nor vanishes.
	sum := sumSquares(v)
	if sum == 0 || math.IsInf(sum, 0) || math.IsNaN(sum) {
		return false
	}
	if math.Abs(sum-1) > unitTolerance {
		scale(v, 1/math.Sqrt(sum))
	}
	return true
}

// Add adds x to dst, which has the same length.
func Add(dst, x []float32) {
	require(len(dst) == len(x), "Add: lengths differ")
	add(dst, x)
}

func dotPortable(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	b = b[:len(a)]
	i := 0
	for ; i+4 <= len(a); i += 4 {
		x, y := a[i:i+4:i+4], b[i:i+4:i+4]
		s0 += x[0] * y[0]
		s1 += x[1] * y[1]
		s2 += x[2] * y[2]
		s3 += x[3] * y[3]
	}
	for ; i < len(a); i++ {
		s0 += a[i] * b[i]
	}
	return (s0 + s1) + (s2 + s3)
}

func dotsPortable(out, query, rows []float32) {
	for i := range out {
		out[i] = dotPortable(query, rows[i*len(query):])
	}
}

func sumSquaresPortable(v []float32) (sum float64) {
	for _, x := range v {
		sum += float64(x) * float64(x)
	}
	return sum
}

func scalePortable(v []float32, by float64) {
	for i, x := range v {
		v[i] = float32(float64(x) * by)
	}
}

func addPortable(dst, x []float32) {
	for i, v := range x {
		dst[i] += v
	}
}
